/* Operations on the server itself. */
#ifndef NACRE_NODE_SERVER_H
#define NACRE_NODE_SERVER_H

#include <nacre/cluster.h>
#include <nacre/node/session.h>

/* Does nothing but count as activity of the request's session. */
extern const nacre_operation nacre_op_server_ping;

/* Replies `state`, also while the node is starting. */
extern const nacre_operation nacre_op_server_state;

/* Replies `clients`: those connected to this member. */
extern const nacre_operation nacre_op_server_clients;

/* Replies `loads`: one for each member that answered. */
extern const nacre_operation nacre_op_server_loads;

/* Asks the client with `connection_id` to move, to `target` if that has a host. An unknown client is no failure. */
extern const nacre_operation nacre_op_server_move_client;

/* Asks this member's clients beyond the first `keep_count` to move, to `target` if that has a host. */
extern const nacre_operation nacre_op_server_shed_clients;

/* Has each member whose load is more than `slack_percent` above the mean shed its excess. Replies `loads`, as before.
 */
extern const nacre_operation nacre_op_server_rebalance;

/* Sets this member's `log_level` until it next starts. */
extern const nacre_operation nacre_op_server_log_level;

typedef struct nacre_server_request {
    nacre_level log_level;
    nacre_str connection_id;
    nacre_address target;
    uint64_t keep_count;
    uint64_t slack_percent;
} nacre_server_request;

typedef struct nacre_server_state {
    bool ready;
    bool stopping;
    nacre_cluster_state cluster;
    const struct nacre_config_settings *config_settings;
} nacre_server_state;

typedef struct nacre_member_load {
    nacre_address address;
    uint64_t session_count;
    double load_average;
    double cpu_share;
} nacre_member_load;

typedef struct nacre_connected_client {
    const nacre_client *client;
    uint64_t opened_wall_ms;
    uint64_t active_wall_ms;
} nacre_connected_client;

typedef union nacre_server_reply {
    nacre_server_state state;
    struct {
        const nacre_connected_client *items;
        size_t count;
    } clients;
    struct {
        const nacre_member_load *items;
        size_t count;
        size_t member_count;
    } loads;
} nacre_server_reply;

#endif
