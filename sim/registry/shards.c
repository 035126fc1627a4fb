/* Distro's own rules: a replica is an exact copy of its shard at its cursor, and an ended process falls silent. */
#include <inttypes.h>

#include <nacre/distro.h>

#include "registry/model.h"

typedef struct sim_shard {
    uint64_t boot;
    sim_member *writer;            /* NULL until it has been seen to hold this as its own */
    uint64_t ended_ms;             /* when the writer was first missed, or 0 */
    NACRE_ARRAY(uint64_t) digests; /* by cursor, with the lowest bit set; 0 where nobody has been seen to stand */
} sim_shard;

static sim_shard *find_shard(const sim_registry *registry, uint64_t boot)
{
    for (size_t i = registry->shards.count; i-- > 0;) {
        if (registry->shards.items[i]->boot == boot) {
            return registry->shards.items[i];
        }
    }
    return NULL;
}

static void compare(sim_registry *registry, sim_member *member, const nacre_shard_info *held)
{
    sim_shard *shard = find_shard(registry, held->id.boot);
    if (shard == NULL) {
        shard = nacre_arena_alloc(&registry->arena, sizeof *shard);
        shard->boot = held->id.boot;
        NACRE_APPEND(&registry->shards, shard);
    }
    shard->writer = held->own ? member : shard->writer;
    while (shard->digests.count <= held->cursor) {
        NACRE_APPEND(&shard->digests, 0);
    }
    uint64_t *digest = &shard->digests.items[held->cursor];
    if (*digest != 0 && *digest != (held->digest | 1)) {
        sim_breach(registry->world->verdict, "shard-copy",
                   member->bit | (shard->writer != NULL ? shard->writer->bit : 0),
                   "n%u holds n%u's shard %016" PRIx64 " at change %" PRIu64
                   ", but not the records that were seen at that change before",
                   member->number, shard->writer != NULL ? shard->writer->number : 0, shard->boot, held->cursor);
    }
    *digest = held->digest | 1;
}

void sim_shards_observe(sim_registry *registry, sim_member *member)
{
    const nacre_distro *distro = nacre_node_distro(member->node);
    const nacre_shard_info *held = NULL;
    uint64_t digest = 0;
    for (size_t i = 0; (held = nacre_distro_shard(distro, i)) != NULL; i++) {
        digest += held->id.boot * (held->cursor + 1) + held->digest;
    }
    sim_post *post = &registry->posts[member->number - 1];
    for (size_t i = 0; digest != post->shards_digest && (held = nacre_distro_shard(distro, i)) != NULL; i++) {
        compare(registry, member, held);
    }
    post->shards_digest = digest;
}

void sim_shards_judge(const sim_registry *registry, const sim_member *member, nacre_error *fault)
{
    const nacre_distro *distro = nacre_node_distro(member->node);
    const nacre_shard_info *held = NULL;
    for (size_t i = 1; (held = nacre_distro_shard(distro, i)) != NULL; i++) {
        sim_shard *shard = held->silent ? NULL : find_shard(registry, held->id.boot);
        if (shard == NULL || shard->writer == NULL || registry->posts[shard->writer->number - 1].boot == shard->boot) {
            continue;
        }
        uint64_t now_ms = registry->world->now_ms;
        shard->ended_ms = shard->ended_ms != 0 ? shard->ended_ms : now_ms;
        nacre_fail(fault, NACRE_UNAVAILABLE, "n%u takes the shard of a process that has ended on n%u for live",
                   member->number, shard->writer->number);
        /* A faulty link can deliver an old pulse, which then passes for new. */
        if (NACRE_MAX(shard->ended_ms, registry->disturbed_ms) + SIM_AGREEMENT_MS <= now_ms) {
            sim_breach(registry->world->verdict, "silence", member->bit | shard->writer->bit, "%s", fault->message);
        }
    }
}

void sim_shards_free(sim_registry *registry)
{
    for (size_t i = 0; i < registry->shards.count; i++) {
        free(registry->shards.items[i]->digests.items);
    }
    free(registry->shards.items);
}
