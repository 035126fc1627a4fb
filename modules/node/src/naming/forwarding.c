/* HTTP clients' writes and beats go to the member that is responsible for their address, in one hop. That keeps one
 * lease per address, but nothing depends on it: whatever goes wrong, the member that was asked does the work itself. */
#include "messages.h"
#include "state.h"

enum {
    FORWARD_TIMEOUT_MS = 500
};

typedef struct errand {
    Nacre__Naming__Forward__Action action;
    uint64_t stamp;
} errand;

static void reply_to_beat(nacre_naming *naming, nacre_request *request, bool known, uint64_t interval_ms)
{
    nacre_reply reply = {.naming = {.known = known, .beat_interval_ms = interval_ms}};
    nacre_request_reply(naming->node, request, &reply);
}

static void beat_here(nacre_naming *naming, nacre_request *request)
{
    const nacre_naming_request *asked = &request->naming;
    uint64_t interval_ms = nacre_node_switch(naming->node, NACRE_SWITCH_BEAT_INTERVAL_MS);
    bool known = nacre_lease_beat(naming, &asked->service, &asked->instance, &interval_ms);
    if (!known && asked->full_beat) {
        nacre_lease_register(naming, &asked->service, &asked->instance, nacre_naming_stamp(naming));
        known = nacre_lease_beat(naming, &asked->service, &asked->instance, &interval_ms);
    }
    reply_to_beat(naming, request, known, interval_ms);
}

static void run_here(nacre_naming *naming, nacre_request *request, errand job)
{
    const nacre_naming_request *asked = &request->naming;
    if (naming->shards.frozen) {
        nacre_request_fail(naming->node, request, NACRE_UNAVAILABLE, "this member is stopping; ask another member");
    } else if (job.action == NACRE__NAMING__FORWARD__ACTION__BEAT) {
        beat_here(naming, request);
    } else {
        if (job.action == NACRE__NAMING__FORWARD__ACTION__REGISTER) {
            nacre_lease_register(naming, &asked->service, &asked->instance, job.stamp);
        } else {
            nacre_lease_deregister(naming, &asked->service, &asked->instance, job.stamp);
        }
        nacre_request_reply(naming->node, request, NULL);
    }
}

static void dispatch(nacre_naming *naming, nacre_request *request, errand job)
{
    nacre_member_id responsible = nacre_shards_responsible(naming, &request->naming.instance);
    if (responsible == naming->shards.self || responsible == 0 ||
        !nacre_node_switch(naming->node, NACRE_SWITCH_FORWARDING)) {
        run_here(naming, request, job);
        return;
    }
    Nacre__Naming__ServiceName service = nacre_service_name_to_wire(&request->naming.service);
    Nacre__Naming__Instance instance = nacre_instance_to_wire(&request->naming.instance);
    Nacre__Naming__Forward forward = NACRE__NAMING__FORWARD__INIT;
    forward.action = job.action;
    forward.service = &service;
    forward.instance = &instance;
    forward.stamp = job.stamp;
    errand *kept = NACRE_NEW(errand);
    *kept = job;
    request->node.state = kept;
    nacre_bytes *question = nacre_wire_pack(&forward.base);
    nacre_request_ask(naming->node, request, responsible, NACRE_CHANNEL_NAMING, nacre_bytes_str(question),
                      FORWARD_TIMEOUT_MS);
    nacre_bytes_unref(question);
}

void nacre_forward_register(nacre_naming *naming, nacre_request *request)
{
    dispatch(naming, request, (errand){NACRE__NAMING__FORWARD__ACTION__REGISTER, nacre_naming_stamp(naming)});
}

void nacre_forward_deregister(nacre_naming *naming, nacre_request *request)
{
    dispatch(naming, request, (errand){NACRE__NAMING__FORWARD__ACTION__DEREGISTER, nacre_naming_stamp(naming)});
}

void nacre_forward_beat(nacre_naming *naming, nacre_request *request)
{
    dispatch(naming, request, (errand){.action = NACRE__NAMING__FORWARD__ACTION__BEAT});
}

void nacre_forward_release(nacre_node *node, void *state)
{
    (void)node;
    free(state);
}

/* The owner's delta travels ahead of its answer, but is of no use to a replica that is behind. */
static bool shows_here(nacre_naming *naming, const nacre_request *request, errand job)
{
    nacre_standing standing = nacre_naming_standing(naming, &request->naming.service, &request->naming.instance);
    if (job.action == NACRE__NAMING__FORWARD__ACTION__REGISTER) {
        return standing.lease != NULL && standing.lease->stamp == job.stamp;
    }
    return standing.lease == NULL && standing.deregistered_stamp >= job.stamp;
}

/* `newest_stamp` is the responsible member's reason for refusing, or 0. */
static void run_instead(nacre_naming *naming, nacre_request *request, errand job, uint64_t newest_stamp)
{
    nacre_standing standing = nacre_naming_standing(naming, &request->naming.service, &request->naming.instance);
    newest_stamp = NACRE_MAX(newest_stamp, standing.newest_stamp);
    if (job.action != NACRE__NAMING__FORWARD__ACTION__BEAT && newest_stamp > job.stamp) {
        /* The client's last request was stamped by a faster clock, and had not been seen here. This one is later. */
        NACRE_MARK("naming.forward.stamped_again");
        nacre_hybrid_clock_see(&naming->clock, newest_stamp, nacre_naming_time(naming));
        job.stamp = nacre_naming_stamp(naming);
    }
    run_here(naming, request, job);
    /* The client's next beat goes to the responsible member, which should know of this by then. */
    nacre_distro_flush(naming->shards.distro);
}

void nacre_forward_answered(nacre_node *node, nacre_request *request, const nacre_answer *answers, size_t count)
{
    nacre_naming *naming = node->naming;
    errand job = *(const errand *)request->node.state;
    Nacre__Naming__Outcome outcome = NACRE__NAMING__OUTCOME__INIT;
    Nacre__Naming__Outcome *unpacked =
        count == 1 ? nacre_wire_unpack(&nacre__naming__outcome__descriptor, answers->body) : NULL;
    if (unpacked != NULL) {
        outcome = *unpacked;
        nacre_wire_free(unpacked);
    } else {
        NACRE_MARK("naming.forward.failed");
    }
    if (outcome.done && job.action == NACRE__NAMING__FORWARD__ACTION__BEAT) {
        reply_to_beat(naming, request, true, outcome.beat_interval_ms);
    } else if (outcome.done && shows_here(naming, request, job)) {
        nacre_request_reply(node, request, NULL);
    } else {
        run_instead(naming, request, job, outcome.newest_stamp);
    }
}

static Nacre__Naming__Outcome serve(nacre_naming *naming, const Nacre__Naming__Forward *forward)
{
    Nacre__Naming__Outcome outcome = NACRE__NAMING__OUTCOME__INIT;
    nacre_service_name name = nacre_service_name_from_wire(forward->service);
    nacre_instance instance = nacre_instance_from_wire(forward->instance);
    if (forward->action == NACRE__NAMING__FORWARD__ACTION__BEAT) {
        outcome.done = nacre_lease_beat(naming, &name, &instance, &outcome.beat_interval_ms);
        return outcome;
    }
    uint64_t newest_stamp = nacre_naming_standing(naming, &name, &instance).newest_stamp;
    if (newest_stamp >= forward->stamp) {
        outcome.newest_stamp = newest_stamp + 1;
    } else if (forward->action == NACRE__NAMING__FORWARD__ACTION__REGISTER) {
        nacre_lease_register(naming, &name, &instance, forward->stamp);
        outcome.done = true;
    } else if (forward->action == NACRE__NAMING__FORWARD__ACTION__DEREGISTER) {
        nacre_lease_deregister(naming, &name, &instance, forward->stamp);
        outcome.done = true;
    }
    return outcome;
}

void nacre_forward_answer(nacre_node *node, nacre_member_id from, nacre_str question, nacre_buf *answer)
{
    (void)from;
    nacre_naming *naming = node->naming;
    Nacre__Naming__Forward *forward = nacre_wire_unpack(&nacre__naming__forward__descriptor, question);
    if (forward == NULL) {
        return;
    }
    if (forward->service != NULL && forward->instance != NULL && forward->stamp <= INT64_MAX &&
        naming->shards.started && !naming->shards.frozen) {
        Nacre__Naming__Outcome outcome = serve(naming, forward);
        nacre_distro_flush(naming->shards.distro);
        nacre_wire_append(answer, &outcome.base);
    }
    nacre_wire_free(forward);
}
