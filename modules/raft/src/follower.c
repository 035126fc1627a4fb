/* A follower's side of replication. */
#include <inttypes.h>

#include "core.h"

void nacre_raft_follow(nacre_raft *raft, uint64_t leader)
{
    NACRE_ASSERT(raft->role != NACRE_RAFT_LEADER && leader != raft->id);
    if (raft->leader != leader) {
        raft->reads.asked = 0;
    }
    raft->role = NACRE_RAFT_FOLLOWER;
    raft->leader = leader;
    raft->contact_ms = raft->now_ms;
    nacre_raft_arm_election(raft);
}

static void halt_as_forgetful(nacre_raft *raft, uint64_t acknowledged)
{
    nacre_fail(&raft->halted, NACRE_MISSING,
               "this member acknowledged entry %" PRIu64 " and no longer has it: its disk lost data or was restored "
               "from an old copy, so it must join again, empty and under a new id",
               acknowledged);
}

static void halt_in_conflict(nacre_raft *raft, uint64_t index)
{
    nacre_fail(&raft->halted, NACRE_CONFLICT,
               "the leader of term %" PRIu64 " contradicts committed entry %" PRIu64 ": a majority has lost data that "
               "this member still has, so keep a copy of its files before it joins again",
               raft->term, index);
}

/* Compacted entries are committed, and a leader has all of those. */
static bool matches(const nacre_raft *raft, uint64_t index, uint64_t term)
{
    return index < raft->log.base_index || (index <= raft->log.last_index && log_term(&raft->log, index) == term);
}

/* A leader throttles at `log_bytes_max`, but knows nothing of a follower's slow checkpoint. */
static bool awaits_checkpoint(const nacre_raft *raft)
{
    return raft->log.bytes / 2 >= raft->options.log_bytes_max && raft->checkpoint_index < raft->commit_index;
}

static void refuse(raft_following *following, uint64_t index, uint64_t term)
{
    following->refusal_due = true;
    following->refused_index = index;
    following->refused_term = term;
}

/* False if the member halted. */
static bool take_entry(nacre_raft *raft, uint64_t index, const raft_wire_entry *entry)
{
    if (matches(raft, index, entry->term)) {
        return true;
    }
    if (index <= raft->commit_index) {
        halt_in_conflict(raft, index);
        return false;
    }
    if (nacre_raft_check_entry(entry->type, from_wire(entry->payload)) != NACRE_OK) {
        nacre_fail(&raft->halted, NACRE_UNSUPPORTED,
                   "entry %" PRIu64 ", of type %" PRIu32 ", comes from a newer release; upgrade this member", index,
                   entry->type);
        return false;
    }
    if (index <= raft->log.last_index) {
        nacre_raft_truncate(raft, index);
    }
    NACRE_ASSERT(index == raft->log.last_index + 1);
    nacre_bytes *payload = entry->payload.len > 0 ? nacre_bytes_copy(from_wire(entry->payload)) : NULL;
    nacre_raft_append(raft, entry->term, entry->type, payload);
    nacre_bytes_unref(payload);
    return true;
}

static void take_append(nacre_raft *raft, const raft_message *append)
{
    raft_following *following = &raft->following;
    for (size_t i = 0; i < append->n_entries; i++) {
        if (!take_entry(raft, append->index + 1 + i, append->entries[i])) {
            return;
        }
    }
    following->matched_index = NACRE_MAX(following->matched_index, append->index + append->n_entries);
    following->common_index = append->common;
    following->reply_due = following->reply_due || append->wants_reply;

    /* Entries beyond the match may be left from another leader, whatever this one has committed at their indexes. */
    uint64_t limit = NACRE_MUTANT("commit-past-sent") ? raft->log.last_index : following->matched_index;
    raft->commit_index = NACRE_MAX(raft->commit_index, NACRE_MIN(append->commit, limit));
}

void nacre_raft_on_append(nacre_raft *raft, const raft_message *append)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_FOLLOWER && append->term == raft->term);
    raft_following *following = &raft->following;
    following->round = NACRE_MAX(following->round, append->round);
    if (following->first_commit == 0) {
        following->first_commit = append->commit;
    }

    /* The member judges this itself. To the leader, a delayed refusal would look just the same. */
    bool matched = matches(raft, append->index, append->log_term);
    if (append->acknowledged > raft->log.last_index || (!matched && append->index <= append->acknowledged)) {
        halt_as_forgetful(raft, append->acknowledged);
    } else if (!matched && append->index <= raft->commit_index) {
        halt_in_conflict(raft, append->index);
    } else if (raft->receiving.installing || awaits_checkpoint(raft)) {
        NACRE_MARK("raft.follower.not_now");
        refuse(following, 0, 0);
    } else if (!matched) {
        refuse(following, append->index, append->log_term);
    } else {
        take_append(raft, append);
    }
}

void nacre_raft_answer_leader(nacre_raft *raft)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_FOLLOWER && raft->leader != 0);
    raft_following *following = &raft->following;
    if (raft->disk.term != raft->term) {
        return;
    }
    /* A reply never waits for entries: it says what is durable by now, and another follows when more is. */
    uint64_t index = NACRE_MIN(following->matched_index, raft->disk.durable_index);
    index = NACRE_MUTANT("ack-unmatched") && following->matched_index > 0 ? raft->disk.durable_index : index;
    if (following->reply_due || index > following->told_index) {
        raft_message reply = message_of(NACRE_RAFT_APPEND_REPLY, raft->term);
        reply.index = following->told_index = index;
        reply.held = following->matched_index;
        reply.round = following->round;
        nacre_raft_send(raft, raft->leader, &reply);
    }
    if (following->refusal_due) {
        raft_message reply = message_of(NACRE_RAFT_APPEND_REPLY, raft->term);
        reply.refused = true;
        reply.index = following->refused_index;
        reply.held = nacre_raft_log_may_match(&raft->log, following->refused_index, following->refused_term);
        reply.log_term = log_term(&raft->log, reply.held);
        reply.round = following->round;
        nacre_raft_send(raft, raft->leader, &reply);
    }
    following->reply_due = following->refusal_due = false;
}
