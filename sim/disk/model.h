/* The inside of the simulated disk. */
#ifndef NACRE_SIM_DISK_MODEL_H
#define NACRE_SIM_DISK_MODEL_H

#include <nacre/bytes.h>
#include <nacre/memory.h>
#include <nacre/random.h>

#include "sim_disk.h"

enum {
    SECTOR_BYTES = 512,
    SIM_NAME_BYTES_MAX = 96,
};

/* What a sector held at the last sync. */
typedef struct unsynced_sector {
    size_t number;
    char *synced;
} unsynced_sector;

typedef struct sector {
    char *bytes; /* NULL for zeros */
    bool unsynced;
} sector;

typedef struct kv_item {
    nacre_bytes *key;
    nacre_bytes *value;
} kv_item;

/* A key-value file at one moment. It is copied before a change if a view shares it. */
typedef struct kv_version {
    size_t references;
    NACRE_ARRAY(kv_item) items; /* by key */
} kv_version;

/* A file, whatever its names. */
typedef struct inode {
    size_t references;
    uint64_t size_bytes;
    uint64_t synced_size_bytes;
    NACRE_ARRAY(sector) sectors; /* up to the last one that was written; zeros cost nothing */
    NACRE_ARRAY(unsynced_sector) unsynced;
    kv_version *kv; /* NULL in a plain file */
} inode;

typedef struct sim_name {
    char text[SIM_NAME_BYTES_MAX];
} sim_name;

typedef struct binding {
    sim_name name;
    inode *file;
} binding;

typedef NACRE_ARRAY(binding) directory;

/* A creation, a removal or a rename. Either part may be absent. */
typedef struct directory_change {
    sim_name removed;
    binding added;
} directory_change;

struct sim_disk {
    nacre_disk interface;
    nacre_random random;
    directory visible;
    directory durable;
    NACRE_ARRAY(directory_change) unsynced;
    size_t handle_count;

    sim_disk_moment death_moment;
    uint64_t death_countdown;
    uint64_t failure_countdown;
    bool dead;
    bool full;
    sim_disk_counts counts;
};

/* An open file of either kind. */
typedef struct handle {
    sim_disk *disk;
    binding target;
    nacre_open_mode mode;
} handle;

/* How a change goes. */
typedef enum fate {
    FATE_DONE,
    FATE_NOT_DONE, /* these two fail */
    FATE_PARTLY_DONE,
} fate;

/* Counts a change, of the kind `moment`, against the armed faults. A change that is atomic takes "partly" as done. */
fate sim_disk_fate(sim_disk *disk, sim_disk_moment moment);
nacre_status sim_disk_outcome(const sim_disk *disk, fate drawn, const char *name, nacre_error *error);
nacre_status sim_disk_no_space(const sim_disk *disk, const char *name, nacre_error *error);

nacre_status sim_handle_open(sim_disk *disk, const char *name, nacre_open_mode mode, handle *opened,
                             nacre_error *error);
void sim_handle_close(handle *opened);

void sim_directory_apply(directory *names, const directory_change *change);
void sim_directory_clear(directory *names);
void sim_directory_copy(directory *to, const directory *from);
/* Makes each unsynced change durable, or with `power_lost` a random part of them. */
void sim_directory_settle(sim_disk *disk, bool power_lost);

inode *sim_inode_ref(inode *file);
void sim_inode_unref(inode *file);
inode *sim_inode_copy(const inode *file);
void sim_inode_lose_power(sim_disk *disk, inode *file);
bool sim_inode_corrupt(sim_disk *disk, inode *file);
uint64_t sim_inode_digest(const inode *file);
void sim_file_lend(nacre_disk *interface);

void sim_kv_unref(kv_version *version);
bool sim_kv_corrupt(sim_disk *disk, inode *file);
uint64_t sim_kv_digest(const kv_version *version);
void sim_kv_lend(nacre_disk *interface);

#endif
