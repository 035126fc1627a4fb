/* Searching. Results are in the order of their ids, so pages stay put while configs change or are added. */
#include "configs.h"
#include "walk.h"

enum {
    SLICE_CONFIGS_MAX = 2048,
    SLICE_BYTES_MAX = 1024 * 1024,
    PAGE_CONFIGS_MAX = 100000,
    PAGE_BYTES_MAX = 64 * 1024 * 1024,
};

bool nacre_config_walk(const nacre_config_store *store, const nacre_config_filter *filter, uint64_t *cursor,
                       nacre_walk_visit *visit, void *context)
{
    size_t searched_bytes = 0;
    for (size_t count = 0; count < SLICE_CONFIGS_MAX && searched_bytes < SLICE_BYTES_MAX; count++) {
        nacre_config config;
        if (!nacre_config_store_after(store, *cursor, &config)) {
            return true;
        }
        *cursor = config.id;
        searched_bytes += filter->content.size > 0 ? config.content.size : 0;
        if (nacre_config_matches(filter, &config)) {
            visit(context, &config);
        }
    }
    return false;
}

typedef struct search {
    const nacre_node *node;
    const nacre_request *request;
    uint64_t cursor;
    uint64_t start;
    uint64_t size;
    uint64_t total;
    NACRE_ARRAY(uint64_t) ids;
} search;

static void count_match(void *context, const nacre_config *config)
{
    search *running = context;
    if (nacre_config_may(running->node, running->request, &config->key) && running->total++ >= running->start &&
        running->ids.count < running->size) {
        NACRE_APPEND(&running->ids, config->id);
    }
}

static void reply_with_page(nacre_node *node, nacre_request *request, const search *done)
{
    NACRE_ARRAY(nacre_config) values = {0};
    size_t size_bytes = 0;
    for (size_t i = 0; i < done->ids.count; i++) {
        nacre_config config;
        if (nacre_config_store_by_id(node->configs->store, done->ids.items[i], &config)) {
            config.content.size = request->config.without_content ? 0 : config.content.size;
            size_bytes += config.content.size;
            NACRE_APPEND(&values, config);
        }
    }
    if (values.count > PAGE_CONFIGS_MAX || size_bytes > PAGE_BYTES_MAX) {
        nacre_request_fail(node, request, NACRE_TOO_LARGE,
                           "a page may hold %d configs and %d bytes of content; ask for a smaller pageSize",
                           PAGE_CONFIGS_MAX, PAGE_BYTES_MAX);
    } else {
        nacre_reply reply = {.config = {.values = values.items, .count = values.count, .total = done->total}};
        nacre_request_reply(node, request, &reply);
    }
    free(values.items);
}

static void run_slice(nacre_node *node, nacre_request *request)
{
    search *running = request->node.state;
    if (running == NULL) {
        running = request->node.state = NACRE_NEW(search);
        running->node = node;
        running->request = request;
        running->start = nacre_config_page_start(request->config.page);
        running->size = NACRE_MIN(request->config.page.size, PAGE_CONFIGS_MAX + 1);
    }
    if (nacre_config_walk(node->configs->store, request->config.filter, &running->cursor, count_match, running)) {
        reply_with_page(node, request, running);
    } else {
        nacre_request_hold(node, request, 0);
    }
}

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    (void)node;
    if (nacre_config_check_page(request->config.page, error) != NACRE_OK) {
        return error->status;
    }
    return nacre_config_check_filter(request->config.filter, error);
}

static void release(nacre_node *node, void *state)
{
    (void)node;
    free(((search *)state)->ids.items);
    free(state);
}

const nacre_operation nacre_op_config_search = {
    .name = "config.search",
    .permits = nacre_config_permits_filter,
    .access = NACRE_ACCESS_READ,
    .check = check,
    .run = run_slice,
    .expired = run_slice,
    .release = release,
};
