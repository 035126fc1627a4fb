/* One member of a replicated state machine: it drives Raft, the log, checkpoints and the links to its peers.
 * A standalone server is a cluster of one. No event is delivered from inside a call of this header, except that
 * nacre_cluster_open() loads the machines. */
#ifndef NACRE_CLUSTER_H
#define NACRE_CLUSTER_H

#include <nacre/env.h>
#include <nacre/machine.h>
#include <nacre/net.h>
#include <nacre/peer.h>
#include <nacre/raft.h>
#include <nacre/wal.h>

typedef struct nacre_cluster nacre_cluster;
struct nacre_disk;

/* Random, kept in the data directory, and never 0. A member that finds its data out of date takes a new one. */
typedef uint64_t nacre_member_id;

typedef enum nacre_read_mode {
    NACRE_READS_MARKED, /* linearizable; a member cut off from the majority answers from its own copy, marked */
    NACRE_READS_STRICT, /* linearizable, or a failure */
    NACRE_READS_LOCAL,  /* never confirmed, never marked */
} nacre_read_mode;

/* Every value is at least 1. */
typedef struct nacre_cluster_limits {
    uint64_t proposal_timeout_ms;
    uint64_t read_timeout_ms;
    uint64_t request_timeout_ms; /* for an operator's request */
    uint64_t retry_ms;           /* before a leader that was busy is asked again */
    uint64_t cut_off_ms;
    uint64_t stop_timeout_ms;      /* for handing over and settling */
    uint64_t presence_interval_ms; /* how often a member tells its peers how it is */
    uint64_t roll_call_ms;         /* how long a leader listens before it says which voter an empty member replaces */
    uint64_t learner_expiry_ms;    /* a learner that is silent for this long loses its place */
    uint64_t checkpoint_interval_ms;
    size_t checkpoint_bytes;  /* of entries and records: a checkpoint starts early */
    size_t unsaved_bytes_max; /* gathered behind a slow checkpoint: proposals wait */
    size_t proposals_max;
    size_t proposals_bytes_max;
    size_t reads_max;
    size_t scans_max;
} nacre_cluster_limits;

/* Addresses name a member's main port; its peer port is `peer_port_offset` above. Everything is copied. */
typedef struct nacre_cluster_options {
    nacre_address self;
    const nacre_address *seeds; /* the first members, `self` among them; none for a standalone server */
    size_t seed_count;
    bool join; /* `seeds` are members of a running cluster, which is asked to add this one */
    uint16_t peer_port_offset;
    nacre_str secret;
    nacre_read_mode read_mode;
    nacre_cluster_limits limits;
    nacre_raft_options raft;
    nacre_wal_options wal;
    /* Its `id` and `secret` are ignored. Its versions are also those of the entries that this member can apply. */
    nacre_peer_options links;
    const struct nacre_cluster_observer *observer; /* for tests: see cluster/observer.h. Not copied */
} nacre_cluster_options;

nacre_cluster_options nacre_cluster_defaults(void);

typedef enum nacre_freshness {
    NACRE_READ_CURRENT, /* the machines hold every write that was acknowledged before the read began */
    NACRE_READ_STALE,   /* cut off: answer from the machines and mark it, but never with "not found" */
    NACRE_READ_FAILED,
    NACRE_READ_WAITING, /* only as the result of nacre_cluster_read(): the `read` event follows */
} nacre_freshness;

/* The records from `first` to `last`, both included, of one table. */
typedef struct nacre_scan {
    nacre_record_key first;
    nacre_record_key last;
    bool descending;
    size_t skip;
    size_t count_max;
    size_t bytes_max; /* no record is added once the values reach this size */
} nacre_scan;

typedef struct nacre_scan_result {
    nacre_status status;
    const nacre_record *records;
    size_t count;
    size_t total; /* in the whole range */
} nacre_scan_result;

/* Arguments are borrowed for the event. */
typedef struct nacre_cluster_events {
    /* A proposal will not reach `apply` with its token. NACRE_UNKNOWN: it may take effect all the same. Any other
     * status: it never will. The message starts with "outcome unknown: " or "not applied: ". */
    void (*failed)(void *context, uint64_t token, const nacre_error *error);
    void (*read)(void *context, uint64_t token, nacre_freshness freshness);
    void (*scanned)(void *context, uint64_t token, const nacre_scan_result *result);
    /* From a peer's nacre_cluster_send(). */
    void (*received)(void *context, nacre_member_id from, uint8_t channel, nacre_str message);
    /* The members, their links, the leader, or a flag of nacre_cluster_state changed. */
    void (*changed)(void *context);
    /* The outcome of a nacre_cluster_request(), in cluster/admin.h. */
    void (*answered)(void *context, uint64_t token, const nacre_error *error);
    /* The last event. NACRE_OK after nacre_cluster_stop(); else the member cannot go on, and `error` says why.
     * NACRE_NOT_FOUND: an operator has removed it. */
    void (*stopped)(void *context, const nacre_error *error);
} nacre_cluster_events;

/* What a member runs on. All of it outlives the member. */
typedef struct nacre_cluster_host {
    const nacre_env *env;
    const nacre_net *net;
    const struct nacre_disk *disk;
    const nacre_machine *machines;
    size_t machine_count;
    const nacre_cluster_events *events;
    void *context;
} nacre_cluster_host;

/* Recovers the data directory, blocking, and loads the machines. On failure returns NULL, with the cause and the
 * remedy in `error`, and leaves the directory as it was. */
nacre_cluster *nacre_cluster_open(const nacre_cluster_host *host, const nacre_cluster_options *options,
                                  nacre_error *error);

/* Hands over leadership, settles waiting proposals and seals the log; then the `stopped` event follows. */
void nacre_cluster_stop(nacre_cluster *cluster);

/* At any time, once the host has discarded the jobs. Writes nothing and delivers no event, so it is also a crash. */
void nacre_cluster_free(nacre_cluster *cluster);

/* While the secret is rotated, members hold a spare one: they take it from others, but do not prove it. */
typedef struct nacre_cluster_secrets {
    nacre_str proved;
    nacre_str spare; /* or empty */
} nacre_cluster_secrets;

/* Valid until they are next set. */
nacre_cluster_secrets nacre_cluster_get_secrets(const nacre_cluster *cluster);

/* Only for a member that was opened with a secret. They are copied; nacre_peers_set_secrets() says what links do. */
void nacre_cluster_set_secrets(nacre_cluster *cluster, nacre_cluster_secrets secrets);

/* A connection to the peer port. Returns the stream to which the host delivers its events. */
nacre_stream *nacre_cluster_accept(nacre_cluster *cluster, const nacre_accepted *accepted);

/* Replicates `payload` and applies it at most once, from any member. Within 2.5 s the machine's `apply` gets `token`,
 * or `failed` does. With token 0 nobody is told. */
void nacre_cluster_propose(nacre_cluster *cluster, uint8_t machine, nacre_str payload, uint64_t token);

/* The same for an entry that makes room. A full disk admits it for as long as the log's prepared space lasts. */
void nacre_cluster_propose_removal(nacre_cluster *cluster, uint8_t machine, nacre_str payload, uint64_t token);

/* Says whether the machines may be read now. */
NACRE_MUST_CHECK nacre_freshness nacre_cluster_read(nacre_cluster *cluster, uint64_t token);

/* Reads records from the checkpoint, merged with the changes applied before this call. `scanned` follows. */
void nacre_cluster_scan(nacre_cluster *cluster, const nacre_scan *scan, uint64_t token);

/* Sends to a peer, outside Raft and with no promise; false if there is no link or its queue is full. Channels are 1
 * to 254. `bulk` takes the second connection, which keeps large transfers out of the heartbeats' way. */
bool nacre_cluster_send(nacre_cluster *cluster, nacre_member_id to, uint8_t channel, bool bulk, nacre_str message);

typedef struct nacre_member {
    nacre_member_id id; /* 0 for a listed address that has not answered yet */
    nacre_address address;
    bool self;
    bool voter;
    bool linked;
    /* The rest is 0 unless it is linked, as this member always is. */
    uint64_t heard_ms; /* when a frame last came from it */
    uint64_t applied_index;
    uint16_t version_max;
    bool disk_full;
    bool misses_leader; /* a peer that has no link to this member's leader, and so cannot write */
} nacre_member;

typedef struct nacre_cluster_state {
    nacre_member_id self;   /* may change while running; then the machines are cleared and `caught_up` is false */
    nacre_member_id leader; /* 0 if none is known */
    uint64_t boot_id;       /* random, and new at each start */
    uint64_t term;
    uint64_t applied_index;
    bool caught_up;              /* since this start, it has applied all that a leader had committed */
    bool cut_off;                /* out of touch with a majority for 1.5 s */
    const nacre_member *members; /* this one, and any that waits for a place; before formation, those listed */
    size_t member_count;
} nacre_cluster_state;

/* Valid until the next call or turn. */
nacre_cluster_state nacre_cluster_inspect(nacre_cluster *cluster);

/* The highest version that every member supports, by the entries applied so far; 0 before the first. It never falls.
 * Propose an entry of a newer format only once this has reached it. */
uint16_t nacre_cluster_version(const nacre_cluster *cluster);

/* The machines' digests, combined. */
uint64_t nacre_cluster_digest(const nacre_cluster *cluster);

#endif
