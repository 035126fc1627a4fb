/* Single calls, for scenarios and for the liveness phase. */
#include <inttypes.h>

#include "configs/model.h"
#include "steps/steps.h"

#define OUTCOME_WORDS "(unknown|ok|conflict|not-applied|failure)" /* as sim_outcome has them, and any but ok */

enum {
    ANY_FAILURE = SIM_NOT_APPLIED + 1,
    RETRY_MS = 50,
    ROUND_TRIPS_MAX = 100000,
};

static void on_finished(sim_caller *caller)
{
    sim_caller_disconnect(caller);
}

static sim_configs *configs_of(const sim_world *world)
{
    return sim_part_state(world, &sim_configs_part);
}

static sim_caller *new_caller(sim_world *world, sim_wire wire)
{
    sim_configs *configs = configs_of(world);
    sim_caller *caller = nacre_arena_alloc(&configs->arena, sizeof *caller);
    *caller = (sim_caller){.name = "the plan", .wire = wire, .finished = on_finished};
    sim_caller_open(caller, configs);
    return caller;
}

static bool is_idle(void *caller)
{
    return !((sim_caller *)caller)->busy;
}

static const sim_call *complete(sim_caller *caller, sim_member *member, sim_call call)
{
    if (!caller->configs->world->verdict->broken) {
        sim_caller_call(caller, member, call);
        sim_world_run(caller->configs->world, SIM_CLIENT_TIMEOUT_MS, is_idle, caller);
    }
    return &caller->call;
}

/* NULL, with the run failed, if the argument names nobody just now. */
static sim_member *member_for(sim_world *world, const sim_step *step, size_t argument)
{
    return sim_world_next(world, sim_step_subjects(world, step, argument), NULL);
}

static bool says(sim_argument argument, const char *word)
{
    return nacre_str_equal_fold(argument.text, nacre_str_of(word));
}

static const sim_value *value_of(sim_world *world, sim_argument argument)
{
    bool absent = !argument.given || says(argument, "nothing");
    return absent ? NULL : sim_configs_value(configs_of(world), argument.text);
}

static sim_wire wire_of(sim_argument argument)
{
    return argument.given ? (sim_wire)argument.number : SIM_WIRE_TYPED_1X;
}

static void disappoint(sim_world *world, const sim_step *step, const sim_call *call)
{
    bool shows = call->kind == SIM_READ && call->outcome == SIM_DONE;
    nacre_str result = shows ? sim_value_brief(call->value) : nacre_str_of(sim_outcome_name(call->outcome));
    sim_step_disappoint(world, step, SIM_ABOUT_ANYTHING, "the answer is %.*s%s", NACRE_SHOW(result),
                        call->stale ? ", stale" : "");
}

/* Every step here starts with a member and a key. */
static sim_call call_of(sim_world *world, const sim_step *step, sim_call_kind kind)
{
    return (sim_call){.kind = kind, .key = sim_configs_key(configs_of(world), step->arguments[1].text)};
}

/* The wire is the argument at `wire`, and the expected outcome the next. */
static void write_and_check(sim_world *world, const sim_step *step, sim_call call, size_t wire)
{
    sim_member *member = member_for(world, step, 0);
    const sim_call *ended = complete(new_caller(world, wire_of(step->arguments[wire])), member, call);
    sim_argument expected = step->arguments[wire + 1];
    if (expected.given && (expected.number == ANY_FAILURE ? ended->outcome == SIM_DONE
                                                          : ended->outcome != (sim_outcome)expected.number)) {
        disappoint(world, step, ended);
    }
}

static nacre_status check_publish(const sim_step *step, nacre_error *error)
{
    if (says(step->arguments[2], "nothing") || says(step->arguments[2], "failure")) {
        return nacre_fail(error, NACRE_INVALID, "\"%.*s\" is a word of expectations; publish another value",
                          NACRE_SHOW(step->arguments[2].text));
    }
    return says(step->arguments[3], "nothing")
               ? nacre_fail(error, NACRE_INVALID, "as in Nacos, no compare-and-set can ask that a config be missing")
               : NACRE_OK;
}

static sim_call publish_of(sim_world *world, const sim_step *step)
{
    sim_call call = call_of(world, step, SIM_PUBLISH);
    call.value = sim_configs_value(configs_of(world), step->arguments[2].text);
    call.expected = value_of(world, step->arguments[3]);
    return call;
}

static void run_publish(sim_world *world, const sim_step *step)
{
    write_and_check(world, step, publish_of(world, step), 4);
}

static void run_delete(sim_world *world, const sim_step *step)
{
    write_and_check(world, step, call_of(world, step, SIM_REMOVE), 2);
}

static void send_call(sim_world *world, const sim_step *step, sim_call call)
{
    SIM_EACH_MEMBER (member, world, sim_step_members(world, step, 0, 0)) {
        sim_caller_call(new_caller(world, SIM_WIRE_TYPED_1X), member, call);
    }
}

static void run_send_publish(sim_world *world, const sim_step *step)
{
    send_call(world, step, publish_of(world, step));
}

static void run_send_read(sim_world *world, const sim_step *step)
{
    send_call(world, step, call_of(world, step, SIM_READ));
}

static nacre_status check_read(const sim_step *step, nacre_error *error)
{
    if (step->arguments[4].given && (!step->arguments[3].given || says(step->arguments[3], "failure"))) {
        return nacre_fail(error, NACRE_INVALID, "\"stale\" is said of a value; write `expect VALUE stale`");
    }
    return NACRE_OK;
}

static void run_read(sim_world *world, const sim_step *step)
{
    sim_member *member = member_for(world, step, 0);
    sim_caller *caller = new_caller(world, wire_of(step->arguments[2]));
    const sim_call *call = complete(caller, member, call_of(world, step, SIM_READ));
    sim_argument expected = step->arguments[3];
    bool as_expected = says(expected, "failure")
                           ? call->outcome != SIM_DONE
                           : call->outcome == SIM_DONE && call->value == value_of(world, expected) &&
                                 call->stale == step->arguments[4].given;
    if (expected.given && !as_expected) {
        disappoint(world, step, call);
    }
}

/* Whether a new value, published via one member, is then read unmarked via another. */
static bool make_round_trip(sim_caller *caller, sim_key *key, sim_member *from, sim_member *to)
{
    sim_configs *configs = caller->configs;
    const sim_value *value =
        sim_configs_value(configs, nacre_arena_printf(&configs->arena, "trip-%" PRIu32, configs->values.count));
    if (complete(caller, from, (sim_call){.kind = SIM_PUBLISH, .key = key, .value = value})->outcome != SIM_DONE) {
        return false;
    }
    const sim_call *read = complete(caller, to, (sim_call){.kind = SIM_READ, .key = key});
    return read->outcome == SIM_DONE && !read->stale && read->value == value;
}

static nacre_status check_round_trips(const sim_step *step, nacre_error *error)
{
    return step->arguments[0].number >= 1 && step->arguments[0].number <= ROUND_TRIPS_MAX
               ? NACRE_OK
               : nacre_fail(error, NACRE_INVALID, "ask for 1 to %d round trips", ROUND_TRIPS_MAX);
}

static void run_round_trips(sim_world *world, const sim_step *step)
{
    sim_caller *caller = new_caller(world, SIM_WIRE_TYPED_1X);
    sim_key *key = sim_configs_key(caller->configs, step->arguments[1].text);
    for (uint64_t i = 0; i < step->arguments[0].number && !world->verdict->broken; i++) {
        sim_member *from = member_for(world, step, 2);
        sim_member *to = member_for(world, step, 3);
        if (!make_round_trip(caller, key, from, to)) {
            disappoint(world, step, &caller->call);
        }
    }
}

/* Any one of the majority will do: a leader outside it may keep its place, and be cut off from some of them. */
static bool progresses(sim_world *world, uint64_t limit_ms)
{
    sim_caller *caller = new_caller(world, SIM_WIRE_TYPED_1X);
    sim_key *key = sim_configs_key(caller->configs, NACRE_STR("progress"));
    for (uint64_t end_ms = world->now_ms + limit_ms; world->now_ms < end_ms && !world->verdict->broken;) {
        SIM_EACH_MEMBER (member, world, world->repaired) {
            if (make_round_trip(caller, key, member, member)) {
                return true;
            }
        }
        sim_world_run(world, RETRY_MS, NULL, NULL);
    }
    return false;
}

/* A leader that is reading a snapshot from a slow disk for a member of the majority, or NULL. */
static sim_member *slow_sender(sim_world *world)
{
    sim_member *leader = sim_world_leader(world);
    if (leader == NULL || leader->slow_disk_ms == 0) {
        return NULL;
    }
    const nacre_raft *raft = nacre_cluster_raft(nacre_node_cluster(leader->node));
    SIM_EACH_MEMBER (member, world, world->repaired) {
        nacre_raft_progress progress;
        if (member->watch.replica != NULL && nacre_raft_progress_of(raft, member->watch.replica->id, &progress) &&
            progress.snapshotting) {
            return leader;
        }
    }
    return NULL;
}

static void run_expect_progress(sim_world *world, const sim_step *step)
{
    uint64_t limit_ms = step->arguments[0].number;
    if (progresses(world, limit_ms)) {
        return;
    }
    /* Such a transfer takes as long as the disk and the size of the chunks make it, so no limit is fair. */
    sim_member *sender = slow_sender(world);
    if (sender != NULL) {
        SIM_TRACE(world, SIM_ABOUT_PLAN, "n%u still sends a snapshot, so its disk is repaired", sender->number);
        sim_disk_repair(sender);
    }
    if (sender == NULL || !progresses(world, limit_ms)) {
        sim_breach(world->verdict, "progress", SIM_ABOUT_ANYTHING,
                   "a majority has been healthy for %" PRIu64 " ms, yet none of it can store and read a config",
                   limit_ms);
    }
}

/* Twice each, so that what a member's first write leaves behind must not block its next. */
static void run_expect_progress_via(sim_world *world, const sim_step *step)
{
    sim_caller *caller = new_caller(world, SIM_WIRE_TYPED_1X);
    sim_key *key = sim_configs_key(caller->configs, NACRE_STR("progress"));
    uint64_t end_ms = world->now_ms + step->arguments[1].number;
    SIM_EACH_MEMBER (member, world, sim_step_subjects(world, step, 0)) {
        for (unsigned trips = 0; trips < 2 && !world->verdict->broken;) {
            if (make_round_trip(caller, key, member, member)) {
                trips++;
            } else if (world->now_ms < end_ms) {
                sim_world_run(world, RETRY_MS, NULL, NULL);
            } else {
                sim_breach(world->verdict, "progress", SIM_ABOUT_ANYTHING,
                           "after %" PRIu64 " ms, n%u still cannot store and read a config", step->arguments[1].number,
                           member->number);
            }
        }
    }
}

static void run_expect_listener(sim_world *world, const sim_step *step)
{
    const sim_value *const *held = sim_listener_held(configs_of(world), step->arguments[0].text);
    if (held == NULL) {
        sim_step_disappoint(world, step, 0, "it has not been started");
    } else if (*held != value_of(world, step->arguments[1])) {
        disappoint(world, step, &(sim_call){.kind = SIM_READ, .outcome = SIM_DONE, .value = *held});
    }
}

const sim_verb sim_config_verbs[] = {
    {"publish via <member> <key> = <value> [if <value>] [over " SIM_WIRE_WORDS "] [expect " OUTCOME_WORDS "]",
     run_publish, check_publish, true},
    {"delete via <member> <key> [over " SIM_WIRE_WORDS "] [expect " OUTCOME_WORDS "]", run_delete, NULL, true},
    {"read via <member> <key> [over " SIM_WIRE_WORDS "] [expect <value>] [(stale)]", run_read, check_read, true},
    {"send publish via <members> <key> = <value> [if <value>]", run_send_publish, check_publish, false},
    {"send read via <members> <key>", run_send_read, NULL, false},
    {"client <name> " SIM_WIRE_WORDS " on <keys> every <duration> [via <members>] [(reading|writing)]",
     sim_writer_start, NULL, false},
    {"listener <name> " SIM_WIRE_WORDS " on <key> [via <members>] [(slow)]", sim_listener_start, NULL, false},
    {"expect <number> round trips of <key> from <member> to <member>", run_round_trips, check_round_trips, true},
    {"expect progress within <duration>", run_expect_progress, NULL, true},
    {"expect progress via <members> within <duration>", run_expect_progress_via, NULL, true},
    {"expect listener <name> holds <value>", run_expect_listener, NULL, false},
    {0},
};
