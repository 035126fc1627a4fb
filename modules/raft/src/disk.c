/* Changes to the log, and how far the disk has followed them. */
#include "core.h"

void nacre_raft_append(nacre_raft *raft, uint64_t term, nacre_raft_entry_type type, nacre_bytes *payload)
{
    NACRE_ASSERT(term <= raft->term && !raft->receiving.installing);
    nacre_raft_log_append(&raft->log, term, type, payload);
    if (type == NACRE_RAFT_MEMBERS) {
        nacre_raft_reload_members(raft);
    }
}

/* The disk's entries above `index` are no longer ours, and that goes for those in the write that is out. */
static void distrust_above(nacre_raft *raft, uint64_t index)
{
    raft_disk *disk = &raft->disk;
    if (disk->writing && index < disk->write_last_index) {
        NACRE_MARK("raft.disk.write_overtaken");
    }
    disk->durable_index = NACRE_MIN(disk->durable_index, index);
    disk->write_cap = NACRE_MIN(disk->write_cap, index);
    raft->following.matched_index = NACRE_MIN(raft->following.matched_index, index);
    raft->truncations++;
}

void nacre_raft_truncate(nacre_raft *raft, uint64_t index)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_FOLLOWER);
    NACRE_ASSERT(index > raft->commit_index && index <= raft->log.last_index);
    NACRE_MARK("raft.log.truncated");

    nacre_raft_log_truncate(&raft->log, index);
    distrust_above(raft, index - 1);
    if (index <= raft->disk.issued_index) {
        raft->disk.truncate_index = index;
        raft->disk.issued_index = index - 1;
    }
    if (index <= raft->members.index) {
        NACRE_MARK("raft.members.reverted");
        nacre_raft_reload_members(raft);
    }
}

void nacre_raft_restart_log(nacre_raft *raft, const nacre_raft_checkpoint *checkpoint)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_FOLLOWER);
    NACRE_ASSERT(checkpoint->index > raft->commit_index && checkpoint->term <= raft->term);

    distrust_above(raft, raft->commit_index);
    nacre_raft_log_reset(&raft->log, checkpoint->index, checkpoint->term);
    raft->disk.reset_due = true;
    raft->disk.truncate_index = 0;
    raft->disk.issued_index = checkpoint->index;
    raft->commit_index = raft->applied_index = raft->checkpoint_index = checkpoint->index;
    nacre_raft_set_applied_members(raft, checkpoint->members, checkpoint->index);
    nacre_raft_reload_members(raft);
}

const nacre_raft_write *nacre_raft_next_write(nacre_raft *raft)
{
    raft_disk *disk = &raft->disk;
    const raft_log *log = &raft->log;
    if (disk->writing || (vote_is_durable(raft) && !disk->reset_due && disk->truncate_index == 0 &&
                          disk->issued_index == log->last_index)) {
        return NULL;
    }
    NACRE_ASSERT(!disk->reset_due || disk->issued_index == log->base_index);

    size_t bytes = 0;
    size_t count = nacre_raft_log_batch(log, disk->issued_index + 1, SIZE_MAX, raft->options.write_bytes_max, &bytes);
    for (size_t i = 0; i < count; i++) {
        const nacre_raft_entry *entry = log_entry(log, ++disk->issued_index);
        nacre_bytes_ref(entry->payload);
        NACRE_APPEND(&raft->out.written, *entry);
    }
    disk->write = (nacre_raft_write){
        .vote_changed = !vote_is_durable(raft),
        .term = raft->term,
        .vote = raft->vote,
        .reset_index = disk->reset_due ? log->base_index : 0,
        .reset_term = disk->reset_due ? log->base_term : 0,
        .truncate_index = disk->truncate_index,
        .entries = raft->out.written.items,
        .entry_count = count,
    };
    disk->reset_due = false;
    disk->truncate_index = 0;
    disk->writing = true;
    disk->write_ms = raft->now_ms;
    disk->write_last_index = disk->write_cap = disk->issued_index;
    return &disk->write;
}

void nacre_raft_persisted(nacre_raft *raft)
{
    raft_disk *disk = &raft->disk;
    NACRE_ASSERT(disk->writing && disk->write.term >= disk->term);
    disk->writing = false;
    disk->term = disk->write.term;
    disk->vote = disk->write.vote;

    uint64_t cap = NACRE_MUTANT("trust-overwritten-write") ? raft->log.last_index : disk->write_cap;
    disk->durable_index = NACRE_MIN(disk->write_last_index, cap);

    /* The entries of an earlier term's write are durable, but the new leader has yet to match them. */
    if (disk->term < raft->term && disk->write.entry_count > 0) {
        NACRE_MARK("raft.disk.write_outlived_term");
        raft->following.matched_index =
            NACRE_MUTANT("ack-old-term-write") ? disk->durable_index : raft->following.matched_index;
    }
}

/* Ahead of the entries, a checkpoint would make the next start drop the log. Ahead of the term, it would let the member
 * wake under an earlier leader, who may rightly contradict what a later one has committed. */
bool nacre_raft_may_checkpoint(const nacre_raft *raft, uint64_t index)
{
    return index <= raft->disk.durable_index && raft->disk.term == raft->term;
}

void nacre_raft_checkpointed(nacre_raft *raft, uint64_t index)
{
    /* A snapshot may have overtaken it. */
    if (index > raft->checkpoint_index) {
        NACRE_ASSERT(index <= raft->applied_index && index <= raft->disk.durable_index);
        raft->checkpoint_index = index;
    }
}

static uint64_t pinned_index(const nacre_raft *raft)
{
    uint64_t index = UINT64_MAX;
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        const raft_peer *peer = &raft->leading.peers.items[i];
        if (peer->pin_index != 0) {
            index = NACRE_MIN(index, peer->pin_index);
        }
    }
    return index;
}

void nacre_raft_compact(nacre_raft *raft)
{
    raft_log *log = &raft->log;
    uint64_t limit = NACRE_MIN(raft->checkpoint_index, raft->disk.issued_index);
    if (log->base_index >= limit) {
        return;
    }
    uint64_t pinned = pinned_index(raft);
    uint64_t common = raft->role == NACRE_RAFT_LEADER ? nacre_raft_common_index(raft) : raft->following.common_index;
    size_t retained_bytes = NACRE_MIN(raft->options.log_retained_bytes, raft->options.log_bytes_max - 1);
    while (log->base_index < limit && (log->base_index < common || log->bytes > retained_bytes)) {
        if (log->base_index >= pinned) {
            NACRE_MARK("raft.log.pinned");
            return;
        }
        nacre_raft_log_drop_first(log);
    }
}
