/* A limit on how often something may be asked for, or on how many clients may be connected. */
#ifndef NACRE_LIMITS_RULE_H
#define NACRE_LIMITS_RULE_H

#include <nacre/status.h>
#include <nacre/str.h>

/* What a rule counts. Points are stored by name. */
typedef enum nacre_point {
    NACRE_POINT_NONE,
    NACRE_POINT_ALL, /* each from here to NACRE_POINT_LOCK */
    NACRE_POINT_CONFIG_QUERY,
    NACRE_POINT_CONFIG_PUBLISH,
    NACRE_POINT_CONFIG_REMOVE,
    NACRE_POINT_CONFIG_LISTEN,
    NACRE_POINT_CONFIG_WATCH,
    NACRE_POINT_CONFIG_SEARCH,
    NACRE_POINT_CONFIG_HISTORY,
    NACRE_POINT_CONFIG_TRANSFER,
    NACRE_POINT_GRPC_REGISTER,
    NACRE_POINT_GRPC_BATCH,
    NACRE_POINT_GRPC_QUERY,
    NACRE_POINT_GRPC_LIST,
    NACRE_POINT_GRPC_SUBSCRIBE,
    NACRE_POINT_GRPC_WATCH,
    NACRE_POINT_INSTANCE_REGISTER,
    NACRE_POINT_INSTANCE_DEREGISTER,
    NACRE_POINT_INSTANCE_UPDATE,
    NACRE_POINT_INSTANCE_QUERY,
    NACRE_POINT_INSTANCE_METADATA,
    NACRE_POINT_SERVICE_REGISTER,
    NACRE_POINT_SERVICE_DEREGISTER,
    NACRE_POINT_SERVICE_UPDATE,
    NACRE_POINT_SERVICE_QUERY,
    NACRE_POINT_SERVICE_LIST,
    NACRE_POINT_SERVICE_SUBSCRIBE,
    NACRE_POINT_LOCK,
    NACRE_POINT_HEALTH_CHECK, /* refusing these four would cost clients their instances or their news */
    NACRE_POINT_BEAT,
    NACRE_POINT_CONFIG_PUSH,
    NACRE_POINT_CONNECTION, /* held at once, so it has no period */
    NACRE_POINT_COUNT
} nacre_point;

/* Nacos's name for it, where it has one. */
const char *nacre_point_name(nacre_point point);

/* In any letter case. NACRE_POINT_NONE if there is no such point. */
nacre_point nacre_point_named(nacre_str name);

/* The point and the three selectors are the rule's scope. An empty selector plays no part. Any other picks out values,
 * `*` all of them, and each value has a count of its own. */
typedef struct nacre_rule {
    nacre_point point;
    nacre_str space; /* the default namespace is "public" */
    nacre_str group;
    nacre_str client;  /* a range of addresses */
    int64_t count_max; /* -1 for no limit, which exempts from a wider rule */
    uint64_t period_ms;
    bool intercepts; /* else an excess is only counted and logged */
} nacre_rule;

NACRE_MUST_CHECK nacre_status nacre_rule_check(const nacre_rule *rule, nacre_error *error);

/* Of checked rules. */
bool nacre_rule_same_scope(const nacre_rule *a, const nacre_rule *b);

/* A copy whose texts are on the heap, and their release. */
nacre_rule nacre_rule_clone(const nacre_rule *rule);
void nacre_rule_free(nacre_rule *rule);

/* Nacos's words, in any letter case, for `period_ms` and `intercepts`. An empty one leaves the rule as it is. */
NACRE_MUST_CHECK nacre_status nacre_rule_set_words(nacre_rule *rule, nacre_str period, nacre_str monitor_type,
                                                   nacre_error *error);
const char *nacre_rule_period_word(const nacre_rule *rule);
const char *nacre_rule_mode_word(const nacre_rule *rule);

#endif
