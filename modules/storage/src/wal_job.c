#include "wal_job.h"

static void add_write(nacre_buf *batch, log_state state, const queued_write *write)
{
    if (write->after.term != state.term || write->after.vote != state.vote) {
        nacre_batch_add(batch, &(log_record){RECORD_VOTE, .term = write->after.term, .vote = write->after.vote});
    }
    if (write->reset_index != 0) {
        nacre_batch_add(batch, &(log_record){RECORD_RESET, .index = write->reset_index});
        state.last_index = write->reset_index;
    }
    if (write->first_index != 0 && write->first_index <= state.last_index) {
        nacre_batch_add(batch, &(log_record){RECORD_TRUNCATE, .index = write->first_index});
    }
    for (size_t i = 0; i < write->entry_count; i++) {
        const nacre_wal_entry *entry = &write->entries[i];
        nacre_batch_add(batch, &(log_record){RECORD_ENTRY, .term = entry->term, .index = write->first_index + i,
                                             .entry_type = entry->type, .payload = nacre_bytes_str(entry->payload)});
    }
}

void nacre_wal_job_write_batch(nacre_job *job)
{
    wal_job *work = NACRE_OWNER(job, wal_job, job);
    nacre_batch_begin(&work->bytes);
    if (!work->target.started) {
        nacre_batch_add(&work->bytes, &(log_record){RECORD_START, .term = work->state.term, .vote = work->state.vote,
                                                    .index = work->state.last_index});
    }
    NACRE_LIST_EACH (link, &work->writes) {
        const queued_write *write = NACRE_OWNER(link, queued_write, link);
        add_write(&work->bytes, work->state, write);
        work->state = write->after;
    }
    if (work->ends_segment) {
        nacre_batch_add(&work->bytes, &(log_record){.type = RECORD_END});
    }
    work->status =
        nacre_batch_write(work->disk, &work->target, work->offset, work->sequence, &work->bytes, &work->error);
    if (work->status == NACRE_OK) {
        work->status = work->disk->sync(work->target.file, &work->error);
    }
}

static nacre_status prepare_slice(wal_job *work)
{
    const nacre_disk *disk = work->disk;
    segment *draft = &work->draft;
    if (draft->file == NULL) {
        TRY(nacre_file_create(disk, SEGMENT_DRAFT, &draft->file, &work->error));
    }
    uint64_t size_bytes = NACRE_MIN(work->slice_bytes, draft->size_bytes - work->drafted_bytes);
    TRY(disk->zero(draft->file, work->drafted_bytes, size_bytes, &work->error));
    work->drafted_bytes += size_bytes;
    if (work->drafted_bytes < draft->size_bytes) {
        /* Left to pile up, these pages would all be flushed ahead of some commit. */
        return disk->sync(draft->file, &work->error);
    }
    TRY(nacre_segment_write_header(disk, draft, &work->error));
    TRY(disk->sync(draft->file, &work->error));
    return nacre_file_publish(disk, SEGMENT_DRAFT, nacre_segment_name(draft->number).text, &work->error);
}

void nacre_wal_job_prepare_slice(nacre_job *job)
{
    wal_job *work = NACRE_OWNER(job, wal_job, job);
    work->status = prepare_slice(work);
    if (work->status != NACRE_OK) {
        nacre_segment_close(work->disk, &work->draft);
        nacre_file_discard(work->disk, SEGMENT_DRAFT);
    }
}

void nacre_wal_job_remove_segment(nacre_job *job)
{
    wal_job *work = NACRE_OWNER(job, wal_job, job);
    const nacre_disk *disk = work->disk;
    work->status = disk->remove(disk->context, nacre_segment_name(work->removed_number).text, &work->error);
    if (work->status == NACRE_OK) {
        /* Else a power loss could bring this segment back without the next one, which would look like damage. */
        work->status = disk->sync_directory(disk->context, &work->error);
    }
}
