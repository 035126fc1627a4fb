/* An operator's requests. Each names a state, not a step: the member that took it asks whoever leads, again and again,
 * until it sees that state. So a lost or repeated message, or a change of leader, needs no care. */
#include "member.h"

#include "wire.h"

enum {
    REQUESTS_MAX = 64
};

typedef struct request {
    nacre_link link;
    uint64_t handle;
    uint64_t token;
    nacre_cluster_action action;
    nacre_member_id member;
    uint64_t index;              /* that a checkpoint must reach */
    nacre_member_id first_asked; /* a leader, or 0 */
    uint64_t ask_at_ms;
    uint64_t deadline_ms;
    nacre_error refusal;
} request;

/* ---- On the leader. NACRE_OK and NACRE_BUSY both mean: look, and ask again ---- */

static nacre_status hand_over(nacre_cluster *cluster, nacre_member_id to, nacre_error *error)
{
    if (to == cluster->identity.id || nacre_raft_inspect(cluster->raft).transfer_to != 0 ||
        nacre_raft_transfer(cluster->raft, to, member_now_ms(cluster)) == NACRE_OK) {
        return NACRE_OK;
    }
    if (to == 0) {
        return nacre_fail(error, NACRE_ILLEGAL, "the leader is in touch with no other voter");
    }
    return nacre_fail(error, NACRE_ILLEGAL, MEMBER_ID " is not a voter that the leader is in touch with", to);
}

static nacre_status dismiss(nacre_cluster *cluster, nacre_roster *roster, nacre_member_id id, nacre_error *error)
{
    nacre_roster_remove(roster, id, true);
    size_t voters = nacre_roster_voters(roster);
    size_t reachable = nacre_contacts_voters(cluster, roster) + (id != cluster->identity.id);
    if (voters == 0) {
        return nacre_fail(error, NACRE_ILLEGAL, MEMBER_ID " is the only voter", id);
    }
    if (reachable <= voters / 2) {
        return nacre_fail(error, NACRE_ILLEGAL,
                          "without " MEMBER_ID ", only %zu of %zu voters would be reachable, which is no majority; "
                          "first bring back or remove those that are not",
                          id, reachable, voters);
    }
    /* The next leader removes this one, and no term has to end without a leader to tell of it. */
    return id == cluster->identity.id ? hand_over(cluster, 0, error) : nacre_roster_propose(roster, cluster->raft);
}

static nacre_status add_voter(nacre_cluster *cluster, nacre_roster *roster, nacre_member_id id, nacre_error *error)
{
    nacre_seat *seat = nacre_roster_edit(roster, id);
    nacre_raft_progress progress;
    if (seat->voter) {
        return NACRE_OK;
    }
    if (!nacre_raft_progress_of(cluster->raft, id, &progress) || !progress.current) {
        return nacre_fail(error, NACRE_ILLEGAL, MEMBER_ID " has not caught up; try again when it has", id);
    }
    seat->voter = true;
    seat->replaces = 0;
    return nacre_roster_propose(roster, cluster->raft);
}

/* True if the request is refused. */
static bool perform(nacre_cluster *cluster, uint32_t action, nacre_member_id id, nacre_error *error)
{
    nacre_roster roster = *nacre_membership_in_force(cluster);
    nacre_status status = NACRE_OK;
    if (action == NACRE_TRANSFER_LEADER && id == 0) {
        status = hand_over(cluster, 0, error);
    } else if (nacre_roster_seat(&roster, id) == NULL) {
        if (action != NACRE_REMOVE_MEMBER || nacre_roster_departure(&roster, id) == NULL) {
            status = nacre_fail(error, NACRE_NOT_FOUND, "the cluster has no member " MEMBER_ID, id);
        }
    } else if (action == NACRE_TRANSFER_LEADER) {
        status = hand_over(cluster, id, error);
    } else if (action == NACRE_REMOVE_MEMBER) {
        status = dismiss(cluster, &roster, id, error);
    } else if (action == NACRE_ADD_VOTER) {
        status = add_voter(cluster, &roster, id, error);
    } else {
        status = nacre_fail(error, NACRE_ILLEGAL, "the leader is too old for this request; upgrade it");
    }
    member_wake(cluster);
    return status != NACRE_OK && status != NACRE_BUSY;
}

void nacre_requests_serve(nacre_cluster *cluster, nacre_member_id from, const Nacre__Cluster__Request *asked)
{
    nacre_raft_state state = nacre_raft_inspect(cluster->raft);
    nacre_error error = {0};
    if (state.role == NACRE_RAFT_LEADER && state.term == asked->term &&
        perform(cluster, asked->action, asked->member, &error)) {
        Nacre__Cluster__Refusal refusal = nacre_contacts_refusal(asked->handle, &error);
        Nacre__Cluster__Message message = NACRE__CLUSTER__MESSAGE__INIT;
        message.kind_case = NACRE__CLUSTER__MESSAGE__KIND_REQUEST_REFUSAL;
        message.request_refusal = &refusal;
        nacre_contacts_send(cluster, from, &message);
    }
}

/* ---- On the member that took the request ---- */

void nacre_cluster_request(nacre_cluster *cluster, nacre_cluster_action action, nacre_member_id member, uint64_t token)
{
    request *added = NACRE_NEW(request);
    *added = (request){
        .handle = ++cluster->requests.last_handle,
        .token = token,
        .action = action,
        .member = member,
        .index = cluster->applied_index,
        .deadline_ms = member_now_ms(cluster) + cluster->options.limits.request_timeout_ms,
    };
    if (++cluster->requests.count > REQUESTS_MAX) {
        nacre_fail(&added->refusal, NACRE_BUSY, "%d requests are waiting already; try again later", REQUESTS_MAX);
    }
    cluster->checkpoints.wanted |= action == NACRE_TAKE_CHECKPOINT;
    nacre_list_append(&cluster->requests.waiting, &added->link);
    member_wake(cluster);
}

void nacre_requests_refused(nacre_cluster *cluster, uint64_t handle, const nacre_error *error)
{
    NACRE_LIST_EACH (link, &cluster->requests.waiting) {
        request *waiting = NACRE_OWNER(link, request, link);
        if (waiting->handle == handle) {
            waiting->refusal = *error;
        }
    }
}

static bool is_fulfilled(const nacre_cluster *cluster, const request *waiting)
{
    const nacre_roster *committed = &cluster->membership.committed;
    const nacre_seat *seat = nacre_roster_seat(committed, waiting->member);
    nacre_member_id leader = member_raft_state(cluster).leader;
    switch (waiting->action) {
    case NACRE_REMOVE_MEMBER:
        return nacre_roster_departure(committed, waiting->member) != NULL;
    case NACRE_ADD_VOTER:
        return seat != NULL && seat->voter;
    case NACRE_TRANSFER_LEADER:
        return waiting->member != 0 ? leader == waiting->member
                                    : leader != 0 && waiting->first_asked != 0 && leader != waiting->first_asked;
    case NACRE_TAKE_CHECKPOINT:
        return cluster->checkpoints.saved_index >= waiting->index;
    }
    NACRE_UNREACHABLE();
}

static void ask(nacre_cluster *cluster, request *waiting)
{
    nacre_raft_state state = member_raft_state(cluster);
    waiting->ask_at_ms = member_now_ms(cluster) + cluster->options.limits.retry_ms;
    if (waiting->action == NACRE_TAKE_CHECKPOINT || state.leader == 0 || !member_running(cluster)) {
        return;
    }
    if (waiting->first_asked == 0) {
        waiting->first_asked = state.leader;
    }
    if (state.role == NACRE_RAFT_LEADER) {
        perform(cluster, waiting->action, waiting->member, &waiting->refusal);
        return;
    }
    Nacre__Cluster__Request asked = NACRE__CLUSTER__REQUEST__INIT;
    asked.handle = waiting->handle;
    asked.term = state.term;
    asked.action = waiting->action;
    asked.member = waiting->member;
    Nacre__Cluster__Message message = NACRE__CLUSTER__MESSAGE__INIT;
    message.kind_case = NACRE__CLUSTER__MESSAGE__KIND_REQUEST;
    message.request = &asked;
    nacre_contacts_send(cluster, state.leader, &message);
}

/* False while the request goes on waiting. */
static bool conclude(nacre_cluster *cluster, request *waiting, nacre_error *outcome)
{
    uint64_t now_ms = member_now_ms(cluster);
    if (is_fulfilled(cluster, waiting)) {
        *outcome = (nacre_error){0};
        return true;
    }
    if (waiting->refusal.status == NACRE_OK && now_ms >= waiting->ask_at_ms) {
        ask(cluster, waiting);
    }
    if (waiting->refusal.status != NACRE_OK) {
        *outcome = waiting->refusal;
    } else if (waiting->action == NACRE_TAKE_CHECKPOINT && cluster->checkpoints.full) {
        nacre_fail(outcome, NACRE_NO_SPACE, "there is no room for a checkpoint; free some space");
    } else if (now_ms < waiting->deadline_ms && !member_ending(cluster)) {
        return false;
    } else if (waiting->action != NACRE_TAKE_CHECKPOINT && waiting->first_asked == 0) {
        nacre_fail(outcome, NACRE_UNAVAILABLE, "the cluster has no leader; nothing was done");
    } else {
        nacre_fail(outcome, NACRE_UNKNOWN, "it was not done in time, but may yet be; see the cluster's status");
    }
    return true;
}

uint64_t nacre_requests_step(nacre_cluster *cluster)
{
    uint64_t deadline_ms = NACRE_NEVER;
    NACRE_LIST_EACH (link, &cluster->requests.waiting) {
        request *waiting = NACRE_OWNER(link, request, link);
        nacre_error outcome;
        if (!conclude(cluster, waiting, &outcome)) {
            deadline_ms = NACRE_MIN(deadline_ms, waiting->ask_at_ms);
            continue;
        }
        nacre_list_remove(&cluster->requests.waiting, link);
        cluster->requests.count--;
        cluster->host.events->answered(cluster->host.context, waiting->token, &outcome);
        free(waiting);
    }
    return deadline_ms;
}

void nacre_requests_free(nacre_requests *requests)
{
    for (nacre_link *link; (link = nacre_list_pop(&requests->waiting)) != NULL;) {
        free(NACRE_OWNER(link, request, link));
    }
}
