/* The directory: the names that are visible, those that are durable, and the changes between the two. */
#include "model.h"

#include <nacre/hash.h>

static sim_name name_of(const char *text)
{
    sim_name name = {{0}};
    NACRE_ASSERT(strlen(text) < sizeof name.text);
    memcpy(name.text, text, strlen(text));
    return name;
}

static binding *find(const directory *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i].name.text, name) == 0) {
            return &names->items[i];
        }
    }
    return NULL;
}

static void unbind(directory *names, const char *name)
{
    binding *found = find(names, name);
    if (found != NULL) {
        sim_inode_unref(found->file);
        *found = names->items[--names->count];
    }
}

void sim_directory_apply(directory *names, const directory_change *change)
{
    unbind(names, change->removed.text);
    if (change->added.file != NULL) {
        unbind(names, change->added.name.text);
        NACRE_APPEND(names, (binding){change->added.name, sim_inode_ref(change->added.file)});
    }
}

void sim_directory_clear(directory *names)
{
    while (names->count > 0) {
        sim_inode_unref(names->items[--names->count].file);
    }
}

void sim_directory_copy(directory *to, const directory *from)
{
    sim_directory_clear(to);
    for (size_t i = 0; i < from->count; i++) {
        NACRE_APPEND(to, (binding){from->items[i].name, sim_inode_ref(from->items[i].file)});
    }
}

void sim_directory_settle(sim_disk *disk, bool power_lost)
{
    for (size_t i = 0; i < disk->unsynced.count; i++) {
        const directory_change *change = &disk->unsynced.items[i];
        if (power_lost && nacre_random_chance(&disk->random, 1, 2)) {
            disk->counts.directory_changes_undone++;
        } else {
            sim_directory_apply(&disk->durable, change);
        }
        sim_inode_unref(change->added.file);
    }
    disk->unsynced.count = 0;
}

/* Takes over a reference to the file that is added. */
static nacre_status change_directory(sim_disk *disk, sim_disk_moment moment, directory_change change, const char *name,
                                     nacre_error *error)
{
    fate drawn = sim_disk_fate(disk, moment);
    if (drawn == FATE_NOT_DONE) {
        sim_inode_unref(change.added.file);
    } else {
        sim_directory_apply(&disk->visible, &change);
        NACRE_APPEND(&disk->unsynced, change);
    }
    return sim_disk_outcome(disk, drawn, name, error);
}

static nacre_status not_found(const sim_disk *disk, const char *name, nacre_error *error)
{
    return nacre_fail(error, NACRE_NOT_FOUND, "%s/%s does not exist", disk->interface.path, name);
}

static nacre_status disk_list(void *context, void (*visit)(void *argument, const char *name), void *argument,
                              nacre_error *error)
{
    (void)error;
    const sim_disk *disk = context;
    for (size_t i = 0; i < disk->visible.count; i++) {
        visit(argument, disk->visible.items[i].name.text);
    }
    return NACRE_OK;
}

static nacre_status disk_rename(void *context, const char *from, const char *to, nacre_error *error)
{
    sim_disk *disk = context;
    const binding *found = find(&disk->visible, from);
    if (found == NULL) {
        return not_found(disk, from, error);
    }
    directory_change change = {found->name, {name_of(to), sim_inode_ref(found->file)}};
    return change_directory(disk, SIM_DISK_AFTER_RENAME, change, from, error);
}

static nacre_status disk_remove(void *context, const char *name, nacre_error *error)
{
    sim_disk *disk = context;
    if (find(&disk->visible, name) == NULL) {
        return NACRE_OK;
    }
    return change_directory(disk, SIM_DISK_ANY_CHANGE, (directory_change){.removed = name_of(name)}, name, error);
}

static nacre_status disk_sync_directory(void *context, nacre_error *error)
{
    sim_disk *disk = context;
    fate drawn = sim_disk_fate(disk, SIM_DISK_INSIDE_SYNC);
    if (drawn != FATE_NOT_DONE) {
        sim_directory_settle(disk, false);
    }
    return sim_disk_outcome(disk, drawn, ".", error);
}

nacre_status sim_handle_open(sim_disk *disk, const char *name, nacre_open_mode mode, handle *opened, nacre_error *error)
{
    if (mode == NACRE_OPEN_CREATE) {
        if (find(&disk->visible, name) != NULL) {
            return nacre_fail(error, NACRE_IO, "%s/%s exists already", disk->interface.path, name);
        }
        if (disk->full) {
            return sim_disk_no_space(disk, name, error);
        }
        directory_change change = {.added = {name_of(name), sim_inode_ref(NACRE_NEW(inode))}};
        if (change_directory(disk, SIM_DISK_ANY_CHANGE, change, name, error) != NACRE_OK) {
            return error->status;
        }
    }
    const binding *found = find(&disk->visible, name);
    if (found == NULL) {
        return not_found(disk, name, error);
    }
    *opened = (handle){disk, {found->name, sim_inode_ref(found->file)}, mode};
    disk->handle_count++;
    return NACRE_OK;
}

void sim_handle_close(handle *opened)
{
    opened->disk->handle_count--;
    sim_inode_unref(opened->target.file);
}

sim_disk *sim_disk_new(const char *path, uint64_t seed)
{
    sim_disk *disk = NACRE_NEW(sim_disk);
    disk->random = nacre_random_seeded(seed);
    disk->interface = (nacre_disk){
        .path = nacre_str_clone(nacre_str_of(path)).data,
        .context = disk,
        .list = disk_list,
        .rename = disk_rename,
        .remove = disk_remove,
        .sync_directory = disk_sync_directory,
    };
    sim_file_lend(&disk->interface);
    sim_kv_lend(&disk->interface);
    return disk;
}

void sim_disk_free(sim_disk *disk)
{
    if (disk == NULL) {
        return;
    }
    sim_disk_wipe(disk);
    nacre_str_free(nacre_str_of(disk->interface.path));
    free(disk->visible.items);
    free(disk->durable.items);
    free(disk->unsynced.items);
    free(disk);
}

const nacre_disk *sim_disk_interface(sim_disk *disk)
{
    return &disk->interface;
}

void sim_disk_wipe(sim_disk *disk)
{
    NACRE_ASSERT(disk->handle_count == 0);
    sim_directory_settle(disk, false);
    sim_directory_clear(&disk->visible);
    sim_directory_clear(&disk->durable);
}

void sim_disk_copy(sim_disk *disk, const sim_disk *from)
{
    NACRE_ASSERT(disk != from);
    sim_disk_wipe(disk);
    for (size_t i = 0; i < from->visible.count; i++) {
        const binding *original = &from->visible.items[i];
        NACRE_APPEND(&disk->visible, (binding){original->name, sim_inode_copy(original->file)});
    }
    sim_directory_copy(&disk->durable, &disk->visible);
}

uint64_t sim_disk_digest(const sim_disk *disk)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < disk->visible.count; i++) {
        const binding *each = &disk->visible.items[i];
        digest += nacre_hash(sim_inode_digest(each->file), nacre_str_of(each->name.text));
    }
    return digest;
}

sim_disk_counts sim_disk_count(const sim_disk *disk)
{
    return disk->counts;
}
