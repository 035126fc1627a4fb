/* A few Distro members on a network that the test controls. */
#ifndef NACRE_DISTRO_WORLD_H
#define NACRE_DISTRO_WORLD_H

#include <nacre/distro.h>
#include <nacre/memory.h>
#include <nacre/random.h>

#include "testing.h"

enum {
    MEMBERS_MAX = 4
};

/* What the user of one member has been told, rebuilt from events alone. */
typedef struct seen_record {
    nacre_shard_id shard;
    nacre_str key; /* borrowed, as the header allows */
    nacre_str value;
} seen_record;

typedef struct member {
    struct world *world;
    uint64_t node;
    nacre_distro *distro; /* NULL while down */
    bool paused;
    NACRE_ARRAY(seen_record *) seen;
    size_t silence_events;
} member;

typedef struct packet {
    size_t from;
    size_t to;
    uint64_t due_ms;
    nacre_str bytes;
} packet;

typedef struct world {
    nacre_distro_options options;
    nacre_random random;
    uint64_t now_ms;
    size_t count;
    member members[MEMBERS_MAX];
    bool cut[MEMBERS_MAX][MEMBERS_MAX]; /* from, to */
    unsigned loss_percent;
    unsigned repeat_percent;
    uint64_t delay_ms_max;
    NACRE_ARRAY(packet) packets;
    size_t sent_bytes;
    size_t largest_bytes;
} world;

/* Starts `count` members and lets them meet. */
world *world_open(size_t count, nacre_distro_options options, uint64_t seed);
void world_close(world *w);
void world_start(world *w, size_t index);
void world_kill(world *w, size_t index);
void world_run(world *w, uint64_t duration_ms);
void world_isolate(world *w, size_t index, bool cut);

/* `value` NULL removes. */
void world_set(world *w, size_t index, const char *key, const char *value);

/* The value that member `index` has been told for `key` in any shard, or "absent". */
nacre_str world_get(const world *w, size_t index, const char *key);

/* Member `index`'s copy of the shard that member `writer` writes now, or NULL. */
const nacre_shard_info *world_copy(const world *w, size_t index, size_t writer);

#endif
