#include "core.h"

enum {
    QUICK_BYTES_MAX = 16 * 1024, /* a larger message is bulk */
    STARTING_GOSSIP_MS = 200,
};

/* The clock starts here, so that the age of a pulse from before this process can be subtracted from it. */
#define CLOCK_START_MS ((uint64_t)1 << 48)

nacre_distro_options nacre_distro_defaults(void)
{
    return (nacre_distro_options){
        .delta_delay_ms = 5,
        .gossip_interval_ms = 1000,
        .silent_after_ms = 3000,
        .expire_after_ms = 180000,
        .linger_ms = 30000,
        .sync_timeout_ms = 3000,
        .removals_max = 16384,
        .chunk_bytes_max = 256 * 1024,
    };
}

nacre_replica *nacre_distro_find(const nacre_distro *distro, uint64_t node, uint64_t boot)
{
    for (size_t i = 0; i < distro->replicas.count; i++) {
        nacre_shard_id id = distro->replicas.items[i]->shard.info.id;
        if (id.node == node && id.boot == boot) {
            return distro->replicas.items[i];
        }
    }
    return NULL;
}

nacre_replica *nacre_distro_add(nacre_distro *distro, nacre_shard_id id)
{
    nacre_replica *replica = NACRE_NEW(nacre_replica);
    replica->shard.info = (nacre_shard_info){.id = id, .own = distro->replicas.count == 0};
    replica->shard.events = &distro->events;
    replica->shard.context = distro->context;
    replica->shard.records.seed = distro->options.seed;
    replica->departs_ms = NACRE_NEVER;
    NACRE_APPEND(&distro->replicas, replica);
    return replica;
}

void nacre_replica_free(nacre_replica *replica)
{
    nacre_staging_clear(&replica->staging);
    nacre_shard_release(&replica->shard);
    free(replica);
}

nacre_distro *nacre_distro_new(const nacre_distro_options *options, const nacre_distro_events *events, void *context,
                               uint64_t now_ms)
{
    NACRE_ASSERT(options->gossip_interval_ms > 0 && options->expire_after_ms < CLOCK_START_MS);
    nacre_distro *distro = NACRE_NEW(nacre_distro);
    *distro = (nacre_distro){
        .options = *options,
        .events = *events,
        .context = context,
        .clock_ms = CLOCK_START_MS,
        .host_ms = now_ms,
        .flush_ms = NACRE_NEVER,
        .gossip_ms = NACRE_NEVER,
        .start_ms = NACRE_NEVER,
    };
    nacre_distro_add(distro, options->self);
    return distro;
}

void nacre_distro_free(nacre_distro *distro)
{
    if (distro == NULL) {
        return;
    }
    for (size_t i = 0; i < distro->replicas.count; i++) {
        nacre_replica_free(distro->replicas.items[i]);
    }
    free(distro->replicas.items);
    free(distro->expired.items);
    free(distro->peers.items);
    nacre_buf_free(&distro->packed);
    free(distro);
}

/* While it holds others' shards this is called once per gossip interval at least. A longer gap means that the process
 * was paused, and could not have heard a pulse: that time does not count against anyone. */
static void advance(nacre_distro *distro, uint64_t now_ms)
{
    NACRE_ASSERT(now_ms >= distro->host_ms);
    uint64_t interval_ms = distro->options.gossip_interval_ms;
    distro->clock_ms += NACRE_MIN(now_ms - distro->host_ms, interval_ms + interval_ms / 4);
    distro->host_ms = now_ms;
}

void nacre_distro_send(nacre_distro *distro, uint64_t peer, const nacre_distro_message *message)
{
    nacre_buf *packed = &distro->packed;
    char *room = nacre_buf_reserve(packed, nacre__distro__message__get_packed_size(message));
    nacre_str bytes = nacre_str_at(room, nacre__distro__message__pack(message, (uint8_t *)room));
    bool bulk = bytes.size > QUICK_BYTES_MAX;
    if (peer != 0) {
        distro->events.send(distro->context, peer, bulk, bytes);
    }
    for (size_t i = 0; peer == 0 && i < distro->peers.count; i++) {
        if (distro->peers.items[i].node != 0) {
            distro->events.send(distro->context, distro->peers.items[i].node, bulk, bytes);
        }
    }
    if (bulk) {
        nacre_buf_free(packed);
    }
}

static bool has_heard(const nacre_distro *distro, uint64_t node)
{
    for (size_t i = 0; i < distro->peers.count; i++) {
        if (distro->peers.items[i].node == node) {
            return distro->peers.items[i].heard;
        }
    }
    return false;
}

void nacre_distro_set_peers(nacre_distro *distro, const uint64_t *peers, size_t count, uint64_t now_ms)
{
    advance(distro, now_ms);
    nacre_distro_peer *named = nacre_resize(NULL, count, sizeof *named);
    for (size_t i = 0; i < count; i++) {
        named[i] = (nacre_distro_peer){peers[i], has_heard(distro, peers[i])};
    }
    free(distro->peers.items);
    distro->peers.items = named;
    distro->peers.count = distro->peers.capacity = count;
    if (distro->gossip_ms == NACRE_NEVER && count > 0) {
        distro->gossip_ms = distro->clock_ms;
    }
    if (distro->start == NACRE_DISTRO_SYNCING && distro->start_ms == NACRE_NEVER) {
        distro->start_ms = distro->clock_ms + distro->options.sync_timeout_ms;
    }
    nacre_gossip_review_start(distro);
}

void nacre_distro_greet(nacre_distro *distro, uint64_t peer, uint64_t now_ms)
{
    advance(distro, now_ms);
    nacre_gossip_send(distro, peer, true);
}

static void write_own(nacre_distro *distro, nacre_str key, const nacre_str *value, uint64_t now_ms)
{
    advance(distro, now_ms);
    nacre_shard *shard = &nacre_distro_own(distro)->shard;
    if (distro->left || !nacre_shard_differs(shard, key, value)) {
        return;
    }
    nacre_shard_set(shard, ++shard->info.cursor, key, value);
    if (distro->peers.count == 0) {
        nacre_shard_trim(shard, 0);
        distro->sent_cursor = shard->info.cursor;
    } else {
        distro->flush_ms = NACRE_MIN(distro->flush_ms, distro->clock_ms + distro->options.delta_delay_ms);
    }
}

void nacre_distro_put(nacre_distro *distro, nacre_str key, nacre_str value, uint64_t now_ms)
{
    write_own(distro, key, &value, now_ms);
}

void nacre_distro_remove(nacre_distro *distro, nacre_str key, uint64_t now_ms)
{
    write_own(distro, key, NULL, now_ms);
}

void nacre_distro_flush(nacre_distro *distro)
{
    nacre_replica *own = nacre_distro_own(distro);
    distro->flush_ms = NACRE_NEVER;
    if (distro->sent_cursor < own->shard.info.cursor) {
        nacre_transfer_send(distro, 0, own, distro->sent_cursor, false);
        distro->sent_cursor = own->shard.info.cursor;
        nacre_shard_trim(&own->shard, distro->options.removals_max);
    }
}

void nacre_distro_leave(nacre_distro *distro, uint64_t now_ms)
{
    advance(distro, now_ms);
    if (!distro->left) {
        distro->left = true;
        nacre_distro_own(distro)->departs_ms = distro->clock_ms + distro->options.linger_ms;
        nacre_distro_flush(distro);
        nacre_gossip_send(distro, 0, false);
    }
}

static bool is_valid(const nacre_distro_message *message)
{
    return message != NULL && (message->gossip != NULL) + (message->pull != NULL) + (message->changes != NULL) == 1 &&
           (message->changes == NULL || nacre_transfer_is_valid(message->changes));
}

static void answer_pull(nacre_distro *distro, uint64_t peer, const Nacre__Distro__Pull *pull)
{
    nacre_replica *replica = nacre_distro_find(distro, pull->node, pull->boot);
    if (replica != NULL && !replica->damaged && pull->after <= replica->shard.info.cursor) {
        nacre_transfer_send(distro, peer, replica, pull->after, pull->whole);
    }
}

nacre_status nacre_distro_receive(nacre_distro *distro, uint64_t peer, nacre_str message, uint64_t now_ms)
{
    nacre_distro_message *unpacked = nacre__distro__message__unpack(NULL, message.size, (const uint8_t *)message.data);
    if (peer == 0 || !is_valid(unpacked)) {
        nacre__distro__message__free_unpacked(unpacked, NULL);
        return NACRE_INVALID;
    }
    advance(distro, now_ms);
    if (unpacked->changes != NULL) {
        nacre_transfer_receive(distro, peer, unpacked);
    } else {
        if (unpacked->gossip != NULL) {
            nacre_gossip_receive(distro, peer, unpacked->gossip);
        } else {
            answer_pull(distro, peer, unpacked->pull);
        }
        nacre__distro__message__free_unpacked(unpacked, NULL);
    }
    nacre_pulse_judge(distro);
    nacre_gossip_review_start(distro);
    if (distro->gossip_ms == NACRE_NEVER) {
        distro->gossip_ms = distro->clock_ms + distro->options.gossip_interval_ms;
    }
    return NACRE_OK;
}

void nacre_distro_tick(nacre_distro *distro, uint64_t now_ms)
{
    advance(distro, now_ms);
    nacre_pulse_judge(distro);
    nacre_gossip_review_start(distro);
    if (distro->clock_ms >= distro->flush_ms) {
        nacre_distro_flush(distro);
    }
    if (distro->clock_ms >= distro->gossip_ms) {
        bool syncing = distro->start == NACRE_DISTRO_SYNCING;
        uint64_t interval_ms = distro->options.gossip_interval_ms;
        nacre_gossip_send(distro, 0, syncing);
        bool alone = distro->peers.count == 0 && distro->replicas.count == 1;
        distro->gossip_ms =
            alone ? NACRE_NEVER
                  : distro->clock_ms + (syncing ? NACRE_MIN(interval_ms, STARTING_GOSSIP_MS) : interval_ms);
    }
}

uint64_t nacre_distro_deadline(const nacre_distro *distro)
{
    uint64_t due_ms = nacre_pulse_deadline(distro);
    due_ms = NACRE_MIN(due_ms, NACRE_MIN(distro->flush_ms, NACRE_MIN(distro->gossip_ms, distro->start_ms)));
    if (due_ms == NACRE_NEVER) {
        return NACRE_NEVER;
    }
    return distro->host_ms + (due_ms > distro->clock_ms ? due_ms - distro->clock_ms : 0);
}

nacre_distro_start nacre_distro_started(const nacre_distro *distro)
{
    return distro->start;
}

const nacre_shard_info *nacre_distro_shard(const nacre_distro *distro, size_t index)
{
    return index < distro->replicas.count ? &distro->replicas.items[index]->shard.info : NULL;
}
