/* The operator: founds the cluster, and adds, removes and upgrades members. */
#include <inttypes.h>

#include "steps/steps.h"
#include "wire/typed.h"

enum {
    FORMING_MS_MAX = 30 * 1000,
    ROUND_INTERVAL_MS = 1000,
    UPGRADE_MS = 200,
};

typedef struct prompting {
    sim_input input;
    sim_member *member;
} prompting;

typedef struct operator_state {
    sim_world *world;
    nacre_random random;
    nacre_timer round;
    prompting campaigns[SIM_MEMBERS_MAX];
    uint16_t version; /* the highest that any member has used */
} operator_state;

/* ---- Requests ---- */

typedef struct request {
    sim_member *via;
    sim_typed *connection;
} request;

static void on_replied(void *context, const nacre_reply *reply)
{
    request *asked = context;
    SIM_TRACE(asked->via->world, SIM_ABOUT_PLAN, "n%u answers the operator: %s %.*s", asked->via->number,
              nacre_status_name(reply->status), NACRE_SHOW(reply->message));
    sim_world_mix(asked->via->world, reply->status);
    sim_typed_close(asked->connection);
    free(asked);
}

/* `id` is 0 for a request that names no member. */
static void ask(sim_member *via, const nacre_operation *operation, uint64_t id)
{
    static const sim_typed_events events = {.replied = on_replied, .closed = free};
    if (via == NULL || via->node == NULL) {
        return;
    }
    request *asked = NACRE_NEW(request);
    *asked = (request){via, sim_typed_open(via, NULL, "127.1.0.1", &events, asked)};
    nacre_arena *arena = NULL;
    nacre_admin_request *admin = &sim_typed_prepare(asked->connection, operation, &arena)->admin;
    admin->member = id != 0 ? nacre_arena_printf(arena, "%016" PRIx64, id) : NACRE_STR("");
    admin->proof =
        nacre_admin_proof(arena, NACRE_STR(SIM_SECRET), operation, admin->member, sim_member_time(via).wall_ms);
    sim_typed_send(asked->connection);
}

static uint64_t id_of(const sim_member *member)
{
    return member != NULL && member->watch.replica != NULL ? member->watch.replica->id : 0;
}

static sim_member *named(sim_world *world, const sim_step *step, size_t argument, sim_members taken)
{
    return sim_world_next(world, sim_step_members(world, step, argument, taken), NULL);
}

/* ---- What the operator sees to unasked ---- */

/* A seat whose member has come back under another id, where the cluster could not tell that it was the same. */
static uint64_t find_empty_seat(sim_world *world)
{
    const sim_roster *roster = world->consensus.commit->roster;
    sim_members members = sim_world_members(world);
    for (size_t i = 0; roster != NULL && (members & ~sim_cluster_voters(world)) == 0 && i < roster->count; i++) {
        bool taken = false;
        SIM_EACH_MEMBER (member, world, members) {
            taken = taken || id_of(member) == roster->ids[i];
        }
        if (!taken) {
            return roster->ids[i];
        }
    }
    return 0;
}

/* A copy of a removed member's directory would rightly refuse to run. */
static void discard_backups(sim_world *world, sim_members members)
{
    SIM_EACH_MEMBER (member, world, members) {
        sim_disk_free(member->backup);
        member->backup = NULL;
    }
}

/* A newcomer cannot find the cluster once every member that it was told of has left or moved. */
static bool is_stranded(sim_world *world, const sim_member *member)
{
    const sim_roster *roster = world->consensus.commit->roster;
    if (member->node == NULL || member->stopping || roster == NULL || sim_roster_lists(roster, id_of(member))) {
        return false;
    }
    sim_members voters = sim_cluster_voters(world) & sim_world_members(world);
    SIM_EACH_MEMBER (other, world, voters) {
        if (member->listed[other->number - 1] == other->moves) {
            return false;
        }
    }
    return voters != 0;
}

static void redirect_stranded(sim_world *world)
{
    SIM_EACH_MEMBER (member, world, sim_world_members(world)) {
        if (!member->leaving && is_stranded(world, member)) {
            sim_world_fault(world, "newcomer-redirected");
            sim_member_kill(member, SIM_CRASH);
            sim_member_start(member);
        }
    }
}

static void on_round(nacre_timer *timer)
{
    operator_state *self = NACRE_OWNER(timer, operator_state, round);
    sim_world *world = self->world;
    nacre_timer_start(world->loop, timer, ROUND_INTERVAL_MS);
    sim_member *via = sim_world_pick(world, sim_world_members(world), &self->random);
    SIM_EACH_MEMBER (member, world, sim_world_members(world)) {
        if (!member->leaving || id_of(member) == 0) {
            continue;
        }
        if (!sim_roster_dropped(world->consensus.commit->roster, id_of(member))) {
            ask(via, &nacre_op_admin_remove, id_of(member));
        } else if (nacre_random_chance(&self->random, 1, 2)) {
            /* Until it is switched off, a member that has not heard of its removal may disturb the others. */
            member->enlisted = false;
            sim_member_kill(member, SIM_CRASH);
        }
    }
    redirect_stranded(world);
    uint64_t empty_seat = find_empty_seat(world);
    if (empty_seat != 0) {
        sim_world_fault(world, "empty-seat-removed");
        ask(via, &nacre_op_admin_remove, empty_seat);
        discard_backups(world, SIM_EVERY_MEMBER);
    }
}

/* ---- Steps ---- */

static nacre_status check_size(const sim_step *step, nacre_error *error)
{
    uint64_t size = step->arguments[0].number;
    return size >= 1 && size <= SIM_MEMBERS_MAX
               ? NACRE_OK
               : nacre_fail(error, NACRE_INVALID, "a cluster has 1 to %d members", SIM_MEMBERS_MAX);
}

static bool is_formed(void *world, nacre_error *why)
{
    return sim_cluster_current(world, 1, why);
}

static void found(sim_world *world, const sim_step *step, uint64_t size, bool waits)
{
    if (sim_world_members(world) != 0) {
        sim_breach(world->verdict, "expectation", 0, "line %u: there is a cluster already", step->line);
        return;
    }
    sim_members founders = (1U << size) - 1;
    SIM_EACH_MEMBER (member, world, founders) {
        member->enlisted = true;
        member->version = NACRE_MAX(member->version, (uint16_t)world->settings.version);
    }
    world->repaired = founders;
    sim_members_start(world, founders, 0);
    if (waits) {
        sim_demand(world, "formation", FORMING_MS_MAX, is_formed, world);
    }
}

static void run_cluster(sim_world *world, const sim_step *step)
{
    found(world, step, step->arguments[0].number, !step->arguments[1].given);
}

static void run_standalone(sim_world *world, const sim_step *step)
{
    world->standalone = true;
    found(world, step, 1, true);
}

static void run_join(sim_world *world, const sim_step *step)
{
    sim_member *member = named(world, step, 0, 0);
    if (member == NULL || member->enlisted || world->standalone || world->consensus.commit->index == 0) {
        return;
    }
    member->version = sim_world_newest_version(world);
    sim_world_fault(world, "member-added");
    sim_member_kill(member, SIM_CRASH);
    sim_watch_forget(member);
    sim_disk_wipe(member->disk);
    discard_backups(world, member->bit);
    member->enlisted = member->joins = true;
    member->leaving = false;
    sim_member_start(member);
}

static void run_remove(sim_world *world, const sim_step *step)
{
    sim_members staying = 0;
    SIM_EACH_MEMBER (member, world, sim_cluster_voters(world)) {
        staying |= member->leaving ? 0 : member->bit;
    }
    sim_member *member = named(world, step, 0, 0);
    if (id_of(member) == 0 || (staying & ~member->bit) == 0 || sim_cluster_short_of_a_disk(world)) {
        SIM_TRACE(world, SIM_ABOUT_PLAN, "the operator thinks better of it");
        return;
    }
    sim_world_fault(world, "member-removed");
    member->leaving = true;
    ask(step->arguments[1].given ? named(world, step, 1, 0) : sim_world_leader(world), &nacre_op_admin_remove,
        id_of(member));
}

static void run_transfer(sim_world *world, const sim_step *step)
{
    nacre_random random = sim_step_stream(world, step);
    sim_world_fault(world, "leadership-transferred");
    ask(sim_world_pick(world, sim_world_members(world), &random), &nacre_op_admin_transfer,
        id_of(named(world, step, 0, 0)));
}

static void run_checkpoint(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        ask(member, &nacre_op_admin_checkpoint, 0);
    }
}

static void on_campaign(sim_input *input)
{
    nacre_cluster_campaign(nacre_node_cluster(NACRE_OWNER(input, prompting, input)->member->node));
}

static void run_campaign(sim_world *world, const sim_step *step)
{
    operator_state *self = sim_part_state(world, &sim_cluster_part);
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "election-forced");
        sim_member_post(member, &self->campaigns[member->number - 1].input);
    }
}

static nacre_status check_version(const sim_step *step, nacre_error *error)
{
    return step->arguments[1].number <= UINT16_MAX
               ? NACRE_OK
               : nacre_fail(error, NACRE_INVALID, "a version is at most %d", UINT16_MAX);
}

static void run_upgrade(sim_world *world, const sim_step *step)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_world_fault(world, "member-upgraded");
        member->version = NACRE_MAX(member->version, (uint16_t)step->arguments[1].number);
        member->restart_ms = UPGRADE_MS;
        sim_member_stop(member);
    }
}

const sim_verb sim_cluster_verbs[] = {
    {"cluster <number> [(forming)]", run_cluster, check_size, true},
    {"standalone", run_standalone, NULL, true},
    {"join <member>", run_join, NULL, false},
    {"remove <member> [via <member>]", run_remove, NULL, false},
    {"transfer [to <member>]", run_transfer, NULL, false},
    {"campaign <members>", run_campaign, NULL, false},
    {"checkpoint <members>", run_checkpoint, NULL, false},
    {"upgrade <members> to <number>", run_upgrade, check_version, false},
    {0},
};

/* ---- The part ---- */

static void *open_operator(sim_world *world)
{
    operator_state *self = NACRE_NEW(operator_state);
    self->world = world;
    self->random = sim_world_stream(world, NACRE_STR("operator"), 0);
    self->round.fire = on_round;
    for (size_t i = 0; i < SIM_MEMBERS_MAX; i++) {
        self->campaigns[i] = (prompting){.input.deliver = on_campaign, .member = &world->members[i]};
    }
    nacre_timer_start(world->loop, &self->round, ROUND_INTERVAL_MS);
    return self;
}

static void close_operator(void *state)
{
    operator_state *self = state;
    nacre_timer_stop(self->world->loop, &self->round);
    free(self);
}

static void observe_version(void *state, sim_member *member)
{
    operator_state *self = state;
    uint16_t version = nacre_cluster_version(nacre_node_cluster(member->node));
    if (version <= self->version) {
        return;
    }
    self->version = version;
    SIM_EACH_MEMBER (voter, self->world, sim_cluster_voters(self->world)) {
        if (voter->version < version) {
            sim_breach(self->world->verdict, "common-version", SIM_EVERY_MEMBER,
                       "n%u uses version %u, though n%u supports only %u", member->number, version, voter->number,
                       voter->version);
        }
    }
}

static bool settled(void *state, nacre_error *why)
{
    sim_world *world = ((operator_state *)state)->world;
    const sim_member *leader = sim_world_leader(world);
    if (leader == NULL || leader->watch.replica->memory.log != world->consensus.commit) {
        nacre_fail(why, NACRE_UNAVAILABLE, "no member leads with all of its log committed");
        return false;
    }
    return sim_cluster_current(world, world->consensus.commit->index, why);
}

const sim_part sim_cluster_part = {
    .open = open_operator,
    .close = close_operator,
    .observe = observe_version,
    .settled = settled,
};
