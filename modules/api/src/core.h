/* The api's own state. Files of routes include this, and with it all that they need. */
#ifndef NACRE_API_CORE_H
#define NACRE_API_CORE_H

#include <nacre/map.h>
#include <nacre/memory.h>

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
    nacre_api_guards guards;
    bool prometheus_discovery;

    nacre_map paths; /* of nacre_path_routes */
    nacre_map rpcs;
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
} nacre_api_connection;

/* Opaque to clients, and fixed for the connection. In the call's arena. */
nacre_str nacre_connection_id(nacre_call *call);

/* Pushes to a 1.x client; the context is the api. */
nacre_datagram_sender nacre_api_send_datagram;

/* Refuses an HTTP call that the registry's switches forbid. */
void nacre_naming_gate(nacre_call *call);

/* After `api->scratch` has been sent. */
void nacre_api_clear_scratch(nacre_api *api);

#endif
