/* Connected clients: their liveness, and asking them to move. */
#ifndef NACRE_NODE_SESSIONS_H
#define NACRE_NODE_SESSIONS_H

#include <nacre/slots.h>

#include "feeds.h"

enum {
    NACRE_SESSION_READERS_MAX = 4
};

struct nacre_session_state {
    nacre_node *node;
    nacre_session handle;
    nacre_client client;
    uint64_t opened_wall_ms;
    uint64_t active_ms;
    uint64_t moved_ms; /* when it was last asked to move, or 0. Such a client closes first and registers again later */

    struct nacre_config_client *config; /* each part's own, made when first needed */
    struct nacre_naming_client *naming;

    /* The rest is for the core. */
    const nacre_session_events *events;
    void *context;
    bool spoke; /* Java installs its push handlers only after the handshake, so pushes wait for its first request */
    bool congested;
    bool probed;
    uint64_t readers[NACRE_SESSION_READERS_MAX]; /* the last users to read over it, whose rights its pushes follow */
    uint64_t stays_until_ms;                     /* being cut off is no reason to move it before then */
    nacre_seat seat;
    nacre_timer silence;
    nacre_feed probe;
    nacre_feed reset;
    nacre_address target; /* of the reset */
    nacre_list due;       /* of feeds */
    nacre_link link;      /* among the sessions that have some */
};

/* NULL if the session is 0 or has ended. */
nacre_session_state *nacre_session_find(const nacre_node *node, nacre_session session);

/* For iterating: `*cursor` starts at 0. NULL after the last. */
nacre_session_state *nacre_session_next(const nacre_node *node, size_t *cursor);

/* Empty if the client did not send that label. */
nacre_str nacre_session_label(const nacre_session_state *session, const char *name);

/* Asks the client to connect elsewhere, and drops it if it stays. */
void nacre_session_move(nacre_session_state *session, nacre_address target);

/* Ends the session and has its connection closed. */
void nacre_session_drop(nacre_session_state *session, const char *reason);

/* The rest is for the core. */

typedef struct nacre_sessions {
    nacre_session_settings settings;
    nacre_slots open;
    nacre_timer cut_off;
} nacre_sessions;

void nacre_sessions_open(nacre_node *node, const nacre_session_settings *settings);
void nacre_sessions_free(nacre_node *node);
void nacre_sessions_on_cluster_change(nacre_node *node);
void nacre_session_heard(nacre_session_state *session);

#endif
