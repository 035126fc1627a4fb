/* The names that every family of operations needs. */
#ifndef NACRE_NODE_OPERATION_H
#define NACRE_NODE_OPERATION_H

#include <nacre/status.h>
#include <nacre/str.h>

typedef struct nacre_node nacre_node;

/* Something that a client can ask for. Each family's header declares its operations, as constants of this type, and
 * says which fields of the request and the reply each one uses. */
typedef struct nacre_operation nacre_operation;

/* A handle to one connected gRPC client; 0 for none. Using one that has ended does nothing. */
typedef uint64_t nacre_session;

/* Such as "config.publish". */
const char *nacre_operation_name(const nacre_operation *operation);

#endif
