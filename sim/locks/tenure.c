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
    for (size_t i = 0; i < lock->releases.count; i++) {
        uint64_t place = lock->releases.items[i];
        if (place >= NACRE_MIN(one->place, other->place) && place <= NACRE_MAX(one->place, other->place)) {
            return true;
        }
    }
    return lock->releases_open > 0;
}

/* A typed answer comes while its entry is being applied. */
static uint64_t place_of_answer(const sim_member *member)
{
    return nacre_cluster_inspect(nacre_node_cluster(member->node)).applied_index;
}

void sim_tenure_granted(const sim_member *member, sim_lock *lock, sim_tenure *tenure)
{
    sim_world *world = member->world;
    tenure->place = place_of_answer(member);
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

void sim_tenure_release_ended(const sim_member *member, sim_lock *lock, sim_outcome outcome, bool released)
{
    /* Without an answer, it may be applied at any later time. */
    lock->releases_open -= outcome != SIM_UNKNOWN;
    if (released) {
        NACRE_APPEND(&lock->releases, place_of_answer(member));
    }
}
