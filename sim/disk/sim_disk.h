/* A data directory in memory, which fails as real disks do. The simulator and the modules' tests run on it. Its calls
 * take no time: a slow disk is a lane that runs its jobs late. */
#ifndef NACRE_SIM_DISK_H
#define NACRE_SIM_DISK_H

#include <nacre/disk.h>

typedef struct sim_disk sim_disk;

/* Empty and healthy. `path` is copied, and only shows in messages; `seed` decides all that is random below. */
sim_disk *sim_disk_new(const char *path, uint64_t seed);
/* After every handle is closed. Accepts NULL. */
void sim_disk_free(sim_disk *disk);

/* The same pointer for the disk's whole life. */
const nacre_disk *sim_disk_interface(sim_disk *disk);

/* The process has ended, and has closed its handles. Both disarm the disk and revive a dead one. A crash keeps what is
 * unsynced, still unsynced. A power loss keeps, loses or garbles each unsynced sector, and keeps or undoes each
 * unsynced change to the directory. */
void sim_disk_crash(sim_disk *disk);
void sim_disk_lose_power(sim_disk *disk);

typedef enum sim_disk_moment {
    SIM_DISK_ANY_CHANGE,   /* before, inside or after a call that changes or syncs something */
    SIM_DISK_AFTER_RENAME, /* the rename itself succeeds */
    SIM_DISK_INSIDE_SYNC,  /* of a file or the directory, or a key-value commit, which may or may not take effect */
} sim_disk_moment;

/* The disk dies at the `count`-th such moment from now, from 1; 0 disarms it. A dead disk fails every change with
 * NACRE_IO. That stands for the process's end: check sim_disk_dead() after each job's work and each blocking call,
 * and if it is, deliver nothing more and call sim_disk_crash() or sim_disk_lose_power(). */
void sim_disk_die_at(sim_disk *disk, sim_disk_moment moment, uint64_t count);
bool sim_disk_dead(const sim_disk *disk);

/* The `count`-th change or sync from now fails with NACRE_IO, once, perhaps half done; 0 disarms it. */
void sim_disk_fail_at(sim_disk *disk, uint64_t count);

/* While full, creating a file, growing one and key-value commits fail with NACRE_NO_SPACE. */
void sim_disk_set_full(sim_disk *disk, bool full);

/* Flips a stored bit in a file that has not been set aside. It may hit bytes that nobody will read. False if there
 * is nothing to damage. */
bool sim_disk_corrupt(sim_disk *disk);

/* With no handle open: empties the directory, or replaces it with a synced copy of what `from` shows now. To take a
 * backup, copy into a new disk. */
void sim_disk_wipe(sim_disk *disk);
void sim_disk_copy(sim_disk *disk, const sim_disk *from);

/* A hash of every name and byte, synced or not. */
uint64_t sim_disk_digest(const sim_disk *disk);

typedef struct sim_disk_counts {
    uint64_t syncs; /* of files and the directory, and key-value commits */
    uint64_t sectors_kept;
    uint64_t sectors_lost;
    uint64_t sectors_garbled;
    uint64_t directory_changes_undone;
} sim_disk_counts;

sim_disk_counts sim_disk_count(const sim_disk *disk);

#endif
