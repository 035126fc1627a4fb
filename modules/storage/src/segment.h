/* The log's format: a segment is a header block followed by batches, and a batch is a header followed by records. */
#ifndef NACRE_STORAGE_SEGMENT_H
#define NACRE_STORAGE_SEGMENT_H

#include <nacre/memory.h>
#include <nacre/wal.h>

#include "format.h"

#define SEGMENT_DRAFT "log.tmp"

enum {
    BLOCK_BYTES = 4096,
    SEGMENT_BYTES_MIN = 8 * BLOCK_BYTES,
    /* Writes leave room in each segment for a seal and for the batch that ends it. */
    TAIL_BYTES = 2 * BLOCK_BYTES,
    BATCH_HEADER_BYTES = 32,
    RECORD_FIELDS_BYTES_MAX = 25, /* all of a record but an entry's payload */
};

typedef struct segment {
    uint64_t number;
    uint64_t size_bytes;
    uint64_t salt;
    bool started;        /* its first batch is durable */
    uint64_t base_index; /* once started: the log's last index when it did */
    nacre_file *file;    /* open from the current segment on */
} segment;

typedef NACRE_ARRAY(segment) segment_array;

/* What the records so far add up to. */
typedef struct log_state {
    uint64_t term;
    uint64_t vote;
    uint64_t last_index;
} log_state;

typedef enum record_type {
    RECORD_START = 1, /* term, vote, index: the state at the start of a segment, and its first record */
    RECORD_VOTE,      /* term, vote */
    RECORD_RESET,     /* index: no entries, and the next one follows this index */
    RECORD_TRUNCATE,  /* index: the first that is dropped */
    RECORD_ENTRY,     /* term, index, entry_type, payload */
    RECORD_END,       /* the log goes on in the next segment, which exists */
} record_type;

typedef struct log_record {
    record_type type;
    uint64_t term;
    uint64_t vote;
    uint64_t index;
    uint8_t entry_type;
    nacre_str payload;
} log_record;

typedef struct batch_header {
    uint64_t sequence;
    uint64_t body_bytes;
    uint64_t body_checksum;
} batch_header;

/* How much of a segment a batch takes. */
static inline uint64_t batch_span(uint64_t body_bytes)
{
    return (BATCH_HEADER_BYTES + body_bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

file_name nacre_segment_name(uint64_t number);
bool nacre_segment_number(const char *name, uint64_t *number);

nacre_status nacre_segment_write_header(const nacre_disk *disk, const segment *target, nacre_error *error);

/* Opens the segment `number` for reading and checks its header. On failure it is left closed. */
nacre_status nacre_segment_open(const nacre_disk *disk, uint64_t number, segment *opened, nacre_error *error);
void nacre_segment_close(const nacre_disk *disk, segment *target);

/* Begin, add records, then write. The write is not synced. */
void nacre_batch_begin(nacre_buf *batch);
void nacre_batch_add(nacre_buf *batch, const log_record *record);
nacre_status nacre_batch_write(const nacre_disk *disk, const segment *target, uint64_t offset, uint64_t sequence,
                               nacre_buf *batch, nacre_error *error);

/* False unless `bytes` are a header that was written at this very place. */
bool nacre_batch_header_decode(const segment *source, uint64_t offset, const char *bytes, batch_header *header);
bool nacre_batch_body_intact(const segment *source, const batch_header *header, nacre_str body);

/* Takes a record off `body`, which is not empty. False if it is malformed. */
bool nacre_batch_take(nacre_str *body, log_record *record);

#endif
