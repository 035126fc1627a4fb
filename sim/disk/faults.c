/* When the disk fails, and what a crash leaves. */
#include "model.h"

void sim_disk_die_at(sim_disk *disk, sim_disk_moment moment, uint64_t count)
{
    disk->death_moment = moment;
    disk->death_countdown = count;
}

bool sim_disk_dead(const sim_disk *disk)
{
    return disk->dead;
}

void sim_disk_fail_at(sim_disk *disk, uint64_t count)
{
    disk->failure_countdown = count;
}

void sim_disk_set_full(sim_disk *disk, bool full)
{
    disk->full = full;
}

static bool runs_out(uint64_t *countdown)
{
    return *countdown > 0 && --*countdown == 0;
}

fate sim_disk_fate(sim_disk *disk, sim_disk_moment moment)
{
    if (disk->dead) {
        return FATE_NOT_DONE;
    }
    disk->counts.syncs += moment == SIM_DISK_INSIDE_SYNC;
    bool counts_toward_death = disk->death_moment == SIM_DISK_ANY_CHANGE || disk->death_moment == moment;
    disk->dead = counts_toward_death && runs_out(&disk->death_countdown);
    if (disk->dead && disk->death_moment == SIM_DISK_AFTER_RENAME) {
        return FATE_DONE;
    }
    if (disk->dead || runs_out(&disk->failure_countdown)) {
        return nacre_random_chance(&disk->random, 1, 3) ? FATE_PARTLY_DONE : FATE_NOT_DONE;
    }
    return FATE_DONE;
}

nacre_status sim_disk_outcome(const sim_disk *disk, fate drawn, const char *name, nacre_error *error)
{
    if (drawn == FATE_DONE) {
        return NACRE_OK;
    }
    return nacre_fail(error, NACRE_IO, "cannot write %s/%s: the disk failed", disk->interface.path, name);
}

nacre_status sim_disk_no_space(const sim_disk *disk, const char *name, nacre_error *error)
{
    return nacre_fail(error, NACRE_NO_SPACE, "cannot write %s/%s: the disk is full", disk->interface.path, name);
}

void sim_disk_crash(sim_disk *disk)
{
    NACRE_ASSERT(disk->handle_count == 0);
    disk->dead = false;
    disk->death_countdown = 0;
    disk->failure_countdown = 0;
}

void sim_disk_lose_power(sim_disk *disk)
{
    sim_disk_crash(disk);
    sim_directory_settle(disk, true);
    sim_directory_copy(&disk->visible, &disk->durable);
    for (size_t i = 0; i < disk->visible.count; i++) {
        sim_inode_lose_power(disk, disk->visible.items[i].file);
    }
}

bool sim_disk_corrupt(sim_disk *disk)
{
    size_t count = disk->visible.count;
    size_t start = count > 0 ? nacre_random_below(&disk->random, count) : 0;
    for (size_t i = 0; i < count; i++) {
        const binding *each = &disk->visible.items[(start + i) % count];
        if (!nacre_str_starts_with(nacre_str_of(each->name.text), NACRE_STR("aside-")) &&
            (each->file->kv != NULL ? sim_kv_corrupt(disk, each->file) : sim_inode_corrupt(disk, each->file))) {
            return true;
        }
    }
    return false;
}
