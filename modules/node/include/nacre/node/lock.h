/* Nacos 3's locks. They go through Raft. They have no owner, are not re-entrant, and outlive the connection. */
#ifndef NACRE_NODE_LOCK_H
#define NACRE_NODE_LOCK_H

#include <nacre/node/operation.h>

/* `done` if nobody held `key`. Unless it is released, nobody else gets it for `lease_ms` from when the request was
 * made: 30 s if that is negative, and 30 minutes at most. */
extern const nacre_operation nacre_op_lock_acquire;

/* `done` if somebody held `key`. */
extern const nacre_operation nacre_op_lock_release;

typedef struct nacre_lock_request {
    nacre_str key;
    int64_t lease_ms;
} nacre_lock_request;

typedef struct nacre_lock_reply {
    bool done;
} nacre_lock_reply;

#endif
