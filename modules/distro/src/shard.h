/* One shard's records, in the order of their last changes. */
#ifndef NACRE_DISTRO_SHARD_H
#define NACRE_DISTRO_SHARD_H

#include <nacre/distro.h>
#include <nacre/map.h>
#include <nacre/memory.h>

typedef struct nacre_shard_record {
    void *attachment;
    uint32_t position; /* in the shard's order */
    uint32_t key_size;
    uint32_t value_size;
    bool removed; /* a marker, kept so that replicas can learn of the removal */
    char bytes[]; /* the key, then the value */
} nacre_shard_record;

typedef struct nacre_shard_entry {
    uint64_t number;
    nacre_shard_record *record; /* NULL once a later change has replaced it */
} nacre_shard_entry;

typedef struct nacre_shard {
    nacre_shard_info info;
    const nacre_distro_events *events;
    void *context;
    nacre_map records;
    NACRE_ARRAY(nacre_shard_entry) order;
    size_t oldest_marker; /* no marker lies before this position */
    uint64_t floor;       /* removals up to this number may have been forgotten */
} nacre_shard;

static inline nacre_str nacre_record_key_of(const nacre_shard_record *record)
{
    return nacre_str_at(record->bytes, record->key_size);
}

static inline nacre_str nacre_record_value_of(const nacre_shard_record *record)
{
    return nacre_str_at(record->bytes + record->key_size, record->value_size);
}

/* Whether setting this, or removing the key if `value` is NULL, would change anything. */
bool nacre_shard_differs(const nacre_shard *shard, nacre_str key, const nacre_str *value);

/* Records change `number`, and tells the user if the record differs. The cursor is the caller's to move. */
void nacre_shard_set(nacre_shard *shard, uint64_t number, nacre_str key, const nacre_str *value);

/* Between these two, the records that nacre_shard_set() does not mention are removed. */
void nacre_shard_begin_whole(nacre_shard *shard);
void nacre_shard_end_whole(nacre_shard *shard);

/* Forgets the oldest removals beyond `markers_max`. */
void nacre_shard_trim(nacre_shard *shard, size_t markers_max);

/* The position of the first entry whose number is above `number`. */
size_t nacre_shard_seek(const nacre_shard *shard, uint64_t number);

/* Tells the user nothing. */
void nacre_shard_release(nacre_shard *shard);

#endif
