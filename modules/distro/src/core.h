/* Distro's state. pulse.c judges which shards are alive, gossip.c compares them, and transfer.c copies them. */
#ifndef NACRE_DISTRO_CORE_H
#define NACRE_DISTRO_CORE_H

#include <nacre/buf.h>
#include <nacre/loop.h>

#include "distro.pb-c.h"
#include "shard.h"

typedef Nacre__Distro__Row nacre_distro_row;
typedef Nacre__Distro__Message nacre_distro_message;

/* Chunks that have come so far. They apply together, or not at all. */
typedef struct nacre_staging {
    NACRE_ARRAY(nacre_distro_message *) chunks;
} nacre_staging;

/* A shard, and all that this member knows about it. */
typedef struct nacre_replica {
    nacre_shard shard;

    uint64_t pulse;
    uint64_t pulse_ms;   /* when that pulse left its writer, at the latest */
    uint64_t departs_ms; /* when it expires for having departed, or NACRE_NEVER */

    nacre_staging staging;
    uint64_t ahead_peer; /* the peer with the highest cursor heard of, and that cursor */
    uint64_t ahead_cursor;
    uint64_t pull_peer; /* who was last asked and has not answered, or 0 */
    uint64_t pull_ms;
    bool damaged;          /* its digest differs from its writer's at the same cursor */
    uint64_t start_cursor; /* the start waits for this one */
} nacre_replica;

/* So that a member which still holds an expired shard cannot bring it back. */
typedef struct nacre_expired {
    nacre_shard_id id;
    uint64_t pulse;
    bool mention; /* a peer still holds it: say in the next gossip that it has expired */
} nacre_expired;

typedef struct nacre_distro_peer {
    uint64_t node;
    bool heard;
} nacre_distro_peer;

struct nacre_distro {
    nacre_distro_options options;
    nacre_distro_events events;
    void *context;

    /* Every time below is on a clock that stands still while the process is paused. */
    uint64_t clock_ms;
    uint64_t host_ms; /* the host's time at `clock_ms` */

    NACRE_ARRAY(nacre_replica *) replicas; /* the process's own shard first */
    NACRE_ARRAY(nacre_expired) expired;
    NACRE_ARRAY(nacre_distro_peer) peers;

    uint64_t sent_cursor;
    uint64_t flush_ms;
    uint64_t gossip_ms;
    bool left;

    nacre_distro_start start;
    uint64_t start_ms; /* when the start gives up, or NACRE_NEVER before the peers are known */
    bool met_started_peer;

    nacre_buf packed;
};

static inline nacre_replica *nacre_distro_own(const nacre_distro *distro)
{
    return distro->replicas.items[0];
}

nacre_replica *nacre_distro_find(const nacre_distro *distro, uint64_t node, uint64_t boot);
nacre_replica *nacre_distro_add(nacre_distro *distro, nacre_shard_id id);
void nacre_replica_free(nacre_replica *replica);

/* To `peer`, or to every peer if that is 0. */
void nacre_distro_send(nacre_distro *distro, uint64_t peer, const nacre_distro_message *message);

/* pulse.c */

/* Each row of the process's own shard is a new pulse. */
nacre_distro_row nacre_pulse_describe(nacre_distro *distro, nacre_replica *replica);
nacre_distro_row nacre_pulse_describe_expired(const nacre_distro *distro, const nacre_expired *expired);

/* Returns the replica that the row is about; NULL if that is the process's own, or has expired. */
nacre_replica *nacre_pulse_hear(nacre_distro *distro, const nacre_distro_row *row);

/* Silences, revives and expires shards. */
void nacre_pulse_judge(nacre_distro *distro);
uint64_t nacre_pulse_deadline(const nacre_distro *distro);

/* gossip.c */

void nacre_gossip_send(nacre_distro *distro, uint64_t peer, bool wants_answer);
void nacre_gossip_receive(nacre_distro *distro, uint64_t peer, const Nacre__Distro__Gossip *gossip);
void nacre_gossip_review_start(nacre_distro *distro);

/* transfer.c */

void nacre_transfer_send(nacre_distro *distro, uint64_t peer, nacre_replica *replica, uint64_t after, bool whole);

/* `peer` has the shard as `row` says: pulls from it if that helps. */
void nacre_transfer_compare(nacre_distro *distro, uint64_t peer, nacre_replica *replica, const nacre_distro_row *row);

bool nacre_transfer_is_valid(const Nacre__Distro__Changes *changes);

/* Takes `message`. */
void nacre_transfer_receive(nacre_distro *distro, uint64_t peer, nacre_distro_message *message);
void nacre_staging_clear(nacre_staging *staging);

#endif
