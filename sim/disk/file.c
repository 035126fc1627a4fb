/* Plain files, as sparse sectors that remember what they held at the last sync. */
#include "model.h"

#include <nacre/hash.h>

struct nacre_file {
    handle opened;
};

inode *sim_inode_ref(inode *file)
{
    file->references++;
    return file;
}

static void mark_synced(inode *file)
{
    for (size_t i = 0; i < file->unsynced.count; i++) {
        file->sectors.items[file->unsynced.items[i].number].unsynced = false;
        free(file->unsynced.items[i].synced);
    }
    file->unsynced.count = 0;
    file->synced_size_bytes = file->size_bytes;
}

void sim_inode_unref(inode *file)
{
    if (file == NULL || --file->references > 0) {
        return;
    }
    mark_synced(file);
    for (size_t i = 0; i < file->sectors.count; i++) {
        free(file->sectors.items[i].bytes);
    }
    sim_kv_unref(file->kv);
    free(file->sectors.items);
    free(file->unsynced.items);
    free(file);
}

static char *copy_sector(const char *bytes)
{
    return bytes != NULL ? memcpy(nacre_resize(NULL, SECTOR_BYTES, 1), bytes, SECTOR_BYTES) : NULL;
}

inode *sim_inode_copy(const inode *file)
{
    inode *copy = sim_inode_ref(NACRE_NEW(inode));
    copy->size_bytes = copy->synced_size_bytes = file->size_bytes;
    for (size_t i = 0; i < file->sectors.count; i++) {
        NACRE_APPEND(&copy->sectors, (sector){.bytes = copy_sector(file->sectors.items[i].bytes)});
    }
    copy->kv = file->kv;
    if (copy->kv != NULL) {
        copy->kv->references++;
    }
    return copy;
}

static const char *sector_bytes(const inode *file, size_t number)
{
    return number < file->sectors.count ? file->sectors.items[number].bytes : NULL;
}

static char *sector_for_writing(inode *file, size_t number)
{
    if (number >= file->sectors.count) {
        file->sectors.items = nacre_reserve(file->sectors.items, &file->sectors.capacity, number + 1, sizeof(sector));
        memset(file->sectors.items + file->sectors.count, 0, (number + 1 - file->sectors.count) * sizeof(sector));
        file->sectors.count = number + 1;
    }
    sector *target = &file->sectors.items[number];
    if (!target->unsynced) {
        NACRE_APPEND(&file->unsynced, (unsynced_sector){number, copy_sector(target->bytes)});
        target->unsynced = true;
    }
    if (target->bytes == NULL) {
        target->bytes = nacre_alloc(SECTOR_BYTES);
    }
    return target->bytes;
}

/* Stores `data`, or zeros if it is NULL. */
static void store(inode *file, uint64_t offset, const char *data, uint64_t size)
{
    uint64_t end = offset + size;
    file->size_bytes = NACRE_MAX(file->size_bytes, end);
    if (data == NULL) {
        end = NACRE_MIN(end, file->sectors.count * SECTOR_BYTES);
    }
    for (uint64_t at = offset, part = 0; at < end; at += part) {
        size_t number = at / SECTOR_BYTES;
        part = NACRE_MIN(end - at, SECTOR_BYTES - at % SECTOR_BYTES);
        if (data != NULL) {
            memcpy(sector_for_writing(file, number) + at % SECTOR_BYTES, data + (at - offset), part);
        } else if (sector_bytes(file, number) != NULL) {
            memset(sector_for_writing(file, number) + at % SECTOR_BYTES, 0, part);
        }
    }
}

static void tear_sector(sim_disk *disk, inode *file, unsynced_sector *change, uint64_t kept_in_8)
{
    char **bytes = &file->sectors.items[change->number].bytes;
    if (nacre_random_chance(&disk->random, kept_in_8, 8)) {
        disk->counts.sectors_kept++;
    } else if (nacre_random_chance(&disk->random, 2, 3)) {
        disk->counts.sectors_lost++;
        free(*bytes);
        *bytes = change->synced;
        change->synced = NULL;
    } else {
        disk->counts.sectors_garbled++;
        for (size_t i = nacre_random_below(&disk->random, SECTOR_BYTES / 8); i < SECTOR_BYTES; i++) {
            (*bytes)[i] = (char)nacre_random_next(&disk->random);
        }
    }
}

void sim_inode_lose_power(sim_disk *disk, inode *file)
{
    if (file->unsynced.count > 0) {
        /* Odds per file, or a long write would never survive whole, nor vanish whole. */
        uint64_t kept_in_8 = nacre_random_between(&disk->random, 0, 8);
        for (size_t i = 0; i < file->unsynced.count; i++) {
            tear_sector(disk, file, &file->unsynced.items[i], kept_in_8);
        }
    }
    uint64_t written_bytes = file->size_bytes;
    if (written_bytes > file->synced_size_bytes && nacre_random_chance(&disk->random, 1, 2)) {
        uint64_t kept_bytes = nacre_random_between(&disk->random, file->synced_size_bytes, written_bytes);
        store(file, kept_bytes, NULL, written_bytes - kept_bytes);
        file->size_bytes = kept_bytes;
    }
    mark_synced(file);
}

bool sim_inode_corrupt(sim_disk *disk, inode *file)
{
    size_t count = file->sectors.count;
    size_t start = count > 0 ? nacre_random_below(&disk->random, count) : 0;
    for (size_t i = 0; i < count; i++) {
        char *bytes = file->sectors.items[(start + i) % count].bytes;
        size_t used = bytes != NULL ? SECTOR_BYTES : 0;
        while (used > 0 && bytes[used - 1] == 0) {
            used--;
        }
        if (used > 0) {
            uint64_t bit = nacre_random_below(&disk->random, used * 8);
            bytes[bit / 8] = (char)(bytes[bit / 8] ^ 1 << bit % 8);
            return true;
        }
    }
    return false;
}

uint64_t sim_inode_digest(const inode *file)
{
    static const char zeros[SECTOR_BYTES];
    uint64_t digest = nacre_hash_u64(file->kv != NULL ? sim_kv_digest(file->kv) : 0, file->size_bytes);
    for (size_t i = 0; i < file->sectors.count; i++) {
        const char *bytes = file->sectors.items[i].bytes;
        if (bytes != NULL && memcmp(bytes, zeros, SECTOR_BYTES) != 0) {
            digest = nacre_hash(digest + i, nacre_str_at(bytes, SECTOR_BYTES));
        }
    }
    return digest;
}

static nacre_status file_open(void *context, const char *name, nacre_open_mode mode, nacre_file **file,
                              uint64_t *size_bytes, nacre_error *error)
{
    handle opened;
    nacre_status status = sim_handle_open(context, name, mode, &opened, error);
    if (status == NACRE_OK) {
        *file = NACRE_NEW(nacre_file);
        (*file)->opened = opened;
        *size_bytes = opened.target.file->size_bytes;
    }
    return status;
}

static void file_close(nacre_file *file)
{
    sim_handle_close(&file->opened);
    free(file);
}

static nacre_status file_read(nacre_file *file, uint64_t offset, void *data, size_t size, nacre_error *error)
{
    const inode *source = file->opened.target.file;
    if (offset + size > source->size_bytes) {
        return nacre_fail(error, NACRE_IO, "cannot read %s/%s: it is too short", file->opened.disk->interface.path,
                          file->opened.target.name.text);
    }
    memset(data, 0, size);
    uint64_t end = NACRE_MIN(offset + size, source->sectors.count * SECTOR_BYTES);
    for (uint64_t at = offset, part = 0; at < end; at += part) {
        const char *bytes = sector_bytes(source, at / SECTOR_BYTES);
        part = NACRE_MIN(end - at, SECTOR_BYTES - at % SECTOR_BYTES);
        if (bytes != NULL) {
            memcpy((char *)data + (at - offset), bytes + at % SECTOR_BYTES, part);
        }
    }
    return NACRE_OK;
}

static nacre_status write_or_zero(const handle *opened, uint64_t offset, const char *data, uint64_t size,
                                  nacre_error *error)
{
    sim_disk *disk = opened->disk;
    NACRE_ASSERT(opened->mode != NACRE_OPEN_READ);
    if (disk->full && offset + size > opened->target.file->size_bytes) {
        return sim_disk_no_space(disk, opened->target.name.text, error);
    }
    fate drawn = sim_disk_fate(disk, SIM_DISK_ANY_CHANGE);
    if (drawn != FATE_NOT_DONE) {
        store(opened->target.file, offset, data,
              drawn == FATE_DONE ? size : nacre_random_between(&disk->random, 0, size));
    }
    return sim_disk_outcome(disk, drawn, opened->target.name.text, error);
}

static nacre_status file_write(nacre_file *file, uint64_t offset, nacre_str data, nacre_error *error)
{
    return write_or_zero(&file->opened, offset, data.data, data.size, error);
}

static nacre_status file_zero(nacre_file *file, uint64_t offset, uint64_t size, nacre_error *error)
{
    return write_or_zero(&file->opened, offset, NULL, size, error);
}

static nacre_status file_sync(nacre_file *file, nacre_error *error)
{
    fate drawn = sim_disk_fate(file->opened.disk, SIM_DISK_INSIDE_SYNC);
    if (drawn != FATE_NOT_DONE) {
        mark_synced(file->opened.target.file);
    }
    return sim_disk_outcome(file->opened.disk, drawn, file->opened.target.name.text, error);
}

void sim_file_lend(nacre_disk *interface)
{
    interface->open = file_open;
    interface->close = file_close;
    interface->read = file_read;
    interface->write = file_write;
    interface->zero = file_zero;
    interface->sync = file_sync;
}
