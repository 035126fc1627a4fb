/* Rate and connection rules. They are written through Raft, and each member counts by itself.
 * A request past a rule fails with NACRE_THROTTLED after a pause, which slows a client that retries at once. */
#ifndef NACRE_NODE_LIMITS_H
#define NACRE_NODE_LIMITS_H

#include <nacre/limits/limiter.h>
#include <nacre/node/operation.h>

/* This member's own rules, checked already, which are copied. A stored rule of the same scope replaces one. */
typedef struct nacre_limit_settings {
    const nacre_rule *rules;
    size_t rule_count;
} nacre_limit_settings;

typedef struct nacre_listed_rule {
    nacre_rule rule;
    bool stored;
    nacre_rule_tally tally; /* on this member */
} nacre_listed_rule;

typedef struct nacre_limit_reply {
    const nacre_listed_rule *rules;
    size_t count;
    size_t connection_count;
} nacre_limit_reply;

/* Gives the rules in force on this member. */
extern const nacre_operation nacre_op_limits_list;

/* Stores the request's `rule`, in place of one with the same scope. */
extern const nacre_operation nacre_op_limits_put;

/* Removes the stored rule with the scope of `rule`, or fails with NACRE_NOT_FOUND. */
extern const nacre_operation nacre_op_limits_remove;

#endif
