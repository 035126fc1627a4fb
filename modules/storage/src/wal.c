/* The log as the loop sees it: a queue of writes, and the choice of the one job that is out at a time. */
#include <nacre/wal.h>

#include "replay.h"
#include "wal_job.h"

enum {
    SEAL_DELAY_MS = 100,
    RETRY_DELAY_MS = 500,
    /* Writes leave room in each segment for a seal and for the batch that ends it. */
    TAIL_BYTES = 2 * BLOCK_BYTES,
    KEPT_BUFFER_BYTES_MAX = 256 * 1024,
};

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

nacre_wal_options nacre_wal_defaults(void)
{
    return (nacre_wal_options){.segment_bytes_min = 256 * 1024, .segment_bytes_max = 8 * 1024 * 1024};
}

static void wake(nacre_wal *wal)
{
    nacre_task_defer(wal->host.env->loop, &wal->dispatch);
}

static segment *current(const nacre_wal *wal)
{
    return &wal->segments.items[wal->end.current];
}

static queued_write *first_write(const nacre_list *writes)
{
    return writes->first != NULL ? NACRE_OWNER(writes->first, queued_write, link) : NULL;
}

static void free_write(queued_write *write)
{
    for (size_t i = 0; i < write->entry_count; i++) {
        nacre_bytes_unref(write->entries[i].payload);
    }
    free(write);
}

/* The space that one batch of writes needs. It may have to start a segment. */
static uint64_t space_for(uint64_t writes_bytes)
{
    return batch_span(RECORD_FIELDS_BYTES_MAX + writes_bytes) + TAIL_BYTES;
}

static bool current_holds(const nacre_wal *wal, uint64_t space_bytes)
{
    return wal->end.offset + space_bytes <= current(wal)->size_bytes;
}

static bool some_segment_holds(const nacre_wal *wal, uint64_t space_bytes)
{
    for (size_t i = wal->end.current + 1; i < wal->segments.count; i++) {
        if (BLOCK_BYTES + space_bytes <= wal->segments.items[i].size_bytes) {
            return true;
        }
    }
    return current_holds(wal, space_bytes);
}

static void submit(nacre_wal *wal, void (*work)(nacre_job *), void (*done)(nacre_job *))
{
    NACRE_ASSERT(!wal->busy);
    wal->busy = true;
    wal->chore_turn = work == nacre_wal_job_write_batch;
    wal->work.job.work = work;
    wal->work.job.done = done;
    wal->host.env->submit(wal->host.env->context, NACRE_LANE_LOG, &wal->work.job);
}

static nacre_wal *job_returned(nacre_job *job)
{
    nacre_wal *wal = NACRE_OWNER(job, nacre_wal, work.job);
    wal->busy = false;
    return wal;
}

/* The job is part of the log, and goes with it. */
static void job_discarded(nacre_job *job)
{
    job_returned(job);
}

static void stop_timers(nacre_wal *wal)
{
    nacre_loop *loop = wal->host.env->loop;
    nacre_task_cancel(loop, &wal->dispatch);
    nacre_timer_stop(loop, &wal->seal_timer);
    nacre_timer_stop(loop, &wal->prepare_pause);
    nacre_timer_stop(loop, &wal->remove_pause);
}

/* `wal` may be gone afterwards. */
static void finish(nacre_wal *wal, nacre_error error)
{
    wal->closed = true;
    stop_timers(wal);
    wal->host.events->closed(wal->host.context, &error);
}

static void advance_past_batch(nacre_wal *wal)
{
    wal_job *work = &wal->work;
    if (!current(wal)->started) {
        current(wal)->started = true;
        current(wal)->base_index = wal->written.last_index;
    }
    wal->written = work->state;
    wal->end.sequence++;
    wal->end.sealed = work->writes.first == NULL;
    wal->end.offset += batch_span(work->bytes.size - BATCH_HEADER_BYTES);
    if (work->ends_segment) {
        NACRE_MARK("storage.wal.next_segment");
        nacre_segment_close(work->disk, current(wal));
        wal->end.current++;
        wal->end.offset = BLOCK_BYTES;
    }
    if (work->bytes.capacity > KEPT_BUFFER_BYTES_MAX) {
        nacre_buf_free(&work->bytes);
    }
}

static void batch_done(nacre_job *job)
{
    nacre_wal *wal = job_returned(job);
    if (wal->work.status != NACRE_OK) {
        /* After a failed sync, nobody knows what the file holds, and a second one may succeed without writing. */
        NACRE_MARK("storage.wal.write_failed");
        finish(wal, wal->work.error);
        return;
    }
    advance_past_batch(wal);
    nacre_timer_start_at(wal->host.env->loop, &wal->seal_timer,
                         wal->end.sealed ? NACRE_NEVER : nacre_loop_now_ms(wal->host.env->loop) + SEAL_DELAY_MS);
    for (queued_write *write; (write = first_write(&wal->work.writes)) != NULL;) {
        uint64_t token = write->token;
        wal->queued_bytes -= write->size_bytes;
        nacre_list_remove(&wal->work.writes, &write->link);
        free_write(write);
        if (token != 0) {
            wal->host.events->written(wal->host.context, token);
        }
    }
    wake(wal);
}

/* Takes as many writes as fit, perhaps none. */
static void start_batch(nacre_wal *wal, bool ends_segment)
{
    wal_job *work = &wal->work;
    uint64_t size_bytes = 0;
    for (queued_write *write; (write = first_write(&wal->queue)) != NULL;) {
        size_bytes += write->size_bytes;
        if (!current_holds(wal, space_for(size_bytes))) {
            break;
        }
        nacre_list_append(&work->writes, nacre_list_pop(&wal->queue));
    }
    work->target = *current(wal);
    work->offset = wal->end.offset;
    work->sequence = wal->end.sequence;
    work->state = wal->written;
    work->ends_segment = ends_segment;
    submit(wal, nacre_wal_job_write_batch, batch_done);
}

static bool try_batch(nacre_wal *wal)
{
    const queued_write *first = first_write(&wal->queue);
    if (first != NULL && some_segment_holds(wal, space_for(first->size_bytes))) {
        start_batch(wal, !current_holds(wal, space_for(first->size_bytes)));
        return true;
    }
    if (!wal->end.sealed && (wal->closing || !nacre_timer_running(&wal->seal_timer))) {
        start_batch(wal, false);
        return true;
    }
    return false;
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
    if (first != NULL && !some_segment_holds(wal, space_for(first->size_bytes))) {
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

static bool try_prepare(nacre_wal *wal)
{
    if (nacre_timer_running(&wal->prepare_pause) || (wal->work.draft.file == NULL && !plan_draft(wal))) {
        return false;
    }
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

static bool try_remove(nacre_wal *wal)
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

static bool try_chore(nacre_wal *wal)
{
    return try_remove(wal) || try_prepare(wal);
}

static void dispatch(nacre_task *task)
{
    nacre_wal *wal = NACRE_OWNER(task, nacre_wal, dispatch);
    if (wal->busy || wal->closed) {
        return;
    }
    if (wal->closing) {
        if (!try_batch(wal) && (wal->queue.first == NULL || !try_prepare(wal))) {
            finish(wal, (nacre_error){0});
        }
    } else if (wal->chore_turn) {
        (void)(try_chore(wal) || try_batch(wal));
    } else {
        (void)(try_batch(wal) || try_chore(wal));
    }
}

static void seal_due(nacre_timer *timer)
{
    wake(NACRE_OWNER(timer, nacre_wal, seal_timer));
}

static void prepare_due(nacre_timer *timer)
{
    wake(NACRE_OWNER(timer, nacre_wal, prepare_pause));
}

static void remove_due(nacre_timer *timer)
{
    wake(NACRE_OWNER(timer, nacre_wal, remove_pause));
}

nacre_wal *nacre_wal_new(const nacre_storage_host *host, const nacre_wal_options *options, nacre_replay *replay)
{
    nacre_wal *wal = NACRE_NEW(nacre_wal);
    *wal = (nacre_wal){
        .host = *host,
        .options = *options,
        .segments = replay->segments,
        .end = replay->end,
        .written = replay->state,
        .appended = replay->state,
        .compact_index = replay->checkpoint_index,
        .work = {.job.discard = job_discarded, .disk = host->disk},
        .dispatch.run = dispatch,
        .seal_timer.fire = seal_due,
        .prepare_pause.fire = prepare_due,
        .remove_pause.fire = remove_due,
    };
    replay->segments = (segment_array){0};
    if (!replay->meets_checkpoint) {
        nacre_wal_append(wal, &(nacre_wal_write){.term = wal->written.term,
                                                 .vote = wal->written.vote,
                                                 .reset_index = replay->checkpoint_index});
    }
    wake(wal);
    return wal;
}

void nacre_wal_append(nacre_wal *wal, const nacre_wal_write *write)
{
    NACRE_ASSERT(!wal->closing);
    NACRE_ASSERT(write->entry_count == 0 || write->first_index != 0);
    log_state after = {write->term, write->vote,
                       write->reset_index != 0 ? write->reset_index : wal->appended.last_index};
    if (write->first_index != 0) {
        NACRE_ASSERT(write->first_index > write->reset_index && write->first_index <= after.last_index + 1);
        after.last_index = write->first_index - 1 + write->entry_count;
    }

    queued_write *queued = nacre_alloc(sizeof *queued + write->entry_count * sizeof *queued->entries);
    queued->token = write->token;
    queued->reset_index = write->reset_index;
    queued->first_index = write->first_index;
    queued->after = after;
    queued->entry_count = write->entry_count;
    queued->size_bytes = (3 + write->entry_count) * RECORD_FIELDS_BYTES_MAX; /* a vote, a reset and a truncation */
    for (size_t i = 0; i < write->entry_count; i++) {
        queued->entries[i] = write->entries[i];
        queued->size_bytes += nacre_bytes_str(nacre_bytes_ref(write->entries[i].payload)).size;
    }
    nacre_list_append(&wal->queue, &queued->link);
    wal->queued_bytes += queued->size_bytes;
    wal->appended = after;
    wake(wal);
}

nacre_status nacre_wal_room(nacre_wal *wal, size_t payload_bytes)
{
    /* The margin is for votes, and for the entry with which a leader opens its term: without those, a member that
     * restarts on a full disk could not serve reads. */
    uint64_t space_bytes = space_for(wal->queued_bytes + payload_bytes + wal->options.segment_bytes_min / 4);
    if (!wal->full && some_segment_holds(wal, space_bytes)) {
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

void nacre_wal_close(nacre_wal *wal)
{
    wal->closing = true;
    wake(wal);
}

void nacre_wal_free(nacre_wal *wal)
{
    if (wal == NULL) {
        return;
    }
    NACRE_ASSERT(!wal->busy);
    stop_timers(wal);
    nacre_list *lists[] = {&wal->work.writes, &wal->queue};
    for (size_t i = 0; i < NACRE_COUNT(lists); i++) {
        for (nacre_link *link; (link = nacre_list_pop(lists[i])) != NULL;) {
            free_write(NACRE_OWNER(link, queued_write, link));
        }
    }
    for (size_t i = 0; i < wal->segments.count; i++) {
        nacre_segment_close(wal->host.disk, &wal->segments.items[i]);
    }
    nacre_segment_close(wal->host.disk, &wal->work.draft);
    nacre_buf_free(&wal->work.bytes);
    free(wal->segments.items);
    free(wal);
}
