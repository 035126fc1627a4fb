/* Terms, pre-votes and votes. */
#include "core.h"

void nacre_raft_arm_election(nacre_raft *raft)
{
    const nacre_raft_options *options = &raft->options;
    raft->election_ms =
        raft->now_ms + nacre_random_between(&raft->random, options->election_min_ms, options->election_max_ms);
}

void nacre_raft_step_down(nacre_raft *raft)
{
    if (raft->role == NACRE_RAFT_LEADER) {
        raft->contact_ms = nacre_raft_contact_ms(raft, raft->now_ms);
        nacre_raft_end_leading(raft);
        nacre_raft_arm_election(raft);
    }
    raft->role = NACRE_RAFT_FOLLOWER;
    raft->leader = 0;
}

void nacre_raft_enter_term(nacre_raft *raft, uint64_t term)
{
    NACRE_ASSERT(term > raft->term);
    nacre_raft_step_down(raft);
    nacre_raft_discard_received(raft);
    raft->term = term;
    raft->vote = 0;
    raft->following = (raft_following){.common_index = raft->following.common_index};
    raft->held.count = 0;
}

static bool may_stand(const nacre_raft *raft)
{
    /* A member whose removal is not committed may hold the only log that can win, so it stands, without a vote of its
     * own (Raft dissertation, 4.2.2). */
    bool eligible = raft->members.self_votes || (raft->members.self_voted_before && !members_committed(raft));
    return eligible && !raft->receiving.installing && raft->term + 1 < RAFT_NUMBER_LIMIT;
}

static void canvass(nacre_raft *raft, nacre_raft_message_type type, uint64_t term)
{
    raft_message request = message_of(type, term);
    request.index = raft->log.last_index;
    request.log_term = log_last_term(&raft->log);
    for (size_t i = 0; i < raft->members.latest.count; i++) {
        const nacre_raft_member *member = &raft->members.latest.items[i];
        if (member->voter && member->id != raft->id) {
            nacre_raft_send_when_durable(raft, member->id, &request);
        }
    }
    raft->ballots.count = 0;
    nacre_raft_arm_election(raft);
}

void nacre_raft_campaign(nacre_raft *raft, uint64_t now_ms)
{
    set_time(raft, now_ms);
    if (is_halted(raft) || raft->role == NACRE_RAFT_LEADER || !may_stand(raft)) {
        return;
    }
    nacre_raft_enter_term(raft, raft->term + 1);
    raft->role = NACRE_RAFT_CANDIDATE;
    raft->vote = raft->id;
    raft->inherited_index = raft->log.last_index;
    canvass(raft, NACRE_RAFT_VOTE, raft->term);

    /* Nobody can replace what the only voter has on disk. Knowing so without a write lets it start, and serve reads, on
     * a full disk. */
    if (is_lone_voter(raft) && (members_committed(raft) || raft->members.voters_before == 1)) {
        raft->commit_index = NACRE_MAX(raft->commit_index, raft->disk.durable_index);
    }
}

static bool has_majority(const nacre_raft *raft)
{
    return raft->ballots.count + raft->members.self_votes > raft->members.voters / 2;
}

static void on_timeout(nacre_raft *raft)
{
    raft->leader = 0;
    /* Another term would only queue behind the write that this one is waiting for. */
    if (!may_stand(raft) || !vote_is_durable(raft)) {
        nacre_raft_arm_election(raft);
        return;
    }
    raft->role = NACRE_RAFT_PRE_CANDIDATE;
    raft->vote = NACRE_MUTANT("prevote-forgets-vote") ? 0 : raft->vote;
    canvass(raft, NACRE_RAFT_PRE_VOTE, raft->term + 1);
}

void nacre_raft_run_election(nacre_raft *raft)
{
    NACRE_ASSERT(raft->role != NACRE_RAFT_LEADER);

    /* An election begins when the vote can leave. Counting from before the write, slow disks would never finish one. */
    if (raft->awaiting_vote_write && vote_is_durable(raft) && raft->vote != 0) {
        nacre_raft_arm_election(raft);
    }
    if (raft->now_ms >= raft->election_ms) {
        on_timeout(raft);
    }
    if (raft->role == NACRE_RAFT_PRE_CANDIDATE && has_majority(raft)) {
        nacre_raft_campaign(raft, raft->now_ms);
    }
    if (raft->role == NACRE_RAFT_CANDIDATE && has_majority(raft) && vote_is_durable(raft)) {
        nacre_raft_begin_leading(raft);
    }
    raft->awaiting_vote_write = raft->role != NACRE_RAFT_LEADER && !vote_is_durable(raft);
}

static bool log_is_as_new(const nacre_raft *raft, const raft_message *request)
{
    uint64_t last_term = log_last_term(&raft->log);
    return request->log_term > last_term || (request->log_term == last_term && request->index >= raft->log.last_index);
}

static bool has_live_leader(const nacre_raft *raft)
{
    return raft->role == NACRE_RAFT_LEADER ||
           (raft->leader != 0 && raft->now_ms - raft->contact_ms < raft->options.election_min_ms);
}

/* The membership plays no part: this member may have been added or promoted by an entry that it has not seen. */
void nacre_raft_on_vote(nacre_raft *raft, uint64_t from, const raft_message *request)
{
    bool granted = log_is_as_new(raft, request);
    raft_message reply;
    if (request->type == NACRE_RAFT_PRE_VOTE) {
        granted = granted && request->term > raft->term && !has_live_leader(raft);
        reply = message_of(NACRE_RAFT_PRE_VOTE_REPLY, granted ? request->term : raft->term);
    } else {
        NACRE_ASSERT(request->term == raft->term);
        granted = granted && (raft->vote == from || raft->vote == 0) && raft->leader == 0;
        reply = message_of(NACRE_RAFT_VOTE_REPLY, raft->term);
        if (granted) {
            nacre_raft_step_down(raft);
            raft->vote = from;
            nacre_raft_arm_election(raft);
        }
    }
    reply.refused = !granted;
    nacre_raft_send_when_durable(raft, from, &reply);
}

void nacre_raft_on_vote_reply(nacre_raft *raft, uint64_t from, const raft_message *reply)
{
    bool awaited = reply->type == NACRE_RAFT_VOTE_REPLY
                       ? raft->role == NACRE_RAFT_CANDIDATE
                       : raft->role == NACRE_RAFT_PRE_CANDIDATE && reply->term == raft->term + 1;
    if (!awaited || reply->refused || !nacre_raft_members_votes(&raft->members.latest, from)) {
        return;
    }
    for (size_t i = 0; i < raft->ballots.count; i++) {
        if (raft->ballots.items[i] == from) {
            return;
        }
    }
    NACRE_APPEND(&raft->ballots, from);
}

/* How many voters take their turn before this one, once `leader` is gone. */
static uint64_t place_in_line(const nacre_raft *raft, uint64_t leader)
{
    uint64_t place = 0;
    for (size_t i = 0; i < raft->members.latest.count; i++) {
        const nacre_raft_member *member = &raft->members.latest.items[i];
        place += member->voter && member->id != leader && member->id < raft->id;
    }
    return place;
}

void nacre_raft_link_closed(nacre_raft *raft, uint64_t peer, uint64_t now_ms)
{
    set_time(raft, now_ms);
    raft_peer *lost = nacre_raft_peer(raft, peer);
    if (lost != NULL) {
        /* Whatever was in flight is gone, and there is no use in sending more until it answers. */
        lost->heard = false;
        nacre_raft_probe_from(lost, lost->next_index);
    } else if (raft->role == NACRE_RAFT_FOLLOWER && peer != 0 && peer == raft->leader) {
        /* All followers notice at once, so they take turns where random waits would often split the vote. If the
         * leader lives, those who still hear it refuse the pre-vote. */
        NACRE_MARK("raft.election.hastened");
        uint64_t beat_ms = raft->options.heartbeat_ms;
        uint64_t turn_ms = now_ms + beat_ms / 2 + place_in_line(raft, peer) * beat_ms;
        raft->leader = 0;
        raft->election_ms = NACRE_MIN(raft->election_ms, turn_ms);
    }
}
