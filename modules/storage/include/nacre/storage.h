/* Opening a data directory, in two steps, so that one which is refused stays byte for byte as it was:
 *
 *     nacre_storage_inspect()     reads and checks everything, and writes nothing
 *     ...                         the caller checks the identity and loads the records; it may still refuse
 *     nacre_storage_start()       creates or repairs, syncs, and hands over the log and the store
 *
 * All of these block. */
#ifndef NACRE_STORAGE_H
#define NACRE_STORAGE_H

#include <nacre/disk.h>
#include <nacre/env.h>
#include <nacre/note.h>
#include <nacre/store.h>
#include <nacre/wal.h>

/* The note that holds the identity. After the start, change it with nacre_note_write(). */
#define NACRE_IDENTITY_NOTE "identity"

typedef struct nacre_recovered {
    bool fresh;         /* the directory holds nothing yet, and all below is empty */
    nacre_buf identity; /* when `fresh`, the caller fills it before the start */
    nacre_store *store; /* only for reading until the start */
    uint64_t term;
    uint64_t vote;
    nacre_wal_entry *entries; /* those after the store's checkpoint, with no gap; the caller may grow the array */
    size_t entry_count;
    struct nacre_replay *replay; /* private */
} nacre_recovered;

/* Fails with NACRE_CORRUPT for files that are damaged or missing, NACRE_UNSUPPORTED for newer ones, or as the disk
 * does; `recovered` is then empty. */
NACRE_MUST_CHECK nacre_status nacre_storage_inspect(const nacre_disk *disk, nacre_recovered *recovered,
                                                    nacre_error *error);

/* All of it outlives the log and the store. */
typedef struct nacre_storage_host {
    const nacre_env *env;
    const nacre_disk *disk;
    const nacre_wal_events *events;
    void *context;
} nacre_storage_host;

/* On the loop. On success the caller owns `*wal` and `*store`, and `recovered->store` is NULL. */
NACRE_MUST_CHECK nacre_status nacre_storage_start(const nacre_storage_host *host, const nacre_wal_options *options,
                                                  nacre_recovered *recovered, nacre_wal **wal, nacre_store **store,
                                                  nacre_error *error);

/* After nacre_storage_inspect(), whatever it and the start returned. */
void nacre_recovered_free(nacre_recovered *recovered);

/* Renames the identity, the log and the checkpoint to `aside-N.NAME`, and sets `*number` to N; the directory is then
 * fresh. Free the log and the store first. If interrupted, it leaves a directory that is whole, damaged or fresh. */
NACRE_MUST_CHECK nacre_status nacre_storage_set_aside(const nacre_disk *disk, uint64_t *number, nacre_error *error);

#endif
