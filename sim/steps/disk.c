/* Faults of disks, and of what is on them. */
#include "steps/steps.h"

enum {
    VOTERS_TO_SPARE_A_DISK = 3
};

static void speed_up(sim_world *world, sim_members members, sim_members unused)
{
    (void)unused;
    SIM_EACH_MEMBER (member, world, members) {
        member->slow_disk_ms = 0;
    }
}

static void make_room(sim_world *world, sim_members members, sim_members unused)
{
    (void)unused;
    SIM_EACH_MEMBER (member, world, members) {
        sim_disk_set_full(member->disk, false);
    }
}

void sim_disk_repair(sim_member *member)
{
    speed_up(member->world, member->bit, 0);
    make_room(member->world, member->bit, 0);
    sim_disk_fail_at(member->disk, 0);
    sim_disk_die_at(member->disk, SIM_DISK_ANY_CHANGE, 0);
}

static void run_slow(sim_world *world, const sim_step *step)
{
    sim_members members = sim_step_members(world, step, 0, 0);
    SIM_EACH_MEMBER (member, world, members) {
        sim_world_fault(world, "disk-slow");
        member->slow_disk_ms = step->arguments[1].number;
    }
    sim_step_undo(world, step, 2, speed_up, members, 0);
}

static void run_full(sim_world *world, const sim_step *step)
{
    sim_members members = sim_step_members(world, step, 0, 0);
    SIM_EACH_MEMBER (member, world, members) {
        sim_world_fault(world, "disk-full");
        member->disk_was_full = true;
        sim_disk_set_full(member->disk, true);
    }
    sim_step_undo(world, step, 1, make_room, members, 0);
}

static void run_fail(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "disk-error");
        member->disk_failing = true;
        sim_disk_fail_at(member->disk, NACRE_MAX(step->arguments[1].number, 1));
    }
}

static void run_trap(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        member->trap_ending = (sim_ending)step->arguments[1].number;
        member->restart_ms = step->arguments[4].given ? step->arguments[4].number : NACRE_NEVER;
        sim_disk_die_at(member->disk, (sim_disk_moment)step->arguments[2].number,
                        NACRE_MAX(step->arguments[3].number, 1));
    }
}

/* Ends the process of the member that the step names, and tells the checkers that its data is gone. NULL if the
 * cluster could not be expected to survive that: only one disk is destroyed at a time, until it is replaced. */
static sim_member *sacrifice(sim_world *world, const sim_step *step, const char *kind)
{
    sim_member *member = sim_world_next(world, sim_step_members(world, step, 0, 0) & sim_world_members(world), NULL);
    nacre_error why;
    if (member == NULL || !sim_cluster_whole(world, &why) || sim_cluster_short_of_a_disk(world) ||
        world->consensus.commit->roster->voter_count < VOTERS_TO_SPARE_A_DISK) {
        SIM_TRACE(world, SIM_ABOUT_PLAN, "the cluster cannot spare a disk now");
        return NULL;
    }
    SIM_TRACE(world, SIM_ABOUT_PLAN, "n%u is hit: %s", member->number, kind);
    sim_world_fault(world, kind);
    sim_member_kill(member, SIM_CRASH);
    sim_watch_forget(member);
    sim_step_undo(world, step, 1, sim_members_start, member->bit, 0);
    return member;
}

static void run_wipe(sim_world *world, const sim_step *step)
{
    sim_member *member = sacrifice(world, step, "disk-wiped");
    if (member != NULL) {
        sim_disk_wipe(member->disk);
    }
}

static void run_damage(sim_world *world, const sim_step *step)
{
    sim_member *member = sacrifice(world, step, "disk-damaged");
    if (member != NULL) {
        member->watch.tampered = true;
        sim_disk_corrupt(member->disk);
    }
}

static void run_back_up(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0) & sim_cluster_voters(world)) {
        /* The copy of an only voter would elect itself before anyone could notice its age. */
        const sim_roster *roster = member->watch.replica->disk.log->roster;
        if (roster != NULL && roster->voter_count == 1) {
            continue;
        }
        sim_disk_free(member->backup);
        member->backup = sim_disk_new("backup", 0);
        sim_disk_copy(member->backup, member->disk);
    }
}

static void run_restore(sim_world *world, const sim_step *step)
{
    const sim_member *named = sim_world_next(world, sim_step_members(world, step, 0, 0), NULL);
    sim_member *member = named != NULL && named->backup != NULL ? sacrifice(world, step, "disk-rolled-back") : NULL;
    if (member != NULL) {
        member->watch.tampered = true;
        sim_disk_copy(member->disk, member->backup);
    }
}

const sim_verb sim_disk_verbs[] = {
    {"disk <members> slows by <duration> [for <duration>]", run_slow, NULL, false},
    {"disk <members> fills [for <duration>]", run_full, NULL, false},
    {"disk <members> fails [at <number>]", run_fail, NULL, false},
    {"trap <members> (crash|power-off) (in-any-call|after-rename|in-sync) [at <number>] [for <duration>]", run_trap,
     NULL, false},
    {"wipe <member> [for <duration>]", run_wipe, NULL, false},
    {"damage <member> [for <duration>]", run_damage, NULL, false},
    {"back-up <members>", run_back_up, NULL, false},
    {"restore <member> [for <duration>]", run_restore, NULL, false},
    {0},
};
