/* Reading history, which lives on disk. Memory only tells where to look. */
#include "configs.h"

enum {
    PAGE_SIZE_MAX = 500
};

static void scan(nacre_node *node, nacre_request *request, nacre_config_table table, uint64_t config_id,
                 nacre_scan range)
{
    range.first.machine = range.last.machine = NACRE_MACHINE_CONFIG;
    range.first.table = range.last.table = (uint8_t)table;
    range.first.major = range.last.major = config_id;
    range.bytes_max = SIZE_MAX;
    nacre_request_scan(node, request, &range);
}

static void scan_entry(nacre_node *node, nacre_request *request, uint64_t config_id, uint64_t change_id)
{
    scan(node, request, NACRE_CONFIG_BODIES, config_id,
         (nacre_scan){.first.minor = change_id, .last.minor = change_id, .count_max = 1});
}

/* Entries of history, and the messages that they borrow from. */
typedef struct entries {
    NACRE_ARRAY(nacre_config_change) changes;
    NACRE_ARRAY(Nacre__Config__Change *) messages;
} entries;

static void release(nacre_node *node, void *state)
{
    (void)node;
    entries *read = state;
    for (size_t i = 0; i < read->messages.count; i++) {
        nacre_wire_free(read->messages.items[i]);
    }
    free(read->messages.items);
    free(read->changes.items);
    free(read);
}

/* Adds the scan's entries to those that the request has read. NULL if it has failed the request instead. */
static const entries *collect(nacre_node *node, nacre_request *request, const nacre_scan_result *result)
{
    if (request->node.state == NULL) {
        request->node.state = NACRE_NEW(entries);
    }
    entries *read = request->node.state;
    for (size_t i = 0; i < result->count; i++) {
        const nacre_record *record = &result->records[i];
        Nacre__Config__Change *wire =
            nacre_wire_unpack(&nacre__config__change__descriptor, nacre_bytes_str(record->value));
        NACRE_APPEND(&read->messages, wire);
        if (wire == NULL || (unsigned)wire->action > NACRE_CONFIG_DELETED) {
            nacre_request_fail(node, request, NACRE_CORRUPT, "an entry of this config's history is unreadable");
            return NULL;
        }
        nacre_config_change change = nacre_change_from_wire(wire, record->key);
        change.config.key = request->config.value.key;
        change.config.key.space = nacre_config_space(change.config.key.space);
        NACRE_APPEND(&read->changes, change);
    }
    return read;
}

static nacre_config_lineage lineage_of(const nacre_node *node, const nacre_request *request)
{
    return nacre_config_store_lineage(node->configs->store, &request->config.value.key);
}

static nacre_status check_list(nacre_node *node, nacre_request *request, nacre_error *error)
{
    request->config.page.size = NACRE_MIN(request->config.page.size, PAGE_SIZE_MAX);
    if (nacre_config_check_page(request->config.page, error) != NACRE_OK) {
        return error->status;
    }
    return nacre_config_check_request_key(node, request, error);
}

static void run_list(nacre_node *node, nacre_request *request)
{
    nacre_config_lineage lineage = lineage_of(node, request);
    if (lineage.newest_change_id == 0) {
        nacre_request_reply(node, request, NULL);
        return;
    }
    scan(node, request, NACRE_CONFIG_CHANGES, lineage.config_id,
         (nacre_scan){
             .last.minor = lineage.newest_change_id,
             .descending = true,
             .skip = (size_t)NACRE_MIN(nacre_config_page_start(request->config.page), UINT32_MAX),
             .count_max = (size_t)request->config.page.size,
         });
}

static void on_list(nacre_node *node, nacre_request *request, const nacre_scan_result *result)
{
    const entries *read = collect(node, request, result);
    if (read != NULL) {
        nacre_reply reply = {
            .config = {.changes = read->changes.items, .count = result->count, .total = result->total}};
        nacre_request_reply(node, request, &reply);
    }
}

const nacre_operation nacre_op_config_history_list = {
    .name = "config.history_list",
    .permits = nacre_config_permits_key,
    .access = NACRE_ACCESS_READ,
    .check = check_list,
    .run = run_list,
    .scanned = on_list,
    .release = release,
};

static void fail_absent(nacre_node *node, nacre_request *request)
{
    nacre_request_fail(node, request, NACRE_NOT_FOUND, "there is no such entry of history; it may have been trimmed");
}

static void fail_foreign(nacre_node *node, nacre_request *request)
{
    nacre_request_fail(node, request, NACRE_DENIED,
                       "that id belongs to another config; check dataId, group and namespace");
}

static void run_get(nacre_node *node, nacre_request *request)
{
    uint64_t owner = nacre_config_store_owner(node->configs->store, request->config.id);
    if (owner == 0) {
        fail_absent(node, request);
    } else if (owner != lineage_of(node, request).config_id) {
        fail_foreign(node, request);
    } else {
        scan_entry(node, request, owner, request->config.id);
    }
}

static void run_latest(nacre_node *node, nacre_request *request)
{
    nacre_config_lineage lineage = lineage_of(node, request);
    nacre_config other;
    if (lineage.config_id == request->config.id && lineage.newest_change_id != 0) {
        scan_entry(node, request, lineage.config_id, lineage.newest_change_id);
    } else if (lineage.config_id != request->config.id &&
               nacre_config_store_by_id(node->configs->store, request->config.id, &other)) {
        fail_foreign(node, request);
    } else {
        fail_absent(node, request);
    }
}

static void reply_with(nacre_node *node, nacre_request *request, const nacre_config_change *change,
                       const nacre_config *made)
{
    nacre_request_reply(node, request, &(nacre_reply){.config = {.changes = change, .values = made, .count = 1}});
}

static void on_entry(nacre_node *node, nacre_request *request, const nacre_scan_result *result)
{
    if (result->count == 0) {
        fail_absent(node, request);
        return;
    }
    const entries *read = collect(node, request, result);
    if (read != NULL) {
        reply_with(node, request, read->changes.items, NULL);
    }
}

/* An update's entry holds the version that it displaced. The one that it made is in the variant's next entry, or, if
 * there is none, still current. */
static void on_compared(nacre_node *node, nacre_request *request, const nacre_scan_result *result)
{
    const nacre_config_store *store = node->configs->store;
    if (result->count == 0 || nacre_config_store_owner(store, request->config.id) == 0) {
        fail_absent(node, request);
        return;
    }
    const entries *read = collect(node, request, result);
    if (read == NULL) {
        return;
    }
    const nacre_config_change *change = &read->changes.items[0];
    uint64_t successor = nacre_config_store_successor(store, change->id);
    if (change->action != NACRE_CONFIG_UPDATED) {
        reply_with(node, request, change, change->action == NACRE_CONFIG_INSERTED ? &change->config : NULL);
    } else if (read->changes.count > 1) {
        reply_with(node, request, change, &read->changes.items[1].config);
    } else if (successor != 0) {
        scan_entry(node, request, change->config.id, successor);
    } else {
        nacre_config current;
        reply_with(node, request, change, nacre_config_store_find(store, &change->config, &current) ? &current : NULL);
    }
}

const nacre_operation nacre_op_config_history_get = {
    .name = "config.history_get",
    .permits = nacre_config_permits_key,
    .access = NACRE_ACCESS_READ,
    .check = nacre_config_check_request_key,
    .run = run_get,
    .scanned = on_entry,
    .release = release,
};

const nacre_operation nacre_op_config_history_compare = {
    .name = "config.history_compare",
    .permits = nacre_config_permits_key,
    .access = NACRE_ACCESS_READ,
    .check = nacre_config_check_request_key,
    .run = run_get,
    .scanned = on_compared,
    .release = release,
};

const nacre_operation nacre_op_config_history_latest = {
    .name = "config.history_latest",
    .permits = nacre_config_permits_key,
    .access = NACRE_ACCESS_READ,
    .check = nacre_config_check_request_key,
    .run = run_latest,
    .scanned = on_entry,
    .release = release,
};
