/* The rule that no two holders of a lock overlap, judged from what clients were told.
 *
 * A client holds a lock from the answer that grants it until the lease that it asked for has passed on some member's
 * clock, counted from its request. Locks have no owner, so anybody's release ends that too, if it follows the grant
 * in the log or has no answer. */
#ifndef SIM_TENURE_H
#define SIM_TENURE_H

#include "world/world.h"

typedef struct sim_tenure {
    const char *client;
    uint64_t lease_ms;
    uint64_t asked;    /* a tick */
    uint64_t place;    /* in the log, of the grant */
    uint64_t asked_ms; /* for messages */
    uint64_t odometers_ms[SIM_MEMBERS_MAX];
} sim_tenure;

/* All zeros but for the first two fields at first. */
typedef struct sim_lock {
    nacre_str key;
    sim_subjects about;
    NACRE_ARRAY(sim_tenure) holders;
    uint64_t releases_open;         /* sent, and not known to be over */
    NACRE_ARRAY(uint64_t) releases; /* the places in the log of those that released it */
} sim_lock;

/* A client is about to ask. */
sim_tenure sim_tenure_ask(sim_world *world, const char *client, uint64_t lease_ms);

/* Call these two as `member` answers. */
void sim_tenure_granted(const sim_member *member, sim_lock *lock, sim_tenure *tenure);
void sim_tenure_release_ended(const sim_member *member, sim_lock *lock, sim_outcome outcome, bool released);

void sim_tenure_release_sent(sim_lock *lock);

#endif
