/* Writes, from any member, applied at most once.
 *
 * A proposal is offered to the leader of one term, which appends it in that term or not at all. Terms never fall along
 * a log, so once an entry of a later term is applied, an offer that has not been applied never will be. Only then, or
 * after a refusal, is it offered again. Hence a proposal is in no log while it is unsent, and may be in one otherwise:
 * that is the difference between "not applied" and "unknown". */
#include "member.h"

#include "wire.h"

typedef struct proposal {
    nacre_link by_age;
    nacre_link in_line; /* unsent or failed */
    uint64_t handle;
    uint64_t token;
    nacre_bytes *entry;
    bool removal;
    uint64_t deadline_ms;
    uint64_t term;          /* of the leader that it was offered to; 0 while unsent */
    uint64_t attempt;       /* of the forward that a refusal may still answer, or 0 */
    size_t forwarded_bytes; /* its share of the window */
    nacre_status status;    /* why it failed, or would if its time ran out while unsent */
} proposal;

static const char *explain(nacre_status status)
{
    switch (status) {
    case NACRE_UNKNOWN:
        return "outcome unknown: the cluster did not confirm the write in time; it may or may not take effect";
    case NACRE_NO_SPACE:
        return "not applied: the disk is full; writes resume when there is room";
    case NACRE_BUSY:
        return "not applied: too many writes are waiting; try again";
    case NACRE_TOO_LARGE:
        return "not applied: the write is too large to replicate";
    case NACRE_ILLEGAL:
        return "not applied: the leader runs a release that does not know this kind of write; upgrade it";
    default:
        return "not applied: no leader with a majority is in reach; try again";
    }
}

static void leave_window(nacre_proposals *proposals, proposal *item)
{
    proposals->forwarded_bytes -= item->forwarded_bytes;
    item->forwarded_bytes = 0;
}

static void withdraw(nacre_proposals *proposals, proposal *item)
{
    leave_window(proposals, item);
    if (item->term == 0) {
        nacre_list_remove(&proposals->unsent, &item->in_line);
    }
    nacre_list_remove(&proposals->waiting, &item->by_age);
    nacre_slots_remove(&proposals->handles, item->handle);
    proposals->size_bytes -= nacre_bytes_str(item->entry).size;
    nacre_bytes_unref(item->entry);
}

static void fail(nacre_proposals *proposals, proposal *item, nacre_status status)
{
    withdraw(proposals, item);
    item->status = status;
    nacre_list_append(&proposals->failed, &item->in_line);
}

static void put_in_line(nacre_proposals *proposals, proposal *item)
{
    leave_window(proposals, item);
    item->term = 0;
    item->attempt = 0;
    nacre_list_append(&proposals->unsent, &item->in_line);
}

static void propose(nacre_cluster *cluster, uint8_t machine, nacre_str payload, uint64_t token, bool removal)
{
    nacre_proposals *proposals = &cluster->proposals;
    const nacre_cluster_limits *limits = &cluster->options.limits;
    proposal *item = NACRE_NEW(proposal);
    item->token = token;
    item->removal = removal;
    member_wake(cluster);

    bool too_large = payload.size > cluster->options.raft.entry_bytes_max;
    if (too_large || proposals->handles.count >= limits->proposals_max ||
        proposals->size_bytes >= limits->proposals_bytes_max) {
        item->status = too_large ? NACRE_TOO_LARGE : NACRE_BUSY;
        nacre_list_append(&proposals->failed, &item->in_line);
        return;
    }
    item->handle = nacre_slots_add(&proposals->handles, item);
    item->entry = nacre_machines_entry(cluster, machine, item->handle, payload);
    item->deadline_ms = member_now_ms(cluster) + limits->proposal_timeout_ms;
    item->status = NACRE_UNAVAILABLE;
    proposals->size_bytes += nacre_bytes_str(item->entry).size;
    nacre_list_append(&proposals->waiting, &item->by_age);
    put_in_line(proposals, item);
}

void nacre_cluster_propose(nacre_cluster *cluster, uint8_t machine, nacre_str payload, uint64_t token)
{
    propose(cluster, machine, payload, token, false);
}

void nacre_cluster_propose_removal(nacre_cluster *cluster, uint8_t machine, nacre_str payload, uint64_t token)
{
    propose(cluster, machine, payload, token, true);
}

/* Forwards share a queue with this member's answers to the leader, and must not crowd them out. */
static bool window_is_full(const nacre_cluster *cluster)
{
    return cluster->proposals.forwarded_bytes >= cluster->options.raft.inflight_bytes_max;
}

static nacre_status forward(nacre_cluster *cluster, const nacre_raft_state *state, proposal *item)
{
    nacre_proposals *proposals = &cluster->proposals;
    if (state->term == proposals->busy_term && member_now_ms(cluster) < proposals->busy_until_ms) {
        return NACRE_BUSY;
    }
    if (window_is_full(cluster)) {
        proposals->awaits_window = true;
        return NACRE_BUSY;
    }
    Nacre__Cluster__Forward offer = NACRE__CLUSTER__FORWARD__INIT;
    offer.handle = item->handle;
    offer.attempt = ++proposals->last_attempt;
    offer.term = state->term;
    offer.removal = item->removal;
    offer.entry = wire_field(nacre_bytes_str(item->entry));
    Nacre__Cluster__Message message = NACRE__CLUSTER__MESSAGE__INIT;
    message.kind_case = NACRE__CLUSTER__MESSAGE__KIND_FORWARD;
    message.forward = &offer;
    if (!nacre_contacts_send(cluster, state->leader, &message)) {
        return NACRE_UNAVAILABLE;
    }
    item->attempt = offer.attempt;
    item->forwarded_bytes = offer.entry.len;
    proposals->forwarded_bytes += offer.entry.len;
    return NACRE_OK;
}

void nacre_proposals_send(nacre_cluster *cluster)
{
    nacre_proposals *proposals = &cluster->proposals;
    nacre_raft_state state = nacre_raft_inspect(cluster->raft);
    if (NACRE_MUTANT("blind-forward-retry")) {
        nacre_proposals_term_began(cluster, state.term);
    }
    /* The only voter is asked even before it leads, which on a full disk it may never do. */
    bool own = state.role == NACRE_RAFT_LEADER || nacre_raft_can_read_now(cluster->raft);
    while ((own || state.leader != 0) && proposals->unsent.first != NULL) {
        proposal *item = NACRE_OWNER(proposals->unsent.first, proposal, in_line);
        /* With no time left for an answer, an offer would only turn "not applied" into "unknown". */
        if (item->deadline_ms <= member_now_ms(cluster) + cluster->options.limits.retry_ms) {
            fail(proposals, item, own ? NACRE_BUSY : item->status);
            continue;
        }
        nacre_status status =
            own ? nacre_drive_append(cluster, item->entry, item->removal) : forward(cluster, &state, item);
        if (status == NACRE_OK) {
            nacre_list_remove(&proposals->unsent, &item->in_line);
            item->term = state.term;
        } else if (status == NACRE_NO_SPACE || status == NACRE_TOO_LARGE) {
            fail(proposals, item, status);
        } else {
            item->status = status == NACRE_BUSY ? NACRE_BUSY : NACRE_UNAVAILABLE;
            return;
        }
    }
}

void nacre_proposals_take(nacre_cluster *cluster, nacre_contact *from, const Nacre__Cluster__Forward *offer)
{
    /* Silently: the first copy may have been taken, and a refusal would deny that. */
    if (offer->attempt <= from->last_attempt) {
        return;
    }
    from->last_attempt = offer->attempt;

    nacre_raft_state state = nacre_raft_inspect(cluster->raft);
    nacre_error error = {.status = NACRE_NOT_LEADER};
    if (nacre_machines_addressee(cluster, wire_text(offer->entry)) == NULL) {
        /* Once committed, it would stop this member at every start. */
        error.status = NACRE_ILLEGAL;
    } else if (state.role == NACRE_RAFT_LEADER && state.term == offer->term) {
        nacre_bytes *entry = nacre_bytes_copy(wire_text(offer->entry));
        error.status = nacre_drive_append(cluster, entry, offer->removal);
        nacre_bytes_unref(entry);
    }
    if (error.status != NACRE_OK) {
        Nacre__Cluster__Refusal refusal = nacre_contacts_refusal(offer->handle, &error);
        refusal.attempt = offer->attempt;
        Nacre__Cluster__Message message = NACRE__CLUSTER__MESSAGE__INIT;
        message.kind_case = NACRE__CLUSTER__MESSAGE__KIND_FORWARD_REFUSAL;
        message.forward_refusal = &refusal;
        nacre_contacts_send(cluster, from->id, &message);
    }
}

void nacre_proposals_refused(nacre_cluster *cluster, uint64_t handle, uint64_t attempt, nacre_status status)
{
    nacre_proposals *proposals = &cluster->proposals;
    proposal *item = nacre_slots_get(&proposals->handles, handle);
    if (item == NULL || item->attempt == 0 || item->attempt != attempt) {
        return;
    }
    if (status != NACRE_BUSY) {
        fail(proposals, item, status);
        return;
    }
    NACRE_MARK("cluster.forward.refused");
    proposals->busy_term = item->term;
    proposals->busy_until_ms = member_now_ms(cluster) + cluster->options.limits.retry_ms;
    put_in_line(proposals, item);
}

uint64_t nacre_proposals_applied(nacre_cluster *cluster, uint64_t handle)
{
    proposal *item = nacre_slots_get(&cluster->proposals.handles, handle);
    if (item == NULL) {
        return 0;
    }
    uint64_t token = item->token;
    withdraw(&cluster->proposals, item);
    free(item);
    return token;
}

void nacre_proposals_term_began(nacre_cluster *cluster, uint64_t term)
{
    NACRE_LIST_EACH (link, &cluster->proposals.waiting) {
        proposal *item = NACRE_OWNER(link, proposal, by_age);
        if (item->term != 0 && item->term < term) {
            NACRE_MARK("cluster.proposal.offered_again");
            put_in_line(&cluster->proposals, item);
            member_wake(cluster);
        }
    }
}

void nacre_proposals_lose_track(nacre_cluster *cluster)
{
    NACRE_LIST_EACH (link, &cluster->proposals.waiting) {
        proposal *item = NACRE_OWNER(link, proposal, by_age);
        if (item->term != 0) {
            NACRE_MARK("cluster.proposal.skipped_by_snapshot");
            fail(&cluster->proposals, item, NACRE_UNKNOWN);
        }
    }
}

uint64_t nacre_proposals_step(nacre_cluster *cluster)
{
    nacre_proposals *proposals = &cluster->proposals;
    uint64_t now_ms = member_now_ms(cluster);
    uint64_t deadline_ms = NACRE_NEVER;
    NACRE_LIST_EACH (link, &proposals->waiting) {
        proposal *item = NACRE_OWNER(link, proposal, by_age);
        if (item->deadline_ms > now_ms && !member_ending(cluster)) {
            deadline_ms = item->deadline_ms;
            break;
        }
        fail(proposals, item, item->term != 0 ? NACRE_UNKNOWN : item->status);
    }
    /* An owner that proposes again on hearing of a failure is answered in a later step. */
    nacre_list failed = proposals->failed;
    proposals->failed = (nacre_list){0};
    for (nacre_link *link; (link = nacre_list_pop(&failed)) != NULL;) {
        proposal *item = NACRE_OWNER(link, proposal, in_line);
        if (item->token != 0) {
            nacre_error error;
            nacre_fail(&error, item->status, "%s", explain(item->status));
            cluster->host.events->failed(cluster->host.context, item->token, &error);
        }
        free(item);
    }
    if (proposals->awaits_window && !window_is_full(cluster)) {
        proposals->awaits_window = false;
        member_wake(cluster);
    }
    if (proposals->unsent.first != NULL && proposals->busy_until_ms > now_ms) {
        deadline_ms = NACRE_MIN(deadline_ms, proposals->busy_until_ms);
    }
    return deadline_ms;
}

void nacre_proposals_free(nacre_proposals *proposals)
{
    while (proposals->waiting.first != NULL) {
        fail(proposals, NACRE_OWNER(proposals->waiting.first, proposal, by_age), NACRE_UNKNOWN);
    }
    for (nacre_link *link; (link = nacre_list_pop(&proposals->failed)) != NULL;) {
        free(NACRE_OWNER(link, proposal, in_line));
    }
    nacre_slots_free(&proposals->handles);
}
