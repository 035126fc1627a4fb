/* The api's own state. Files of routes include this, and with it all that they need. */
#ifndef NACRE_API_CORE_H
#define NACRE_API_CORE_H

#include <nacre/map.h>
#include <nacre/memory.h>

#include "config/quotes.h"
#include "route.h"
#include "rpc.h"

/* The rows that share a path. */
typedef struct nacre_path_routes {
    nacre_str path;
    NACRE_ARRAY(const nacre_route *) rows;
} nacre_path_routes;

struct nacre_api {
    const nacre_env *env;
    const nacre_net *net;
    nacre_node *node;
    nacre_http_server *server;
    nacre_str context_path;
    nacre_str allowed_origins;
    nacre_str own_names;
    nacre_api_guards guards;
    nacre_mode mode;
    nacre_str server_list;
    const nacre_api_file *site;
    bool prometheus_discovery;
    size_t json_bytes_max;
    size_t waiting_bytes_max;
    uint64_t sockets_per_peer_max;
    nacre_str trusted_proxies;
    nacre_str datagram_targets;

    uint64_t hash_seed; /* for maps whose keys clients choose */
    size_t waiting_bytes;
    nacre_map peers; /* how many sockets each has, if that is limited */
    uint64_t next_peer_warning_ms;

    nacre_map paths; /* of nacre_path_routes */
    nacre_map rpcs;
    struct nacre_meters *meters;
    nacre_quotes quotes;
    nacre_buf scratch; /* the reply or push being written */
};

typedef struct nacre_api_connection {
    nacre_api *api;
    nacre_connection handle;
    nacre_address remote;
    uint64_t accepted_wall_ms;
    nacre_session session;
    nacre_exchange stream; /* that pushes go to */
    nacre_str client_ip;   /* as a gRPC client reported it at setup */
    nacre_list calls;
    size_t waiting_bytes;
    bool from_proxy;
} nacre_api_connection;

/* Opaque to clients, and fixed for the connection. In the call's arena. */
nacre_str nacre_connection_id(nacre_call *call);

/* The socket's peer; or for a listed proxy, the client that it names in an HTTP request. */
nacre_str nacre_source_of(nacre_call *call);

/* Where pushes go for a client that asks to have them at `wanted`. */
nacre_str nacre_source_datagram_target(const nacre_call *call, nacre_str wanted);

/* Counts a socket against its peer. False if that has too many; the second call follows either way. */
NACRE_MUST_CHECK bool nacre_source_connect(nacre_api_connection *connection);
void nacre_source_disconnect(const nacre_api_connection *connection);

/* Pushes to a 1.x client; the context is the api. */
nacre_datagram_sender nacre_api_send_datagram;

/* Refuses an HTTP call that the registry's switches forbid. */
void nacre_naming_gate(nacre_call *call);

/* Refuses a call for a function that the member's mode leaves out. */
void nacre_mode_gate(nacre_call *call, nacre_permission permission);
const char *nacre_mode_name(nacre_mode mode);

/* True if the request was for a file of the console, and has been answered. */
bool nacre_site_serve(nacre_call *call, const nacre_http_request *request);

/* After `api->scratch` has been sent. */
void nacre_api_clear_scratch(nacre_api *api);

#endif
