/* A leader sends its checkpoint to one peer at a time, one chunk at a time. The peer's ordinary acknowledgement of the
 * checkpoint's index ends the stream. */
#include "core.h"

static void forget(raft_sending *sending)
{
    nacre_bytes_unref(sending->data);
    nacre_bytes_unref(sending->checkpoint.members);
    *sending = (raft_sending){0};
}

void nacre_raft_end_sending(nacre_raft *raft)
{
    raft_sending *sending = &raft->leading.sending;
    if (sending->stream != 0) {
        nacre_raft_add_task(raft, (nacre_raft_task){.type = NACRE_RAFT_SNAPSHOT_CLOSE, .stream = sending->stream});
        forget(sending);
    }
}

static raft_peer *receiver(const nacre_raft *raft)
{
    raft_peer *peer = nacre_raft_peer(raft, raft->leading.sending.to);
    NACRE_ASSERT(peer != NULL);
    return peer;
}

/* The pause gives other peers their turn, and the log its compaction. */
static void postpone(nacre_raft *raft, raft_peer *peer)
{
    NACRE_MARK("raft.snapshot.interrupted");
    peer->pin_index = 0;
    peer->snapshot_after_ms =
        NACRE_MUTANT("snapshot-blocks-next") ? NEVER : raft->now_ms + raft->options.election_min_ms;
}

void nacre_raft_sending_failed(nacre_raft *raft)
{
    postpone(raft, receiver(raft));
    forget(&raft->leading.sending);
}

static void give_up(nacre_raft *raft)
{
    postpone(raft, receiver(raft));
    nacre_raft_end_sending(raft);
}

static void read_next_chunk(nacre_raft *raft)
{
    raft_sending *sending = &raft->leading.sending;
    sending->offset += nacre_bytes_str(sending->data).size;
    nacre_bytes_unref(sending->data);
    sending->data = NULL;
    sending->reading = true;
    sending->give_up_ms = receiver(raft)->pin_until_ms = raft->now_ms + raft->options.snapshot_timeout_ms;
    nacre_raft_add_task(raft, (nacre_raft_task){.type = NACRE_RAFT_SNAPSHOT_READ,
                                                .stream = sending->stream,
                                                .offset = sending->offset,
                                                .size_max = raft->options.chunk_bytes_max});
}

void nacre_raft_snapshot_read(nacre_raft *raft, uint64_t stream, const nacre_raft_checkpoint *checkpoint,
                              nacre_bytes *data, bool last)
{
    raft_sending *sending = &raft->leading.sending;
    if (stream == 0 || stream != sending->stream) {
        return;
    }
    NACRE_ASSERT(sending->reading && (last || nacre_bytes_str(data).size > 0));
    if (sending->offset == 0) {
        NACRE_ASSERT(checkpoint->index >= raft->log.base_index && checkpoint->index <= raft->applied_index);
        NACRE_ASSERT(checkpoint->term == log_term(&raft->log, checkpoint->index));
        sending->checkpoint = *checkpoint;
        nacre_bytes_ref(checkpoint->members);
        receiver(raft)->pin_index = checkpoint->index;
    }
    sending->reading = false;
    sending->data = nacre_bytes_ref(data);
    sending->last = last;
    sending->send_ms = 0;
}

void nacre_raft_on_chunk_reply(nacre_raft *raft, const raft_peer *peer, const raft_message *reply)
{
    const raft_sending *sending = &raft->leading.sending;
    if (peer->id != sending->to || reply->stream != sending->stream) {
        return;
    }
    if (reply->refused) {
        give_up(raft);
    } else if (!sending->reading && !sending->last &&
               reply->offset == sending->offset + nacre_bytes_str(sending->data).size) {
        read_next_chunk(raft);
    }
}

static void send_chunk(nacre_raft *raft)
{
    raft_sending *sending = &raft->leading.sending;
    if (sending->send_ms != 0) {
        NACRE_MARK("raft.snapshot.chunk_sent_again");
    }
    /* On a slow link each copy delays the next chunk, which would then be copied more often still. */
    uint64_t patience_ms = sending->send_ms != 0 ? 2 * sending->patience_ms : sending->patience_ms * 7 / 8;
    sending->patience_ms =
        NACRE_MAX(NACRE_MIN(patience_ms, raft->options.snapshot_timeout_ms / 4), raft->options.election_min_ms);
    raft_message chunk = message_of(NACRE_RAFT_CHUNK, raft->term);
    chunk.index = sending->checkpoint.index;
    chunk.log_term = sending->checkpoint.term;
    chunk.members = to_wire(sending->checkpoint.members);
    chunk.stream = sending->stream;
    chunk.offset = sending->offset;
    chunk.data = to_wire(sending->data);
    chunk.last = sending->last;
    chunk.checksum = nacre_raft_chunk_checksum(&chunk);
    nacre_raft_send(raft, sending->to, &chunk);
    sending->send_ms = raft->now_ms + sending->patience_ms;
}

/* Of the peers that need a snapshot, the one that failed least recently. */
static raft_peer *next_in_need(const nacre_raft *raft)
{
    raft_peer *chosen = NULL;
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        raft_peer *peer = &raft->leading.peers.items[i];
        if (needs_snapshot(raft, peer) && in_touch(raft, peer) && raft->now_ms >= peer->snapshot_after_ms &&
            (chosen == NULL || peer->snapshot_after_ms < chosen->snapshot_after_ms)) {
            chosen = peer;
        }
    }
    return chosen;
}

/* A pin outlasts its snapshot. Under load, a peer would otherwise finish one only to need the next. */
static void release_pins(nacre_raft *raft)
{
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        raft_peer *peer = &raft->leading.peers.items[i];
        if (peer->pin_index != 0 && peer->id != raft->leading.sending.to &&
            (is_current(raft, peer) || !in_touch(raft, peer) || raft->now_ms >= peer->pin_until_ms)) {
            peer->pin_index = 0;
        }
    }
}

void nacre_raft_run_sending(nacre_raft *raft)
{
    raft_sending *sending = &raft->leading.sending;
    if (sending->stream != 0) {
        const raft_peer *peer = receiver(raft);
        if (!needs_snapshot(raft, peer)) {
            nacre_raft_end_sending(raft);
        } else if (raft->now_ms >= sending->give_up_ms ||
                   raft->now_ms - peer->heard_ms >= raft->options.election_max_ms) {
            give_up(raft);
        } else if (!sending->reading && raft->now_ms >= sending->send_ms) {
            send_chunk(raft);
        }
    }
    release_pins(raft);

    raft_peer *peer = sending->stream == 0 ? next_in_need(raft) : NULL;
    if (peer != NULL) {
        *sending = (raft_sending){.stream = ++raft->streams, .to = peer->id};
        peer->pin_index = raft->log.base_index;
        read_next_chunk(raft);
    }
}
