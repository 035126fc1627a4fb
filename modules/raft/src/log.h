/* The entries in memory: a ring that grows at its end and is compacted at its start. */
#ifndef NACRE_RAFT_LOG_H
#define NACRE_RAFT_LOG_H

#include <nacre/raft.h>

typedef struct raft_log {
    nacre_raft_entry *ring; /* an entry's place is its index modulo `capacity`, a power of two */
    size_t capacity;
    uint64_t base_index; /* the entry before the first in memory */
    uint64_t base_term;
    uint64_t last_index;
    size_t bytes;
} raft_log;

/* What an entry counts towards every limit in bytes. The constant keeps empty entries from being free. */
static inline size_t entry_cost(const nacre_raft_entry *entry)
{
    return nacre_bytes_str(entry->payload).size + 32;
}

static inline const nacre_raft_entry *log_entry(const raft_log *log, uint64_t index)
{
    NACRE_ASSERT(index > log->base_index && index <= log->last_index);
    return &log->ring[index & (log->capacity - 1)];
}

/* 0 if the entry is neither in memory nor the base. */
static inline uint64_t log_term(const raft_log *log, uint64_t index)
{
    if (index < log->base_index || index > log->last_index) {
        return 0;
    }
    return index == log->base_index ? log->base_term : log_entry(log, index)->term;
}

static inline uint64_t log_last_term(const raft_log *log)
{
    return log_term(log, log->last_index);
}

/* Releases every entry and all memory. The next entry follows the given one. */
void nacre_raft_log_reset(raft_log *log, uint64_t base_index, uint64_t base_term);

/* Takes its own reference to `payload`. */
void nacre_raft_log_append(raft_log *log, uint64_t term, nacre_raft_entry_type type, nacre_bytes *payload);

/* Drops the entry at `index` and all later ones. */
void nacre_raft_log_truncate(raft_log *log, uint64_t index);

void nacre_raft_log_drop_first(raft_log *log);

/* The last entry that can match a log whose entry at `index` has `term`. Below the base, nothing is ruled out. */
uint64_t nacre_raft_log_may_match(const raft_log *log, uint64_t index, uint64_t term);

/* How many entries from `index` on fit in the limits: at least one, unless `index` is past the end. */
size_t nacre_raft_log_batch(const raft_log *log, uint64_t index, size_t count_max, size_t bytes_max, size_t *bytes);

#endif
