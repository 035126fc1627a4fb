/* The log as the loop sees it: a queue of writes, and the choice of the one job that is out at a time. */
#include "wal_internal.h"

enum {
    SEAL_DELAY_MS = 100,
    KEPT_BUFFER_BYTES_MAX = 256 * 1024,
};

nacre_wal_options nacre_wal_defaults(void)
{
    return (nacre_wal_options){.segment_bytes_min = 256 * 1024, .segment_bytes_max = 8 * 1024 * 1024};
}

static void free_write(queued_write *write)
{
    for (size_t i = 0; i < write->entry_count; i++) {
        nacre_bytes_unref(write->entries[i].payload);
    }
    free(write);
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
    if (first != NULL && nacre_wal_holds(wal, space_for(first->size_bytes))) {
        start_batch(wal, !current_holds(wal, space_for(first->size_bytes)));
        return true;
    }
    if (!wal->end.sealed && (wal->closing || !nacre_timer_running(&wal->seal_timer))) {
        start_batch(wal, false);
        return true;
    }
    return false;
}

static bool try_chore(nacre_wal *wal)
{
    return nacre_wal_try_remove(wal) || nacre_wal_try_prepare(wal);
}

static void dispatch(nacre_task *task)
{
    nacre_wal *wal = NACRE_OWNER(task, nacre_wal, dispatch);
    if (wal->busy || wal->closed) {
        return;
    }
    if (wal->closing) {
        if (!try_batch(wal) && (wal->queue.first == NULL || !nacre_wal_try_prepare(wal))) {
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
