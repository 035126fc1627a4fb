/* The log's work on its lane. The loop fills the job in, and does not look at it again until it is done. */
#ifndef NACRE_STORAGE_WAL_JOB_H
#define NACRE_STORAGE_WAL_JOB_H

#include <nacre/env.h>

#include "segment.h"

/* A nacre_wal_write that owns its entries. */
typedef struct queued_write {
    nacre_link link;
    uint64_t token;
    uint64_t size_bytes; /* of its records, at most */
    uint64_t reset_index;
    uint64_t first_index;
    log_state after;
    size_t entry_count;
    nacre_wal_entry entries[];
} queued_write;

typedef struct wal_job {
    nacre_job job;
    const nacre_disk *disk;
    nacre_status status;
    nacre_error error;

    /* A batch. With no writes and no end record, it is a seal. */
    segment target;
    uint64_t offset;
    uint64_t sequence;
    log_state state; /* moves past the writes */
    nacre_list writes;
    bool ends_segment;
    nacre_buf bytes;

    /* The segment being prepared, over several jobs; its file is open between them. */
    segment draft;
    uint64_t drafted_bytes;
    uint64_t slice_bytes;

    uint64_t removed_number;
} wal_job;

/* Each is the `work` of a wal_job. */
void nacre_wal_job_write_batch(nacre_job *job);
/* Names the draft after its last slice. A failure removes the draft. */
void nacre_wal_job_prepare_slice(nacre_job *job);
void nacre_wal_job_remove_segment(nacre_job *job);

#endif
