#include "locks/tenure.h"

#include <inttypes.h>

sim_tenure sim_tenure_ask(sim_world *world, const char *client, uint64_t lease_ms)
{
    sim_tenure tenure = {
        .client = client, .lease_ms = lease_ms, .asked = sim_world_tick(world), .asked_ms = world->now_ms};
    for (size_t i = 0; i < SIM_MEMBERS_MAX; i++) {
        tenure.odometers_ms[i] = sim_member_odometer_ms(&world->members[i]);
    }
    return tenure;
}

static bool has_lapsed(const sim_world *world, const sim_tenure *tenure)
{
    for (size_t i = 0; i < SIM_MEMBERS_MAX; i++) {
        if (sim_member_odometer_ms(&world->members[i]) - tenure->odometers_ms[i] >= tenure->lease_ms) {
            return true;
        }
    }
    return false;
}

/* Answers can cross, so either grant may be the earlier one in the log. */
static bool may_be_parted_by_release(const sim_lock *lock, const sim_tenure *one, const sim_tenure *other)
{
    return lock->releases_open > 0 || lock->released > NACRE_MIN(one->asked, other->asked);
}

void sim_tenure_granted(sim_world *world, sim_lock *lock, const sim_tenure *tenure)
{
    if (has_lapsed(world, tenure)) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < lock->holders.count; i++) {
        const sim_tenure *holder = &lock->holders.items[i];
        if (has_lapsed(world, holder)) {
            continue;
        }
        if (!may_be_parted_by_release(lock, holder, tenure)) {
            sim_breach(world->verdict, "one-holder", lock->about,
                       "%s was granted the lock %.*s, which %s holds: it asked at %" PRIu64 " ms for %" PRIu64 " ms",
                       tenure->client, NACRE_SHOW(lock->key), holder->client, holder->asked_ms, holder->lease_ms);
        }
        lock->holders.items[kept++] = *holder;
    }
    lock->holders.count = kept;
    NACRE_APPEND(&lock->holders, *tenure);
}

void sim_tenure_release_sent(sim_lock *lock)
{
    lock->releases_open++;
}

void sim_tenure_release_ended(sim_world *world, sim_lock *lock, sim_outcome outcome, bool released)
{
    /* Without an answer, it may be applied at any later time. */
    lock->releases_open -= outcome != SIM_UNKNOWN;
    if (released) {
        lock->released = sim_world_tick(world);
    }
}
