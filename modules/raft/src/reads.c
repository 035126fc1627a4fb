/* Linearizable reads by ReadIndex (Raft dissertation, 6.4).
 *
 * The leader notes its commit index, then has a majority echo a new round number, which shows that it still led when
 * the reads began. One round is open at a time; every read that arrives meanwhile, from any member, shares the next. */
#include "core.h"

uint64_t nacre_raft_read(nacre_raft *raft)
{
    return ++raft->reads.issued;
}

bool nacre_raft_can_read_now(const nacre_raft *raft)
{
    bool in_charge = raft->role == NACRE_RAFT_LEADER || raft->role == NACRE_RAFT_CANDIDATE;
    return in_charge && is_lone_voter(raft) && members_committed(raft) && raft->commit_index >= raft->inherited_index &&
           raft->applied_index == raft->commit_index;
}

static void confirm(raft_reads *reads, uint64_t ticket, uint64_t index)
{
    NACRE_ASSERT(ticket <= reads->issued);
    if (ticket > reads->confirmed) {
        reads->confirmed = ticket;
        reads->confirmed_index = index;
    }
}

void nacre_raft_on_read(raft_peer *peer, const raft_message *request)
{
    if (request->boot != peer->read_waiting.boot || request->ticket > peer->read_waiting.number) {
        peer->read_waiting = (raft_ticket){request->boot, request->ticket};
    }
}

void nacre_raft_on_read_reply(nacre_raft *raft, const raft_message *reply)
{
    if (reply->boot == raft->reads.boot && reply->ticket <= raft->reads.issued) {
        confirm(&raft->reads, reply->ticket, reply->index);
    }
}

/* The request depends on no write, so it leaves even while the disk is stalled. */
void nacre_raft_ask_for_reads(nacre_raft *raft)
{
    raft_reads *reads = &raft->reads;
    if (reads->confirmed == reads->issued || (reads->asked == reads->issued && raft->now_ms < reads->ask_again_ms)) {
        return;
    }
    if (reads->asked == reads->issued) {
        NACRE_MARK("raft.read.asked_again");
    }
    raft_message request = message_of(NACRE_RAFT_READ, raft->term);
    request.boot = reads->boot;
    request.ticket = reads->asked = reads->issued;
    nacre_raft_send(raft, raft->leader, &request);
    reads->ask_again_ms = raft->now_ms + raft->options.heartbeat_ms;
}

static void try_to_close_round(nacre_raft *raft)
{
    raft_leading *leading = &raft->leading;
    if (!leading->round_open ||
        nacre_raft_majority_value(raft, leading->round, offsetof(raft_peer, round)) < leading->round) {
        return;
    }
    leading->round_open = false;
    confirm(&raft->reads, leading->round_ticket, leading->round_index);
    for (size_t i = 0; i < leading->peers.count; i++) {
        const raft_peer *peer = &leading->peers.items[i];
        if (peer->read_in_round.number != 0) {
            raft_message reply = message_of(NACRE_RAFT_READ_REPLY, raft->term);
            reply.boot = peer->read_in_round.boot;
            reply.ticket = peer->read_in_round.number;
            reply.index = leading->round_index;
            nacre_raft_send(raft, peer->id, &reply);
        }
    }
}

static bool reads_are_waiting(const nacre_raft *raft)
{
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        if (raft->leading.peers.items[i].read_waiting.number != 0) {
            return true;
        }
    }
    return raft->reads.confirmed < raft->reads.issued;
}

void nacre_raft_run_read_rounds(nacre_raft *raft)
{
    raft_leading *leading = &raft->leading;
    try_to_close_round(raft);
    if (leading->round_open || !reads_are_waiting(raft)) {
        return;
    }
    if (!committed_in_term(raft) && !NACRE_MUTANT("read-before-term-commit")) {
        NACRE_MARK("raft.read.waits_for_own_term");
        return;
    }
    leading->round++;
    leading->round_open = true;
    leading->round_index = raft->commit_index;
    leading->round_ticket = raft->reads.issued;
    for (size_t i = 0; i < leading->peers.count; i++) {
        raft_peer *peer = &leading->peers.items[i];
        peer->read_in_round = peer->read_waiting;
        peer->read_waiting.number = 0;
        peer->beat_due = peer->beat_due || peer->voter;
    }
    try_to_close_round(raft);
}
