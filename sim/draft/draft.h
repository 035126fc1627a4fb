/* From a seed to the text of a plan. */
#ifndef SIM_DRAFT_H
#define SIM_DRAFT_H

#include "world/part.h"

void sim_draft_plan(uint64_t seed, nacre_buf *text);

/* ---- What the files of this directory share ---- */

/* A seed turns each of these on or off as a whole. */
typedef enum sim_family {
    SIM_CRASHES,
    SIM_POWER_LOSSES,
    SIM_STOPS,
    SIM_PAUSES,
    SIM_CLOCKS,
    SIM_PARTITIONS,
    SIM_ONE_WAY_CUTS,
    SIM_BAD_LINKS,
    SIM_SLOW_DISKS,
    SIM_BAD_DISKS,
    SIM_TRAPS,
    SIM_LOST_DISKS,
    SIM_ELECTIONS,
    SIM_COUPS, /* one leader after another is deposed, before it has got far */
    SIM_MEMBERSHIP,
    SIM_UPGRADES,
    SIM_FAMILY_COUNT,
} sim_family;

/* The faults of a plan while they are being written. */
typedef struct sim_storm {
    sim_draft draft;
    unsigned families; /* a bit for each */
    unsigned aimed_percent;
    unsigned pace_ms;   /* between faults, about */
    bool spares_leader; /* so that it has to bring every follower back itself */
    unsigned values;    /* that the plan itself has published */
} sim_storm;

sim_storm sim_storm_begin(sim_draft draft);

enum {
    SIM_STORM_MS = 26 * 1000
};

/* Adds a fault or a run of them, and the wait that follows. Returns how long that is. */
unsigned sim_storm_strike(sim_storm *storm);

/* Adds faults that last until they are repaired. */
void sim_storm_end(sim_storm *storm);

static inline unsigned sim_draw(sim_draft *draft, unsigned low, unsigned high)
{
    return (unsigned)nacre_random_between(&draft->random, low, high);
}

static inline bool sim_one_in(sim_draft *draft, unsigned count)
{
    return nacre_random_chance(&draft->random, 1, count);
}

#endif
