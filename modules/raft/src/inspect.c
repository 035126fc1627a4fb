/* Read-only views of a member. */
#include "core.h"

nacre_raft_state nacre_raft_inspect(const nacre_raft *raft)
{
    return (nacre_raft_state){
        .id = raft->id,
        .role = raft->role,
        .leader = raft->leader,
        .term = raft->term,
        .vote = raft->vote,
        .durable_term = raft->disk.term,
        .durable_vote = raft->disk.vote,
        .first_index = raft->log.base_index + 1,
        .last_index = raft->log.last_index,
        .durable_index = raft->disk.durable_index,
        .commit_index = raft->commit_index,
        .applied_index = raft->applied_index,
        .checkpoint_index = raft->checkpoint_index,
        .members_index = raft->members.index,
        .transfer_to = raft->leading.transfer_to,
        .truncations = raft->truncations,
        .log_bytes = raft->log.bytes,
        .caught_up = raft->caught_up,
    };
}

uint64_t nacre_raft_contact_ms(const nacre_raft *raft, uint64_t now_ms)
{
    if (is_lone_voter(raft) || raft->leading.was_alone) {
        return now_ms;
    }
    if (raft->role != NACRE_RAFT_LEADER) {
        return raft->contact_ms;
    }
    uint64_t heard_ms = nacre_raft_majority_value(raft, now_ms, offsetof(raft_peer, heard_ms));
    return NACRE_MAX(raft->contact_ms, heard_ms);
}

const nacre_raft_members *nacre_raft_membership(const nacre_raft *raft)
{
    return &raft->members.latest;
}

const nacre_raft_entry *nacre_raft_entry_at(const nacre_raft *raft, uint64_t index)
{
    return index > raft->log.base_index && index <= raft->log.last_index ? log_entry(&raft->log, index) : NULL;
}

uint64_t nacre_raft_term_at(const nacre_raft *raft, uint64_t index)
{
    return log_term(&raft->log, index);
}

nacre_raft_checkpoint nacre_raft_applied(const nacre_raft *raft)
{
    return (nacre_raft_checkpoint){raft->applied_index, log_term(&raft->log, raft->applied_index),
                                   raft->members.applied};
}

bool nacre_raft_progress_of(const nacre_raft *raft, uint64_t id, nacre_raft_progress *progress)
{
    if (raft->role != NACRE_RAFT_LEADER || nacre_raft_members_find(&raft->members.latest, id) == NULL) {
        return false;
    }
    if (id == raft->id) {
        *progress = (nacre_raft_progress){raft->disk.durable_index, raft->now_ms, false, true};
        return true;
    }
    const raft_peer *peer = nacre_raft_peer(raft, id);
    NACRE_ASSERT(peer != NULL);
    const raft_sending *sending = &raft->leading.sending;
    *progress = (nacre_raft_progress){peer->match_index, peer->heard_ms, sending->stream != 0 && sending->to == id,
                                      is_current(raft, peer)};
    return true;
}
