/* Fuzzy watches of services. */
#include "../watch.h"
#include "walk.h"

typedef struct watch {
    nacre_watch shared;
    nacre_link link;
    nacre_service_filter filter;
    nacre_str spelled_space; /* as in the pattern, which the client matches each name against */
    nacre_buf pattern;       /* the filter's */
    nacre_service_cursor cursor;
    nacre_timer rescan; /* for its next slice */
} watch;

static nacre_service_name name_in(nacre_str key)
{
    nacre_service_name name;
    nacre_str grouped;
    nacre_str_cut(key, NACRE_STR("@@"), &name.space, &grouped);
    nacre_str_cut(grouped, NACRE_STR("@@"), &name.group, &name.name);
    return name;
}

static nacre_want want_of(nacre_str key)
{
    nacre_service_name name = name_in(key);
    return nacre_naming_want_to_read(&name);
}

/* The Java SDK takes every name in a batch for one that exists. */
static const nacre_watch_kind service_kind = {.push = NACRE_PUSH_SERVICE_WATCH,
                                              .subjects = "services",
                                              .want_of = want_of,
                                              .batch_size = 10,
                                              .repeats_removals = true};

static void note(watch *owner, const nacre_service_name *name, bool present)
{
    nacre_buf key = {0};
    nacre_buf_printf(&key, "%.*s@@%.*s@@%.*s", NACRE_SHOW(owner->spelled_space), NACRE_SHOW(name->group),
                     NACRE_SHOW(name->name));
    nacre_watch_note(&owner->shared, nacre_buf_str(&key), present);
    nacre_buf_free(&key);
}

void nacre_service_watches_review(void *context, nacre_service *service)
{
    NACRE_LIST_EACH (link, &((nacre_naming *)context)->watches) {
        watch *each = NACRE_OWNER(link, watch, link);
        if (nacre_service_matches(&each->filter, nacre_service_name_of(service))) {
            note(each, nacre_service_name_of(service), nacre_service_kind_of(service) != NACRE_SERVICE_ABSENT);
        }
    }
}

static void end_watch(nacre_naming_client *client, watch *ended)
{
    if (ended == NULL) {
        return;
    }
    nacre_map_remove(&client->watches, ended->shared.pattern);
    nacre_list_remove(&client->naming->watches, &ended->link);
    nacre_timer_stop(client->naming->loop, &ended->rescan);
    nacre_watch_close(&ended->shared);
    nacre_buf_free(&ended->pattern);
    nacre_buf_free(&ended->cursor.texts);
    free(ended);
}

void nacre_service_watches_end(nacre_naming_client *client)
{
    NACRE_MAP_EACH (watch, each, &client->watches) {
        end_watch(client, each);
    }
    nacre_map_free(&client->watches);
}

/* After a restart, a service has not ended just because its providers have yet to reconnect. */
static bool exists(void *naming, nacre_str key)
{
    nacre_service_name name = nacre_service_name_complete(name_in(key));
    return nacre_naming_kind(naming, &name) != NACRE_SERVICE_ABSENT || nacre_warm_up_awaits(naming, &name);
}

static void adopt_held(nacre_naming *naming, watch *owner, nacre_str key)
{
    nacre_service_name name = name_in(key);
    if (!nacre_str_equal(name.space, owner->spelled_space)) {
        return;
    }
    name.space = owner->filter.exact.space;
    if (nacre_service_name_check(&name, &(nacre_error){0}) == NACRE_OK &&
        nacre_service_matches(&owner->filter, &name)) {
        nacre_watch_hold(&owner->shared, key);
        note(owner, &name, exists(naming, key));
    }
}

static size_t note_match(void *context, nacre_service *service)
{
    note(context, nacre_service_name_of(service), true);
    return 0;
}

static void rescan_slice(nacre_timer *timer)
{
    watch *owner = NACRE_OWNER(timer, watch, rescan);
    nacre_naming *naming = owner->shared.feed.session->node->naming;
    if (!nacre_services_walk(naming, &owner->filter, &owner->cursor, note_match, owner)) {
        nacre_timer_start(naming->loop, timer, 0);
    }
}

void nacre_service_watches_rescan(nacre_node *node)
{
    NACRE_LIST_EACH (link, &node->naming->watches) {
        watch *each = NACRE_OWNER(link, watch, link);
        nacre_watch_review(&each->shared, exists, node->naming);
        each->cursor.texts.size = 0;
        if (each->shared.scanned) {
            each->rescan.fire = rescan_slice;
            nacre_timer_start(node->loop, &each->rescan, 0);
        }
    }
}

/* The reply waits for the scan, which alone can tell whether there are too many matches. */
static void scan(nacre_node *node, nacre_request *request)
{
    const nacre_session_state *session = nacre_session_find(node, request->session);
    watch *owner = session != NULL ? nacre_map_get(&session->naming->watches, request->naming.watch->pattern) : NULL;
    if (owner != NULL && !owner->shared.scanned) {
        if (!nacre_services_walk(node->naming, &owner->filter, &owner->cursor, note_match, owner)) {
            nacre_request_hold(node, request, 0);
            return;
        }
        nacre_watch_end_scan(&owner->shared);
    }
    nacre_watch_reply(node, request, owner != NULL ? &owner->shared : NULL);
}

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (nacre_session_find(node, request->session) == NULL) {
        return nacre_fail(error, NACRE_ILLEGAL, "this needs an open gRPC connection");
    }
    nacre_service_name parts;
    return nacre_watch_parse(request->naming.watch->pattern, &parts.space, &parts.group, &parts.name, error);
}

static bool permits(const nacre_node *node, const nacre_request *request)
{
    nacre_service_name parts;
    return nacre_watch_parse(request->naming.watch->pattern, &parts.space, &parts.group, &parts.name,
                             &(nacre_error){0}) == NACRE_OK &&
           nacre_may_some(node, request, parts.space);
}

static void read_filter(watch *started)
{
    nacre_service_name parts;
    nacre_watch_parse(started->shared.pattern, &parts.space, &parts.group, &parts.name, &(nacre_error){0});
    nacre_buf_printf(&started->pattern, "%.*s@@%.*s", NACRE_SHOW(parts.group), NACRE_SHOW(parts.name));
    started->spelled_space = parts.space;
    started->filter.exact.space = nacre_service_name_complete(parts).space;
    started->filter.pattern = nacre_buf_str(&started->pattern);
}

static void run_watch(nacre_node *node, nacre_request *request)
{
    const nacre_watch_request *asked = request->naming.watch;
    nacre_session_state *session = nacre_session_find(node, request->session);
    nacre_naming_client *client = nacre_naming_client_of(node->naming, session);
    end_watch(client, nacre_map_get(&client->watches, asked->pattern));
    if (!nacre_watch_admit(node, request, client->watches.count)) {
        return;
    }
    watch *started = NACRE_NEW(watch);
    nacre_watch_open(&started->shared, &service_kind, session, asked);
    read_filter(started);
    nacre_map_put(&client->watches, started->shared.pattern, started);
    nacre_list_append(&node->naming->watches, &started->link);
    for (size_t i = 0; i < asked->held_count && i < NACRE_WATCH_HELD_MAX; i++) {
        adopt_held(node->naming, started, asked->held[i]);
    }
    scan(node, request);
}

const nacre_operation nacre_op_naming_watch = {
    .name = "naming.watch", .permits = permits, .check = check, .run = run_watch, .expired = scan};

static void run_unwatch(nacre_node *node, nacre_request *request)
{
    nacre_naming_client *client = nacre_naming_client_of(node->naming, nacre_session_find(node, request->session));
    end_watch(client, nacre_map_get(&client->watches, request->naming.watch->pattern));
    nacre_request_reply(node, request, NULL);
}

const nacre_operation nacre_op_naming_unwatch = {
    .name = "naming.unwatch", .permits = nacre_permits_any_user, .check = check, .run = run_unwatch};
