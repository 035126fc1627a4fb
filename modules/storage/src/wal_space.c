/* The log's space: segments are prepared before they are needed, so a full disk shows before an entry is accepted, and
 * are removed once a checkpoint covers them. */
#include "wal_internal.h"

enum {
    RETRY_DELAY_MS = 500,
    /* A commit waits for at most one slice of the next segment's zeros. */
    SLICE_BYTES = 256 * 1024,
    /* Each slice costs a sync, and an entry that waits for the space has a deadline. */
    AWAITED_SLICE_BYTES = 2 * 1024 * 1024,
};

bool nacre_wal_holds(const nacre_wal *wal, uint64_t space_bytes)
{
    for (size_t i = wal->end.current + 1; i < wal->segments.count; i++) {
        if (BLOCK_BYTES + space_bytes <= wal->segments.items[i].size_bytes) {
            return true;
        }
    }
    return current_holds(wal, space_bytes);
}

static void prepare_failed(nacre_wal *wal)
{
    bool was_large = wal->work.draft.size_bytes > wal->options.segment_bytes_min;
    bool try_smaller = was_large && wal->draft_purpose == FOR_SPARE;
    wal->short_of_space = true;
    if (try_smaller) {
        return;
    }
    nacre_timer_start(wal->host.env->loop, &wal->prepare_pause, RETRY_DELAY_MS);
    /* That one large entry does not fit is no reason to refuse the small ones. */
    if (wal->draft_purpose != FOR_QUESTION && !wal->full) {
        NACRE_MARK("storage.wal.full");
        nacre_log(wal->host.env, NACRE_ERROR, "writes are refused until the log can grow: %s", wal->work.error.message);
        wal->full = true;
    }
}

static void slice_done(nacre_job *job)
{
    nacre_wal *wal = job_returned(job);
    wal_job *work = &wal->work;
    wake(wal);
    if (work->status != NACRE_OK) {
        prepare_failed(wal);
    } else if (work->drafted_bytes == work->draft.size_bytes) {
        NACRE_APPEND(&wal->segments, work->draft);
        work->draft.file = NULL;
        wal->short_of_space = false;
        if (wal->full) {
            NACRE_MARK("storage.wal.resumed");
            nacre_log(wal->host.env, NACRE_INFO, "%s has room again, and writes are accepted", work->disk->path);
            wal->full = false;
        }
    } else {
        return;
    }
    wal->asked_bytes = 0; /* whoever still lacks room asks again */
    wal->host.events->room_changed(wal->host.context);
}

/* Decides whether another segment is needed, and how large. */
static bool plan_draft(nacre_wal *wal)
{
    const queued_write *first = first_write(&wal->queue);
    uint64_t space_bytes = 0;
    if (first != NULL && !nacre_wal_holds(wal, space_for(first->size_bytes))) {
        wal->draft_purpose = FOR_WRITE;
        space_bytes = space_for(first->size_bytes);
    } else if (wal->end.current + 1 == wal->segments.count) {
        wal->draft_purpose = FOR_SPARE;
    } else if (wal->asked_bytes > 0) {
        wal->draft_purpose = FOR_QUESTION;
        space_bytes = wal->asked_bytes;
    } else {
        return false;
    }
    const segment *last = &wal->segments.items[wal->segments.count - 1];
    uint64_t usual_bytes = wal->short_of_space ? 0 : NACRE_MIN(2 * last->size_bytes, wal->options.segment_bytes_max);
    wal->work.draft = (segment){
        .number = last->number + 1,
        .size_bytes = NACRE_MAX(NACRE_MAX(usual_bytes, wal->options.segment_bytes_min), BLOCK_BYTES + space_bytes),
        .salt = nacre_entropy_u64(wal->host.env),
    };
    wal->work.drafted_bytes = 0;
    return true;
}

bool nacre_wal_try_prepare(nacre_wal *wal)
{
    if (nacre_timer_running(&wal->prepare_pause) || (wal->work.draft.file == NULL && !plan_draft(wal))) {
        return false;
    }
    bool awaited = wal->asked_bytes > 0 || wal->draft_purpose == FOR_WRITE;
    wal->work.slice_bytes = awaited ? AWAITED_SLICE_BYTES : SLICE_BYTES;
    submit(wal, nacre_wal_job_prepare_slice, slice_done);
    return true;
}

static void removal_done(nacre_job *job)
{
    nacre_wal *wal = job_returned(job);
    if (wal->work.status == NACRE_OK) {
        NACRE_MARK("storage.wal.segment_removed");
        wal->segments.count--;
        wal->end.current--;
        memmove(wal->segments.items, wal->segments.items + 1, wal->segments.count * sizeof(segment));
    } else {
        nacre_log(wal->host.env, NACRE_WARN, "an old segment of the log stays for now: %s", wal->work.error.message);
        nacre_timer_start(wal->host.env->loop, &wal->remove_pause, RETRY_DELAY_MS);
    }
    wake(wal);
}

bool nacre_wal_try_remove(nacre_wal *wal)
{
    /* The next segment must stand alone: it has term and vote, and the checkpoint's own entry is not before it. */
    const segment *next = wal->segments.items + 1;
    if (wal->end.current == 0 || !next->started || next->base_index >= wal->compact_index ||
        nacre_timer_running(&wal->remove_pause)) {
        return false;
    }
    wal->work.removed_number = wal->segments.items[0].number;
    submit(wal, nacre_wal_job_remove_segment, removal_done);
    return true;
}

/* The margin is for votes, and for the entry with which a leader opens its term: without those, a member that restarts
 * on a full disk could not serve reads. */
static uint64_t space_with_margin(const nacre_wal *wal, size_t payload_bytes)
{
    return space_for(wal->queued_bytes + payload_bytes + wal->options.segment_bytes_min / 4);
}

bool nacre_wal_has_room_left(const nacre_wal *wal, size_t payload_bytes)
{
    return nacre_wal_holds(wal, space_with_margin(wal, payload_bytes));
}

nacre_status nacre_wal_room(nacre_wal *wal, size_t payload_bytes)
{
    uint64_t space_bytes = space_with_margin(wal, payload_bytes);
    if (!wal->full && nacre_wal_holds(wal, space_bytes)) {
        return NACRE_OK;
    }
    if (wal->full || nacre_timer_running(&wal->prepare_pause)) {
        return NACRE_NO_SPACE;
    }
    wal->asked_bytes = NACRE_MAX(wal->asked_bytes, space_bytes);
    wake(wal);
    return NACRE_BUSY;
}

bool nacre_wal_full(const nacre_wal *wal)
{
    return wal->full;
}

void nacre_wal_compact(nacre_wal *wal, uint64_t index)
{
    wal->compact_index = NACRE_MAX(wal->compact_index, index);
    wake(wal);
}
