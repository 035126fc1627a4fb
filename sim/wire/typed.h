/* A client's connection that hands typed requests straight to a node, which is many times cheaper than bytes. */
#ifndef SIM_TYPED_H
#define SIM_TYPED_H

#include "world/world.h"

typedef struct sim_typed sim_typed;

/* These come within the member's turn, and may make any call below. Arguments are borrowed, and a reply only until the
 * next sim_typed_prepare(). */
typedef struct sim_typed_events {
    void (*replied)(void *context, const nacre_reply *reply);
    void (*pushed)(void *context, const nacre_push *push); /* may be NULL without a session */
    /* The last event: the connection is gone, and is not to be closed. */
    void (*closed)(void *context);
} sim_typed_events;

/* With a `module`, "config" or "naming", the connection has a session, as a 2.x client's does; with NULL it is a 1.x
 * client's. Both strings are borrowed for its life. Returns NULL if the member is down. */
sim_typed *sim_typed_open(sim_member *member, const char *module, const char *ip, const sim_typed_events *events,
                          void *context);

/* No event follows. The member still gets what was sent before. */
void sim_typed_close(sim_typed *connection);

/* One request is out at a time. Fill in the result, with memory from `*arena` for what it points to, and send it. */
nacre_request *sim_typed_prepare(sim_typed *connection, const nacre_operation *operation, nacre_arena **arena);
void sim_typed_send(sim_typed *connection);

void sim_typed_acknowledge(sim_typed *connection, uint64_t push_id);

#endif
