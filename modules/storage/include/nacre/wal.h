/* The write-ahead log. It lives on the loop, and runs its own jobs on the log lane. nacre_storage_start() opens it.
 * No event is delivered from inside a call of this header. */
#ifndef NACRE_WAL_H
#define NACRE_WAL_H

#include <nacre/bytes.h>
#include <nacre/status.h>

typedef struct nacre_wal nacre_wal;

typedef struct nacre_wal_entry {
    uint64_t term;
    uint8_t type; /* the caller's */
    nacre_bytes *payload;
} nacre_wal_entry;

/* One atomic change. Its parts take effect in the order of these fields. */
typedef struct nacre_wal_write {
    uint64_t token; /* for the `written` event; with 0 there is none */
    uint64_t term;  /* always the current term and vote; they are stored when they change */
    uint64_t vote;
    /* If not 0: drops every entry, and the log goes on after this index. The checkpoint has durably reached it. */
    uint64_t reset_index;
    /* If not 0: drops the entries from this index on, and puts `entries` there. At most the last index + 1. */
    uint64_t first_index;
    const nacre_wal_entry *entries;
    size_t entry_count;
} nacre_wal_write;

typedef struct nacre_wal_events {
    /* A write is durable. Writes complete in the order of nacre_wal_append(). */
    void (*written)(void *context, uint64_t token);
    /* nacre_wal_full() or nacre_wal_room() may have another answer now. */
    void (*room_changed)(void *context);
    /* The last event; no job is out, and the handler may free the log. NACRE_OK after nacre_wal_close(); else a write
     * or a sync failed, and the process must stop. */
    void (*closed)(void *context, const nacre_error *error);
} nacre_wal_events;

/* Each segment is twice the size of the one before, between these bounds; a large write gets a larger one. */
typedef struct nacre_wal_options {
    uint64_t segment_bytes_min; /* both are multiples of 4 KiB, and at least 32 KiB */
    uint64_t segment_bytes_max;
} nacre_wal_options;

nacre_wal_options nacre_wal_defaults(void);

/* Queues a write, and takes its own references to the payloads. Writes of one turn, and those made while a batch is
 * being synced, share a batch. It never refuses: without room the write waits, and so do those behind it. The caller
 * bounds how many it has out. */
void nacre_wal_append(nacre_wal *wal, const nacre_wal_write *write);

/* Ask before accepting a new entry, counting in those that were accepted but are not appended yet. NACRE_OK: the space
 * is already on disk. NACRE_BUSY: it is being prepared; ask again after `room_changed`. NACRE_NO_SPACE: refuse it. */
NACRE_MUST_CHECK nacre_status nacre_wal_room(nacre_wal *wal, size_t payload_bytes);

/* Whether the space that is on disk already would hold that much, even while the log is full. */
bool nacre_wal_has_room_left(const nacre_wal *wal, size_t payload_bytes);

/* True while the next segment cannot be prepared. What is left of the current one still takes votes, and entries
 * that were already accepted. The log keeps trying by itself. */
bool nacre_wal_full(const nacre_wal *wal);

/* Says that the checkpoint durably covers the entries up to `index`, so that segments may be deleted. */
void nacre_wal_compact(nacre_wal *wal, uint64_t index);

/* Finishes the writes for which there is room and seals the log; `closed` follows. No write may be appended after. */
void nacre_wal_close(nacre_wal *wal);

/* After `closed`, or once the host has discarded the jobs. Writes nothing. Accepts NULL. */
void nacre_wal_free(nacre_wal *wal);

#endif
