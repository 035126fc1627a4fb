/* listener <name> <wire> on <key> [via <members>] [(slow)]
 *
 * Follows one config as the SDKs do: it listens or polls with the MD5 that it holds, reads when told of a change, and
 * does it all again on another member when its connection breaks.
 *
 * Waiting for the end of the run would let any later change make up for a lost notice. So whenever the listener has
 * been left in peace, an auditor reads the config on the same member, and a notice must follow if it differs. */
#include "configs/model.h"
#include "witness/survey.h"

enum {
    NAME,
    WIRE,
    KEY,
    VIA,
    SLOW
};

enum {
    REACTION_MS_MAX = 10,
    RETRY_MS_MAX = 500,
    SLOW_ACKNOWLEDGEMENT_MS_MAX = 400,
    PEACE_MS = 200, /* above a notice's way to the client, and the pause before a member confirms its listeners */
    AUDIT_INTERVAL_MS = 2500,
    PUSH_RETRY_MS = 5000,
};

typedef enum audit_stage {
    AUDIT_NONE,
    AUDIT_READING,
    AUDIT_SUSPICIOUS,
    AUDIT_MAKING_SURE, /* that the member is still in touch: one that is not may hold notices back */
    AUDIT_SURE,
} audit_stage;

typedef struct sim_listener {
    sim_caller caller;
    const sim_step *step;
    sim_key *key;
    nacre_random random;
    const sim_value *held;
    bool reads_directly; /* after a push, as the Rust SDK does; the others listen again first */
    bool must_listen;
    bool must_read;
    bool moves;
    nacre_timer timer;

    uint64_t push_id;
    bool owes_acknowledgement;
    nacre_timer acknowledgement;

    sim_caller auditor;
    audit_stage stage;
    nacre_timer audit;
    uint64_t verified_index; /* at which the member had what the listener holds */
} sim_listener;

static sim_world *world_of(const sim_listener *listener)
{
    return listener->caller.configs->world;
}

/* ---- The auditor ---- */

/* The listener has heard or done something, which voids what the auditor was about to find. */
static void stir(sim_listener *listener)
{
    listener->stage = AUDIT_NONE;
    nacre_timer_start(world_of(listener)->loop, &listener->audit, PEACE_MS);
}

/* A leap of the clock times a push out, however soon it was acknowledged, and the next one waits for its retry. */
static bool may_be_retrying(const sim_member *member)
{
    uint64_t now_ms = member->world->now_ms;
    return sim_member_leaps_ms(member, now_ms - NACRE_MIN(now_ms, PUSH_RETRY_MS - 1)) > 0;
}

static bool is_waiting(const sim_listener *listener)
{
    const sim_caller *caller = &listener->caller;
    bool polling = caller->busy && caller->call.kind == SIM_LISTEN && !sim_caller_has_session(caller);
    return caller->member != NULL && !caller->member->stopping && !may_be_retrying(caller->member) &&
           !listener->must_listen && !listener->must_read && !listener->owes_acknowledgement &&
           (polling || !caller->busy) && sim_promise_binds(&caller->call.promise);
}

static void on_audit(nacre_timer *timer)
{
    sim_listener *listener = NACRE_OWNER(timer, sim_listener, audit);
    sim_caller *auditor = &listener->auditor;
    sim_member *member = listener->caller.member;
    nacre_timer_start(world_of(listener)->loop, timer, AUDIT_INTERVAL_MS);
    if (listener->stage == AUDIT_SURE && sim_promise_binds(&auditor->call.promise)) {
        sim_breach(world_of(listener)->verdict, "listener", listener->key->about,
                   "%s holds %.*s and listens on n%u, which has had %.*s for over %d ms without telling it",
                   listener->caller.name, NACRE_SHOW(sim_value_brief(listener->held)), member->number,
                   NACRE_SHOW(sim_value_brief(auditor->call.value)), PEACE_MS);
    } else if (member != NULL && !auditor->busy) {
        audit_stage next = listener->stage == AUDIT_SUSPICIOUS ? AUDIT_MAKING_SURE : AUDIT_READING;
        listener->stage = is_waiting(listener) ? next : AUDIT_NONE;
        sim_caller_call(auditor, member, (sim_call){.kind = SIM_READ, .key = listener->key});
    }
}

static void on_audited(sim_caller *auditor)
{
    sim_listener *listener = NACRE_OWNER(auditor, sim_listener, auditor);
    const sim_call *call = &auditor->call;
    audit_stage stage = listener->stage;
    listener->stage = AUDIT_NONE;
    if (call->outcome != SIM_DONE || call->stale) {
        return;
    }
    if (call->value == listener->held) {
        listener->verified_index = nacre_cluster_inspect(nacre_node_cluster(auditor->member->node)).applied_index;
    } else if (stage != AUDIT_NONE) {
        listener->stage = stage == AUDIT_READING ? AUDIT_SUSPICIOUS : AUDIT_SURE;
        nacre_timer_start(world_of(listener)->loop, &listener->audit, PEACE_MS);
    }
}

bool sim_listener_settled(sim_listener *listener, nacre_error *why)
{
    if (listener->verified_index == world_of(listener)->consensus.commit->index) {
        return true;
    }
    if (listener->stage == AUDIT_NONE && listener->caller.member != NULL && !listener->auditor.busy) {
        sim_caller_call(&listener->auditor, listener->caller.member,
                        (sim_call){.kind = SIM_READ, .key = listener->key});
    }
    nacre_fail(why, NACRE_UNAVAILABLE, "%s holds %.*s, which is not known to be the last value of %.*s",
               listener->caller.name, NACRE_SHOW(sim_value_brief(listener->held)), NACRE_SHOW(listener->key->name));
    return false;
}

/* ---- The SDK ---- */

static void act_within(sim_listener *listener, uint64_t delay_ms_max)
{
    uint64_t delay_ms = nacre_random_between(&listener->random, 1, delay_ms_max);
    if (!nacre_timer_running(&listener->timer)) {
        nacre_timer_start(world_of(listener)->loop, &listener->timer, delay_ms);
    }
}

static void on_timer(nacre_timer *timer)
{
    sim_listener *listener = NACRE_OWNER(timer, sim_listener, timer);
    sim_world *world = world_of(listener);
    sim_caller *caller = &listener->caller;
    if (caller->busy) {
        return;
    }
    sim_member *member = caller->member;
    if (member == NULL || listener->moves) {
        sim_members via = sim_step_members(world, listener->step, VIA, 0);
        member = sim_world_pick(world, via != 0 ? via : sim_world_members(world), &listener->random);
        sim_caller_disconnect(caller);
        caller->disconnected(caller);
        listener->moves = false;
    }
    if (member != NULL && (listener->must_read || listener->must_listen)) {
        sim_call call = {.kind = listener->must_read ? SIM_READ : SIM_LISTEN, .key = listener->key};
        call.value = listener->must_read ? NULL : listener->held;
        *(listener->must_read ? &listener->must_read : &listener->must_listen) = false;
        stir(listener);
        sim_caller_call(caller, member, call);
    }
}

static void on_finished(sim_caller *caller)
{
    sim_listener *listener = NACRE_OWNER(caller, sim_listener, caller);
    const sim_call *call = &caller->call;
    stir(listener);
    if (call->outcome != SIM_DONE) {
        listener->must_listen = true;
        listener->moves = nacre_random_chance(&listener->random, 1, 2);
        act_within(listener, RETRY_MS_MAX);
        return;
    }
    if (call->kind == SIM_READ) {
        listener->held = call->value;
        listener->verified_index = 0;
    }
    listener->must_read = listener->must_read || call->changed;
    listener->must_listen = listener->must_listen || !sim_caller_has_session(caller) ||
                            (call->kind == SIM_READ && !listener->reads_directly);
    act_within(listener, call->stale ? RETRY_MS_MAX : REACTION_MS_MAX);
}

static void on_acknowledgement(nacre_timer *timer)
{
    sim_listener *listener = NACRE_OWNER(timer, sim_listener, acknowledgement);
    listener->owes_acknowledgement = false;
    stir(listener);
    sim_caller_acknowledge(&listener->caller, listener->push_id);
}

static void on_notified(sim_caller *caller, uint64_t push_id)
{
    sim_listener *listener = NACRE_OWNER(caller, sim_listener, caller);
    sim_world *world = world_of(listener);
    SIM_TRACE(world, listener->key->about, "n%u tells %s that %.*s has changed", caller->member->number, caller->name,
              NACRE_SHOW(listener->key->name));
    sim_survey_tell(world, &(sim_request){caller->name, caller->member, SIM_REQUEST_WATCH, "key", listener->key->name,
                                          NACRE_STR("changed"), 0});
    sim_world_mix(world, push_id);
    stir(listener);
    *(listener->reads_directly ? &listener->must_read : &listener->must_listen) = true;
    act_within(listener, REACTION_MS_MAX);

    bool slow = listener->step->arguments[SLOW].given && !caller->configs->quiet;
    listener->push_id = push_id;
    listener->owes_acknowledgement = true;
    if (slow && nacre_random_chance(&listener->random, 1, 16)) {
        sim_world_fault(world, "push-ignored");
        nacre_timer_stop(world->loop, &listener->acknowledgement);
    } else {
        uint64_t delay_ms = nacre_random_below(&listener->random, slow ? SLOW_ACKNOWLEDGEMENT_MS_MAX : REACTION_MS_MAX);
        nacre_timer_start(world->loop, &listener->acknowledgement, delay_ms);
    }
}

static void on_disconnected(sim_caller *caller)
{
    sim_listener *listener = NACRE_OWNER(caller, sim_listener, caller);
    nacre_timer_stop(world_of(listener)->loop, &listener->acknowledgement);
    listener->owes_acknowledgement = false;
    listener->must_listen = true;
    stir(listener);
    act_within(listener, RETRY_MS_MAX);
}

void sim_listener_start(sim_world *world, const sim_step *step)
{
    sim_configs *configs = sim_part_state(world, &sim_configs_part);
    sim_listener *listener = nacre_arena_alloc(&configs->arena, sizeof *listener);
    listener->step = step;
    listener->key = sim_configs_key(configs, step->arguments[KEY].text);
    listener->random = sim_world_stream(world, step->arguments[NAME].text, 0);
    listener->reads_directly = nacre_random_chance(&listener->random, 1, 3);
    listener->timer.fire = on_timer;
    listener->acknowledgement.fire = on_acknowledgement;
    listener->audit.fire = on_audit;
    listener->caller = (sim_caller){
        .name = nacre_arena_copy(&configs->arena, step->arguments[NAME].text).data,
        .wire = (sim_wire)step->arguments[WIRE].number,
        .space = nacre_random_chance(&listener->random, 1, 2) ? NACRE_STR("public") : NACRE_STR(""),
        .finished = on_finished,
        .notified = on_notified,
        .disconnected = on_disconnected,
    };
    listener->auditor = (sim_caller){.name = "auditor", .wire = SIM_WIRE_TYPED_1X, .finished = on_audited};
    sim_caller_open(&listener->caller, configs);
    sim_caller_open(&listener->auditor, configs);
    NACRE_APPEND(&configs->listeners, listener);
    act_within(listener, REACTION_MS_MAX);
}

void sim_listener_stop(sim_listener *listener)
{
    nacre_loop *loop = world_of(listener)->loop;
    nacre_timer_stop(loop, &listener->timer);
    nacre_timer_stop(loop, &listener->acknowledgement);
    nacre_timer_stop(loop, &listener->audit);
}

const sim_value *const *sim_listener_held(const sim_configs *configs, nacre_str name)
{
    for (size_t i = 0; i < configs->listeners.count; i++) {
        if (nacre_str_is(name, configs->listeners.items[i]->caller.name)) {
            return &configs->listeners.items[i]->held;
        }
    }
    return NULL;
}
