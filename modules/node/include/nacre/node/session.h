/* Connected clients, and what the node pushes to them. */
#ifndef NACRE_NODE_SESSION_H
#define NACRE_NODE_SESSION_H

#include <nacre/net.h>
#include <nacre/node/config.h>
#include <nacre/node/naming.h>

typedef struct nacre_session_settings {
    uint64_t idle_ms;          /* of silence before a client is probed */
    uint64_t probe_timeout_ms; /* for its answer, before it is dropped */
    uint64_t cut_off_move_ms;  /* cut off from the majority for this long, a member asks config clients to move */
    uint64_t move_interval_ms; /* and asks each no more often than this */
    uint64_t drain_timeout_ms; /* how long a member that is stopping waits for its clients to move */
} nacre_session_settings;

typedef enum nacre_push_kind {
    NACRE_PUSH_PROBE, /* are you there? */
    NACRE_PUSH_RESET, /* connect elsewhere: to `target`, if that has a host */
    NACRE_PUSH_CONFIG,
    NACRE_PUSH_CONFIG_WATCH,
    NACRE_PUSH_CONFIG_SURVEY, /* how are you, and what do you hold for `config.key`, if that has a data id? */
    NACRE_PUSH_SERVICE,
    NACRE_PUSH_SERVICE_WATCH,
} nacre_push_kind;

/* Borrowed for the `push` call. Acknowledge it with nacre_session_acknowledge(). */
typedef struct nacre_push {
    nacre_push_kind kind;
    uint64_t id;
    union {
        nacre_address target;
        nacre_config_push config;
        nacre_watch_push watch;
        nacre_naming_push naming;
    };
} nacre_push;

/* Neither may call the node. */
typedef struct nacre_session_events {
    /* False if the client is too far behind to take it: pushes then wait for nacre_session_resume(). */
    bool (*push)(void *context, const nacre_push *push);
    /* The node has ended the session, and wants its connection closed. */
    void (*dropped)(void *context);
} nacre_session_events;

typedef struct nacre_label {
    nacre_str name;
    nacre_str value;
} nacre_label;

/* What a client says of itself, and what its socket shows. */
typedef struct nacre_client {
    nacre_str connection_id;
    nacre_str ip; /* as it reports it */
    nacre_address remote;
    nacre_str version;
    const nacre_label *labels; /* `module` is "config", "naming" or "lock" */
    size_t label_count;
} nacre_client;

/* Copies `client`. Returns 0 while the node is not ready, and past a rule on connections. */
nacre_session nacre_session_open(nacre_node *node, const nacre_client *client, const nacre_session_events *events,
                                 void *context);

/* The connection has closed: its instances, subscriptions and listens go. Cancel its requests first. */
void nacre_session_close(nacre_node *node, nacre_session session);

/* The client's answer to push `id`. A push that is refused, or not answered in time, is sent again. */
void nacre_session_acknowledge(nacre_node *node, nacre_session session, uint64_t id, bool accepted);
void nacre_session_resume(nacre_node *node, nacre_session session);

#endif
