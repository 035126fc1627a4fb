/* After a start with nobody to sync from, the registry is empty until providers reconnect, and a consumer that is told
 * so stops calling them. So each member notes on disk which services have ephemeral instances, and for a while after
 * such a start says nothing of those that have none yet. */
#include <nacre/hash.h>
#include <nacre/note.h>

#include "state.h"

#define NOTE_NAME "services"

enum {
    HASH_BYTES = 8,
    NOTE_DELAY_MS = 1000,
};

typedef struct note_job {
    nacre_job job;
    nacre_naming *naming;
    const nacre_disk *disk;
    nacre_buf content;
    nacre_error error;
} note_job;

static uint64_t hash_of(nacre_str service_key)
{
    return nacre_hash(0, service_key);
}

static void write_note(nacre_job *job)
{
    note_job *note = NACRE_OWNER(job, note_job, job);
    note->error.status = nacre_note_write(note->disk, NOTE_NAME, nacre_buf_str(&note->content), &note->error);
}

static void free_job(nacre_job *job)
{
    note_job *note = NACRE_OWNER(job, note_job, job);
    nacre_buf_free(&note->content);
    free(note);
}

static void save_later(nacre_naming *naming)
{
    if (naming->shards.started && !naming->shards.frozen && !nacre_timer_running(&naming->warm_up.note_due)) {
        nacre_timer_start(naming->loop, &naming->warm_up.note_due, NOTE_DELAY_MS);
    }
}

static void note_written(nacre_job *job)
{
    note_job *note = NACRE_OWNER(job, note_job, job);
    nacre_naming *naming = note->naming;
    naming->warm_up.writing = false;
    if (note->error.status != NACRE_OK) {
        nacre_log(naming->node->env, NACRE_DEBUG, "cannot note which services have instances: %s", note->error.message);
        naming->warm_up.note_digest = 0;
    }
    save_later(naming);
    free_job(job);
}

static uint64_t digest_of(nacre_str note)
{
    uint64_t digest = 1;
    for (size_t at = 0; at + HASH_BYTES <= note.size; at += HASH_BYTES) {
        digest += nacre_get_be(note.data + at, HASH_BYTES);
    }
    return digest;
}

void nacre_warm_up_save(nacre_naming *naming)
{
    nacre_warm_up *warm_up = &naming->warm_up;
    if (warm_up->writing || !naming->shards.started) {
        return;
    }
    nacre_buf content = {0};
    NACRE_MAP_EACH (const char, hash, &warm_up->awaited) {
        nacre_buf_add(&content, hash, HASH_BYTES);
    }
    uint32_t cursor = 0;
    for (const nacre_service *service; (service = nacre_registry_next(naming->registry, &cursor)) != NULL;) {
        if (nacre_service_has_ephemeral(service) && content.size < NACRE_NOTE_BYTES_MAX) {
            nacre_buf_add_be(&content, hash_of(nacre_service_key_of(service)), HASH_BYTES);
        }
    }
    uint64_t digest = digest_of(nacre_buf_str(&content));
    if (digest == warm_up->note_digest) {
        nacre_buf_free(&content);
        return;
    }
    note_job *note = NACRE_NEW(note_job);
    note->job = (nacre_job){.work = write_note, .done = note_written, .discard = free_job};
    note->naming = naming;
    note->disk = naming->node->host.disk;
    note->content = content;
    warm_up->note_digest = digest;
    warm_up->writing = true;
    naming->node->env->submit(naming->node->env->context, NACRE_LANE_STORE, &note->job);
}

static void on_note_due(nacre_timer *timer)
{
    nacre_warm_up_save(NACRE_OWNER(timer, nacre_naming, warm_up.note_due));
}

static void stop_awaiting(nacre_warm_up *warm_up, const nacre_service *service)
{
    if (warm_up->awaited.count > 0 && nacre_service_has_ephemeral(service)) {
        char hash[HASH_BYTES];
        nacre_put_be(hash, hash_of(nacre_service_key_of(service)), HASH_BYTES);
        nacre_map_remove(&warm_up->awaited, nacre_str_at(hash, HASH_BYTES));
    }
}

void nacre_warm_up_on_change(nacre_naming *naming, const nacre_service *service)
{
    stop_awaiting(&naming->warm_up, service);
    save_later(naming);
}

bool nacre_warm_up_awaits(const nacre_naming *naming, const nacre_service_name *name)
{
    if (naming->warm_up.awaited.count == 0) {
        return false;
    }
    nacre_buf key = {0};
    nacre_service_key(&key, name);
    char hash[HASH_BYTES];
    nacre_put_be(hash, hash_of(nacre_buf_str(&key)), HASH_BYTES);
    nacre_buf_free(&key);
    return nacre_map_get(&naming->warm_up.awaited, nacre_str_at(hash, HASH_BYTES)) != NULL;
}

static void end_warm_up(nacre_timer *timer)
{
    nacre_naming *naming = NACRE_OWNER(timer, nacre_naming, warm_up.end);
    uint32_t cursor = 0;
    for (nacre_service *service; (service = nacre_registry_next(naming->registry, &cursor)) != NULL;) {
        if (nacre_warm_up_awaits(naming, nacre_service_name_of(service))) {
            nacre_audience_notify(service);
        }
    }
    nacre_map_free(&naming->warm_up.awaited);
    nacre_buf_free(&naming->warm_up.noted);
    nacre_shards_say_warming(naming, false);
    save_later(naming);
}

void nacre_warm_up_begin(nacre_naming *naming, bool alone)
{
    nacre_warm_up *warm_up = &naming->warm_up;
    /* A peer that is warming up itself has nothing to pass on. */
    if ((alone || warm_up->warming_count > 0) && warm_up->awaited.count > 0) {
        NACRE_MARK("naming.warm_up");
        nacre_shards_say_warming(naming, alone);
        nacre_timer_start(naming->loop, &warm_up->end, naming->settings.warm_up_ms);
    } else {
        end_warm_up(&warm_up->end);
    }
}

void nacre_warm_up_open(nacre_naming *naming)
{
    nacre_warm_up *warm_up = &naming->warm_up;
    *warm_up = (nacre_warm_up){.end.fire = end_warm_up, .note_due.fire = on_note_due};
    nacre_error error;
    nacre_status status = nacre_note_read(naming->node->host.disk, NOTE_NAME, &warm_up->noted, &error);
    if (status != NACRE_OK && status != NACRE_NOT_FOUND) {
        nacre_log(naming->node->env, NACRE_WARN, "%s; until providers reconnect, consumers may get empty lists",
                  error.message);
    }
    for (size_t at = 0; status == NACRE_OK && at + HASH_BYTES <= warm_up->noted.size; at += HASH_BYTES) {
        char *hash = warm_up->noted.data + at;
        nacre_map_put(&warm_up->awaited, nacre_str_at(hash, HASH_BYTES), hash);
    }
    warm_up->note_digest = digest_of(nacre_buf_str(&warm_up->noted));
}

void nacre_warm_up_free(nacre_naming *naming)
{
    nacre_timer_stop(naming->loop, &naming->warm_up.end);
    nacre_timer_stop(naming->loop, &naming->warm_up.note_due);
    nacre_map_free(&naming->warm_up.awaited);
    nacre_buf_free(&naming->warm_up.noted);
}
