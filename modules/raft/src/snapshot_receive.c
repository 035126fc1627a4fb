/* A follower takes a leader's checkpoint in place of the entries that it lacks. */
#include "core.h"

static void forget(raft_receiving *receiving)
{
    nacre_bytes_unref(receiving->checkpoint.members);
    *receiving = (raft_receiving){0};
}

void nacre_raft_discard_received(nacre_raft *raft)
{
    raft_receiving *receiving = &raft->receiving;
    if (receiving->stream != 0 && !receiving->installing) {
        NACRE_MARK("raft.snapshot.discarded");
        nacre_raft_add_task(raft, (nacre_raft_task){.type = NACRE_RAFT_SNAPSHOT_DISCARD, .stream = receiving->stream});
        forget(receiving);
    }
}

static void answer(nacre_raft *raft, uint64_t stream, bool refused)
{
    if (raft->leader != 0) {
        raft_message reply = message_of(NACRE_RAFT_CHUNK_REPLY, raft->term);
        reply.stream = stream;
        reply.offset = raft->receiving.offset;
        reply.refused = refused;
        nacre_raft_send_when_durable(raft, raft->leader, &reply);
    }
}

/* A checkpoint holds only committed entries, so every leader from its sender on has them. */
static void acknowledge(nacre_raft *raft, uint64_t index)
{
    raft->following.matched_index = NACRE_MAX(raft->following.matched_index, index);
    raft->following.reply_due = true;
}

static void write_chunk(nacre_raft *raft, const raft_message *chunk)
{
    raft_receiving *receiving = &raft->receiving;
    nacre_raft_task task = {
        .type = NACRE_RAFT_SNAPSHOT_WRITE,
        .stream = receiving->stream,
        .offset = receiving->offset,
        .data = nacre_bytes_copy(from_wire(chunk->data)),
        .last = chunk->last,
        .checkpoint = receiving->checkpoint,
    };
    nacre_raft_add_task(raft, task);
    nacre_bytes_unref(task.data);
    receiving->offset += chunk->data.len;
    receiving->writing = true;
    receiving->installing = chunk->last;
    receiving->give_up_ms = raft->now_ms + raft->options.snapshot_timeout_ms;
}

void nacre_raft_on_chunk(nacre_raft *raft, const raft_message *chunk)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_FOLLOWER && chunk->term == raft->term);
    raft_receiving *receiving = &raft->receiving;
    if (receiving->installing || chunk->stream < raft->following.stream) {
        return;
    }
    /* Installing it would drop the entries after it, which this member may have acknowledged. */
    if (chunk->index <= raft->commit_index || log_term(&raft->log, chunk->index) == chunk->log_term) {
        NACRE_MARK("raft.snapshot.not_needed");
        nacre_raft_discard_received(raft);
        raft->commit_index = NACRE_MAX(raft->commit_index, chunk->index);
        acknowledge(raft, chunk->index);
        return;
    }
    if (chunk->stream > raft->following.stream && chunk->offset == 0) {
        nacre_raft_discard_received(raft);
        raft->following.stream = chunk->stream;
        receiving->stream = ++raft->streams;
        receiving->checkpoint =
            (nacre_raft_checkpoint){chunk->index, chunk->log_term, nacre_bytes_copy(from_wire(chunk->members))};
    }

    bool known = receiving->stream != 0 && chunk->stream == raft->following.stream &&
                 chunk->index == receiving->checkpoint.index && chunk->log_term == receiving->checkpoint.term;
    if (!known || chunk->offset > receiving->offset) {
        answer(raft, chunk->stream, true);
    } else if (receiving->writing) {
        return;
    } else if (chunk->offset < receiving->offset) {
        answer(raft, chunk->stream, false);
    } else {
        write_chunk(raft, chunk);
    }
}

void nacre_raft_snapshot_written(nacre_raft *raft, uint64_t stream)
{
    raft_receiving *receiving = &raft->receiving;
    if (stream == 0 || stream != receiving->stream) {
        return;
    }
    NACRE_ASSERT(receiving->writing);
    receiving->writing = false;
    if (!receiving->installing) {
        answer(raft, raft->following.stream, false);
        return;
    }
    NACRE_MARK("raft.snapshot.installed");
    nacre_raft_restart_log(raft, &receiving->checkpoint);
    raft->vote = NACRE_MUTANT("snapshot-clears-vote") ? 0 : raft->vote;
    acknowledge(raft, receiving->checkpoint.index);
    forget(receiving);
}

void nacre_raft_snapshot_failed(nacre_raft *raft, uint64_t stream)
{
    if (stream != 0 && stream == raft->leading.sending.stream) {
        nacre_raft_sending_failed(raft);
    } else if (stream != 0 && stream == raft->receiving.stream) {
        forget(&raft->receiving);
        answer(raft, raft->following.stream, true);
    }
}
