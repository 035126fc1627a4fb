/* Copying a shard's changes, in chunks if they are many.
 *
 * The sender keeps no state: each chunk is cut from the shard as it is then. A record that changes meanwhile moves to
 * the end of the order, and so comes again in a later chunk. Once a chunk reaches the sender's cursor, the chunks
 * together are the shard at that cursor, provided that no sender was behind the one before it, and that none had
 * forgotten a removal which the receiver still needed. */
#include "core.h"

enum {
    CHANGE_OVERHEAD_BYTES = 16
};

typedef Nacre__Distro__Changes changes_message;
typedef Nacre__Distro__Change change_message;

static ProtobufCBinaryData to_wire(nacre_str text)
{
    return (ProtobufCBinaryData){.len = text.size, .data = (uint8_t *)text.data};
}

void nacre_transfer_send(nacre_distro *distro, uint64_t peer, nacre_replica *replica, uint64_t after, bool whole)
{
    const nacre_shard *shard = &replica->shard;
    if (!whole && after < shard->floor) {
        NACRE_MARK("distro.transfer.whole");
        after = 0;
        whole = true;
    }
    nacre_distro_row row = nacre_pulse_describe(distro, replica);
    changes_message chunk = NACRE__DISTRO__CHANGES__INIT;
    chunk.row = &row;
    chunk.after = after;
    chunk.upto = row.cursor;
    chunk.whole = whole;
    chunk.floor = shard->floor;

    NACRE_ARRAY(change_message) changes = {0};
    size_t size_bytes = 0;
    for (size_t at = nacre_shard_seek(shard, after); at < shard->order.count; at++) {
        nacre_shard_entry entry = shard->order.items[at];
        if (entry.record == NULL) {
            continue;
        }
        size_bytes += CHANGE_OVERHEAD_BYTES + entry.record->key_size + entry.record->value_size;
        if (size_bytes > distro->options.chunk_bytes_max && changes.count > 0) {
            chunk.upto = changes.items[changes.count - 1].number;
            break;
        }
        change_message change = NACRE__DISTRO__CHANGE__INIT;
        change.number = entry.number;
        change.key = to_wire(nacre_record_key_of(entry.record));
        change.value = to_wire(nacre_record_value_of(entry.record));
        change.removed = entry.record->removed;
        NACRE_APPEND(&changes, change);
    }
    chunk.changes = nacre_resize(NULL, changes.count, sizeof *chunk.changes);
    for (; chunk.n_changes < changes.count; chunk.n_changes++) {
        chunk.changes[chunk.n_changes] = &changes.items[chunk.n_changes];
    }
    nacre_distro_message message = NACRE__DISTRO__MESSAGE__INIT;
    message.changes = &chunk;
    nacre_distro_send(distro, peer, &message);
    free(chunk.changes);
    free(changes.items);
}

void nacre_staging_clear(nacre_staging *staging)
{
    for (size_t i = 0; i < staging->chunks.count; i++) {
        nacre__distro__message__free_unpacked(staging->chunks.items[i], NULL);
    }
    free(staging->chunks.items);
    *staging = (nacre_staging){0};
}

static const changes_message *last_staged(const nacre_replica *replica)
{
    const nacre_staging *staging = &replica->staging;
    return staging->chunks.count > 0 ? staging->chunks.items[staging->chunks.count - 1]->changes : NULL;
}

static void pull(nacre_distro *distro, uint64_t peer, nacre_replica *replica)
{
    const changes_message *last = last_staged(replica);
    Nacre__Distro__Pull request = NACRE__DISTRO__PULL__INIT;
    request.node = replica->shard.info.id.node;
    request.boot = replica->shard.info.id.boot;
    request.whole = last != NULL ? last->whole : replica->damaged;
    if (last != NULL) {
        request.after = last->upto;
    } else if (!replica->damaged) {
        request.after = replica->shard.info.cursor;
    }
    replica->pull_peer = peer;
    replica->pull_ms = distro->clock_ms;
    nacre_distro_message message = NACRE__DISTRO__MESSAGE__INIT;
    message.pull = &request;
    nacre_distro_send(distro, peer, &message);
}

void nacre_transfer_compare(nacre_distro *distro, uint64_t peer, nacre_replica *replica, const nacre_distro_row *row)
{
    const nacre_shard_info *info = &replica->shard.info;
    /* Only the writer can say which of two copies is wrong. */
    if (peer == info->id.node && row->cursor == info->cursor && row->digest != info->digest && row->cursor > 0) {
        replica->damaged = true;
    }
    if (row->cursor < info->cursor + !replica->damaged) {
        return;
    }
    if (row->cursor >= replica->ahead_cursor) {
        replica->ahead_cursor = row->cursor;
        replica->ahead_peer = peer;
    }
    /* A peer that we hear may not hear us. After an unanswered pull, the others get a whole interval to offer first. */
    uint64_t interval_ms = distro->options.gossip_interval_ms;
    uint64_t patience_ms = interval_ms / 2 + (peer == replica->pull_peer ? interval_ms : 0);
    if (replica->pull_peer != 0 && distro->clock_ms < replica->pull_ms + patience_ms) {
        return;
    }
    const changes_message *last = last_staged(replica);
    if (last != NULL && row->cursor < last->row->cursor) {
        nacre_staging_clear(&replica->staging); /* the sender has gone quiet, and this peer cannot continue its work */
    }
    if (peer != info->id.node) {
        NACRE_MARK("distro.pull.from_relay");
    }
    pull(distro, peer, replica);
}

bool nacre_transfer_is_valid(const changes_message *changes)
{
    uint64_t previous = changes->after;
    for (size_t i = 0; i < changes->n_changes; i++) {
        if (changes->changes[i]->number <= previous) {
            return false;
        }
        previous = changes->changes[i]->number;
    }
    return changes->row != NULL && previous <= changes->upto && changes->upto <= changes->row->cursor &&
           changes->floor <= changes->row->cursor && changes->row->cursor < UINT64_MAX &&
           (changes->whole || changes->floor <= changes->after) &&
           (changes->n_changes > 0 || changes->upto == changes->row->cursor);
}

static void apply_chunk(nacre_shard *shard, const changes_message *chunk)
{
    for (size_t i = 0; i < chunk->n_changes; i++) {
        const change_message *change = chunk->changes[i];
        if (chunk->whole || change->number > shard->info.cursor || NACRE_MUTANT("late-delta-overwrites")) {
            nacre_str value = nacre_str_at(change->value.data, change->value.len);
            nacre_shard_set(shard, change->number, nacre_str_at(change->key.data, change->key.len),
                            change->removed ? NULL : &value);
        }
    }
}

static void apply(nacre_distro *distro, nacre_replica *replica, nacre_distro_message *const *chunks, size_t count)
{
    nacre_shard *shard = &replica->shard;
    const changes_message *last = chunks[count - 1]->changes;
    if (last->whole) {
        NACRE_ASSERT(last->upto >= shard->info.cursor);
        nacre_shard_begin_whole(shard);
    }
    for (size_t i = 0; i < count; i++) {
        apply_chunk(shard, chunks[i]->changes);
        if (last->whole) {
            shard->floor = NACRE_MAX(shard->floor, chunks[i]->changes->floor);
        }
    }
    if (last->whole) {
        nacre_shard_end_whole(shard);
        replica->damaged = false;
    }
    if (last->upto > shard->info.cursor && !NACRE_MUTANT("replica-keeps-revision")) {
        shard->info.cursor = last->upto;
    }
    nacre_shard_trim(shard, distro->options.removals_max);
}

static bool continues(const nacre_replica *replica, const changes_message *chunk)
{
    const changes_message *last = last_staged(replica);
    return last != NULL && chunk->whole == last->whole && chunk->after == last->upto;
}

static bool can_continue(const nacre_replica *replica, const changes_message *chunk)
{
    /* A whole copy has no use for removals from before it began. */
    uint64_t began = replica->staging.chunks.items[0]->changes->row->cursor;
    return chunk->row->cursor >= last_staged(replica)->row->cursor && chunk->floor <= NACRE_MAX(chunk->after, began) &&
           chunk->row->cursor >= replica->shard.info.cursor;
}

static bool can_begin(const nacre_replica *replica, const changes_message *chunk)
{
    uint64_t cursor = replica->shard.info.cursor;
    if (!chunk->whole) {
        return chunk->after <= cursor &&
               (chunk->upto == chunk->row->cursor || (last_staged(replica) == NULL && chunk->row->cursor > cursor));
    }
    const changes_message *last = last_staged(replica);
    bool repeated = last != NULL && last->whole;
    return chunk->after == 0 && !repeated && chunk->row->cursor >= cursor + !replica->damaged;
}

/* Returns whether the message was kept. */
static bool take(nacre_distro *distro, uint64_t peer, nacre_replica *replica, nacre_distro_message *message)
{
    const changes_message *chunk = message->changes;
    bool complete = chunk->upto == chunk->row->cursor;
    bool continued = continues(replica, chunk);
    if (continued && !can_continue(replica, chunk)) {
        nacre_staging_clear(&replica->staging);
        replica->pull_peer = 0;
        return false;
    }
    if (!continued && !can_begin(replica, chunk)) {
        return false;
    }
    if (!continued && complete) {
        uint64_t before = replica->shard.info.cursor;
        apply(distro, replica, &message, 1);
        if (chunk->whole || replica->shard.info.cursor > before) {
            nacre_staging_clear(&replica->staging);
            replica->pull_peer = 0;
        }
        return false;
    }
    if (!continued) {
        nacre_staging_clear(&replica->staging);
    }
    NACRE_APPEND(&replica->staging.chunks, message);
    if (distro->start_ms != NACRE_NEVER && replica->shard.info.cursor < replica->start_cursor && continued) {
        distro->start_ms = distro->clock_ms + distro->options.sync_timeout_ms; /* a long copy is no reason to give up */
    }
    if (!complete) {
        pull(distro, peer, replica);
        return true;
    }
    NACRE_MARK("distro.transfer.chunked");
    apply(distro, replica, replica->staging.chunks.items, replica->staging.chunks.count);
    nacre_staging_clear(&replica->staging);
    replica->pull_peer = 0;
    return true;
}

void nacre_transfer_receive(nacre_distro *distro, uint64_t peer, nacre_distro_message *message)
{
    nacre_distro_row row = *message->changes->row;
    nacre_replica *replica = nacre_pulse_hear(distro, &row);
    if (replica == NULL || !take(distro, peer, replica, message)) {
        nacre__distro__message__free_unpacked(message, NULL);
    }
    if (replica == NULL) {
        return;
    }
    nacre_transfer_compare(distro, peer, replica, &row);
    /* Deltas that came while a pull was under way did not fit then. */
    if (replica->pull_peer == 0 && replica->ahead_cursor > replica->shard.info.cursor) {
        pull(distro, replica->ahead_peer, replica);
    }
}
