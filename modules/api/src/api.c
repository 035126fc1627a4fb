/* The api's life, and that of its connections. */
#include "core.h"
#include "monitor/events.h"
#include "monitor/meters.h"

enum {
    SCRATCH_KEPT_BYTES_MAX = 256 * 1024,
    JSON_BYTES_MAX_DEFAULT = 128 << 20,
    WAITING_BYTES_MAX_DEFAULT = 1 << 30,
    GRPC_UNIMPLEMENTED = 12,
    GRPC_INTERNAL = 13,
    GRPC_UNAVAILABLE = 14,
};

nacre_api_options nacre_api_defaults(void)
{
    return (nacre_api_options){
        .context_path = NACRE_STR("/nacos"),
        .prometheus_discovery = true,
        .limits = nacre_http_default_limits(),
        .json_bytes_max = JSON_BYTES_MAX_DEFAULT,
        .waiting_bytes_max = WAITING_BYTES_MAX_DEFAULT,
    };
}

void nacre_api_clear_scratch(nacre_api *api)
{
    api->scratch.size = 0;
    if (api->scratch.capacity > SCRATCH_KEPT_BYTES_MAX) {
        nacre_buf_free(&api->scratch);
    }
}

nacre_str nacre_connection_id(nacre_call *call)
{
    const nacre_api_connection *connection = call->connection;
    return nacre_arena_printf(&call->arena, "%llu_%.*s_%u", (unsigned long long)connection->accepted_wall_ms,
                              NACRE_SHOW(connection->remote.host), connection->remote.port);
}

static void *on_opened(void *context, nacre_connection handle, const nacre_accepted *accepted)
{
    nacre_api *api = context;
    nacre_api_connection *connection = NACRE_NEW(nacre_api_connection);
    connection->api = api;
    connection->handle = handle;
    connection->remote = (nacre_address){nacre_str_clone(accepted->remote.host), accepted->remote.port};
    connection->accepted_wall_ms = nacre_loop_wall_ms(api->env->loop);
    api->meters->socket_count++;
    api->meters->accepted_count++;
    if (!nacre_source_connect(connection)) {
        nacre_http_close(api->server, handle);
    }
    return connection;
}

static void on_message(void *owner, nacre_exchange exchange, nacre_str path, nacre_str message)
{
    nacre_api_connection *connection = owner;
    if (connection->api->mode == NACRE_MODE_DNS) {
        nacre_grpc_finish(connection->api->server, exchange, GRPC_UNAVAILABLE,
                          NACRE_STR("this member runs with --mode dns, and serves no SDK; ask another member"));
    } else if (nacre_str_is(path, "/Request/request")) {
        nacre_rpc_serve(nacre_call_new(connection, exchange), message);
    } else if (nacre_str_is(path, "/BiRequestStream/requestBiStream")) {
        nacre_stream_receive(nacre_call_new(connection, exchange), message);
    } else {
        nacre_grpc_finish(connection->api->server, exchange, GRPC_UNIMPLEMENTED, NACRE_STR("no such method"));
    }
}

/* A unary call that waits is left alone. When the stream ends, its session stays until the socket closes or it fails
 * the idle probe, as in Nacos. */
static void on_half_closed(void *owner, nacre_exchange exchange, size_t count)
{
    nacre_api_connection *connection = owner;
    for (const nacre_link *link = connection->calls.last; link != NULL; link = link->previous) {
        if (NACRE_OWNER(link, nacre_call, link)->exchange == exchange) {
            return;
        }
    }
    nacre_grpc_finish(connection->api->server, exchange, count == 0 ? GRPC_INTERNAL : 0,
                      count == 0 ? NACRE_STR("the call carried no message") : (nacre_str){0});
}

static void on_abandoned(void *owner, void *tag)
{
    (void)owner;
    nacre_call_free(tag);
}

static void on_writable(void *owner)
{
    nacre_api_connection *connection = owner;
    nacre_session_resume(connection->api->node, connection->session);
}

static void on_closed(void *owner)
{
    nacre_api_connection *connection = owner;
    NACRE_LIST_EACH (link, &connection->calls) {
        nacre_call_free(NACRE_OWNER(link, nacre_call, link));
    }
    nacre_session_close(connection->api->node, connection->session);
    nacre_source_disconnect(connection);
    connection->api->meters->socket_count--;
    nacre_str_free(connection->remote.host);
    nacre_str_free(connection->client_ip);
    free(connection);
}

static const nacre_http_events http_events = {
    .opened = on_opened,
    .request = nacre_routes_serve,
    .message = on_message,
    .half_closed = on_half_closed,
    .abandoned = on_abandoned,
    .writable = on_writable,
    .closed = on_closed,
};

nacre_api *nacre_api_new(const nacre_env *env, const nacre_net *net, nacre_node *node, const nacre_api_options *options)
{
    nacre_api *api = NACRE_NEW(nacre_api);
    api->env = env;
    api->net = net;
    api->node = node;
    api->context_path = nacre_str_clone(options->context_path);
    api->allowed_origins = nacre_str_clone(options->allowed_origins);
    api->own_names = nacre_str_clone(options->own_names);
    api->guards = options->guards;
    api->mode = options->mode;
    api->server_list = nacre_str_clone(options->server_list);
    api->site = options->site;
    api->prometheus_discovery = options->prometheus_discovery;
    api->json_bytes_max = options->json_bytes_max;
    api->waiting_bytes_max = options->waiting_bytes_max;
    api->sockets_per_peer_max = options->sockets_per_peer_max;
    api->trusted_proxies = nacre_str_clone(options->trusted_proxies);
    api->datagram_targets = nacre_str_clone(options->datagram_targets);
    api->peers.seed = api->hash_seed = nacre_entropy_u64(env);
    api->server = nacre_http_server_new(env, net, &options->limits, &http_events, api);
    /* Left to itself, jansson would seed its tables from the system. Only the first call in a process counts. */
    json_object_seed((size_t)api->hash_seed | 1);
    nacre_routes_index(api);
    nacre_rpcs_index(api);
    nacre_meters_open(api);
    nacre_node_set_webhook_encoder(node, nacre_encode_webhook_post);
    nacre_node_set_datagram_sender(node, nacre_api_send_datagram, api);
    return api;
}

void nacre_api_free(nacre_api *api)
{
    if (api == NULL) {
        return;
    }
    nacre_http_server_free(api->server);
    nacre_node_set_datagram_sender(api->node, NULL, NULL);
    nacre_routes_free(api);
    nacre_meters_free(api);
    nacre_map_free(&api->rpcs);
    nacre_quotes_free(&api->quotes);
    nacre_buf_free(&api->scratch);
    nacre_str_free(api->context_path);
    nacre_str_free(api->allowed_origins);
    nacre_str_free(api->own_names);
    nacre_str_free(api->server_list);
    nacre_str_free(api->trusted_proxies);
    nacre_str_free(api->datagram_targets);
    free(api);
}

nacre_stream *nacre_api_accept(nacre_api *api, const nacre_accepted *accepted)
{
    return nacre_http_accept(api->server, accepted);
}
