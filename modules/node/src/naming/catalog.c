/* Listing, searching and counting services. */
#include <nacre/arena.h>

#include "walk.h"

enum {
    DESCRIBED_BYTES_MAX = 128 * 1024 * 1024,
    PATTERN_BYTES_MAX = 2048,
};

typedef struct survey {
    const nacre_node *node;
    nacre_request *request;
    nacre_service_cursor cursor;
    size_t total;
    nacre_arena texts;
    NACRE_ARRAY(nacre_str) names;
    nacre_buf described;
    nacre_naming_counts counts;
} survey;

/* The finished survey; or NULL, and the request waits for its next slice. */
static survey *go_on(nacre_node *node, nacre_request *request, const nacre_service_filter *filter,
                     nacre_service_step *step)
{
    survey *running = request->node.state;
    if (running == NULL) {
        running = request->node.state = NACRE_NEW(survey);
        running->node = node;
        running->request = request;
    }
    if (nacre_services_walk(node->naming, filter, &running->cursor, step, running) ||
        running->described.size > DESCRIBED_BYTES_MAX) {
        return running;
    }
    nacre_request_hold(node, request, 0);
    return NULL;
}

static void release(nacre_node *node, void *state)
{
    (void)node;
    survey *ended = state;
    nacre_buf_free(&ended->cursor.texts);
    nacre_arena_free(&ended->texts);
    free(ended->names.items);
    nacre_buf_free(&ended->described);
    free(ended);
}

/* Counts a match that the caller may read, and tells whether it is on the page. */
static bool take_match(survey *running, const nacre_service *service)
{
    if (!nacre_naming_may(running->node, running->request, nacre_service_name_of(service))) {
        return false;
    }
    const nacre_naming_request *asked = &running->request->naming;
    size_t position = running->total++;
    return asked->page_size > 0 && position / asked->page_size == NACRE_MAX(asked->page, 1) - 1;
}

static size_t add_name(void *context, nacre_service *service)
{
    survey *running = context;
    if (take_match(running, service)) {
        NACRE_APPEND(&running->names, nacre_arena_copy(&running->texts, nacre_service_name_of(service)->name));
    }
    return 0;
}

static bool permits_list(const nacre_node *node, const nacre_request *request)
{
    return nacre_may_some(node, request, request->naming.service.space);
}

static void run_list(nacre_node *node, nacre_request *request)
{
    nacre_service_filter filter = {.exact = nacre_service_name_complete(request->naming.service)};
    filter.exact.name = (nacre_str){0};
    const survey *done = go_on(node, request, &filter, add_name);
    if (done != NULL) {
        nacre_naming_reply listed = {.names = done->names.items, .name_count = done->names.count, .total = done->total};
        nacre_request_reply(node, request, &(nacre_reply){.naming = listed});
    }
}

const nacre_operation nacre_op_naming_list_services = {
    .name = "naming.list_services", .permits = permits_list, .run = run_list, .expired = run_list, .release = release};

static size_t describe_service(void *context, nacre_service *service)
{
    survey *running = context;
    const nacre_service_search *search = running->request->naming.search;
    if ((search->occupied && nacre_service_count(service) == 0) || !take_match(running, service)) {
        return search->occupied ? nacre_service_size(service) : 0;
    }
    nacre_service_entry entry = {nacre_service_kind_of(service), nacre_service_settings_of(service),
                                 nacre_service_view(service, (nacre_str){0}, NACRE_SELECT_ALL)};
    search->describe(running->request, &entry, &running->described);
    return 1 + nacre_service_size(service);
}

static nacre_status check_search(nacre_node *node, nacre_request *request, nacre_error *error)
{
    (void)node;
    const nacre_service_filter *filter = &request->naming.search->filter;
    if (filter->pattern.size > PATTERN_BYTES_MAX) {
        return nacre_fail(error, NACRE_INVALID, "the names to search for are longer than %d bytes", PATTERN_BYTES_MAX);
    }
    nacre_service_name sample = {.space = filter->exact.space, .name = NACRE_STR("any")};
    return nacre_service_name_check(&sample, error);
}

static bool permits_search(const nacre_node *node, const nacre_request *request)
{
    nacre_str space = request->naming.search->filter.exact.space;
    return space.size == 0 || nacre_may_some(node, request, space);
}

static void run_search(nacre_node *node, nacre_request *request)
{
    const survey *done = go_on(node, request, &request->naming.search->filter, describe_service);
    if (done != NULL && done->described.size > DESCRIBED_BYTES_MAX) {
        nacre_request_fail(node, request, NACRE_TOO_LARGE,
                           "a reply may hold %d bytes; ask for one namespace, or a smaller pageSize",
                           DESCRIBED_BYTES_MAX);
    } else if (done != NULL) {
        nacre_catalog_reply found = {.described = nacre_buf_str(&done->described), .total = done->total};
        nacre_request_reply(node, request, &(nacre_reply){.catalog = found});
    }
}

const nacre_operation nacre_op_naming_search = {.name = "naming.search",
                                                .permits = permits_search,
                                                .check = check_search,
                                                .run = run_search,
                                                .expired = run_search,
                                                .release = release};

static size_t count_service(void *context, nacre_service *service)
{
    survey *running = context;
    running->counts.services++;
    running->counts.instances += nacre_service_count(service);
    return nacre_service_size(service);
}

static void run_count(nacre_node *node, nacre_request *request)
{
    const survey *done = go_on(node, request, &(nacre_service_filter){0}, count_service);
    if (done == NULL) {
        return;
    }
    nacre_naming_counts counts = done->counts;
    counts.subscriptions = node->naming->subscriber_count;
    counts.leases = node->naming->lease_count;
    counts.persistent_instances = node->naming->store.origin.claim_count;
    size_t cursor = 0;
    for (const nacre_session_state *session; (session = nacre_session_next(node, &cursor)) != NULL;) {
        counts.connections += session->naming != NULL;
    }
    nacre_request_reply(node, request, &(nacre_reply){.naming.counts = counts});
}

const nacre_operation nacre_op_naming_count = {
    .name = "naming.count", .access = NACRE_ACCESS_ALWAYS, .run = run_count, .expired = run_count, .release = release};
