#include "naming_kit.h"

#include <stdio.h>

static int compare_hosts(const void *left, const void *right)
{
    const nacre_instance *a = left;
    const nacre_instance *b = right;
    return a->port != b->port ? a->port - b->port : (a->weight > b->weight) - (a->weight < b->weight);
}

static void describe(const nacre_view *view, char *seen, size_t size)
{
    nacre_instance *hosts = nacre_resize(NULL, view->host_count + 1, sizeof *hosts);
    for (size_t i = 0; i < view->host_count; i++) {
        hosts[i] = view->hosts[i];
    }
    qsort(hosts, view->host_count, sizeof *hosts, compare_hosts);
    nacre_buf text = {0};
    for (size_t i = 0; i < view->host_count; i++) {
        nacre_buf_printf(&text, "%s%u%s", i > 0 ? " " : "", hosts[i].port, hosts[i].healthy ? "" : "!");
        if (hosts[i].weight != 1) {
            nacre_buf_printf(&text, "*%g", hosts[i].weight);
        }
    }
    (void)snprintf(seen, size, "%.*s", NACRE_SHOW(nacre_buf_str(&text)));
    nacre_buf_free(&text);
    free(hosts);
}

static void inspect_reply(rig_call *call, const nacre_reply *reply)
{
    _Static_assert(sizeof reply->naming.counts <= sizeof call->seen, "the counts are handed over in `seen`");
    if (call->request.operation == &nacre_op_naming_beat) {
        call->seen[0] = (char)reply->naming.known;
    } else if (call->request.operation == &nacre_op_naming_count) {
        memcpy(call->seen, &reply->naming.counts, sizeof reply->naming.counts);
    } else if (reply->naming.list.view != NULL) {
        describe(reply->naming.list.view, call->seen, sizeof call->seen);
    }
}

rig_call naming_call(const nacre_operation *operation, const rig_client *client, uint16_t port)
{
    nacre_str ip = NACRE_STR("127.0.0.1");
    nacre_naming_request naming = {
        .service = {.group = NACRE_STR("G"), .name = NACRE_STR("orders")},
        .instance = {.ip = ip, .port = port, .weight = 1, .healthy = true, .enabled = true, .ephemeral = true},
        .override = {.ip = ip, .port = port},
    };
    return (rig_call){
        .request = {.operation = operation, .session = client != NULL ? client->session : 0, .naming = naming},
        .inspect = inspect_reply};
}

void naming_do(rig *r, size_t index, const nacre_operation *operation, const rig_client *client, uint16_t port)
{
    rig_call call = naming_call(operation, client, port);
    assert_ok(rig_run(r, index, &call));
}

bool naming_beat(rig *r, size_t index, uint16_t port)
{
    rig_call call = naming_call(&nacre_op_naming_beat, NULL, port);
    assert_ok(rig_run(r, index, &call));
    return call.seen[0] != 0;
}

nacre_naming_counts naming_counts(rig *r, size_t index)
{
    rig_call call = naming_call(&nacre_op_naming_count, NULL, 0);
    assert_ok(rig_run(r, index, &call));
    nacre_naming_counts counts;
    memcpy(&counts, call.seen, sizeof counts);
    return counts;
}

static void inspect_push(rig_client *client, const nacre_push *push)
{
    if (push->kind == NACRE_PUSH_SERVICE) {
        describe(push->naming.view, client->seen, sizeof client->seen);
    }
}

void naming_subscribe(rig *r, size_t index, rig_client *client)
{
    client->inspect = inspect_push;
    rig_connect(r, index, client, "naming");
    naming_do(r, index, &nacre_op_naming_subscribe, client, 0);
}
