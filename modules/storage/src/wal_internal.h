/* The running log's state, shared by its batches (wal.c) and the upkeep of its segments (wal_space.c). */
#ifndef NACRE_STORAGE_WAL_INTERNAL_H
#define NACRE_STORAGE_WAL_INTERNAL_H

#include "replay.h"
#include "wal_job.h"

/* Why a segment is being prepared. */
typedef enum purpose {
    FOR_SPARE,    /* there is none after the current one */
    FOR_WRITE,    /* the first write in the queue fits in none */
    FOR_QUESTION, /* nacre_wal_room() was asked for more than any holds */
} purpose;

struct nacre_wal {
    nacre_storage_host host;
    nacre_wal_options options;
    segment_array segments;
    log_position end;
    log_state written;  /* as of the last batch that completed */
    log_state appended; /* as of the last write in the queue */
    nacre_list queue;
    uint64_t queued_bytes; /* with the batch under way */
    uint64_t compact_index;

    wal_job work;
    bool busy;
    bool chore_turn; /* batches and chores take turns, so that neither starves */
    nacre_task dispatch;
    nacre_timer seal_timer;

    purpose draft_purpose;
    uint64_t asked_bytes;
    bool short_of_space; /* the next segment is as small as may be */
    bool full;
    nacre_timer prepare_pause;
    nacre_timer remove_pause;

    bool closing;
    bool closed;
};

static inline void wake(nacre_wal *wal)
{
    nacre_task_defer(wal->host.env->loop, &wal->dispatch);
}

static inline segment *current(const nacre_wal *wal)
{
    return &wal->segments.items[wal->end.current];
}

static inline queued_write *first_write(const nacre_list *writes)
{
    return writes->first != NULL ? NACRE_OWNER(writes->first, queued_write, link) : NULL;
}

/* The space that one batch of writes needs. It may have to start a segment. */
static inline uint64_t space_for(uint64_t writes_bytes)
{
    return batch_span(RECORD_FIELDS_BYTES_MAX + writes_bytes) + TAIL_BYTES;
}

static inline bool current_holds(const nacre_wal *wal, uint64_t space_bytes)
{
    return wal->end.offset + space_bytes <= current(wal)->size_bytes;
}

static inline void submit(nacre_wal *wal, void (*work)(nacre_job *), void (*done)(nacre_job *))
{
    NACRE_ASSERT(!wal->busy);
    wal->busy = true;
    wal->chore_turn = work == nacre_wal_job_write_batch;
    wal->work.job.work = work;
    wal->work.job.done = done;
    wal->host.env->submit(wal->host.env->context, NACRE_LANE_LOG, &wal->work.job);
}

static inline nacre_wal *job_returned(nacre_job *job)
{
    nacre_wal *wal = NACRE_OWNER(job, nacre_wal, work.job);
    wal->busy = false;
    return wal;
}

/* Whether the current segment or a later one has that much space. */
bool nacre_wal_holds(const nacre_wal *wal, uint64_t space_bytes);

/* Each submits a job and returns true, if there is such work to do. */
bool nacre_wal_try_prepare(nacre_wal *wal);
bool nacre_wal_try_remove(nacre_wal *wal);

#endif
