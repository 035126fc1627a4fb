#include "rig.h"

#include <stdio.h>

enum {
    PORT = 8848,
    PATIENCE_MS = 60000
};

static const char *const names[RIG_NODES_MAX] = {"n1", "n2", "n3"};

static void on_stopped(void *context, const nacre_error *error)
{
    rig_node *self = context;
    self->stopped = true;
    self->stop_cause = *error;
}

static nacre_stream *accept_peer(void *context, const nacre_accepted *accepted)
{
    return nacre_cluster_accept(nacre_node_cluster(((rig_node *)context)->node), accepted);
}

void rig_start(rig *r, size_t index)
{
    rig_node *self = &r->nodes[index];
    nacre_address seeds[RIG_NODES_MAX];
    for (size_t i = 0; i < RIG_NODES_MAX; i++) {
        seeds[i] = (nacre_address){nacre_str_of(names[i]), PORT};
    }
    nacre_node_options options = r->options;
    options.cluster.self = seeds[index];
    options.cluster.seeds = seeds;
    options.cluster.seed_count = r->count > 1 ? r->count : 0;
    nacre_node_host host = {&r->fake.env, &self->host->net, sim_disk_interface(self->disk), self, on_stopped};
    nacre_error error;
    self->stopped = false;
    self->node = nacre_node_open(&host, &options, &error);
    if (self->node == NULL) {
        fail_msg("%s", error.message);
    }
    fake_host_listen(self->host, (uint16_t)(PORT + options.cluster.peer_port_offset), accept_peer, self);
}

void rig_kill(rig *r, size_t index)
{
    rig_node *self = &r->nodes[index];
    /* The nodes share their lanes, so no job may be left of which the owner is unclear. */
    fake_env_settle(&r->fake);
    fake_env_discard_jobs(&r->fake);
    fake_host_listen(self->host, (uint16_t)(PORT + r->options.cluster.peer_port_offset), NULL, NULL);
    nacre_node_free(self->node);
    self->node = NULL;
    sim_disk_crash(self->disk);
}

void rig_wait(rig *r, uint64_t duration_ms)
{
    fake_env_wait(&r->fake, duration_ms);
}

void rig_await_ready(rig *r, size_t index)
{
    for (uint64_t waited_ms = 0; !nacre_node_ready(r->nodes[index].node); waited_ms++) {
        assert_true(waited_ms < PATIENCE_MS);
        rig_wait(r, 1);
    }
}

rig *rig_open(size_t count, const nacre_node_options *options)
{
    NACRE_ASSERT(count <= RIG_NODES_MAX);
    rig *r = NACRE_NEW(rig);
    fake_env_open(&r->fake, 1);
    fake_net_open(&r->net, r->fake.env.loop, 1);
    r->options = options != NULL ? *options : nacre_node_defaults();
    r->count = count;
    for (size_t i = 0; i < count; i++) {
        r->nodes[i].host = fake_net_host(&r->net, names[i]);
        r->nodes[i].disk = sim_disk_new("data", i);
    }
    for (size_t i = 0; i < count; i++) {
        rig_start(r, i);
    }
    for (size_t i = 0; i < count; i++) {
        rig_await_ready(r, i);
    }
    return r;
}

void rig_close(rig *r)
{
    fake_env_discard_jobs(&r->fake);
    for (size_t i = 0; i < r->count; i++) {
        nacre_node_free(r->nodes[i].node);
        sim_disk_free(r->nodes[i].disk);
    }
    fake_net_close(&r->net);
    fake_env_close(&r->fake);
    free(r);
}

void rig_isolate(rig *r, size_t index, bool cut)
{
    for (size_t i = 0; i < r->count; i++) {
        if (i != index) {
            fake_net_cut(r->nodes[i].host, r->nodes[index].host, cut);
            fake_net_cut(r->nodes[index].host, r->nodes[i].host, cut);
        }
    }
}

static void on_reply(nacre_request *request, const nacre_reply *reply)
{
    rig_call *call = NACRE_OWNER(request, rig_call, request);
    assert_false(call->answered);
    call->answered = true;
    call->status = reply->status;
    call->stale = reply->stale;
    (void)snprintf(call->message, sizeof call->message, "%.*s", NACRE_SHOW(reply->message));
    if (call->inspect != NULL && reply->status == NACRE_OK) {
        call->inspect(call, reply);
    }
}

void rig_submit(rig *r, size_t index, rig_call *call)
{
    call->answered = false;
    call->request.reply = on_reply;
    call->request.client_ip = nacre_str_or(call->request.client_ip, NACRE_STR("127.0.0.1"));
    nacre_node_submit(r->nodes[index].node, &call->request);
}

nacre_status rig_run(rig *r, size_t index, rig_call *call)
{
    rig_submit(r, index, call);
    fake_env_settle(&r->fake);
    for (uint64_t waited_ms = 0; !call->answered; waited_ms++) {
        assert_true(waited_ms < PATIENCE_MS);
        rig_wait(r, 1);
    }
    return call->status;
}

static bool on_push(void *context, const nacre_push *push)
{
    rig_client *client = context;
    if (client->congested) {
        return false;
    }
    client->push_count++;
    client->last_kind = push->kind;
    client->last_id = push->id;
    if (client->inspect != NULL) {
        client->inspect(client, push);
    }
    return true;
}

static void on_dropped(void *context)
{
    ((rig_client *)context)->dropped = true;
}

void rig_connect(rig *r, size_t index, rig_client *client, const char *module)
{
    static const nacre_session_events events = {on_push, on_dropped};
    char id[32];
    (void)snprintf(id, sizeof id, "%016llx", (unsigned long long)nacre_entropy_u64(&r->fake.env));
    nacre_label label = {NACRE_STR("module"), nacre_str_of(module)};
    nacre_client told = {
        .connection_id = nacre_str_of(id),
        .ip = NACRE_STR("127.0.0.1"),
        .remote = {NACRE_STR("127.0.0.1"), 50000},
        .labels = &label,
        .label_count = 1,
    };
    client->node = r->nodes[index].node;
    client->session = nacre_session_open(client->node, &told, &events, client);
    assert_true(client->session != 0);
    rig_call ping = {.request = {.operation = &nacre_op_server_ping, .session = client->session}};
    assert_ok(rig_run(r, index, &ping));
}

void rig_acknowledge(rig_client *client)
{
    nacre_session_acknowledge(client->node, client->session, client->last_id, true);
}
