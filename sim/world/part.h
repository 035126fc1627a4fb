/* A part is a workload with its checkers. To add one, list it and its table of steps in world/part.c. */
#ifndef SIM_PART_H
#define SIM_PART_H

#include <nacre/buf.h>

#include "world/world.h"

/* A random plan while it is being written. */
typedef struct sim_draft {
    nacre_buf *text;
    nacre_random random; /* each part has its own */
    unsigned size;       /* of the cluster at first */
} sim_draft;

/* Adds a line. In it, each "{a|b}" becomes one of its words, and each "{10-500}" a number in that range, of which every
 * order of magnitude is about as likely. */
void sim_draft_step(sim_draft *draft, const char *format, ...) NACRE_PRINTF(2, 3);

/* Any of these may be NULL. */
struct sim_part {
    /* Makes the part's state, which sim_part_state() returns and the calls below are given. */
    void *(*open)(sim_world *world);
    /* Members are down by now. Stop every timer. */
    void (*close)(void *state);
    /* After each turn of a member that is still running. */
    void (*observe)(void *state, sim_member *member);
    /* `settle` waits for this to hold. While it does not, says in `why` what is missing. */
    bool (*settled)(void *state, nacre_error *why);
    /* At `quiet`: clients finish what they are doing, and change nothing more. */
    void (*quiet)(void *state);
    /* At the end of a plan that has broken no rule so far. */
    void (*judge)(void *state);
    /* Add steps to a random plan: `set` steps before the cluster starts; clients once it has; and now and then, between
     * the faults, whatever else the part has. */
    void (*draft_settings)(sim_draft *draft);
    void (*draft_clients)(sim_draft *draft);
    void (*draft_interlude)(sim_draft *draft);
};

/* Both end in NULL. */
extern const sim_part *const sim_parts[];
extern const sim_verb *const sim_verbs[];

void *sim_part_state(const sim_world *world, const sim_part *part);

#endif
