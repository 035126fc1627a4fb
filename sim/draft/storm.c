/* The faults of a random plan. Each comes either at a random time or aimed at a moment of the protocol. */
#include "draft/draft.h"

#define AWHILE " for {20-4000}ms"

enum {
    TAMPERING_MS = 1500
};

/* "@" is the victim. */
static const struct {
    sim_family family;
    const char *step;
} FAULTS[] = {
    {SIM_CRASHES, "crash @" AWHILE},
    {SIM_CRASHES, "crash {@|@|@ follower|@ any|all} for {1-1500}ms"},
    {SIM_POWER_LOSSES, "power-off @" AWHILE},
    {SIM_POWER_LOSSES, "power-off {@|@|@ follower|@ any|all} for {1-1500}ms"},
    {SIM_STOPS, "{stop|stop|stop|move} @" AWHILE},
    {SIM_PAUSES, "pause @" AWHILE},
    {SIM_CLOCKS, "clock @ runs at {70|90|100|100|110|140} percent"},
    {SIM_CLOCKS, "clock @ leaps {10-3000}ms"},
    {SIM_CLOCKS, "clock @ steps {forward|back} {1-200}s"},
    {SIM_PARTITIONS, "isolate @ for {300-6000}ms"},
    {SIM_PARTITIONS, "isolate @ any for {300-4000}ms"},
    {SIM_PARTITIONS, "partition @ | any for {300-6000}ms"},
    {SIM_ONE_WAY_CUTS, "cut {@ to rest|rest to @|@ to any} for {100-4000}ms"},
    {SIM_BAD_LINKS, "link {@ to rest|rest to @|all to all} delays {10-1200}ms" AWHILE},
    {SIM_BAD_LINKS, "link {@ to rest|rest to @|all to all} loses {5-70}% for {300-4000}ms"},
    {SIM_BAD_LINKS, "link {@ to rest|rest to @|all to all} {repeats|reorders} {5-70}% by {5-2000}ms for {300-4000}ms"},
    {SIM_BAD_LINKS, "reset @ | {rest|any}"},
    {SIM_SLOW_DISKS, "disk {@|@|@ any} slows by {20-2000}ms for {300-4000}ms"},
    {SIM_BAD_DISKS, "disk @ fills for {300-6000}ms"},
    {SIM_BAD_DISKS, "disk @ fails at {1-8}"},
    {SIM_TRAPS, "trap @ {crash|power-off|power-off} {in-any-call|in-sync} at {1-12} for {1-1500}ms"},
    {SIM_TRAPS, "trap @ {crash|power-off|power-off} after-rename for {1-1500}ms"},
    {SIM_LOST_DISKS, "wipe @ for {1-2000}ms"},
    {SIM_ELECTIONS, "campaign {any|follower|follower any}"},
    {SIM_ELECTIONS, "transfer{| to any}"},
    {SIM_COUPS, "campaign follower"},
    {SIM_MEMBERSHIP, "remove {any|any|follower|leader} via {@|leader}"},
    {SIM_UPGRADES, "upgrade {@|@|all} to {2|2|3}"},
};

static bool has(const sim_storm *storm, sim_family family)
{
    return (storm->families >> family & 1) != 0;
}

sim_storm sim_storm_begin(sim_draft draft)
{
    static const unsigned AIMED_PERCENT[] = {10, 40, 80};
    static const unsigned PACES_MS[] = {300, 700, 1500};
    const unsigned alone = 1U << SIM_CRASHES | 1U << SIM_POWER_LOSSES | 1U << SIM_STOPS | 1U << SIM_PAUSES |
                           1U << SIM_CLOCKS | 1U << SIM_SLOW_DISKS | 1U << SIM_BAD_DISKS | 1U << SIM_TRAPS;
    sim_storm storm = {.draft = draft};
    unsigned sparseness = sim_draw(&storm.draft, 2, 5);
    while (storm.families == 0) {
        for (unsigned family = 0; family < SIM_FAMILY_COUNT; family++) {
            storm.families |= (unsigned)sim_one_in(&storm.draft, sparseness) << family;
        }
        storm.families &= draft.size == 1 ? alone | 1U << SIM_MEMBERSHIP : ~0U;
    }
    storm.aimed_percent = AIMED_PERCENT[sim_draw(&storm.draft, 0, NACRE_COUNT(AIMED_PERCENT) - 1)];
    storm.spares_leader = draft.size > 1 && sim_one_in(&storm.draft, 5);
    if (storm.spares_leader) {
        storm.families &= ~(1U << SIM_ELECTIONS | 1U << SIM_COUPS | 1U << SIM_UPGRADES);
        storm.families |= 1U << SIM_PARTITIONS;
    }
    storm.pace_ms = PACES_MS[sim_draw(&storm.draft, 0, NACRE_COUNT(PACES_MS) - 1)];
    return storm;
}

static void add_step(sim_storm *storm, const char *prefix, const char *pattern, const char *victim)
{
    nacre_buf step = {0};
    nacre_str rest = nacre_str_of(pattern);
    nacre_str part;
    while (nacre_str_cut(rest, NACRE_STR("@"), &part, &rest)) {
        nacre_buf_printf(&step, "%.*s%s", NACRE_SHOW(part), victim);
    }
    sim_draft_step(&storm->draft, "%s%.*s%.*s", prefix, NACRE_SHOW(nacre_buf_str(&step)), NACRE_SHOW(part));
    nacre_buf_free(&step);
}

static void add_fault(sim_storm *storm, const char *prefix, const char *victim)
{
    size_t row = 0;
    do {
        row = sim_draw(&storm->draft, 0, NACRE_COUNT(FAULTS) - 1);
    } while (!has(storm, FAULTS[row].family));
    add_step(storm, prefix, FAULTS[row].step, victim);
}

static void add_random_fault(sim_storm *storm)
{
    static const char *const VICTIMS[] = {"follower", "leader", "leader", "any"};
    add_fault(storm, "", VICTIMS[sim_draw(&storm->draft, 0, storm->spares_leader ? 0 : NACRE_COUNT(VICTIMS) - 1)]);
}

static void add_aimed_fault(sim_storm *storm)
{
    static const char *const AIMS[] = {
        "after {campaign|vote|election|election|append|append|write|acknowledgement|commit|commit} do ",
        "after {campaign|vote|election|election|append|commit} do in {1-60}ms do ",
        "after {truncation|change|chunk|install|read} do ",
        "after election do after {commit|append|write} on it do ",
    };
    if (storm->spares_leader) {
        add_fault(storm, "after {append|chunk|chunk|install} do ", "follower");
        return;
    }
    const char *aim = AIMS[sim_draw(&storm->draft, 0, NACRE_COUNT(AIMS) - 1)];
    add_fault(storm, aim, sim_one_in(&storm->draft, 6) ? "leader" : "it");
}

/* Writes that pile up on a leader leave long tails behind, should it be deposed just then. */
static void add_burst(sim_storm *storm)
{
    for (unsigned count = sim_draw(&storm->draft, 1, 4); count > 0; count--) {
        sim_draft_step(&storm->draft, "send publish via leader a = burst-%u", ++storm->values);
    }
}

static void add_calm(sim_draft *draft)
{
    sim_draft_step(draft, "repair all");
    sim_draft_step(draft, "expect recovery within 60s");
}

/* A member with old or damaged files can lose writes if it votes before it is noticed, so nothing else goes wrong. */
static unsigned add_tampering(sim_draft *draft)
{
    add_calm(draft);
    sim_draft_step(draft, "{damage|restore} follower for {1-1000}ms");
    sim_draft_step(draft, "wait %dms", TAMPERING_MS);
    sim_draft_step(draft, "expect recovery within 60s");
    return TAMPERING_MS;
}

static unsigned add_wait(sim_draft *draft, unsigned limit_ms)
{
    unsigned wait_ms = sim_draw(draft, 1, limit_ms);
    sim_draft_step(draft, "wait %ums", wait_ms);
    return wait_ms;
}

/* The leader is hindered, now or as soon as there is a new one; clients press on; and a rival stands. */
static unsigned add_coup(sim_storm *storm)
{
    static const char *const HINDRANCES[] = {
        "isolate @ for {50-1000}ms",
        "isolate @ follower for {50-1000}ms",
        "cut @ to rest for {50-1000}ms",
        "link {rest to @|rest to @|@ to rest} delays {50-600}ms for {300-1500}ms",
    };
    sim_draft *draft = &storm->draft;
    const char *hindrance = HINDRANCES[sim_draw(draft, 0, NACRE_COUNT(HINDRANCES) - 1)];
    bool at_election = sim_one_in(draft, 2);
    add_step(storm, at_election ? "after election do " : "", hindrance, at_election ? "it" : "leader");
    if (sim_one_in(draft, 2)) {
        add_burst(storm);
    }
    if (has(storm, SIM_MEMBERSHIP) && sim_one_in(draft, 4)) {
        sim_draft_step(draft, "{|after election do |after change do }remove follower");
    }
    if (sim_one_in(draft, 3)) {
        sim_draft_step(draft, "after election do after commit on it do send read via all a");
    }
    unsigned wait_ms = add_wait(draft, sim_one_in(draft, 2) ? 30 : 200);
    sim_draft_step(draft, "campaign follower");
    if (sim_one_in(draft, 3)) {
        sim_draft_step(draft, "after election do heal");
    }
    return wait_ms + add_wait(draft, 300);
}

static unsigned add_coups(sim_storm *storm)
{
    unsigned elapsed_ms = 0;
    if (sim_one_in(&storm->draft, 2)) {
        sim_draft_step(&storm->draft, "disk {follower|follower any} slows by {50-800}ms for {1000-3000}ms");
    }
    for (unsigned count = sim_draw(&storm->draft, 2, 8); count > 0; count--) {
        elapsed_ms += add_coup(storm);
    }
    return elapsed_ms;
}

unsigned sim_storm_strike(sim_storm *storm)
{
    sim_draft *draft = &storm->draft;
    unsigned strikes = SIM_STORM_MS / storm->pace_ms;
    if (has(storm, SIM_MEMBERSHIP) && sim_one_in(draft, strikes / 8)) {
        sim_draft_step(draft, "join n%u", sim_draw(draft, 1, draft->size + 1));
    }
    if (has(storm, SIM_LOST_DISKS) && sim_one_in(draft, strikes / 2)) {
        sim_draft_step(draft, "back-up all");
    } else if (has(storm, SIM_LOST_DISKS) && sim_one_in(draft, strikes)) {
        return add_tampering(draft);
    } else if (sim_one_in(draft, storm->spares_leader ? strikes / 3 : 2 * strikes)) {
        add_calm(draft);
    }
    if (has(storm, SIM_COUPS) && sim_one_in(draft, 2)) {
        return add_coups(storm);
    }
    if (nacre_random_chance(&draft->random, storm->aimed_percent, 100)) {
        add_aimed_fault(storm);
    } else {
        add_random_fault(storm);
    }
    if (sim_one_in(draft, 6)) {
        add_burst(storm);
    }
    return add_wait(draft, sim_one_in(draft, 4) ? 50 : 2 * storm->pace_ms);
}

void sim_storm_end(sim_storm *storm)
{
    if (storm->spares_leader) {
        add_calm(&storm->draft);
    }
    sim_draft_step(&storm->draft, "{crash|power-off|pause|isolate} {leader|any|leader any}");
    sim_draft_step(&storm->draft, "cut {any to rest|rest to any|rest to leader|leader to any}");
    add_wait(&storm->draft, 500);
}
