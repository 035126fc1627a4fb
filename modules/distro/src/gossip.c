/* Members swap one row per shard, so idle traffic grows with members and not with records. */
#include "core.h"

void nacre_gossip_send(nacre_distro *distro, uint64_t peer, bool wants_answer)
{
    size_t capacity = distro->replicas.count + distro->expired.count;
    nacre_distro_row *rows = nacre_resize(NULL, capacity, sizeof *rows);
    Nacre__Distro__Gossip gossip = NACRE__DISTRO__GOSSIP__INIT;
    gossip.rows = nacre_resize(NULL, capacity, sizeof *gossip.rows);
    gossip.started = distro->start != NACRE_DISTRO_SYNCING;
    gossip.wants_answer = wants_answer;
    for (size_t i = 0; i < distro->replicas.count; i++) {
        rows[gossip.n_rows++] = nacre_pulse_describe(distro, distro->replicas.items[i]);
    }
    for (size_t i = 0; i < distro->expired.count; i++) {
        nacre_expired *expired = &distro->expired.items[i];
        if (expired->mention) {
            rows[gossip.n_rows++] = nacre_pulse_describe_expired(distro, expired);
            expired->mention = peer != 0;
        }
    }
    for (size_t i = 0; i < gossip.n_rows; i++) {
        gossip.rows[i] = &rows[i];
    }
    nacre_distro_message message = NACRE__DISTRO__MESSAGE__INIT;
    message.gossip = &gossip;
    nacre_distro_send(distro, peer, &message);
    free(gossip.rows);
    free(rows);
}

void nacre_gossip_receive(nacre_distro *distro, uint64_t peer, const Nacre__Distro__Gossip *gossip)
{
    for (size_t i = 0; i < gossip->n_rows; i++) {
        nacre_replica *replica = nacre_pulse_hear(distro, gossip->rows[i]);
        if (replica == NULL) {
            continue;
        }
        /* The goal stops moving, or a busy shard could hold up the start for ever. */
        if (!distro->met_started_peer) {
            replica->start_cursor = NACRE_MAX(replica->start_cursor, gossip->rows[i]->cursor);
        }
        nacre_transfer_compare(distro, peer, replica, gossip->rows[i]);
    }
    distro->met_started_peer |= gossip->started;
    for (size_t i = 0; i < distro->peers.count; i++) {
        distro->peers.items[i].heard |= distro->peers.items[i].node == peer;
    }
    if (gossip->wants_answer) {
        nacre_gossip_send(distro, peer, false);
    }
}

void nacre_gossip_review_start(nacre_distro *distro)
{
    if (distro->start_ms == NACRE_NEVER) {
        return;
    }
    bool holds_all = true;
    for (size_t i = 1; i < distro->replicas.count; i++) {
        holds_all &= distro->replicas.items[i]->shard.info.cursor >= distro->replicas.items[i]->start_cursor;
    }
    bool heard_all = true;
    for (size_t i = 0; i < distro->peers.count; i++) {
        heard_all &= distro->peers.items[i].heard;
    }
    if (holds_all && distro->met_started_peer) {
        distro->start = NACRE_DISTRO_SYNCED;
    } else if ((holds_all && heard_all) || distro->clock_ms >= distro->start_ms) {
        distro->start = NACRE_DISTRO_ALONE;
    } else {
        return;
    }
    distro->start_ms = NACRE_NEVER;
}
