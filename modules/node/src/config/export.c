/* Exporting: the configs are gathered in slices, and packed off the loop. */
#include "transfer.h"
#include "walk.h"

typedef struct export_run {
    nacre_transfer transfer;
    uint64_t cursor;
    nacre_map names; /* ids may repeat, or name the same config in two namespaces */
    size_t size_bytes;
    nacre_archive_layout layout;
    uint64_t wall_ms;
    nacre_buf zip;
} export_run;

static void dispose(nacre_transfer *transfer)
{
    export_run *run = NACRE_OWNER(transfer, export_run, transfer);
    nacre_map_free(&run->names);
    nacre_buf_free(&run->zip);
}

static void gather(void *context, const nacre_config *config)
{
    enum {
        METADATA_OVERHEAD_BYTES = 128
    };
    export_run *run = context;
    const nacre_node *node = run->transfer.node;
    if (!nacre_config_may(node, nacre_request_waiting(node, run->transfer.ticket), &config->key)) {
        return;
    }
    const nacre_archive_item *item = nacre_transfer_add(&run->transfer, config);
    run->size_bytes += METADATA_OVERHEAD_BYTES + item->group.size + item->data_id.size + item->content.size +
                       item->app_name.size + item->description.size + item->labels.size + item->data_key.size;
}

static nacre_status gather_ids(export_run *run, const nacre_request *request, nacre_error *error)
{
    const nacre_config_request *asked = &request->config;
    if (asked->id_count > NACRE_CONFIG_IDS_MAX) {
        return nacre_fail(error, NACRE_TOO_LARGE, "ids may list at most %d configs", NACRE_CONFIG_IDS_MAX);
    }
    for (size_t i = 0; i < asked->id_count; i++) {
        nacre_config config;
        if (!nacre_config_store_by_id(run->transfer.node->configs->store, asked->ids[i], &config) ||
            !nacre_config_may(run->transfer.node, request, &config.key)) {
            continue;
        }
        nacre_str name = nacre_arena_printf(&run->transfer.texts, "%.*s/%.*s", NACRE_SHOW(config.key.group),
                                            NACRE_SHOW(config.key.data_id));
        const uint64_t *earlier = nacre_map_put(&run->names, name, (void *)&asked->ids[i]);
        if (earlier == NULL) {
            gather(run, &config);
        } else if (*earlier != config.id) {
            return nacre_fail(error, NACRE_INVALID, "ids names %s in two namespaces; export them apart", name.data);
        }
    }
    return NACRE_OK;
}

static void pack(nacre_job *job)
{
    export_run *run = NACRE_OWNER(job, export_run, transfer.job);
    nacre_transfer *transfer = &run->transfer;
    transfer->error.status = nacre_archive_write(transfer->items.items, transfer->items.count, run->layout,
                                                 run->wall_ms, &run->zip, &transfer->error);
}

static void reply_with_zip(nacre_transfer *transfer, nacre_request *request)
{
    nacre_str zip = nacre_buf_str(&NACRE_OWNER(transfer, export_run, transfer)->zip);
    nacre_request_reply(transfer->node, request, &(nacre_reply){.config.archive = zip});
}

static void run_slice(nacre_node *node, nacre_request *request)
{
    const nacre_config_request *asked = &request->config;
    export_run *run = request->node.state;
    if (run == NULL && (run = nacre_transfer_begin(node, request, sizeof *run, dispose)) == NULL) {
        return;
    }
    run->names.seed = node->hash_seed;
    nacre_error error;
    if (gather_ids(run, request, &error) != NACRE_OK) {
        nacre_request_fail(node, request, error.status, "%s", error.message);
        return;
    }
    bool gathered =
        asked->id_count > 0 || nacre_config_walk(node->configs->store, asked->filter, &run->cursor, gather, run);
    /* What is exported can be imported again. */
    if (run->transfer.items.count > NACRE_ARCHIVE_ITEMS_MAX || run->size_bytes > NACRE_ARCHIVE_UNPACKED_BYTES_MAX) {
        nacre_request_fail(node, request, NACRE_TOO_LARGE,
                           "an archive may hold %d configs and %d bytes; export one group at a time",
                           NACRE_ARCHIVE_ITEMS_MAX, NACRE_ARCHIVE_UNPACKED_BYTES_MAX);
    } else if (!gathered || !node->serving) {
        nacre_request_hold(node, request, 0);
    } else {
        run->layout = asked->transfer->layout;
        run->wall_ms = nacre_loop_wall_ms(node->loop);
        nacre_transfer_submit(&run->transfer, pack, reply_with_zip);
    }
}

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    (void)node;
    return nacre_config_check_filter(request->config.filter, error);
}

const nacre_operation nacre_op_config_export = {
    .name = "config.export",
    .permits = nacre_config_permits_filter,
    .access = NACRE_ACCESS_READ,
    .check = check,
    .run = run_slice,
    .expired = run_slice,
    .release = nacre_transfer_release,
};
