/* A leader's term of office: proposals, commits, heartbeats and handing over. */
#include "core.h"

void nacre_raft_begin_leading(nacre_raft *raft)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_CANDIDATE && raft->vote == raft->id && vote_is_durable(raft));
    NACRE_ASSERT(raft->leading.peers.count == 0 && raft->receiving.stream == 0);

    /* With the founding membership in entry 1, a member that joins later can checkpoint at any index. */
    if (raft->log.last_index == 0) {
        nacre_raft_append(raft, raft->term, NACRE_RAFT_MEMBERS, raft->members.encoded);
    } else {
        nacre_raft_append(raft, raft->term, NACRE_RAFT_OPENING, NULL);
    }
    raft->role = NACRE_RAFT_LEADER;
    raft->leader = raft->id;
    raft->contact_ms = raft->now_ms;
    raft->leading.opening_index = raft->log.last_index;
    raft->leading.beat_ms = raft->now_ms + raft->options.heartbeat_ms;
    nacre_raft_update_peers(raft);
}

void nacre_raft_end_leading(nacre_raft *raft)
{
    nacre_raft_end_sending(raft);
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        free(raft->leading.peers.items[i].flights);
    }
    free(raft->leading.peers.items);
    raft->leading = (raft_leading){0};
}

nacre_status nacre_raft_propose(nacre_raft *raft, nacre_bytes *payload, uint64_t *index)
{
    if (!is_leading(raft)) {
        return NACRE_NOT_LEADER;
    }
    if (nacre_bytes_str(payload).size > raft->options.entry_bytes_max) {
        return NACRE_TOO_LARGE;
    }
    if (raft->leading.transfer_to != 0) {
        return NACRE_BUSY;
    }
    if (raft->log.bytes >= raft->options.log_bytes_max) {
        NACRE_MARK("raft.propose.throttled");
        return NACRE_BUSY;
    }
    nacre_raft_append(raft, raft->term, NACRE_RAFT_COMMAND, payload);
    *index = raft->log.last_index;
    return NACRE_OK;
}

static void advance_commit(nacre_raft *raft)
{
    if (raft->commit_index == raft->log.last_index) {
        return;
    }
    uint64_t own_index = raft->disk.durable_index;
    own_index = NACRE_MUTANT("lone-voter-skips-sync") && is_lone_voter(raft) ? raft->log.last_index : own_index;
    uint64_t index = nacre_raft_majority_value(raft, own_index, offsetof(raft_peer, match_index));
    if (index <= raft->commit_index) {
        return;
    }
    /* An older term's entry can still be replaced after reaching a majority (Raft paper, figure 8). */
    if (log_term(&raft->log, index) != raft->term && !NACRE_MUTANT("commit-older-term")) {
        NACRE_MARK("raft.commit.waits_for_own_term");
        return;
    }
    if (index > raft->disk.durable_index) {
        NACRE_MARK("raft.commit.ahead_of_own_disk");
    }
    raft->commit_index = index;
}

nacre_status nacre_raft_transfer(nacre_raft *raft, uint64_t to, uint64_t now_ms)
{
    set_time(raft, now_ms);
    if (!is_leading(raft)) {
        return NACRE_NOT_LEADER;
    }
    raft_leading *leading = &raft->leading;
    const raft_peer *best = NULL;
    for (size_t i = 0; i < leading->peers.count; i++) {
        const raft_peer *peer = &leading->peers.items[i];
        if (!peer->voter || !in_touch(raft, peer) || (to != 0 && peer->id != to)) {
            continue;
        }
        if (best == NULL || peer->match_index > best->match_index ||
            (peer->match_index == best->match_index && peer->heard_ms > best->heard_ms)) {
            best = peer;
        }
    }
    if (best == NULL) {
        return NACRE_NOT_FOUND;
    }
    leading->transfer_to = best->id;
    leading->transfer_until_ms = now_ms + raft->options.election_min_ms;
    leading->take_over_sent = false;
    return NACRE_OK;
}

static bool disk_is_stalled(const nacre_raft *raft)
{
    return raft->disk.writing && raft->now_ms - raft->disk.write_ms >= raft->options.disk_stall_ms;
}

/* False if this member must step down. */
static bool run_transfer(nacre_raft *raft)
{
    raft_leading *leading = &raft->leading;
    bool removed = !raft->members.self_votes && members_committed(raft);
    if (leading->transfer_to == 0) {
        if (removed) {
            NACRE_MARK("raft.leader.removed");
            if (nacre_raft_transfer(raft, 0, raft->now_ms) != NACRE_OK) {
                return false;
            }
        } else if (disk_is_stalled(raft) && raft->now_ms >= leading->hand_over_after_ms &&
                   nacre_raft_transfer(raft, 0, raft->now_ms) == NACRE_OK) {
            NACRE_MARK("raft.leader.disk_stalled");
        } else {
            return true;
        }
    }
    if (raft->now_ms >= leading->transfer_until_ms) {
        /* An attempt blocks proposals, which the others may be able to commit without this disk. */
        NACRE_MARK("raft.transfer.timed_out");
        leading->transfer_to = 0;
        leading->hand_over_after_ms = raft->now_ms + raft->options.disk_stall_ms;
        return !removed;
    }
    const raft_peer *heir = nacre_raft_peer(raft, leading->transfer_to);
    NACRE_ASSERT(heir != NULL && heir->voter);
    if (!leading->take_over_sent && heir->match_index == raft->log.last_index) {
        raft_message order = message_of(NACRE_RAFT_TAKE_OVER, raft->term);
        nacre_raft_send(raft, heir->id, &order);
        leading->take_over_sent = true;
        /* The heir will not call on a member that is gone. */
        return !removed;
    }
    return true;
}

/* False if the majority has been silent for so long that it may have another leader. */
static bool run_heartbeat(nacre_raft *raft)
{
    raft_leading *leading = &raft->leading;
    /* A voter who was alone until this turn has had no reason to hear from anyone. */
    if (leading->was_alone) {
        raft->contact_ms = raft->now_ms;
    }
    leading->was_alone = is_lone_voter(raft);
    if (raft->now_ms < leading->beat_ms) {
        return true;
    }
    leading->beat_ms = raft->now_ms + raft->options.heartbeat_ms;
    leading->commit_at_beat[1] = leading->commit_at_beat[0];
    leading->commit_at_beat[0] = raft->commit_index;
    leading->take_over_sent = false;
    for (size_t i = 0; i < leading->peers.count; i++) {
        leading->peers.items[i].beat_due = true;
    }
    raft->contact_ms = nacre_raft_contact_ms(raft, raft->now_ms);
    return raft->now_ms - raft->contact_ms < raft->options.election_max_ms;
}

void nacre_raft_run_leader(nacre_raft *raft)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_LEADER && raft->disk.term == raft->term);

    advance_commit(raft);
    if (!run_heartbeat(raft)) {
        NACRE_MARK("raft.leader.lost_majority");
        nacre_raft_step_down(raft);
        return;
    }
    nacre_raft_run_read_rounds(raft);
    uint64_t common_index = nacre_raft_common_index(raft);
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        nacre_raft_replicate(raft, &raft->leading.peers.items[i], common_index);
    }
    /* Only now, so that a removed member was sent the commit of its removal. */
    if (members_committed(raft)) {
        nacre_raft_drop_leaving_peers(raft);
    }
    nacre_raft_run_sending(raft);
    if (!run_transfer(raft)) {
        nacre_raft_step_down(raft);
    }
}
