/* One member of a Raft group that agrees on a sequence of opaque entries.
 *
 * It has no clock, network or disk. Inputs change memory and call nothing back; once per turn of its loop the host
 * calls nacre_raft_drain() and does what the output says. Times are milliseconds of a clock that never goes back.
 * Arguments are borrowed, and the member takes its own reference to any nacre_bytes that it keeps. */
#ifndef NACRE_RAFT_H
#define NACRE_RAFT_H

#include <nacre/buf.h>
#include <nacre/bytes.h>
#include <nacre/status.h>

typedef struct nacre_raft nacre_raft;

/* ---- Entries and membership ---- */

/* These numbers are stored and sent. */
typedef enum nacre_raft_entry_type {
    NACRE_RAFT_COMMAND = 0, /* from nacre_raft_propose() */
    NACRE_RAFT_OPENING = 1, /* empty: a leader's first entry */
    NACRE_RAFT_MEMBERS = 2, /* the whole membership, encoded; entry 1 always repeats the founding one */
} nacre_raft_entry_type;

typedef struct nacre_raft_entry {
    uint64_t index; /* from 1 */
    uint64_t term;
    nacre_raft_entry_type type;
    nacre_bytes *payload; /* may be NULL when empty */
} nacre_raft_entry;

enum {
    NACRE_RAFT_MEMBERS_MAX = 16,
    NACRE_RAFT_MEMBERS_BYTES_MAX = 64 * 1024 /* encoded, with all notes */
};

typedef struct nacre_raft_member {
    uint64_t id;    /* never 0, and never used again after its disk is lost */
    bool voter;     /* else a learner, which gets the log and counts for nothing */
    nacre_str note; /* the host's, such as an address */
} nacre_raft_member;

typedef struct nacre_raft_members {
    size_t count;
    nacre_raft_member items[NACRE_RAFT_MEMBERS_MAX];
    nacre_str note; /* the host's, about the whole group */
} nacre_raft_members;

/* The ids must differ, and one member at least must be a voter. */
nacre_bytes *nacre_raft_members_encode(const nacre_raft_members *members);

/* False for anything but a valid membership. The notes point into `encoded`. */
NACRE_MUST_CHECK bool nacre_raft_members_decode(nacre_str encoded, nacre_raft_members *members);

/* NULL if absent. */
const nacre_raft_member *nacre_raft_members_find(const nacre_raft_members *members, uint64_t id);

/* What the host stores with its state, atomically, so that the log up to `index` is no longer needed. */
typedef struct nacre_raft_checkpoint {
    uint64_t index;
    uint64_t term;
    nacre_bytes *members; /* encoded, as of `index` */
} nacre_raft_checkpoint;

/* ---- Starting ---- */

/* Every value is at least 1. A limit in bytes always lets one entry through. */
typedef struct nacre_raft_options {
    uint64_t heartbeat_ms;
    uint64_t election_min_ms;     /* above `heartbeat_ms`; also how long a transfer may take */
    uint64_t election_max_ms;     /* also how long a leader lasts without a majority */
    uint64_t disk_stall_ms;       /* a leader whose write takes this long hands over */
    uint64_t snapshot_timeout_ms; /* a snapshot that makes no progress for this long is given up */
    size_t entry_bytes_max;
    size_t message_entries_max;
    size_t message_bytes_max;
    size_t inflight_messages_max; /* sent to one member, and not yet on its disk */
    size_t inflight_bytes_max;
    size_t write_bytes_max;
    size_t apply_entries_max; /* per drain */
    size_t chunk_bytes_max;
    size_t log_retained_bytes; /* checkpointed entries stay for members that lack them, until the log is this large */
    size_t log_bytes_max;      /* proposals are refused while the log in memory is this large */
} nacre_raft_options;

nacre_raft_options nacre_raft_defaults(void);

/* What the host recovered and synced. A founder starts with only `id`, `seed` and `checkpoint.members`, the same on
 * every founder. Any other new member starts without members, answers whoever calls, and learns them from a leader. */
typedef struct nacre_raft_start {
    uint64_t id;
    uint64_t seed; /* random, and new at each start */
    uint64_t term;
    uint64_t vote;
    nacre_raft_checkpoint checkpoint; /* the host's state is loaded from it */
    /* Consecutive. They either hold the checkpoint's index and term, or begin just after it. */
    const nacre_raft_entry *entries;
    size_t entry_count;
} nacre_raft_start;

/* Returns NULL, and fills `error`, if `start` contradicts itself or holds an entry of an unknown type. A lone voter
 * leads as soon as its first write completes. */
nacre_raft *nacre_raft_new(const nacre_raft_options *options, const nacre_raft_start *start, uint64_t now_ms,
                           nacre_error *error);
void nacre_raft_free(nacre_raft *raft);

/* ---- Outputs ---- */

/* One write is out at a time; what arrives meanwhile forms the next. Store the parts in the order of the fields, sync,
 * and call nacre_raft_persisted(). A crash may keep any prefix. On a full disk, hold the write until there is room. */
typedef struct nacre_raft_write {
    bool vote_changed; /* `term` or `vote` differs from the last write's; both are always set */
    uint64_t term;
    uint64_t vote;
    uint64_t reset_index; /* if not 0: a snapshot was installed, so drop every entry; the log goes on after this one */
    uint64_t reset_term;
    uint64_t truncate_index; /* if not 0: drop this entry and all later ones */
    const nacre_raft_entry *entries;
    size_t entry_count;
} nacre_raft_write;

/* Safe to send at once. It may be lost, repeated, delayed or reordered. */
typedef struct nacre_raft_packet {
    uint64_t to;
    bool bulk; /* a snapshot chunk, best kept out of the heartbeats' way */
    nacre_str bytes;
} nacre_raft_packet;

/* A snapshot is the host's checkpoint as a stream of bytes. A member sends one at a time and receives one at a time.
 * Each stream has a new number, and one READ or WRITE out at most. Answers for a stream that has ended are ignored. */
typedef enum nacre_raft_task_type {
    /* Read the next bytes, about `size_max` of them, and call nacre_raft_snapshot_read(). At offset 0, first open the
     * latest checkpoint, which is no older than the last one given to nacre_raft_checkpointed(). */
    NACRE_RAFT_SNAPSHOT_READ,
    /* Close the stream that was being read. */
    NACRE_RAFT_SNAPSHOT_CLOSE,
    /* Add `data`, whose checksum was good, to a new checkpoint that begins at offset 0, and call
     * nacre_raft_snapshot_written(). If `last`, first make it durably the host's checkpoint and load the state from it;
     * from that task until its answer, no entry is handed out to apply and the stream is never discarded. */
    NACRE_RAFT_SNAPSHOT_WRITE,
    /* Delete what was written of the stream. */
    NACRE_RAFT_SNAPSHOT_DISCARD,
} nacre_raft_task_type;

typedef struct nacre_raft_task {
    nacre_raft_task_type type;
    uint64_t stream;
    uint64_t offset;
    size_t size_max;                  /* READ */
    nacre_bytes *data;                /* WRITE */
    bool last;                        /* WRITE */
    nacre_raft_checkpoint checkpoint; /* WRITE */
} nacre_raft_task;

/* Everything here stays valid until the next drain, whatever inputs come in between. */
typedef struct nacre_raft_output {
    const nacre_raft_write *write; /* or NULL */
    const nacre_raft_packet *packets;
    size_t packet_count;
    /* Of every type, in order, each once. Apply them all now, before `tasks`. They may not be on this disk yet. */
    const nacre_raft_entry *committed;
    size_t committed_count;
    const nacre_raft_task *tasks; /* in order */
    size_t task_count;
    /* If not 0: reads with tickets up to this one may be answered once `read_index` is applied. */
    uint64_t read_ticket;
    uint64_t read_index;
    /* Drain again at this time, or after any input. UINT64_MAX for an idle lone voter. */
    uint64_t deadline_ms;
    /* If not NULL, the member has stopped for good and the rest is empty. NACRE_MISSING: its disk holds less than it
     * once acknowledged, so it may only return empty, under a new id. NACRE_CONFLICT: a leader contradicts a committed
     * entry. NACRE_UNSUPPORTED: a leader sent an entry of an unknown type. */
    const nacre_error *halted;
} nacre_raft_output;

/* Runs the timers that are due, and returns the work that the inputs since the last drain have caused. */
nacre_raft_output nacre_raft_drain(nacre_raft *raft, uint64_t now_ms);

/* ---- Inputs ---- */

/* Takes a packet from any member of this group, listed in the membership or not; the host vouches for `from`. Safe on
 * any bytes: NACRE_INVALID, NACRE_CORRUPT (a chunk's checksum) and NACRE_UNSUPPORTED change nothing. */
NACRE_MUST_CHECK nacre_status nacre_raft_receive(nacre_raft *raft, uint64_t from, nacre_str packet, uint64_t now_ms);

/* A hint that the connection to `peer` broke. If that is the leader, an election starts early; a wrong hint is safe. */
void nacre_raft_link_closed(nacre_raft *raft, uint64_t peer, uint64_t now_ms);

/* Appends `payload` to the leader's log and sets `index`. The entry is safe only once a drain reports it committed; a
 * later leader may put another at that index. Fails with NACRE_NOT_LEADER, NACRE_TOO_LARGE, or NACRE_BUSY while the log
 * is full or leadership is being handed over. */
NACRE_MUST_CHECK nacre_status nacre_raft_propose(nacre_raft *raft, nacre_bytes *payload, uint64_t *index);

/* Starts a linearizable read on any member, and returns its ticket, which is higher than all before. The member keeps
 * trying, through any change of leader, until a drain confirms the ticket; giving up is the host's business. */
uint64_t nacre_raft_read(nacre_raft *raft);

/* True if a read needs no ticket: this member is the only voter, and has handed out all that is committed. */
bool nacre_raft_can_read_now(const nacre_raft *raft);

/* The write that was out is on disk. */
void nacre_raft_persisted(nacre_raft *raft);

/* The checkpoint for the state after the entries handed out so far; `members` is borrowed until the next input or
 * drain. Begin to store it only when the log allows, which a completed write can change, and report it when stored. */
nacre_raft_checkpoint nacre_raft_applied(const nacre_raft *raft);
bool nacre_raft_may_checkpoint(const nacre_raft *raft, uint64_t index);
void nacre_raft_checkpointed(nacre_raft *raft, uint64_t index);

/* Answers to tasks. `checkpoint` describes what is being read, and is used at offset 0 only. `data` may be empty if
 * `last`. A failure ends the stream, with no CLOSE or DISCARD to follow, and must leave the host's state as it was. */
void nacre_raft_snapshot_read(nacre_raft *raft, uint64_t stream, const nacre_raft_checkpoint *checkpoint,
                              nacre_bytes *data, bool last);
void nacre_raft_snapshot_written(nacre_raft *raft, uint64_t stream);
void nacre_raft_snapshot_failed(nacre_raft *raft, uint64_t stream);

/* Proposes `next` as the whole membership; it takes effect when appended. One member at most may gain or lose a vote,
 * while learners and notes change freely. Add a member as a learner, and promote it once its progress is `current`. A
 * leader that takes its own vote away hands over when that commits. A removed member idles, and may never hear of it.
 * Fails with NACRE_NOT_LEADER, NACRE_ILLEGAL, NACRE_TOO_LARGE, or NACRE_BUSY until the last change and an entry of this
 * term are committed. */
NACRE_MUST_CHECK nacre_status nacre_raft_change(nacre_raft *raft, const nacre_raft_members *next, uint64_t *index);

/* Starts an election now, without a pre-vote, unless this member leads or has no vote. It deposes a healthy leader. */
void nacre_raft_campaign(nacre_raft *raft, uint64_t now_ms);

/* Hands leadership to the voter `to`, or with 0 to the best placed one. Fails with NACRE_NOT_LEADER, or NACRE_NOT_FOUND
 * if no such other voter is in touch. */
NACRE_MUST_CHECK nacre_status nacre_raft_transfer(nacre_raft *raft, uint64_t to, uint64_t now_ms);

/* ---- Inspection: cheap, and pointers last until the next input or drain ---- */

typedef enum nacre_raft_role {
    NACRE_RAFT_FOLLOWER,
    NACRE_RAFT_PRE_CANDIDATE,
    NACRE_RAFT_CANDIDATE,
    NACRE_RAFT_LEADER,
} nacre_raft_role;

typedef struct nacre_raft_state {
    uint64_t id;
    nacre_raft_role role;
    uint64_t leader; /* 0 if none is known */
    uint64_t term;
    uint64_t vote;
    uint64_t durable_term; /* a crash may take `term` and `vote` back to these, and no further */
    uint64_t durable_vote;
    uint64_t first_index; /* memory holds the entries from here to `last_index` */
    uint64_t last_index;
    uint64_t durable_index; /* up to here the disk agrees with memory */
    uint64_t commit_index;
    uint64_t applied_index; /* handed out by drains */
    uint64_t checkpoint_index;
    uint64_t members_index; /* where the membership in force comes from; committed if not above `commit_index` */
    uint64_t transfer_to;   /* 0 unless this leader is handing over */
    uint64_t truncations;   /* counts the times that entries were replaced, by a leader's or by a snapshot */
    size_t log_bytes;
    bool caught_up; /* since this start, it has once applied all that a leader had committed in its own term */
} nacre_raft_state;

nacre_raft_state nacre_raft_inspect(const nacre_raft *raft);

/* When a leader last had answers from a majority, or another member last heard a leader; at first, the start. */
uint64_t nacre_raft_contact_ms(const nacre_raft *raft, uint64_t now_ms);

/* The membership in force, which is the latest in the log. Empty until a new member learns it. */
const nacre_raft_members *nacre_raft_membership(const nacre_raft *raft);

/* NULL outside `first_index` to `last_index`. */
const nacre_raft_entry *nacre_raft_entry_at(const nacre_raft *raft, uint64_t index);

/* Also knows the entry just before `first_index`; 0 for any other that is not in memory. */
uint64_t nacre_raft_term_at(const nacre_raft *raft, uint64_t index);

typedef struct nacre_raft_progress {
    uint64_t match_index; /* known to be on its disk */
    uint64_t heard_ms;    /* its last answer to this leader, or 0 */
    bool snapshotting;
    bool current; /* it answers, and holds what was committed a heartbeat ago */
} nacre_raft_progress;

/* False unless this member leads and `id` is a member, itself included. */
NACRE_MUST_CHECK bool nacre_raft_progress_of(const nacre_raft *raft, uint64_t id, nacre_raft_progress *progress);

/* These numbers are sent. */
typedef enum nacre_raft_message_type {
    NACRE_RAFT_PRE_VOTE = 1,
    NACRE_RAFT_PRE_VOTE_REPLY,
    NACRE_RAFT_VOTE,
    NACRE_RAFT_VOTE_REPLY,
    NACRE_RAFT_APPEND, /* a heartbeat, if it has no entries */
    NACRE_RAFT_APPEND_REPLY,
    NACRE_RAFT_CHUNK,
    NACRE_RAFT_CHUNK_REPLY,
    NACRE_RAFT_READ,
    NACRE_RAFT_READ_REPLY,
    NACRE_RAFT_TAKE_OVER,
} nacre_raft_message_type;

typedef struct nacre_raft_summary {
    nacre_raft_message_type type;
    uint64_t term;
    uint64_t index; /* of an APPEND_REPLY that is not refused: the last entry that it acknowledges */
    bool refused;
} nacre_raft_summary;

/* False if the packet is not valid. */
NACRE_MUST_CHECK bool nacre_raft_peek(nacre_str packet, nacre_raft_summary *summary);

/* Adds a few words on any packet to `text`, for traces: "append term=3 after=7/2 entries=1 commit=7". */
void nacre_raft_describe(nacre_str packet, nacre_buf *text);

#endif
