/* How a leader brings one peer's log in line with its own.
 *
 * A heartbeat is an empty append at the peer's next index. It doubles as the probe, and its refusal is how a lost
 * append is noticed, so there is no retransmission timer. */
#include "core.h"

uint64_t nacre_raft_common_index(const nacre_raft *raft)
{
    uint64_t index = raft->commit_index;
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        index = NACRE_MIN(index, raft->leading.peers.items[i].match_index);
    }
    return index;
}

void nacre_raft_probe_from(raft_peer *peer, uint64_t next_index)
{
    NACRE_ASSERT(next_index > peer->match_index);
    peer->streaming = false;
    peer->next_index = next_index;
    peer->flight_count = 0;
    peer->flight_bytes = NACRE_MUTANT("inflight-survives-reset") ? peer->flight_bytes : 0;
}

static void attach_entries(nacre_raft *raft, raft_message *append, size_t count)
{
    raft->wire_entries.count = raft->wire_pointers.count = 0;
    for (size_t i = 0; i < count; i++) {
        const nacre_raft_entry *entry = log_entry(&raft->log, append->index + 1 + i);
        raft_wire_entry wire = NACRE__RAFT__ENTRY__INIT;
        wire.term = entry->term;
        wire.type = entry->type;
        wire.payload = to_wire(entry->payload);
        NACRE_APPEND(&raft->wire_entries, wire);
    }
    for (size_t i = 0; i < count; i++) {
        NACRE_APPEND(&raft->wire_pointers, &raft->wire_entries.items[i]);
    }
    append->n_entries = count;
    append->entries = raft->wire_pointers.items;
}

static void send_append(nacre_raft *raft, raft_peer *peer, size_t count, uint64_t common_index)
{
    raft_message append = message_of(NACRE_RAFT_APPEND, raft->term);
    /* The terms of compacted entries are forgotten, so the base is the earliest entry that can be asked about. */
    bool compacted = needs_snapshot(raft, peer) && !NACRE_MUTANT("append-from-compacted");
    append.index = compacted ? raft->log.base_index : peer->next_index - 1;
    append.log_term = log_term(&raft->log, append.index);
    append.commit = raft->commit_index;
    append.acknowledged = peer->match_index;
    append.common = common_index;
    append.round = raft->leading.round;
    append.wants_reply = peer->beat_due;
    attach_entries(raft, &append, count);
    nacre_raft_send(raft, peer->id, &append);

    peer->next_index += count;
    peer->told_commit = raft->commit_index;
    peer->beat_due = false;
}

void nacre_raft_replicate(nacre_raft *raft, raft_peer *peer, uint64_t common_index)
{
    const nacre_raft_options *options = &raft->options;
    NACRE_ASSERT(peer->match_index < peer->next_index && peer->next_index <= raft->log.last_index + 1);

    if (peer->streaming && needs_snapshot(raft, peer)) {
        NACRE_MARK("raft.replicate.overtaken_by_compaction");
        nacre_raft_probe_from(peer, peer->next_index);
    }
    while (peer->streaming && peer->next_index <= raft->log.last_index) {
        if (peer->flight_count == options->inflight_messages_max || peer->flight_bytes >= options->inflight_bytes_max) {
            NACRE_MARK("raft.replicate.window_full");
            break;
        }
        size_t bytes_max = NACRE_MIN(options->message_bytes_max, options->inflight_bytes_max - peer->flight_bytes);
        size_t bytes = 0;
        size_t count =
            nacre_raft_log_batch(&raft->log, peer->next_index, options->message_entries_max, bytes_max, &bytes);
        send_append(raft, peer, count, common_index);
        size_t slot = (peer->flight_first + peer->flight_count++) % options->inflight_messages_max;
        peer->flights[slot] = (raft_flight){peer->next_index - 1, bytes};
        peer->flight_bytes += bytes;
    }
    /* News of a commit does not wait for the heartbeat: reads and forwarded writes on the peer are waiting for it. */
    bool has_news = peer->streaming && peer->told_commit < NACRE_MIN(raft->commit_index, peer->next_index - 1);
    if (peer->beat_due || has_news) {
        send_append(raft, peer, 0, common_index);
    }
}

static void on_refusal(nacre_raft *raft, raft_peer *peer, const raft_message *reply)
{
    bool outdated = reply->index <= peer->match_index || reply->index >= peer->next_index ||
                    (!peer->streaming && reply->index != peer->next_index - 1);
    if (outdated) {
        return;
    }
    NACRE_MARK("raft.replicate.refused");
    uint64_t index = nacre_raft_log_may_match(&raft->log, NACRE_MIN(reply->held, reply->index - 1), reply->log_term);
    nacre_raft_probe_from(peer, NACRE_MAX(index, peer->match_index) + 1);
    peer->beat_due = true;
}

static void on_durable(nacre_raft *raft, raft_peer *peer, uint64_t index)
{
    peer->match_index = index;
    peer->next_index = NACRE_MAX(peer->next_index, index + 1);
    while (peer->flight_count > 0 && peer->flights[peer->flight_first].last_index <= index) {
        NACRE_ASSERT(peer->flight_bytes >= peer->flights[peer->flight_first].bytes);
        peer->flight_bytes -= peer->flights[peer->flight_first].bytes;
        peer->flight_first = (peer->flight_first + 1) % raft->options.inflight_messages_max;
        peer->flight_count--;
    }
    if (peer->pin_index != 0 && index >= peer->pin_index) {
        peer->pin_index = index;
        peer->pin_until_ms = raft->now_ms + raft->options.snapshot_timeout_ms;
    }
}

void nacre_raft_on_append_reply(nacre_raft *raft, raft_peer *peer, const raft_message *reply)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_LEADER && reply->term == raft->term);
    if (reply->index > raft->log.last_index || reply->held > raft->log.last_index ||
        reply->round > raft->leading.round) {
        return;
    }
    peer->heard = true;
    peer->heard_ms = raft->now_ms;
    peer->round =
        NACRE_MAX(peer->round, NACRE_MUTANT("old-heartbeat-confirms-read") ? raft->leading.round : reply->round);

    if (reply->refused) {
        on_refusal(raft, peer, reply);
        return;
    }
    if (reply->index > peer->match_index) {
        on_durable(raft, peer, reply->index);
    }
    if (!peer->streaming && reply->held >= NACRE_MAX(peer->next_index - 1, raft->log.base_index)) {
        peer->streaming = true;
        peer->next_index = reply->held + 1;
    }
}
