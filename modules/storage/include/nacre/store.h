/* The checkpoint: records, and the place in the log that they reflect. nacre_storage_inspect() opens it.
 * Every call blocks. All calls on a store, its cursors and its snapshots come from one thread at a time: the store
 * lane, or the loop while that lane has no job of the caller's. */
#ifndef NACRE_STORE_H
#define NACRE_STORE_H

#include <nacre/buf.h>
#include <nacre/record.h>
#include <nacre/status.h>

typedef struct nacre_store nacre_store;
typedef struct nacre_cursor nacre_cursor;
typedef struct nacre_snapshot nacre_snapshot;

typedef struct nacre_checkpoint {
    uint64_t index; /* of the last entry applied; 0 in a new store */
    uint64_t term;
    nacre_str membership; /* the caller's */
} nacre_checkpoint;

/* Also frees the snapshots that are still open. Writes nothing. Accepts NULL. */
void nacre_store_free(nacre_store *store);

/* Valid until the next commit or install. */
nacre_checkpoint nacre_store_checkpoint(const nacre_store *store);

/* Makes the changes, in order, and moves the checkpoint: all or nothing, and synced. A NULL value erases its record.
 * `key.machine` is not 0. After NACRE_NO_SPACE nothing has changed, and the commit may be tried again. */
NACRE_MUST_CHECK nacre_status nacre_store_commit(nacre_store *store, const nacre_checkpoint *checkpoint,
                                                 const nacre_record *changes, size_t count, nacre_error *error);

/* Negative, zero or positive. */
int nacre_record_key_compare(nacre_record_key a, nacre_record_key b);

/* Walks the records from `first` to `last`, both included, or from `last` down to `first`. Close it before the store's
 * next install. */
nacre_cursor *nacre_cursor_open(nacre_store *store, nacre_record_key first, nacre_record_key last, bool descending);

/* False at the end, or after a failure. `*value` lasts until the cursor is closed; pass NULL to leave it unread. */
NACRE_MUST_CHECK bool nacre_cursor_next(nacre_cursor *cursor, nacre_record_key *key, nacre_str *value);

/* Returns the failure that cut the walk short, if one did. */
NACRE_MUST_CHECK nacre_status nacre_cursor_close(nacre_cursor *cursor, nacre_error *error);

/* The checkpoint as it is now, as a stream of bytes with its own version and checksums. Commits may go on meanwhile. */
nacre_snapshot *nacre_snapshot_open(nacre_store *store);

/* Valid until the snapshot is closed. */
nacre_checkpoint nacre_snapshot_checkpoint(const nacre_snapshot *snapshot);

/* Adds the next bytes to `chunk`: `bytes_max` of them, or up to that many with `*last` set. Fails with NACRE_CONFLICT
 * if another checkpoint has been installed since the snapshot was opened. */
NACRE_MUST_CHECK nacre_status nacre_snapshot_read(nacre_snapshot *snapshot, size_t bytes_max, nacre_buf *chunk,
                                                  bool *last, nacre_error *error);
void nacre_snapshot_close(nacre_snapshot *snapshot);

/* Takes the next bytes of a snapshot, cut anywhere, into a new file. `first` starts afresh, dropping a transfer under
 * way. A failure drops the transfer and leaves the store as it was: NACRE_INVALID for a stream that is damaged or was
 * not started, NACRE_UNSUPPORTED for a newer one, or the disk's. */
NACRE_MUST_CHECK nacre_status nacre_store_receive(nacre_store *store, bool first, nacre_str chunk, nacre_error *error);

/* Drops a transfer under way, if there is one. */
void nacre_store_abandon(nacre_store *store);

/* Durably replaces the store with the snapshot received. Reset the log next, then acknowledge. NACRE_INVALID, for an
 * incomplete stream, changes nothing; after any other failure the store can only be freed. */
NACRE_MUST_CHECK nacre_status nacre_store_install(nacre_store *store, nacre_error *error);

#endif
