/* A 2.x client's connection to a member's gRPC port, with one request out at a time. It shakes hands as the Java SDK
 * does: a server check, then the setup on the stream that pushes come down. */
#ifndef SIM_GRPC_H
#define SIM_GRPC_H

#include <jansson.h>

#include "world/world.h"

typedef struct sim_grpc sim_grpc;

/* They may make any call below. `type` is a class name, such as "ConfigQueryResponse". Arguments are borrowed. */
typedef struct sim_grpc_events {
    void (*responded)(void *context, nacre_str type, const json_t *body);
    void (*pushed)(void *context, nacre_str type, uint64_t id, const json_t *body);
    /* The last event: the connection is gone, and is not to be closed. */
    void (*closed)(void *context);
} sim_grpc_events;

/* `module` is "config" or "naming". Both strings are borrowed for the connection's life. */
sim_grpc *sim_grpc_open(sim_member *member, const char *module, const char *ip, const sim_grpc_events *events,
                        void *context);

/* No event follows. */
void sim_grpc_close(sim_grpc *connection);

/* Takes over the reference to `body`. */
void sim_grpc_send(sim_grpc *connection, const char *type, json_t *body);
void sim_grpc_acknowledge(sim_grpc *connection, uint64_t push_id);

/* Empty unless `object` has such a string. */
nacre_str sim_json_text(const json_t *object, const char *name);

#endif
