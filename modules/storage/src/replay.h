/* Recovery of the log: reading it back, and then making it fit for more writes. */
#ifndef NACRE_STORAGE_REPLAY_H
#define NACRE_STORAGE_REPLAY_H

#include <nacre/storage.h>

#include "segment.h"

/* Where the next batch goes. */
typedef struct log_position {
    size_t current; /* among the segments; those after it are blank */
    uint64_t offset;
    uint64_t sequence;
    bool sealed; /* the last batch holds nothing that was acknowledged */
} log_position;

typedef struct nacre_replay {
    const nacre_disk *disk;
    uint64_t checkpoint_index;
    uint64_t checkpoint_term;
    segment_array segments;
    log_position end;
    uint64_t torn_bytes; /* the remains of a last batch, from `end.offset` on */
    log_state state;
    bool meets_checkpoint;                /* the log has the checkpoint's index and term, or starts right after them */
    NACRE_ARRAY(nacre_wal_entry) entries; /* those after the checkpoint */
} nacre_replay;

/* Reads the segments from `first` to `last` into `replay`, which is zeroed but for the disk and the checkpoint. */
nacre_status nacre_replay_read(nacre_replay *replay, uint64_t first, uint64_t last, nacre_error *error);

/* Writes the first segment of a new log, and fills `replay` as if it had been read. */
nacre_status nacre_replay_create(nacre_replay *replay, uint64_t size_bytes, uint64_t salt, nacre_error *error);

/* Opens the segments that will be written, erases a torn batch, and syncs. */
nacre_status nacre_replay_repair(nacre_replay *replay, const nacre_env *env, nacre_error *error);

void nacre_replay_free(nacre_replay *replay);

/* Takes over the segments of a log that has been created or repaired. */
nacre_wal *nacre_wal_new(const nacre_storage_host *host, const nacre_wal_options *options, nacre_replay *replay);

#endif
