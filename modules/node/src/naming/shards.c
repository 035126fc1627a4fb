/* Runs Distro, files each of its records in the registry, and says which member is responsible for an address. */
#include <nacre/hash.h>

#include "state.h"

enum {
    ANSWERED_WITHIN_MS = 3000
};

/* The one record that is not a claim. */
#define WARMING_KEY "w"

/* Kept while the shard has claims. */
typedef struct nacre_shard {
    nacre_shard_id id;
    nacre_origin origin;
} nacre_shard;

static size_t position_of(const nacre_shards *shards, nacre_shard_id id)
{
    size_t at = 0;
    while (at < shards->held.count &&
           (shards->held.items[at]->id.node != id.node || shards->held.items[at]->id.boot != id.boot)) {
        at++;
    }
    return at;
}

static void file_claim(nacre_naming *naming, const nacre_distro_change *change)
{
    nacre_shards *shards = &naming->shards;
    size_t at = position_of(shards, change->shard->id);
    if (at == shards->held.count) {
        nacre_shard *added = NACRE_NEW(nacre_shard);
        *added = (nacre_shard){change->shard->id, {.own = change->shard->own, .silent = change->shard->silent}};
        NACRE_APPEND(&shards->held, added);
    }
    nacre_shard *shard = shards->held.items[at];
    nacre_claim *claim = NULL;
    if (!change->removed) {
        claim = nacre_registry_put(naming->registry, &shard->origin, *change->attachment, change->key, change->value);
    } else if (*change->attachment != NULL) {
        nacre_registry_remove(naming->registry, *change->attachment);
    }
    *change->attachment = shards->written = claim;
    if (claim != NULL) {
        uint64_t stamp = NACRE_MAX(claim->stamp, claim->kind == NACRE_CLAIM_MARKER ? claim->deregistered_stamp : 0);
        nacre_hybrid_clock_see(&naming->clock, stamp, nacre_naming_time(naming));
        nacre_naming_will_sweep(naming);
    }
    if (shard->origin.claim_count == 0) {
        shards->held.items[at] = shards->held.items[--shards->held.count];
        free(shard);
    }
}

static void on_record(void *context, const nacre_distro_change *change)
{
    nacre_naming *naming = context;
    if (!nacre_str_is(change->key, WARMING_KEY)) {
        file_claim(naming, change);
    } else if (change->removed) {
        naming->warm_up.warming_count--;
    } else if (*change->attachment == NULL) {
        *change->attachment = &naming->warm_up;
        naming->warm_up.warming_count++;
    }
}

static void on_silence(void *context, const nacre_shard_info *shard)
{
    nacre_naming *naming = context;
    size_t at = position_of(&naming->shards, shard->id);
    if (at < naming->shards.held.count) {
        nacre_registry_review(naming->registry, &naming->shards.held.items[at]->origin, shard->silent);
    }
}

static bool send_to_peer(void *context, uint64_t peer, bool bulk, nacre_str message)
{
    return nacre_cluster_send(((nacre_naming *)context)->node->cluster, peer, NACRE_CHANNEL_NAMING, bulk, message);
}

static const nacre_distro_events distro_events = {.changed = on_record, .silence = on_silence, .send = send_to_peer};

/* A member that has said goodbye goes on answering while it drains. One whose id has changed keeps its shard's name,
 * and so has none. */
static bool has_left(const nacre_shards *shards, nacre_member_id member)
{
    bool silent = false;
    const nacre_shard_info *shard = NULL;
    for (size_t i = 0; (shard = nacre_distro_shard(shards->distro, i)) != NULL; i++) {
        if (shard->id.node == member && !shard->silent) {
            return false;
        }
        silent |= shard->id.node == member;
    }
    return silent;
}

/* Returns whether they changed. */
static bool choose_candidates(nacre_naming *naming)
{
    nacre_shards *shards = &naming->shards;
    nacre_cluster_state cluster = nacre_cluster_inspect(naming->node->cluster);
    size_t old_count = shards->candidates.count;
    bool changed = false;
    shards->self = cluster.self;
    shards->candidates.count = 0;
    shards->probers.count = 0;
    for (const nacre_member *member = cluster.members; member < cluster.members + cluster.member_count; member++) {
        bool answers = member->linked && member->heard_ms + ANSWERED_WITHIN_MS > nacre_loop_now_ms(naming->loop);
        if (member->self ? !shards->frozen : answers && !has_left(shards, member->id)) {
            size_t at = shards->candidates.count;
            changed |= at >= old_count || shards->candidates.items[at] != member->id;
            NACRE_APPEND(&shards->candidates, member->id);
            if (!member->misses_leader) {
                NACRE_APPEND(&shards->probers, member->id);
            }
        }
    }
    return changed || shards->candidates.count != old_count;
}

/* After anything that may have moved Distro's deadline, ended its start or changed who is responsible. */
static void review(nacre_task *task)
{
    nacre_naming *naming = NACRE_OWNER(task, nacre_naming, shards.review);
    nacre_shards *shards = &naming->shards;
    bool may_adopt = choose_candidates(naming);
    nacre_distro_start start = nacre_distro_started(shards->distro);
    if (!shards->started && start != NACRE_DISTRO_SYNCING) {
        shards->started = may_adopt = true;
        nacre_warm_up_begin(naming, start == NACRE_DISTRO_ALONE);
        nacre_node_review(naming->node);
    }
    for (size_t i = 0; may_adopt && i < shards->held.count; i++) {
        if (shards->held.items[i]->origin.silent) {
            nacre_registry_review(naming->registry, &shards->held.items[i]->origin, true);
        }
    }
    nacre_timer_start_at(naming->loop, &shards->tick, nacre_distro_deadline(shards->distro));
}

static void review_later(nacre_naming *naming)
{
    nacre_task_defer(naming->loop, &naming->shards.review);
}

static void tick(nacre_timer *timer)
{
    nacre_naming *naming = NACRE_OWNER(timer, nacre_naming, shards.tick);
    nacre_distro_tick(naming->shards.distro, nacre_loop_now_ms(naming->loop));
    review_later(naming);
}

void nacre_shards_start(nacre_naming *naming)
{
    nacre_cluster_state cluster = nacre_cluster_inspect(naming->node->cluster);
    nacre_distro_options options = nacre_distro_defaults();
    options.self = (nacre_shard_id){cluster.self, cluster.boot_id};
    options.seed = nacre_random_next(&naming->random);
    options.expire_after_ms = naming->settings.shard_expiry_ms;
    options.linger_ms = naming->settings.linger_ms;
    options.removals_max = naming->settings.distro_removals_max;
    options.chunk_bytes_max = naming->settings.distro_chunk_bytes_max;
    naming->shards = (nacre_shards){.tick.fire = tick, .review.run = review, .self = cluster.self};
    naming->shards.distro = nacre_distro_new(&options, &distro_events, naming, nacre_loop_now_ms(naming->loop));
}

static bool is_among(const nacre_member_ids *ids, nacre_member_id id)
{
    for (size_t i = 0; i < ids->count; i++) {
        if (ids->items[i] == id) {
            return true;
        }
    }
    return false;
}

void nacre_shards_follow_members(nacre_naming *naming)
{
    nacre_shards *shards = &naming->shards;
    nacre_cluster_state cluster = nacre_cluster_inspect(naming->node->cluster);
    nacre_member_ids peers = {0};
    nacre_member_ids linked = {0};
    for (const nacre_member *member = cluster.members; member < cluster.members + cluster.member_count; member++) {
        if (!member->self) {
            NACRE_APPEND(&peers, member->id);
        }
        if (!member->self && member->linked) {
            NACRE_APPEND(&linked, member->id);
        }
    }
    uint64_t now_ms = nacre_loop_now_ms(naming->loop);
    shards->has_peers = peers.count > 0;
    nacre_distro_set_peers(shards->distro, peers.items, peers.count, now_ms);
    for (size_t i = 0; i < linked.count; i++) {
        if (!is_among(&shards->linked, linked.items[i])) {
            nacre_distro_greet(shards->distro, linked.items[i], now_ms);
        }
    }
    free(peers.items);
    free(shards->linked.items);
    shards->linked = linked;
    review_later(naming);
}

void nacre_shards_receive(nacre_naming *naming, nacre_member_id from, nacre_str message)
{
    if (nacre_distro_receive(naming->shards.distro, from, message, nacre_loop_now_ms(naming->loop)) != NACRE_OK) {
        nacre_log(naming->node->env, NACRE_WARN, "ignoring an unreadable Distro message from member %016llx",
                  (unsigned long long)from);
    }
    review_later(naming);
}

void nacre_shards_freeze(nacre_naming *naming)
{
    naming->shards.frozen = true;
    nacre_distro_leave(naming->shards.distro, nacre_loop_now_ms(naming->loop));
    review_later(naming);
}

void nacre_shards_free(nacre_naming *naming)
{
    nacre_shards *shards = &naming->shards;
    if (shards->distro != NULL) {
        nacre_distro_free(shards->distro);
    }
    nacre_timer_stop(naming->loop, &shards->tick);
    nacre_task_cancel(naming->loop, &shards->review);
    for (size_t i = 0; i < shards->held.count; i++) {
        free(shards->held.items[i]);
    }
    free(shards->held.items);
    free(shards->linked.items);
    free(shards->candidates.items);
    free(shards->probers.items);
    nacre_buf_free(&shards->key);
    nacre_buf_free(&shards->value);
}

nacre_claim *nacre_shards_put(nacre_naming *naming, const nacre_claim_content *content)
{
    nacre_shards *shards = &naming->shards;
    shards->key.size = 0;
    shards->value.size = 0;
    shards->written = NULL;
    nacre_claim_key(&shards->key, content);
    nacre_claim_value(&shards->value, content);
    nacre_distro_put(shards->distro, nacre_buf_str(&shards->key), nacre_buf_str(&shards->value),
                     nacre_loop_now_ms(naming->loop));
    review_later(naming);
    return shards->written;
}

void nacre_shards_remove(nacre_naming *naming, const nacre_claim *claim)
{
    NACRE_ASSERT(claim->origin->own);
    nacre_shards *shards = &naming->shards;
    nacre_instance at = nacre_address_read(nacre_claim_address(claim, 0));
    shards->key.size = 0;
    nacre_claim_key(&shards->key, &(nacre_claim_content){.kind = claim->kind,
                                                         .service = *nacre_service_name_of(claim->service),
                                                         .instances = &at,
                                                         .instance_count = 1,
                                                         .connection = claim->connection});
    nacre_distro_remove(shards->distro, nacre_buf_str(&shards->key), nacre_loop_now_ms(naming->loop));
    review_later(naming);
}

void nacre_shards_say_warming(nacre_naming *naming, bool warming)
{
    uint64_t now_ms = nacre_loop_now_ms(naming->loop);
    if (warming) {
        nacre_distro_put(naming->shards.distro, NACRE_STR(WARMING_KEY), NACRE_STR("1"), now_ms);
    } else {
        nacre_distro_remove(naming->shards.distro, NACRE_STR(WARMING_KEY), now_ms);
    }
    review_later(naming);
}

/* Rendezvous hashing: when a member comes or goes, only its own share of the addresses moves. */
static nacre_member_id choose_for(const nacre_member_ids *candidates, const nacre_instance *at)
{
    uint64_t address = nacre_hash(at->port, at->ip);
    nacre_member_id best = 0;
    uint64_t best_score = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        uint64_t score = nacre_hash_u64(address, candidates->items[i]);
        if (score >= best_score) {
            best = candidates->items[i];
            best_score = score;
        }
    }
    return best;
}

nacre_member_id nacre_shards_responsible(const nacre_naming *naming, const nacre_instance *at)
{
    return choose_for(&naming->shards.candidates, at);
}

nacre_member_id nacre_shards_prober(const nacre_naming *naming, const nacre_instance *at)
{
    return choose_for(&naming->shards.probers, at);
}

const nacre_distro *nacre_node_distro(const nacre_node *node)
{
    return node->naming->shards.distro;
}
