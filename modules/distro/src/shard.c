#include "shard.h"

#include <nacre/hash.h>

/* A record's position between nacre_shard_begin_whole() and its next mention. */
#define UNPLACED UINT32_MAX

static uint64_t digest_of(const nacre_shard_record *record)
{
    return nacre_hash(nacre_hash(0, nacre_record_key_of(record)), nacre_record_value_of(record));
}

static bool holds(const nacre_shard_record *record, const nacre_str *value)
{
    if (record == NULL || record->removed) {
        return value == NULL;
    }
    return value != NULL && nacre_str_equal(nacre_record_value_of(record), *value);
}

bool nacre_shard_differs(const nacre_shard *shard, nacre_str key, const nacre_str *value)
{
    return !holds(nacre_map_get(&shard->records, key), value);
}

static nacre_shard_record *new_record(nacre_str key, const nacre_str *value)
{
    size_t value_size = value != NULL ? value->size : 0;
    NACRE_ASSERT(key.size < UINT32_MAX && value_size < UINT32_MAX);
    nacre_shard_record *record = nacre_alloc(sizeof *record + key.size + value_size);
    record->key_size = (uint32_t)key.size;
    record->value_size = (uint32_t)value_size;
    record->removed = value == NULL;
    if (key.size > 0) {
        memcpy(record->bytes, key.data, key.size);
    }
    if (value_size > 0) {
        memcpy(record->bytes + key.size, value->data, value_size);
    }
    return record;
}

/* Either may be NULL or a marker. */
static void announce(nacre_shard *shard, nacre_shard_record *before, nacre_shard_record *after)
{
    bool was = before != NULL && !before->removed;
    bool is = after != NULL && !after->removed;
    if (was) {
        shard->info.digest -= digest_of(before);
        shard->info.record_count--;
    }
    if (is) {
        shard->info.digest += digest_of(after);
        shard->info.record_count++;
        after->attachment = was ? before->attachment : NULL;
    }
    if (was || is) {
        nacre_shard_record *shown = is ? after : before;
        shard->events->changed(shard->context, &(nacre_distro_change){
                                                   .shard = &shard->info,
                                                   .key = nacre_record_key_of(shown),
                                                   .value = nacre_record_value_of(shown),
                                                   .removed = !is,
                                                   .attachment = &shown->attachment,
                                               });
    }
}

static void close_gaps(nacre_shard *shard)
{
    size_t kept = 0;
    for (size_t i = 0; i < shard->order.count; i++) {
        nacre_shard_entry entry = shard->order.items[i];
        if (entry.record != NULL) {
            entry.record->position = (uint32_t)kept;
            shard->order.items[kept++] = entry;
        }
    }
    shard->order.count = kept;
    shard->oldest_marker = 0;
}

void nacre_shard_set(nacre_shard *shard, uint64_t number, nacre_str key, const nacre_str *value)
{
    nacre_shard_record *before = nacre_map_get(&shard->records, key);
    if (before != NULL && before->position != UNPLACED) {
        NACRE_ASSERT(shard->order.items[before->position].record == before);
        shard->order.items[before->position].record = NULL;
    }
    if (shard->order.count > (size_t)shard->records.count * 2) {
        close_gaps(shard);
    }
    nacre_shard_record *after = before != NULL && holds(before, value) ? before : new_record(key, value);
    NACRE_ASSERT(shard->order.count < UNPLACED);
    after->position = (uint32_t)shard->order.count;
    NACRE_APPEND(&shard->order, (nacre_shard_entry){number, after});
    if (after != before) {
        nacre_map_put(&shard->records, nacre_record_key_of(after), after);
        announce(shard, before, after);
        free(before);
    }
}

void nacre_shard_begin_whole(nacre_shard *shard)
{
    NACRE_MAP_EACH (nacre_shard_record, record, &shard->records) {
        record->position = UNPLACED;
    }
    shard->order.count = 0;
    shard->oldest_marker = 0;
}

void nacre_shard_end_whole(nacre_shard *shard)
{
    NACRE_MAP_EACH (nacre_shard_record, record, &shard->records) {
        if (record->position == UNPLACED) {
            nacre_map_remove(&shard->records, nacre_record_key_of(record));
            announce(shard, record, NULL);
            free(record);
        }
    }
}

void nacre_shard_trim(nacre_shard *shard, size_t markers_max)
{
    while (shard->records.count - shard->info.record_count > markers_max) {
        NACRE_ASSERT(shard->oldest_marker < shard->order.count);
        nacre_shard_entry *entry = &shard->order.items[shard->oldest_marker++];
        if (entry->record != NULL && entry->record->removed) {
            shard->floor = NACRE_MAX(shard->floor, entry->number);
            nacre_map_remove(&shard->records, nacre_record_key_of(entry->record));
            free(entry->record);
            entry->record = NULL;
        }
    }
}

size_t nacre_shard_seek(const nacre_shard *shard, uint64_t number)
{
    size_t low = 0;
    size_t high = shard->order.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (shard->order.items[middle].number <= number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void nacre_shard_release(nacre_shard *shard)
{
    for (size_t i = 0; i < shard->order.count; i++) {
        free(shard->order.items[i].record);
    }
    nacre_map_free(&shard->records);
    free(shard->order.items);
}
