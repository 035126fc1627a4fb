#include "log.h"

#include <nacre/memory.h>

enum {
    CAPACITY_MIN = 16
};

static size_t count_of(const raft_log *log)
{
    return (size_t)(log->last_index - log->base_index);
}

static void move_to_ring_of(raft_log *log, size_t capacity)
{
    NACRE_ASSERT(capacity >= count_of(log) && (capacity & (capacity - 1)) == 0);
    nacre_raft_entry *ring = nacre_resize(NULL, capacity, sizeof *ring);
    for (uint64_t index = log->base_index + 1; index <= log->last_index; index++) {
        ring[index & (capacity - 1)] = *log_entry(log, index);
    }
    free(log->ring);
    log->ring = ring;
    log->capacity = capacity;
}

static void release(raft_log *log, uint64_t index)
{
    const nacre_raft_entry *entry = log_entry(log, index);
    NACRE_ASSERT(entry->index == index && log->bytes >= entry_cost(entry));
    log->bytes -= entry_cost(entry);
    nacre_bytes_unref(entry->payload);
}

void nacre_raft_log_reset(raft_log *log, uint64_t base_index, uint64_t base_term)
{
    nacre_raft_log_truncate(log, log->base_index + 1);
    NACRE_ASSERT(log->bytes == 0);
    free(log->ring);
    *log = (raft_log){.base_index = base_index, .base_term = base_term, .last_index = base_index};
}

void nacre_raft_log_append(raft_log *log, uint64_t term, nacre_raft_entry_type type, nacre_bytes *payload)
{
    NACRE_ASSERT(term > 0 && term >= log_last_term(log));
    if (count_of(log) == log->capacity) {
        move_to_ring_of(log, NACRE_MAX(log->capacity * 2, CAPACITY_MIN));
    }
    nacre_raft_entry entry = {++log->last_index, term, type, nacre_bytes_ref(payload)};
    log->ring[entry.index & (log->capacity - 1)] = entry;
    log->bytes += entry_cost(&entry);
}

void nacre_raft_log_truncate(raft_log *log, uint64_t index)
{
    NACRE_ASSERT(index > log->base_index);
    for (; log->last_index >= index; log->last_index--) {
        release(log, log->last_index);
    }
}

void nacre_raft_log_drop_first(raft_log *log)
{
    log->base_term = log_entry(log, log->base_index + 1)->term;
    release(log, log->base_index + 1);
    log->base_index++;
    if (log->capacity > CAPACITY_MIN && count_of(log) < log->capacity / 8) {
        move_to_ring_of(log, log->capacity / 2);
    }
}

uint64_t nacre_raft_log_may_match(const raft_log *log, uint64_t index, uint64_t term)
{
    /* Terms never fall along a log, so the other log has no term above `term` up to `index`. */
    index = NACRE_MIN(index, log->last_index);
    while (log_term(log, index) > term) {
        index--;
    }
    return index;
}

size_t nacre_raft_log_batch(const raft_log *log, uint64_t index, size_t count_max, size_t bytes_max, size_t *bytes)
{
    size_t count = 0;
    for (*bytes = 0; count < count_max && index + count <= log->last_index; count++) {
        size_t cost = entry_cost(log_entry(log, index + count));
        if (count > 0 && *bytes + cost > bytes_max) {
            break;
        }
        *bytes += cost;
    }
    return count;
}
