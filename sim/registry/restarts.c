/* restart (one-by-one|all-at-once) by (stop|crash) [times <number>]
 *
 * Restarts the whole cluster as an operator would. After each time, every member must list exactly what is live. */
#include "registry/model.h"
#include "steps/steps.h"

enum {
    ALL_AT_ONCE,
    BY_CRASH,
    TIMES
};

enum {
    DOWN_MS_MAX = 2000,
    PATIENCE_MS = 15000,
};

typedef struct group {
    sim_world *world;
    sim_members members;
} group;

static bool is_down(void *context, nacre_error *why)
{
    const group *restarting = context;
    SIM_EACH_MEMBER (member, restarting->world, restarting->members) {
        if (member->node != NULL) {
            nacre_fail(why, NACRE_BUSY, "n%u has not stopped", member->number);
            return false;
        }
    }
    return true;
}

static bool is_ready(void *context, nacre_error *why)
{
    const group *restarting = context;
    SIM_EACH_MEMBER (member, restarting->world, restarting->members) {
        if (member->node == NULL || !nacre_node_ready(member->node)) {
            nacre_fail(why, NACRE_UNAVAILABLE, "n%u is not ready", member->number);
            return false;
        }
    }
    return true;
}

static bool is_settled(void *context, nacre_error *why)
{
    return sim_audit_settled(context, why);
}

static void restart(group restarting, const sim_step *step)
{
    sim_world *world = restarting.world;
    nacre_random random = sim_step_stream(world, step);
    SIM_EACH_MEMBER (member, world, restarting.members) {
        if (step->arguments[BY_CRASH].number != 0) {
            sim_member_kill(member, SIM_CRASH);
        } else {
            member->restart_ms = NACRE_NEVER;
            sim_member_stop(member);
        }
    }
    sim_demand(world, "expectation", PATIENCE_MS, is_down, &restarting);
    SIM_EACH_MEMBER (member, world, restarting.members) {
        sim_later(world, nacre_random_below(&random, DOWN_MS_MAX), sim_members_start, member->bit, 0);
    }
    sim_demand(world, "expectation", PATIENCE_MS, is_ready, &restarting);
}

void sim_restarts_run(sim_world *world, const sim_step *step)
{
    for (uint64_t i = 0; i < NACRE_MAX(step->arguments[TIMES].number, 1) && !world->verdict->broken; i++) {
        if (step->arguments[ALL_AT_ONCE].number != 0) {
            restart((group){world, sim_world_members(world)}, step);
        } else {
            SIM_EACH_MEMBER (member, world, sim_world_members(world)) {
                restart((group){world, member->bit}, step);
            }
        }
        sim_demand(world, "convergence", PATIENCE_MS, is_settled, sim_registry_of(world));
    }
}
