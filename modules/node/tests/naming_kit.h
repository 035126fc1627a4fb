/* Requests to the service G@@orders, whose instances are told apart by their ports. */
#ifndef NACRE_NODE_NAMING_KIT_H
#define NACRE_NODE_NAMING_KIT_H

#include "rig.h"

/* An ephemeral instance with weight 1, over HTTP unless `client` is given. Its `seen` describes a reply's list. */
rig_call naming_call(const nacre_operation *operation, const rig_client *client, uint16_t port);

/* Each requires success. */
void naming_do(rig *r, size_t index, const nacre_operation *operation, const rig_client *client, uint16_t port);
bool naming_beat(rig *r, size_t index, uint16_t port);
nacre_naming_counts naming_counts(rig *r, size_t index);

/* Connects and subscribes. `client->seen` then describes each push, which the caller acknowledges. */
void naming_subscribe(rig *r, size_t index, rig_client *client);

/* `expected` is like "81 82! 83*2": the ports in order, with ! if unhealthy and any weight but 1. */
#define assert_listed(r, index, expected)                               \
    do {                                                                \
        rig_call query_ = naming_call(&nacre_op_naming_query, NULL, 0); \
        assert_ok(rig_run(r, index, &query_));                          \
        assert_string_equal(query_.seen, expected);                     \
    } while (0)

#endif
