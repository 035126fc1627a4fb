/* A member's state, and what the files of this module ask of each other.
 *
 * Inputs only record facts. Nearly every message is derived from those facts during the drain, so a turn's inputs
 * share one reply, and nothing stale waits in a queue. */
#ifndef NACRE_RAFT_CORE_H
#define NACRE_RAFT_CORE_H

#include <nacre/memory.h>
#include <nacre/random.h>

#include "codec.h"
#include "log.h"
#include "members.h"

#define NEVER UINT64_MAX

/* Votes and refusals that wait for a write. Later ones are dropped, as a network might. */
enum {
    HELD_MAX = 4 * NACRE_RAFT_MEMBERS_MAX
};

/* What the disk holds, and what it has been told. */
typedef struct raft_disk {
    uint64_t term;
    uint64_t vote;
    uint64_t durable_index;
    uint64_t issued_index;   /* the entries up to here are in a write, finished or not */
    uint64_t truncate_index; /* for the next write, or 0 */
    bool reset_due;
    bool writing;
    nacre_raft_write write; /* the latest */
    uint64_t write_ms;
    uint64_t write_last_index;
    uint64_t write_cap; /* entries above this were replaced while the write was out */
} raft_disk;

typedef struct raft_membership {
    nacre_raft_members latest; /* in force; its notes point into `encoded` */
    nacre_bytes *encoded;
    uint64_t index;
    size_t voters;
    bool self_votes;
    bool self_voted_before; /* in the membership that `latest` replaces */
    size_t voters_before;
    nacre_bytes *applied; /* as of the applied index */
    uint64_t applied_index;
} raft_membership;

/* An append that a peer has not acknowledged. */
typedef struct raft_flight {
    uint64_t last_index;
    size_t bytes;
} raft_flight;

typedef struct raft_ticket {
    uint64_t boot;
    uint64_t number; /* 0 for none */
} raft_ticket;

/* What a leader knows of another member. */
typedef struct raft_peer {
    uint64_t id;
    bool voter;
    bool leaving;   /* removed, by a change that is not committed yet */
    bool streaming; /* else probing: it gets only empty appends, until one matches */
    bool beat_due;
    bool heard;
    uint64_t heard_ms;
    uint64_t match_index;
    uint64_t next_index;
    uint64_t told_commit;
    raft_flight *flights; /* a ring of `inflight_messages_max` */
    size_t flight_first;
    size_t flight_count;
    size_t flight_bytes;
    uint64_t round;
    raft_ticket read_waiting;
    raft_ticket read_in_round;
    uint64_t snapshot_after_ms;
    uint64_t pin_index; /* if not 0, it is catching up from a snapshot and needs the entries after this one */
    uint64_t pin_until_ms;
} raft_peer;

/* The snapshot that a leader is sending. */
typedef struct raft_sending {
    uint64_t stream; /* 0 for none */
    uint64_t to;
    nacre_raft_checkpoint checkpoint;
    uint64_t offset;
    bool reading; /* else `data` is the chunk at `offset` */
    nacre_bytes *data;
    bool last;
    uint64_t send_ms;
    uint64_t patience_ms; /* before a chunk is sent again */
    uint64_t give_up_ms;
} raft_sending;

/* All zeros unless this member leads. */
typedef struct raft_leading {
    NACRE_ARRAY(raft_peer) peers;
    uint64_t opening_index;
    uint64_t beat_ms;
    uint64_t commit_at_beat[2]; /* at the last heartbeat, and at the one before */
    bool was_alone;
    uint64_t transfer_to;
    uint64_t transfer_until_ms;
    bool take_over_sent;
    uint64_t hand_over_after_ms;
    uint64_t round;
    bool round_open;
    uint64_t round_index;
    uint64_t round_ticket; /* of this member's own reads */
    raft_sending sending;
} raft_leading;

/* What holds between a follower and the leader of this term. All zeros at each new term. */
typedef struct raft_following {
    uint64_t matched_index; /* memory is known to agree with the leader up to here */
    uint64_t told_index;    /* the last acknowledgement sent */
    uint64_t round;
    uint64_t common_index;
    uint64_t first_commit; /* the first commit index heard, or 0 */
    uint64_t stream;       /* the leader's number for its latest snapshot */
    bool reply_due;
    bool refusal_due;
    uint64_t refused_index;
    uint64_t refused_term;
} raft_following;

/* The snapshot that a follower is receiving. */
typedef struct raft_receiving {
    uint64_t stream; /* 0 for none */
    nacre_raft_checkpoint checkpoint;
    uint64_t offset; /* of the next chunk */
    bool writing;
    bool installing; /* the last chunk is with the host, so the log must stand still */
    uint64_t give_up_ms;
} raft_receiving;

/* This member's own reads. Each ticket stands for all those before it. */
typedef struct raft_reads {
    uint64_t boot;
    uint64_t issued;
    uint64_t asked; /* of the present leader */
    uint64_t ask_again_ms;
    uint64_t confirmed;
    uint64_t confirmed_index;
    uint64_t reported;
} raft_reads;

typedef struct raft_held {
    uint64_t to;
    raft_message message; /* without pointers */
} raft_held;

typedef NACRE_ARRAY(nacre_raft_entry) raft_entries;
typedef NACRE_ARRAY(nacre_raft_task) raft_tasks;

/* What the last drain returned. It has its own references, so inputs cannot pull anything from under the host. */
typedef struct raft_outputs {
    nacre_buf wire;
    NACRE_ARRAY(nacre_raft_packet) packets;
    raft_entries written;
    raft_entries committed;
    raft_tasks tasks;
} raft_outputs;

struct nacre_raft {
    nacre_raft_options options;
    uint64_t id;
    nacre_random random;
    uint64_t now_ms;

    nacre_raft_role role;
    uint64_t term;
    uint64_t vote;
    uint64_t leader;
    uint64_t contact_ms;
    uint64_t election_ms;
    bool awaiting_vote_write;
    NACRE_ARRAY(uint64_t) ballots; /* the other voters who have granted this election */

    raft_log log;
    uint64_t inherited_index; /* the last entry when this member last stood for election */
    uint64_t commit_index;
    uint64_t applied_index;
    uint64_t checkpoint_index;
    uint64_t truncations;
    bool caught_up;

    raft_disk disk;
    raft_membership members;
    raft_leading leading;
    raft_following following;
    raft_receiving receiving;
    raft_reads reads;
    uint64_t streams;

    NACRE_ARRAY(raft_held) held;
    raft_tasks tasks; /* for the next drain */
    raft_outputs out;
    NACRE_ARRAY(raft_wire_entry) wire_entries; /* room for the append being encoded */
    NACRE_ARRAY(raft_wire_entry *) wire_pointers;
    nacre_error halted;
};

static inline bool is_halted(const nacre_raft *raft)
{
    return raft->halted.status != NACRE_OK;
}

static inline bool is_leading(const nacre_raft *raft)
{
    return raft->role == NACRE_RAFT_LEADER && !is_halted(raft);
}

static inline bool vote_is_durable(const nacre_raft *raft)
{
    return raft->disk.term == raft->term && raft->disk.vote == raft->vote;
}

static inline bool members_committed(const nacre_raft *raft)
{
    return raft->members.index <= raft->commit_index;
}

static inline bool is_lone_voter(const nacre_raft *raft)
{
    return raft->members.self_votes && raft->members.voters == 1;
}

/* Only from then on does a leader know that its commit index covers all that earlier leaders committed. */
static inline bool committed_in_term(const nacre_raft *raft)
{
    return log_term(&raft->log, raft->commit_index) == raft->term;
}

static inline bool in_touch(const nacre_raft *raft, const raft_peer *peer)
{
    return peer->heard && raft->now_ms - peer->heard_ms < raft->options.election_min_ms;
}

static inline bool is_current(const nacre_raft *raft, const raft_peer *peer)
{
    const raft_leading *leading = &raft->leading;
    return in_touch(raft, peer) && peer->match_index >= NACRE_MAX(leading->commit_at_beat[1], leading->opening_index);
}

static inline bool needs_snapshot(const nacre_raft *raft, const raft_peer *peer)
{
    return peer->next_index <= raft->log.base_index;
}

static inline void set_time(nacre_raft *raft, uint64_t now_ms)
{
    NACRE_ASSERT(now_ms >= raft->now_ms);
    raft->now_ms = now_ms;
}

/* drain.c */
void nacre_raft_send(nacre_raft *raft, uint64_t to, const raft_message *message); /* only during a drain */
void nacre_raft_send_when_durable(nacre_raft *raft, uint64_t to, const raft_message *message);
void nacre_raft_add_task(nacre_raft *raft, nacre_raft_task task);
void nacre_raft_free_outputs(nacre_raft *raft);

/* disk.c: every change to the log, with what it means for the disk and the membership. */
void nacre_raft_append(nacre_raft *raft, uint64_t term, nacre_raft_entry_type type, nacre_bytes *payload);
void nacre_raft_truncate(nacre_raft *raft, uint64_t index);
void nacre_raft_restart_log(nacre_raft *raft, const nacre_raft_checkpoint *checkpoint);
const nacre_raft_write *nacre_raft_next_write(nacre_raft *raft);
void nacre_raft_compact(nacre_raft *raft);

/* membership.c */
void nacre_raft_set_applied_members(nacre_raft *raft, nacre_bytes *encoded, uint64_t index);
void nacre_raft_reload_members(nacre_raft *raft);

/* election.c */
void nacre_raft_arm_election(nacre_raft *raft);
void nacre_raft_step_down(nacre_raft *raft);
void nacre_raft_enter_term(nacre_raft *raft, uint64_t term);
void nacre_raft_on_vote(nacre_raft *raft, uint64_t from, const raft_message *request);
void nacre_raft_on_vote_reply(nacre_raft *raft, uint64_t from, const raft_message *reply);
void nacre_raft_run_election(nacre_raft *raft);

/* leader.c */
void nacre_raft_begin_leading(nacre_raft *raft);
void nacre_raft_end_leading(nacre_raft *raft);
void nacre_raft_run_leader(nacre_raft *raft);

/* peers.c */
raft_peer *nacre_raft_peer(const nacre_raft *raft, uint64_t id); /* NULL unless it is a peer of this leader */
void nacre_raft_update_peers(nacre_raft *raft);
void nacre_raft_drop_leaving_peers(nacre_raft *raft);
/* The highest value that a majority of the voters has reached; `field` is the offset of a uint64_t in raft_peer. */
uint64_t nacre_raft_majority_value(const nacre_raft *raft, uint64_t own_value, size_t field);

/* replication.c */
void nacre_raft_probe_from(raft_peer *peer, uint64_t next_index);
void nacre_raft_replicate(nacre_raft *raft, raft_peer *peer, uint64_t common_index);
void nacre_raft_on_append_reply(nacre_raft *raft, raft_peer *peer, const raft_message *reply);
uint64_t nacre_raft_common_index(const nacre_raft *raft);

/* follower.c */
void nacre_raft_follow(nacre_raft *raft, uint64_t leader);
void nacre_raft_on_append(nacre_raft *raft, const raft_message *append);
void nacre_raft_answer_leader(nacre_raft *raft);

/* reads.c */
void nacre_raft_on_read(raft_peer *peer, const raft_message *request);
void nacre_raft_on_read_reply(nacre_raft *raft, const raft_message *reply);
void nacre_raft_run_read_rounds(nacre_raft *raft);
void nacre_raft_ask_for_reads(nacre_raft *raft);

/* snapshot_send.c */
void nacre_raft_run_sending(nacre_raft *raft);
void nacre_raft_end_sending(nacre_raft *raft);
void nacre_raft_sending_failed(nacre_raft *raft);
void nacre_raft_on_chunk_reply(nacre_raft *raft, const raft_peer *peer, const raft_message *reply);

/* snapshot_receive.c */
void nacre_raft_on_chunk(nacre_raft *raft, const raft_message *chunk);
void nacre_raft_discard_received(nacre_raft *raft);

#endif
