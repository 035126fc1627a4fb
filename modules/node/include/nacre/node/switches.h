/* The registry's switches, which operators set on a running cluster. They are written through Raft. */
#ifndef NACRE_NODE_SWITCHES_H
#define NACRE_NODE_SWITCHES_H

#include <nacre/node/operation.h>

/* Stored: never renumber. Every value is a number; one that is on or off is 1 or 0. */
typedef enum nacre_switch {
    NACRE_SWITCH_HEALTH_CHECKS, /* off: nothing is probed, and missed beats do no harm */
    NACRE_SWITCH_FINDINGS_TO_FLIP,
    NACRE_SWITCH_PUSHES,
    NACRE_SWITCH_FORWARDING, /* off: a lease is held by whichever member is asked */
    NACRE_SWITCH_BEAT_INTERVAL_MS,
    NACRE_SWITCH_POLL_INTERVAL_MS,
    NACRE_SWITCH_LIGHT_BEATS,
    NACRE_SWITCH_EPHEMERAL_BY_DEFAULT,
    NACRE_SWITCH_STATUS,           /* a nacre_imposed_status */
    NACRE_SWITCH_TCP_DELAY_MS_MIN, /* two runs of three, in the order of nacre_probe_pace */
    NACRE_SWITCH_TCP_DELAY_MS_MAX,
    NACRE_SWITCH_TCP_KEPT_PERMILLE,
    NACRE_SWITCH_HTTP_DELAY_MS_MIN,
    NACRE_SWITCH_HTTP_DELAY_MS_MAX,
    NACRE_SWITCH_HTTP_KEPT_PERMILLE,
    NACRE_SWITCH_COUNT
} nacre_switch;

/* Stored: never renumber. */
typedef enum nacre_imposed_status {
    NACRE_IMPOSED_NONE,
    NACRE_IMPOSED_UP,
    NACRE_IMPOSED_DOWN,
    NACRE_IMPOSED_READ_ONLY,
    NACRE_IMPOSED_WRITE_ONLY,
} nacre_imposed_status;

typedef struct nacre_switch_request {
    nacre_switch first;
    uint64_t values[3]; /* for `first` and the switches that follow it */
    size_t count;
    bool local; /* on this member only, until it stops or the switch is set for all */
} nacre_switch_request;

/* Fails with NACRE_INVALID if a value is out of its range. */
extern const nacre_operation nacre_op_naming_set_switches;

/* As this member has it. */
uint64_t nacre_node_switch(const nacre_node *node, nacre_switch which);

#endif
