/* Operations on the server itself: its state, and the balance of clients among members. */
#include "config/configs.h"
#include "node.pb-c.h"

enum {
    ASK_TIMEOUT_MS = 1000
};

static void run_ping(nacre_node *node, nacre_request *request)
{
    nacre_request_reply(node, request, NULL);
}

const nacre_operation nacre_op_server_ping = {.name = "server.ping", .access = NACRE_ACCESS_ALWAYS, .run = run_ping};

static void run_state(nacre_node *node, nacre_request *request)
{
    nacre_server_state state = {
        .ready = nacre_node_ready(node),
        .stopping = node->stopping,
        .cluster = nacre_cluster_inspect(node->cluster),
        .config_settings = &node->configs->settings,
    };
    nacre_request_reply(node, request, &(nacre_reply){.server.state = state});
}

const nacre_operation nacre_op_server_state = {.name = "server.state", .access = NACRE_ACCESS_ALWAYS, .run = run_state};

static void run_log_level(nacre_node *node, nacre_request *request)
{
    nacre_log_set_level(node->env, request->server.log_level);
    nacre_request_reply(node, request, NULL);
}

const nacre_operation nacre_op_server_log_level = {
    .name = "server.log_level", .access = NACRE_ACCESS_ALWAYS, .run = run_log_level};

static void run_clients(nacre_node *node, nacre_request *request)
{
    NACRE_ARRAY(nacre_connected_client) clients = {0};
    size_t cursor = 0;
    for (nacre_session_state *session; (session = nacre_session_next(node, &cursor)) != NULL;) {
        uint64_t idle_ms = nacre_loop_now_ms(node->loop) - session->active_ms;
        NACRE_APPEND(&clients, (nacre_connected_client){&session->client, session->opened_wall_ms,
                                                        nacre_loop_wall_ms(node->loop) - idle_ms});
    }
    nacre_request_reply(node, request, &(nacre_reply){.server.clients = {clients.items, clients.count}});
    free(clients.items);
}

const nacre_operation nacre_op_server_clients = {.name = "server.clients", .run = run_clients};

static void run_move_client(nacre_node *node, nacre_request *request)
{
    size_t cursor = 0;
    for (nacre_session_state *session; (session = nacre_session_next(node, &cursor)) != NULL;) {
        if (nacre_str_equal(session->client.connection_id, request->server.connection_id)) {
            nacre_session_move(session, request->server.target);
        }
    }
    nacre_request_reply(node, request, NULL);
}

const nacre_operation nacre_op_server_move_client = {.name = "server.move_client", .run = run_move_client};

static void shed(nacre_node *node, uint64_t keep_count, nacre_address target)
{
    size_t cursor = 0;
    uint64_t seen = 0;
    for (nacre_session_state *session; (session = nacre_session_next(node, &cursor)) != NULL;) {
        if (++seen > keep_count) {
            nacre_session_move(session, target);
        }
    }
}

static void run_shed_clients(nacre_node *node, nacre_request *request)
{
    shed(node, request->server.keep_count, request->server.target);
    nacre_request_reply(node, request, NULL);
}

const nacre_operation nacre_op_server_shed_clients = {.name = "server.shed_clients", .run = run_shed_clients};

static void answer_load(nacre_node *node, nacre_member_id from, nacre_str question, nacre_buf *answer)
{
    (void)from;
    Nacre__Node__LoadQuestion *asked = nacre_wire_unpack(&nacre__node__load_question__descriptor, question);
    if (asked != NULL && asked->shed) {
        shed(node, asked->keep_count, (nacre_address){0});
    }
    nacre_wire_free(asked);
    Nacre__Node__Load load = NACRE__NODE__LOAD__INIT;
    load.session_count = node->sessions.open.count;
    nacre_system_load system = nacre_load_of(node->env);
    load.load_average = system.load;
    load.cpu_share = system.cpu;
    nacre_wire_append(answer, &load.base);
}

static nacre_member_load load_in(nacre_str answer)
{
    Nacre__Node__Load *load = nacre_wire_unpack(&nacre__node__load__descriptor, answer);
    nacre_member_load read = {0};
    if (load != NULL) {
        read = (nacre_member_load){
            .session_count = load->session_count, .load_average = load->load_average, .cpu_share = load->cpu_share};
    }
    nacre_wire_free(load);
    return read;
}

static void run_loads(nacre_node *node, nacre_request *request)
{
    nacre_request_ask(node, request, 0, NACRE_CHANNEL_SERVER, (nacre_str){0}, ASK_TIMEOUT_MS);
}

static void reply_loads(nacre_node *node, nacre_request *request, const nacre_answer *answers, size_t count)
{
    NACRE_ARRAY(nacre_member_load) loads = {0};
    nacre_cluster_state cluster = nacre_cluster_inspect(node->cluster);
    for (size_t member = 0; member < cluster.member_count; member++) {
        for (size_t i = 0; i < count; i++) {
            if (answers[i].from == cluster.members[member].id) {
                NACRE_APPEND(&loads, load_in(answers[i].body));
                loads.items[loads.count - 1].address = cluster.members[member].address;
            }
        }
    }
    nacre_request_reply(node, request,
                        &(nacre_reply){.server.loads = {loads.items, loads.count, cluster.member_count}});
    free(loads.items);
}

const nacre_operation nacre_op_server_loads = {.name = "server.loads", .run = run_loads, .answered = reply_loads};

/* Two rounds: the first learns the mean, and the second tells each member how many it may keep. */
static void rebalance(nacre_node *node, nacre_request *request, const nacre_answer *answers, size_t count)
{
    if (request->server.keep_count > 0 || count == 0) {
        reply_loads(node, request, answers, count);
        return;
    }
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += load_in(answers[i].body).session_count;
    }
    request->server.keep_count = total * (100 + request->server.slack_percent) / (100 * count) + 1;
    Nacre__Node__LoadQuestion question = NACRE__NODE__LOAD_QUESTION__INIT;
    question.shed = true;
    question.keep_count = request->server.keep_count;
    nacre_bytes *packed = nacre_wire_pack(&question.base);
    nacre_request_ask(node, request, 0, NACRE_CHANNEL_SERVER, nacre_bytes_str(packed), ASK_TIMEOUT_MS);
    nacre_bytes_unref(packed);
}

static void run_rebalance(nacre_node *node, nacre_request *request)
{
    request->server.keep_count = 0;
    run_loads(node, request);
}

const nacre_operation nacre_op_server_rebalance = {
    .name = "server.rebalance", .run = run_rebalance, .answered = rebalance};

const nacre_part nacre_server_part = {.channel = NACRE_CHANNEL_SERVER, .answer = answer_load};
