/* Faults of processes and of their clocks. */
#include "steps/steps.h"

enum {
    RATE_PERCENT_MIN = 10,
    RATE_PERCENT_MAX = 1000,
};

static void end_processes(sim_world *world, const sim_step *step, sim_ending ending, const char *kind)
{
    sim_members members = sim_step_members(world, step, 0, 0);
    SIM_EACH_MEMBER (member, world, members) {
        sim_world_fault(world, kind);
        sim_member_kill(member, ending);
    }
    sim_step_undo(world, step, 1, sim_members_start, members, 0);
}

static void run_crash(sim_world *world, const sim_step *step)
{
    end_processes(world, step, SIM_CRASH, "crash");
}

static void run_power_off(sim_world *world, const sim_step *step)
{
    end_processes(world, step, SIM_POWER_LOSS, "power-loss");
}

/* A member that belongs to no cluster yet trusts only its list, so the operator restarts it with the new one. */
static void update_lists(sim_world *world)
{
    SIM_EACH_MEMBER (member, world, sim_world_members(world)) {
        if (member->node != NULL && member->watch.replica == NULL) {
            sim_member_kill(member, SIM_CRASH);
            sim_later(world, 0, sim_members_start, member->bit, 0);
        }
    }
}

static void run_move(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "address-changed");
        sim_member_kill(member, SIM_CRASH);
        sim_member_move(member);
        sim_later(world, step->arguments[1].number, sim_members_start, member->bit, 0);
    }
    update_lists(world);
}

static void run_stop(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "stop");
        member->restart_ms = step->arguments[1].given ? step->arguments[1].number : NACRE_NEVER;
        sim_member_stop(member);
    }
}

static void run_start(sim_world *world, const sim_step *step)
{
    sim_members_start(world, sim_step_members(world, step, 0, 0), 0);
}

static void resume(sim_world *world, sim_members members, sim_members unused)
{
    (void)unused;
    SIM_EACH_MEMBER (member, world, members) {
        sim_member_pause(member, false);
    }
}

static void run_pause(sim_world *world, const sim_step *step)
{
    sim_members members = sim_step_members(world, step, 0, 0);
    SIM_EACH_MEMBER (member, world, members) {
        sim_world_fault(world, "pause");
        sim_member_pause(member, true);
    }
    sim_step_undo(world, step, 1, resume, members, 0);
}

static void run_resume(sim_world *world, const sim_step *step)
{
    resume(world, sim_step_members(world, step, 0, 0), 0);
}

static nacre_status check_rate(const sim_step *step, nacre_error *error)
{
    uint64_t rate = step->arguments[1].number;
    return rate >= RATE_PERCENT_MIN && rate <= RATE_PERCENT_MAX
               ? NACRE_OK
               : nacre_fail(error, NACRE_INVALID, "a clock runs at %d to %d percent", RATE_PERCENT_MIN,
                            RATE_PERCENT_MAX);
}

static void run_rate(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "clock-skew");
        sim_member_set_clock(member, step->arguments[1].number, 0);
    }
}

static void run_leap(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "clock-leap");
        sim_member_set_clock(member, member->clock.rate_percent, step->arguments[1].number);
    }
}

static void run_wall_step(sim_world *world, const sim_step *step)
{
    uint64_t size_ms = step->arguments[2].number;
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "clock-step");
        member->clock.wall_offset_ms += step->arguments[1].number == 0 ? size_ms : -size_ms;
    }
}

const sim_verb sim_process_verbs[] = {
    {"crash <members> [for <duration>]", run_crash, NULL, false},
    {"power-off <members> [for <duration>]", run_power_off, NULL, false},
    {"stop <members> [for <duration>]", run_stop, NULL, false},
    {"start <members>", run_start, NULL, false},
    {"move <members> [for <duration>]", run_move, NULL, false},
    {"pause <members> [for <duration>]", run_pause, NULL, false},
    {"resume <members>", run_resume, NULL, false},
    {"clock <members> runs at <number> percent", run_rate, check_rate, false},
    {"clock <members> leaps <duration>", run_leap, NULL, false},
    {"clock <members> steps (forward|back) <duration>", run_wall_step, NULL, false},
    {0},
};
