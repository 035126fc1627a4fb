#include "replay.h"

#include <inttypes.h>

enum {
    SCAN_BYTES = 16 * BLOCK_BYTES
};

/* The reading of one segment. */
typedef struct reader {
    nacre_replay *replay;
    segment *source;
    uint64_t offset;
    bool ended;
    nacre_buf bytes;
    nacre_error *error;
} reader;

static nacre_status damaged(const reader *in, const char *cause)
{
    return nacre_disk_damaged(in->replay->disk, nacre_segment_name(in->source->number).text, in->offset, cause,
                              in->error);
}

static void drop_entries_after(nacre_replay *replay, uint64_t index)
{
    while (replay->entries.count > 0 && replay->checkpoint_index + replay->entries.count > index) {
        nacre_bytes_unref(replay->entries.items[--replay->entries.count].payload);
    }
}

static nacre_status apply_start(reader *in, const log_record *record)
{
    nacre_replay *replay = in->replay;
    if (in->source == replay->segments.items) {
        /* Compaction keeps the checkpoint's own entry, so that its term can be compared. */
        if (record->index > 0 && record->index >= replay->checkpoint_index) {
            return damaged(in, "an earlier segment is missing, or the checkpoint is older than the log");
        }
        replay->state = (log_state){record->term, record->vote, record->index};
        replay->meets_checkpoint = replay->checkpoint_index == 0;
    } else if (record->term != replay->state.term || record->vote != replay->state.vote ||
               record->index != replay->state.last_index) {
        return damaged(in, "it does not continue the segment before it");
    }
    in->source->started = true;
    in->source->base_index = record->index;
    return NACRE_OK;
}

static nacre_status apply_entry(reader *in, const log_record *record)
{
    nacre_replay *replay = in->replay;
    if (record->index != replay->state.last_index + 1) {
        return damaged(in, "an entry is out of order");
    }
    replay->state.last_index = record->index;
    if (record->index == replay->checkpoint_index) {
        replay->meets_checkpoint = record->term == replay->checkpoint_term;
    } else if (record->index > replay->checkpoint_index) {
        NACRE_APPEND(&replay->entries,
                     (nacre_wal_entry){record->term, record->entry_type, nacre_bytes_copy(record->payload)});
    }
    return NACRE_OK;
}

static nacre_status apply_record(reader *in, const log_record *record)
{
    nacre_replay *replay = in->replay;
    if (in->ended || (record->type == RECORD_START) == in->source->started) {
        return damaged(in, "a record is out of place");
    }
    switch (record->type) {
    case RECORD_START:
        return apply_start(in, record);
    case RECORD_END:
        in->ended = true;
        return NACRE_OK;
    case RECORD_ENTRY:
        replay->end.sealed = false;
        return apply_entry(in, record);
    case RECORD_VOTE:
        replay->state.term = record->term;
        replay->state.vote = record->vote;
        break;
    case RECORD_RESET:
        if (record->index > replay->checkpoint_index) {
            return damaged(in, "the checkpoint is older than the log");
        }
        drop_entries_after(replay, 0);
        replay->state.last_index = record->index;
        replay->meets_checkpoint = record->index == replay->checkpoint_index;
        break;
    case RECORD_TRUNCATE:
        if (record->index == 0 || record->index > replay->state.last_index) {
            return damaged(in, "a truncation is out of range");
        }
        drop_entries_after(replay, record->index - 1);
        replay->state.last_index = record->index - 1;
        replay->meets_checkpoint = replay->meets_checkpoint && record->index > replay->checkpoint_index;
        break;
    }
    replay->end.sealed = false;
    return NACRE_OK;
}

static nacre_status read_bytes(reader *in, uint64_t offset, size_t size)
{
    return in->replay->disk->read(in->source->file, offset, nacre_buf_reserve(&in->bytes, size), size, in->error);
}

/* Applies the batch at the reader's offset and moves past it, if a whole one is there. */
static nacre_status read_batch(reader *in, bool *found)
{
    nacre_replay *replay = in->replay;
    batch_header header;
    *found = false;
    if (in->offset + BLOCK_BYTES > in->source->size_bytes) {
        return damaged(in, "it has no end record");
    }
    TRY(read_bytes(in, in->offset, BATCH_HEADER_BYTES));
    if (!nacre_batch_header_decode(in->source, in->offset, in->bytes.data, &header)) {
        return NACRE_OK;
    }
    TRY(read_bytes(in, in->offset + BATCH_HEADER_BYTES, header.body_bytes));
    nacre_str body = nacre_str_at(in->bytes.data, header.body_bytes);
    if (!nacre_batch_body_intact(in->source, &header, body)) {
        return NACRE_OK;
    }
    if (replay->end.sequence != 0 && header.sequence != replay->end.sequence) {
        return damaged(in, "a batch is out of sequence");
    }
    replay->end.sequence = header.sequence + 1;
    replay->end.sealed = true;
    while (body.size > 0) {
        log_record record;
        if (!nacre_batch_take(&body, &record)) {
            return damaged(in, "a record is malformed");
        }
        TRY(apply_record(in, &record));
    }
    in->offset += batch_span(header.body_bytes);
    *found = true;
    return NACRE_OK;
}

static bool is_blank(const char *block)
{
    return block[0] == 0 && memcmp(block, block + 1, BLOCK_BYTES - 1) == 0;
}

/* What lies in a segment from the reader's offset on. */
typedef struct remains {
    uint64_t size_bytes; /* up to the last block that is not blank */
    bool first_is_batch; /* as far as the header shows */
    bool has_later_batch;
} remains;

static nacre_status scan_remains(reader *in, remains *found)
{
    *found = (remains){0};
    for (uint64_t offset = in->offset; offset < in->source->size_bytes;) {
        size_t size = NACRE_MIN(SCAN_BYTES, in->source->size_bytes - offset);
        TRY(read_bytes(in, offset, size));
        for (size_t at = 0; at < size; at += BLOCK_BYTES, offset += BLOCK_BYTES) {
            batch_header header;
            if (is_blank(in->bytes.data + at)) {
                continue;
            }
            found->size_bytes = offset + BLOCK_BYTES - in->offset;
            if (nacre_batch_header_decode(in->source, offset, in->bytes.data + at, &header)) {
                *(offset == in->offset ? &found->first_is_batch : &found->has_later_batch) = true;
            }
        }
    }
    return NACRE_OK;
}

/* A batch is written only once the one before it is synced. So a bad batch may be a torn write if it is the last, but
 * is damage if any trace of another follows it. */
static nacre_status damaged_before_the_end(const nacre_replay *replay, nacre_error *error)
{
    NACRE_MARK("storage.replay.damage_in_mid_log");
    return nacre_disk_damaged(replay->disk, nacre_segment_name(replay->segments.items[replay->end.current].number).text,
                              replay->end.offset, "a batch fails its checksum, and later batches exist", error);
}

static nacre_status read_segment(reader *in)
{
    nacre_replay *replay = in->replay;
    for (bool found = true; found && !in->ended;) {
        TRY(read_batch(in, &found));
    }
    if (in->ended) {
        replay->end.current++;
        return NACRE_OK;
    }
    if (replay->end.current == 0 && !in->source->started) {
        return damaged(in, "its first batch is bad, or an earlier segment is missing");
    }
    if (!replay->end.sealed && in->offset + TAIL_BYTES > in->source->size_bytes) {
        return damaged(in, "it has no room for its end record");
    }
    remains found;
    TRY(scan_remains(in, &found));
    replay->end.offset = in->offset;
    replay->torn_bytes = found.size_bytes;
    if (found.has_later_batch || (found.size_bytes > 0 && NACRE_MUTANT("torn-tail-is-corruption"))) {
        return damaged_before_the_end(replay, in->error);
    }
    return NACRE_OK;
}

static nacre_status read_spare(reader *in)
{
    remains found;
    TRY(scan_remains(in, &found));
    return found.first_is_batch || found.has_later_batch ? damaged_before_the_end(in->replay, in->error) : NACRE_OK;
}

nacre_status nacre_replay_read(nacre_replay *replay, uint64_t first, uint64_t last, nacre_error *error)
{
    segment_array *segments = &replay->segments;
    for (uint64_t number = first; number <= last || replay->end.current == segments->count; number++) {
        segment opened;
        nacre_status status = nacre_segment_open(replay->disk, number, &opened, error);
        if (status == NACRE_NOT_FOUND) {
            return nacre_disk_damaged(replay->disk, nacre_segment_name(number).text, NACRE_NO_OFFSET,
                                      "the file is missing", error);
        }
        TRY(status);
        bool is_spare = replay->end.current < segments->count;
        NACRE_APPEND(segments, opened);
        reader in = {replay, &segments->items[segments->count - 1], .offset = BLOCK_BYTES, .error = error};
        status = is_spare ? read_spare(&in) : read_segment(&in);
        nacre_segment_close(replay->disk, in.source);
        nacre_buf_free(&in.bytes);
        TRY(status);
    }
    if (!replay->meets_checkpoint) {
        /* A snapshot was installed, and the process ended before it could reset the log. */
        NACRE_MARK("storage.replay.log_lacks_checkpoint");
        drop_entries_after(replay, 0);
    }
    return NACRE_OK;
}

nacre_status nacre_replay_create(nacre_replay *replay, uint64_t size_bytes, uint64_t salt, nacre_error *error)
{
    const nacre_disk *disk = replay->disk;
    NACRE_APPEND(&replay->segments, (segment){.number = 1, .size_bytes = size_bytes, .salt = salt, .started = true});
    segment *first = replay->segments.items;
    TRY(nacre_file_create(disk, nacre_segment_name(first->number).text, &first->file, error));
    TRY(disk->zero(first->file, 0, size_bytes, error));
    TRY(nacre_segment_write_header(disk, first, error));

    nacre_buf batch = {0};
    nacre_batch_begin(&batch);
    nacre_batch_add(&batch, &(log_record){.type = RECORD_START});
    nacre_status status = nacre_batch_write(disk, first, BLOCK_BYTES, 1, &batch, error);
    nacre_buf_free(&batch);
    TRY(status);
    replay->end = (log_position){.offset = 2 * BLOCK_BYTES, .sequence = 2, .sealed = true};
    replay->meets_checkpoint = true;
    return disk->sync(first->file, error);
}

nacre_status nacre_replay_repair(nacre_replay *replay, const nacre_env *env, nacre_error *error)
{
    const nacre_disk *disk = replay->disk;
    segment *current = &replay->segments.items[replay->end.current];
    /* After a crash that was no power loss, the last batch may have been read from the cache alone. If that batch
     * ended a segment, it lies in the one before the current. */
    segment *unsure = current->started ? current : current - 1;
    for (segment *each = unsure; each < replay->segments.items + replay->segments.count; each++) {
        uint64_t size_bytes = 0;
        TRY(disk->open(disk->context, nacre_segment_name(each->number).text, NACRE_OPEN_WRITE, &each->file, &size_bytes,
                       error));
    }
    if (unsure != current) {
        NACRE_MARK("storage.replay.between_segments");
        TRY(disk->sync(unsure->file, error));
        nacre_segment_close(disk, unsure);
    }
    if (replay->torn_bytes > 0) {
        NACRE_MARK("storage.replay.torn_batch");
        nacre_log(env, NACRE_WARN, "%s/%s ends in a half-written batch at offset %" PRIu64 "; erasing it", disk->path,
                  nacre_segment_name(current->number).text, replay->end.offset);
        TRY(disk->zero(current->file, replay->end.offset, replay->torn_bytes, error));
    }
    return disk->sync(current->file, error);
}

void nacre_replay_free(nacre_replay *replay)
{
    if (replay == NULL) {
        return;
    }
    for (size_t i = 0; i < replay->segments.count; i++) {
        nacre_segment_close(replay->disk, &replay->segments.items[i]);
    }
    drop_entries_after(replay, 0);
    free(replay->segments.items);
    free(replay->entries.items);
    free(replay);
}
