/* A log and a store on a disk, with what a test needs to drive them and to see what they reported. */
#ifndef NACRE_STORAGE_RIG_H
#define NACRE_STORAGE_RIG_H

#include <nacre/storage.h>

#include "fake_env.h"
#include "sim_disk.h"
#include "testing.h"

enum {
    RIG_SEGMENT_BYTES = 64 * 1024
};

typedef struct rig {
    fake_env fake;
    sim_disk *model; /* NULL on another kind of disk */
    const nacre_disk *disk;
    nacre_wal_options options;
    nacre_recovered recovered; /* by the last start */
    nacre_wal *wal;
    nacre_store *store;
    nacre_error error;

    uint64_t term; /* these three go into the next write */
    uint64_t vote;
    uint64_t last_index;
    uint64_t last_token;
    uint64_t written_token;
    uint64_t room_events;
    bool closed;
    nacre_error closed_error;
} rig;

/* On a simulated disk, started; or on `disk`, not started. */
rig *rig_new(uint64_t seed);
rig *rig_on(const nacre_disk *disk, uint64_t seed);
void rig_free(rig *test);

nacre_status rig_start(rig *test);
/* Ends the process, with whatever it was doing. */
void rig_kill(rig *test);
/* Closes the log first. */
void rig_stop(rig *test);
/* A kill, a power loss on a simulated disk, and a start that must succeed. */
void rig_reboot(rig *test);

/* Queues a write, with the rig's term and vote and a new token. */
void rig_submit(rig *test, nacre_wal_write write);
void rig_append(rig *test, nacre_str payload);
/* Appends one entry and waits for it. */
void rig_write(rig *test, const char *payload);
/* Appends an entry of `size` letters. */
void rig_append_large(rig *test, size_t size);

/* Each word of `records` is MAJOR=VALUE, or MAJOR to erase, in table 0 of machine 1. */
nacre_status rig_commit(rig *test, uint64_t index, uint64_t term, const char *records);

/* The payloads that the last start recovered, or the store's records as rig_commit() takes them, with spaces between.
 */
void assert_entries(const rig *test, const char *expected);
void assert_records(nacre_store *store, const char *expected);

/* Copies the store of `from` to `to`, up to the install. */
nacre_status rig_send_snapshot(rig *from, rig *to, size_t chunk_bytes);

/* The start fails with `status` and a message that has both parts, and leaves a simulated disk as it was. */
void assert_refused(rig *test, nacre_status status, const char *part, const char *other_part);

size_t count_files(const nacre_disk *disk, const char *prefix);
void read_file(const nacre_disk *disk, const char *name, nacre_buf *content);
void replace_file(const nacre_disk *disk, const char *name, nacre_str content);
void patch_file(const nacre_disk *disk, const char *name, uint64_t offset, nacre_str bytes);
void flip_bit(const nacre_disk *disk, const char *name, uint64_t offset);

#endif
