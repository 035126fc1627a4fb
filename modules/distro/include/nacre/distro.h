/* Replication of opaque records that each have one writer. Available under any partition.
 *
 * Each process writes only its own shard, and keeps a replica of every other. A replica is an exact copy of its shard
 * at some change number, so members never overwrite each other. Time arrives as an argument, and messages leave
 * through `send`. */
#ifndef NACRE_DISTRO_H
#define NACRE_DISTRO_H

#include <nacre/status.h>
#include <nacre/str.h>

typedef struct nacre_distro nacre_distro;

typedef struct nacre_shard_id {
    uint64_t node;
    uint64_t boot; /* random, and new at each start */
} nacre_shard_id;

typedef struct nacre_shard_info {
    nacre_shard_id id;
    bool own;
    bool silent;     /* no pulse for a while, or its writer has said goodbye or started again */
    uint64_t cursor; /* the last change that this copy holds */
    uint64_t digest;
    size_t record_count;
} nacre_shard_info;

/* One record of one shard, borrowed for the event. */
typedef struct nacre_distro_change {
    const nacre_shard_info *shard;
    nacre_str key;
    nacre_str value;
    bool removed;
    /* The user's own pointer for this record: NULL for a new one, then whatever the event stores here. */
    void **attachment;
} nacre_distro_change;

/* No event calls a function of this header that changes anything. */
typedef struct nacre_distro_events {
    /* A record was added, replaced or removed, in any shard, this process's own included. The key and value stay
     * where they are until the next event for that record has returned, so the user need not copy them. A delta, a
     * whole shard or an expiry is delivered within one call. */
    void (*changed)(void *context, const nacre_distro_change *change);
    /* `shard->silent` flipped. */
    void (*silence)(void *context, const nacre_shard_info *shard);
    /* A message may be lost, repeated or overtaken. False if it could not even be queued. */
    bool (*send)(void *context, uint64_t peer, bool bulk, nacre_str message);
} nacre_distro_events;

typedef struct nacre_distro_options {
    nacre_shard_id self;
    uint64_t seed;
    uint64_t delta_delay_ms; /* changes wait at most this long for company */
    uint64_t gossip_interval_ms;
    uint64_t silent_after_ms;
    uint64_t expire_after_ms; /* of silence */
    uint64_t linger_ms;       /* after a goodbye, or a new boot of the same node */
    uint64_t sync_timeout_ms; /* the longest that a starting member waits for its peers' shards */
    size_t removals_max;      /* remembered per shard; a replica from before the oldest gets the whole shard */
    size_t chunk_bytes_max;   /* of the records in one message, which holds at least one */
} nacre_distro_options;

nacre_distro_options nacre_distro_defaults(void);

nacre_distro *nacre_distro_new(const nacre_distro_options *options, const nacre_distro_events *events, void *context,
                               uint64_t now_ms);

/* Delivers no event. */
void nacre_distro_free(nacre_distro *distro);

/* Names the other members. One whose node id is not known yet is 0: nothing is sent to it, but it is waited for. */
void nacre_distro_set_peers(nacre_distro *distro, const uint64_t *peers, size_t count, uint64_t now_ms);

/* A link to `peer` has just come up: compare shards now, and not at the next interval. */
void nacre_distro_greet(nacre_distro *distro, uint64_t peer, uint64_t now_ms);

/* Change this process's shard. `changed` is delivered before they return, unless nothing changes. */
void nacre_distro_put(nacre_distro *distro, nacre_str key, nacre_str value, uint64_t now_ms);
void nacre_distro_remove(nacre_distro *distro, nacre_str key, uint64_t now_ms);

/* Sends the waiting changes now, so that they travel ahead of a reply. */
void nacre_distro_flush(nacre_distro *distro);

/* Says goodbye. The shard is frozen: later changes are ignored, and the peers keep it for `linger_ms`. */
void nacre_distro_leave(nacre_distro *distro, uint64_t now_ms);

/* Fails with NACRE_INVALID, changing nothing, if the message cannot be read. */
NACRE_MUST_CHECK nacre_status nacre_distro_receive(nacre_distro *distro, uint64_t peer, nacre_str message,
                                                   uint64_t now_ms);

/* Call nacre_distro_tick() at nacre_distro_deadline(), which any other call may move. */
void nacre_distro_tick(nacre_distro *distro, uint64_t now_ms);
uint64_t nacre_distro_deadline(const nacre_distro *distro);

typedef enum nacre_distro_start {
    NACRE_DISTRO_SYNCING,
    NACRE_DISTRO_SYNCED, /* it holds every shard that a peer which had itself finished starting knew of */
    NACRE_DISTRO_ALONE,  /* there was no such peer, or none answered in time */
} nacre_distro_start;

/* How the start went. It leaves NACRE_DISTRO_SYNCING once, after the first nacre_distro_set_peers(). */
nacre_distro_start nacre_distro_started(const nacre_distro *distro);

/* The shards held, own first. `index` counts from 0; NULL past the last. Valid until the next change. */
const nacre_shard_info *nacre_distro_shard(const nacre_distro *distro, size_t index);

#endif
