/* Faults of the links between members. */
#include "steps/steps.h"
#include "world/net.h"

/* The worse of two faults of a kind stays. */
static void add_faults(sim_world *world, sim_members senders, sim_members receivers, sim_link_faults added)
{
    SIM_EACH_MEMBER (from, world, senders) {
        SIM_EACH_MEMBER (to, world, receivers & ~from->bit) {
            sim_link_faults faults = sim_net_faults(world->net, from, to);
            faults.cut = faults.cut || added.cut;
            faults.delay_ms = NACRE_MAX(faults.delay_ms, added.delay_ms);
            faults.loss_percent = NACRE_MAX(faults.loss_percent, added.loss_percent);
            faults.repeat_percent = NACRE_MAX(faults.repeat_percent, added.repeat_percent);
            faults.reorder_percent = NACRE_MAX(faults.reorder_percent, added.reorder_percent);
            faults.straggle_ms = NACRE_MAX(faults.straggle_ms, added.straggle_ms);
            sim_net_set_faults(world->net, from, to, faults);
        }
    }
}

static void mend(sim_world *world, sim_members senders, sim_members receivers, bool cuts)
{
    SIM_EACH_MEMBER (from, world, senders) {
        SIM_EACH_MEMBER (to, world, receivers) {
            sim_link_faults faults = sim_net_faults(world->net, from, to);
            sim_link_faults steady = {.cut = faults.cut};
            faults.cut = false;
            sim_net_set_faults(world->net, from, to, cuts ? faults : steady);
        }
    }
}

static void uncut_one_way(sim_world *world, sim_members senders, sim_members receivers)
{
    mend(world, senders, receivers, true);
}

void sim_links_uncut(sim_world *world, sim_members some, sim_members others)
{
    mend(world, some, others, true);
    mend(world, others, some, true);
}

void sim_links_steady(sim_world *world, sim_members some, sim_members others)
{
    mend(world, some, others, false);
    mend(world, others, some, false);
}

typedef struct sides {
    sim_members first;
    sim_members second;
} sides;

/* From the first two arguments, either of which may be `rest`. */
static sides sides_of(sim_world *world, const sim_step *step)
{
    size_t rest = (step->arguments[0].number & SIM_REST) != 0 ? 0 : 1;
    sim_members named = sim_step_members(world, step, 1 - rest, 0);
    sim_members others = sim_step_members(world, step, rest, named);
    return rest == 0 ? (sides){others, named} : (sides){named, others};
}

static void separate(sim_world *world, const sim_step *step, sides split, size_t duration)
{
    sim_world_fault(world, "partition");
    add_faults(world, split.first, split.second, (sim_link_faults){.cut = true});
    add_faults(world, split.second, split.first, (sim_link_faults){.cut = true});
    sim_step_undo(world, step, duration, sim_links_uncut, split.first, split.second);
}

static void run_partition(sim_world *world, const sim_step *step)
{
    separate(world, step, sides_of(world, step), 2);
}

static void run_isolate(sim_world *world, const sim_step *step)
{
    sim_members members = sim_step_members(world, step, 0, 0);
    separate(world, step, (sides){members, SIM_EVERY_MEMBER & ~members}, 1);
}

static void run_cut(sim_world *world, const sim_step *step)
{
    sides way = sides_of(world, step);
    sim_world_fault(world, "one-way-cut");
    add_faults(world, way.first, way.second, (sim_link_faults){.cut = true});
    sim_step_undo(world, step, 2, uncut_one_way, way.first, way.second);
}

static void degrade(sim_world *world, const sim_step *step, sim_link_faults added, size_t duration)
{
    sides way = sides_of(world, step);
    add_faults(world, way.first, way.second, added);
    sim_step_undo(world, step, duration, sim_links_steady, way.first, way.second);
}

static void run_delay(sim_world *world, const sim_step *step)
{
    sim_world_fault(world, "delay");
    degrade(world, step, (sim_link_faults){.delay_ms = step->arguments[2].number}, 3);
}

static void run_lose(sim_world *world, const sim_step *step)
{
    degrade(world, step, (sim_link_faults){.loss_percent = step->arguments[2].number}, 3);
}

static void run_straggle(sim_world *world, const sim_step *step)
{
    sim_link_faults added = {.straggle_ms = step->arguments[4].number};
    *(step->arguments[2].number == 0 ? &added.repeat_percent : &added.reorder_percent) = step->arguments[3].number;
    degrade(world, step, added, 5);
}

static void run_reset(sim_world *world, const sim_step *step)
{
    sides split = sides_of(world, step);
    sim_world_fault(world, "connection-reset");
    sim_net_reset(world->net, split.first, split.second);
}

static void run_heal(sim_world *world, const sim_step *step)
{
    sides split = step->arguments[0].given ? sides_of(world, step) : (sides){SIM_EVERY_MEMBER, SIM_EVERY_MEMBER};
    sim_links_steady(world, split.first, split.second);
    sim_links_uncut(world, split.first, split.second);
}

const sim_verb sim_network_verbs[] = {
    {"partition <members> | <members> [for <duration>]", run_partition, NULL, false},
    {"isolate <members> [for <duration>]", run_isolate, NULL, false},
    {"cut <members> to <members> [for <duration>]", run_cut, NULL, false},
    {"link <members> to <members> delays <duration> [for <duration>]", run_delay, NULL, false},
    {"link <members> to <members> loses <percent> [for <duration>]", run_lose, NULL, false},
    {"link <members> to <members> (repeats|reorders) <percent> by <duration> [for <duration>]", run_straggle, NULL,
     false},
    {"reset <members> | <members>", run_reset, NULL, false},
    {"heal", run_heal, NULL, false},
    {"heal <members> | <members>", run_heal, NULL, false},
    {0},
};
