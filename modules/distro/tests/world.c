#include "world.h"

static void on_changed(void *context, const nacre_distro_change *change)
{
    member *self = context;
    seen_record *record = *change->attachment;
    if (record == NULL) {
        NACRE_ASSERT(!change->removed);
        *change->attachment = record = NACRE_NEW(seen_record);
        NACRE_APPEND(&self->seen, record);
    } else {
        assert_true(nacre_str_equal(record->key, change->key));
    }
    *record = (seen_record){change->shard->id, change->key, change->value};
    for (size_t i = 0; change->removed && i < self->seen.count; i++) {
        if (self->seen.items[i] == record) {
            self->seen.items[i] = self->seen.items[--self->seen.count];
            free(record);
            break;
        }
    }
}

static void on_silence(void *context, const nacre_shard_info *shard)
{
    assert_false(shard->own);
    ((member *)context)->silence_events++;
}

static bool on_send(void *context, uint64_t peer, bool bulk, nacre_str message)
{
    (void)bulk;
    const member *self = context;
    world *w = self->world;
    w->sent_bytes += message.size;
    w->largest_bytes = NACRE_MAX(w->largest_bytes, message.size);
    if (w->cut[self->node - 1][peer - 1] || nacre_random_chance(&w->random, w->loss_percent, 100)) {
        return true;
    }
    do {
        uint64_t due_ms = w->now_ms + nacre_random_between(&w->random, 1, w->delay_ms_max);
        NACRE_APPEND(&w->packets, (packet){self->node - 1, peer - 1, due_ms, nacre_str_clone(message)});
    } while (nacre_random_chance(&w->random, w->repeat_percent, 100));
    return true;
}

void world_start(world *w, size_t index)
{
    static const nacre_distro_events events = {on_changed, on_silence, on_send};
    member *self = &w->members[index];
    *self = (member){.world = w, .node = index + 1};
    nacre_distro_options options = w->options;
    options.self = (nacre_shard_id){self->node, nacre_random_next(&w->random)};
    self->distro = nacre_distro_new(&options, &events, self, w->now_ms);
    uint64_t peers[MEMBERS_MAX];
    for (size_t i = 1; i < w->count; i++) {
        peers[i - 1] = (index + i) % w->count + 1;
    }
    nacre_distro_set_peers(self->distro, peers, w->count - 1, w->now_ms);
}

void world_kill(world *w, size_t index)
{
    member *self = &w->members[index];
    nacre_distro_free(self->distro);
    for (size_t i = 0; i < self->seen.count; i++) {
        free(self->seen.items[i]);
    }
    free(self->seen.items);
    *self = (member){0};
}

world *world_open(size_t count, nacre_distro_options options, uint64_t seed)
{
    world *w = NACRE_NEW(world);
    *w = (world){.options = options, .random = nacre_random_seeded(seed), .count = count, .delay_ms_max = 1};
    for (size_t i = 0; i < count; i++) {
        world_start(w, i);
    }
    world_run(w, 500);
    return w;
}

void world_close(world *w)
{
    for (size_t i = 0; i < w->count; i++) {
        world_kill(w, i);
    }
    for (size_t i = 0; i < w->packets.count; i++) {
        nacre_str_free(w->packets.items[i].bytes);
    }
    free(w->packets.items);
    free(w);
}

static bool is_running(const member *self)
{
    return self->distro != NULL && !self->paused;
}

/* Handles the earliest event up to `until_ms`, if there is one. */
static bool step(world *w, uint64_t until_ms)
{
    uint64_t due_ms = until_ms + 1;
    member *ticking = NULL;
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < w->count; i++) {
        if (is_running(&w->members[i]) && nacre_distro_deadline(w->members[i].distro) < due_ms) {
            ticking = &w->members[i];
            due_ms = nacre_distro_deadline(ticking->distro);
        }
    }
    for (size_t i = 0; i < w->packets.count; i++) {
        if (w->packets.items[i].due_ms < due_ms) {
            first = i;
            due_ms = w->packets.items[i].due_ms;
        }
    }
    w->now_ms = NACRE_MAX(w->now_ms, NACRE_MIN(due_ms, until_ms));
    if (first != SIZE_MAX) {
        packet arrived = w->packets.items[first];
        w->packets.items[first] = w->packets.items[--w->packets.count];
        if (is_running(&w->members[arrived.to])) {
            assert_ok(nacre_distro_receive(w->members[arrived.to].distro, arrived.from + 1, arrived.bytes, w->now_ms));
        }
        nacre_str_free(arrived.bytes);
    } else if (ticking != NULL) {
        nacre_distro_tick(ticking->distro, w->now_ms);
    }
    return due_ms <= until_ms;
}

void world_run(world *w, uint64_t duration_ms)
{
    for (uint64_t until_ms = w->now_ms + duration_ms; step(w, until_ms);) {
    }
}

void world_isolate(world *w, size_t index, bool cut)
{
    for (size_t i = 0; i < w->count; i++) {
        w->cut[index][i] = w->cut[i][index] = cut;
    }
}

void world_set(world *w, size_t index, const char *key, const char *value)
{
    if (value != NULL) {
        nacre_distro_put(w->members[index].distro, nacre_str_of(key), nacre_str_of(value), w->now_ms);
    } else {
        nacre_distro_remove(w->members[index].distro, nacre_str_of(key), w->now_ms);
    }
}

nacre_str world_get(const world *w, size_t index, const char *key)
{
    for (size_t i = 0; i < w->members[index].seen.count; i++) {
        if (nacre_str_is(w->members[index].seen.items[i]->key, key)) {
            return w->members[index].seen.items[i]->value;
        }
    }
    return NACRE_STR("absent");
}

const nacre_shard_info *world_copy(const world *w, size_t index, size_t writer)
{
    nacre_shard_id id = nacre_distro_shard(w->members[writer].distro, 0)->id;
    const nacre_shard_info *info = NULL;
    for (size_t i = 0; (info = nacre_distro_shard(w->members[index].distro, i)) != NULL; i++) {
        if (info->id.node == id.node && info->id.boot == id.boot) {
            break;
        }
    }
    return info;
}
