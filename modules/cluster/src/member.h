/* A member's state, and the calls between the files of this module, in a section for each file.
 *
 * Inputs change memory and wake the member. All else happens in its turn (cluster.c), where each file takes a step
 * and returns when it next needs one. */
#ifndef NACRE_CLUSTER_MEMBER_H
#define NACRE_CLUSTER_MEMBER_H

#include <inttypes.h>

#include <nacre/cluster/admin.h>
#include <nacre/cluster/facts.h>
#include <nacre/cluster/figures.h>
#include <nacre/cluster/observer.h>
#include <nacre/slots.h>
#include <nacre/storage.h>

#include "changes.h"
#include "cluster.pb-c.h"
#include "roster.h"

/* How a member's id is printed. */
#define MEMBER_ID "%016" PRIx64

/* ---- errands.c: blocking work on the store lane ---- */

/* What belongs to that lane. The loop touches it only while no errand is out. */
typedef struct nacre_shelf {
    const nacre_disk *disk;
    nacre_store *store;
    nacre_snapshot *outgoing;
    bool lost; /* an install failed too late to go on with the old checkpoint, so the store may only be freed */
} nacre_shelf;

typedef struct nacre_errand nacre_errand;

typedef struct nacre_errand_kind {
    nacre_status (*work)(nacre_errand *errand, nacre_shelf *shelf);
    void (*done)(nacre_errand *errand, nacre_cluster *cluster); /* not once the member has failed; may be NULL */
    void (*release)(nacre_errand *errand);                      /* of what it holds; always */
} nacre_errand_kind;

/* The first field of a struct on the heap, which is freed afterwards. */
struct nacre_errand {
    nacre_job job;
    const nacre_errand_kind *kind;
    nacre_cluster *cluster;
    nacre_error error; /* how the work went */
};

void nacre_errand_submit(nacre_cluster *cluster, nacre_errand *errand, const nacre_errand_kind *kind);

/* Frees on the store lane what would make a long turn. */
void nacre_errand_sweep(nacre_cluster *cluster, void *garbage, void (*free_garbage)(void *garbage));

/* ---- identity.c: who this data directory is. The fields are those of member.proto ---- */

typedef struct nacre_identity {
    nacre_member_id id;
    uint64_t cluster_id;
    nacre_bytes *founding;
    nacre_member_id former_id;
    bool recovered;
} nacre_identity;

/* Never 0. */
uint64_t nacre_identity_mint(const nacre_env *env);
nacre_bytes *nacre_identity_encode(const nacre_identity *identity);
NACRE_MUST_CHECK nacre_status nacre_identity_decode(nacre_identity *identity, const nacre_disk *disk, nacre_str encoded,
                                                    nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_identity_write(const nacre_identity *identity, const nacre_disk *disk,
                                                   const char *note, nacre_error *error);

/* ---- directory.c: from the files to a running log, store and Raft ---- */

NACRE_MUST_CHECK nacre_status nacre_directory_open(nacre_cluster *cluster, nacre_error *error);

/* Sets the files aside, and opens the directory again under a new id. */
NACRE_MUST_CHECK nacre_status nacre_directory_renew(nacre_cluster *cluster, nacre_error *error);

/* Starts Raft on a member that has just come to belong to a cluster. */
NACRE_MUST_CHECK nacre_status nacre_directory_begin(nacre_cluster *cluster, nacre_error *error);
void nacre_directory_close(nacre_cluster *cluster);

/* ---- formation.c: how a member comes to belong to a cluster ---- */

typedef struct nacre_formation {
    uint64_t proposed_id; /* 0 until every listed address has answered */
    bool saving;
} nacre_formation;

/* Gives a new member that lists nobody else a cluster of its own. */
void nacre_formation_alone(nacre_cluster *cluster);
void nacre_formation_step(nacre_cluster *cluster);

/* ---- contacts.c: the peers that are linked, and what they say ---- */

typedef struct nacre_contact {
    nacre_member_id id;
    uint64_t cluster_id;
    uint64_t linked_ms;
    nacre_place place;
    Nacre__Cluster__Presence *presence;
    uint64_t last_attempt; /* of the forwards that it has sent */
} nacre_contact;

typedef struct nacre_contacts {
    nacre_peers *links;
    NACRE_ARRAY(nacre_contact) linked;
    uint64_t announce_at_ms; /* set to 0 when there is news */
} nacre_contacts;

void nacre_contacts_open(nacre_cluster *cluster);
void nacre_contacts_close(nacre_cluster *cluster);
uint64_t nacre_contacts_step(nacre_cluster *cluster);

/* NULL unless linked. Valid within the turn. */
nacre_contact *nacre_contacts_find(const nacre_cluster *cluster, nacre_member_id id);

/* How many of the roster's other voters are linked. */
size_t nacre_contacts_voters(const nacre_cluster *cluster, const nacre_roster *roster);
void nacre_contacts_send_packet(nacre_cluster *cluster, const nacre_raft_packet *packet);
bool nacre_contacts_send(nacre_cluster *cluster, nacre_member_id to, const Nacre__Cluster__Message *message);
Nacre__Cluster__Refusal nacre_contacts_refusal(uint64_t handle, const nacre_error *error);

/* ---- dials.c: the addresses that a member calls ---- */

typedef struct nacre_call {
    nacre_place place;
    nacre_dial *dial;
    bool listed;
} nacre_call;

typedef struct nacre_dials {
    NACRE_ARRAY(nacre_place) listed; /* the seeds, without this member */
    NACRE_ARRAY(nacre_call) calls;
    bool outdated;
} nacre_dials;

void nacre_dials_list(nacre_cluster *cluster, const nacre_address *seeds, size_t count);
void nacre_dials_step(nacre_cluster *cluster);
nacre_address nacre_dials_peer_address(const nacre_cluster *cluster, const nacre_place *place);

/* NULL if that address is not being called. */
const nacre_call *nacre_dials_find(const nacre_cluster *cluster, const nacre_place *place);

/* ---- membership.c: what a member knows of the roster ---- */

typedef struct nacre_membership {
    nacre_roster in_force; /* Raft's, as of these two */
    uint64_t in_force_index;
    uint64_t in_force_truncations;
    nacre_roster committed; /* the latest that this member or a peer has applied */
    uint64_t committed_index;
    uint64_t applied_index; /* the roster applied here holds from this index on */
    uint16_t applied_version;
} nacre_membership;

/* Empty before the member belongs to a cluster. */
const nacre_roster *nacre_membership_in_force(nacre_cluster *cluster);

/* The later of the two. */
const nacre_roster *nacre_membership_latest(nacre_cluster *cluster);

/* Both fail if this build is too old for the cluster. */
NACRE_MUST_CHECK nacre_status nacre_membership_applied(nacre_cluster *cluster, uint64_t index, nacre_str encoded,
                                                       nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_membership_heard(nacre_cluster *cluster, uint64_t index, nacre_str encoded,
                                                     nacre_error *error);

/* ---- steward.c: a leader's care of the roster ---- */

typedef struct nacre_steward {
    uint64_t term;
    uint64_t since_ms; /* when it began to lead in that term */
    bool due;
} nacre_steward;

void nacre_steward_step(nacre_cluster *cluster);

/* ---- requests.c: an operator's requests ---- */

typedef struct nacre_requests {
    nacre_list waiting;
    size_t count;
    uint64_t last_handle;
} nacre_requests;

uint64_t nacre_requests_step(nacre_cluster *cluster);
void nacre_requests_serve(nacre_cluster *cluster, nacre_member_id from, const Nacre__Cluster__Request *asked);
void nacre_requests_refused(nacre_cluster *cluster, uint64_t handle, const nacre_error *error);
void nacre_requests_free(nacre_requests *requests);

/* ---- drive.c: carries out what Raft asks for ---- */

extern const nacre_wal_events nacre_drive_wal_events;

uint64_t nacre_drive_step(nacre_cluster *cluster);

/* On a leader: appends the entry if there is room for it. NACRE_BUSY and NACRE_NOT_LEADER may pass. */
NACRE_MUST_CHECK nacre_status nacre_drive_append(nacre_cluster *cluster, nacre_bytes *entry, bool removal);

/* Of the log or of the checkpoint. */
bool nacre_drive_disk_full(const nacre_cluster *cluster);

/* ---- machines.c: entries and records, into the machines ---- */

bool nacre_machines_is_resident(const nacre_cluster_host *host, nacre_record_key key);
nacre_bytes *nacre_machines_entry(const nacre_cluster *cluster, uint8_t machine, uint64_t handle, nacre_str payload);

/* The machine that a command entry is for, or NULL if this build knows none. */
const nacre_machine *nacre_machines_addressee(const nacre_cluster *cluster, nacre_str entry);
NACRE_MUST_CHECK nacre_status nacre_machines_apply(nacre_cluster *cluster, const nacre_raft_entry *entry,
                                                   nacre_error *error);

/* Replaces the machines' state with the resident records of `store`, or with those gathered from one on its lane. */
NACRE_MUST_CHECK nacre_status nacre_machines_load(const nacre_cluster_host *host, nacre_store *store,
                                                  nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_machines_load_records(const nacre_cluster_host *host, const nacre_records *records,
                                                          nacre_error *error);

/* What a job has read of a store, for the loop to load. Loading leaves the machines' old states in `built`. */
typedef struct nacre_gathered {
    nacre_records records;
    struct nacre_built {
        const nacre_machine_builder *builder;
        void *state;
    } built[UINT8_MAX + 1]; /* by machine */
} nacre_gathered;

NACRE_MUST_CHECK nacre_status nacre_machines_gather(const nacre_cluster_host *host, nacre_store *store,
                                                    nacre_gathered *gathered, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_machines_load_gathered(const nacre_cluster_host *host, nacre_gathered *gathered,
                                                           nacre_error *error);
void nacre_gathered_free(nacre_gathered *gathered);

/* ---- proposals.c ---- */

typedef struct nacre_proposals {
    nacre_slots handles;
    nacre_list waiting; /* all that have a handle, oldest first */
    nacre_list unsent;
    nacre_list failed; /* their owners are told at the end of the turn */
    size_t size_bytes;
    size_t forwarded_bytes; /* of those that another member has been offered */
    bool awaits_window;
    uint64_t last_attempt;
    uint64_t busy_term; /* the leader of this term is left alone until `busy_until_ms` */
    uint64_t busy_until_ms;
} nacre_proposals;

void nacre_proposals_send(nacre_cluster *cluster);
uint64_t nacre_proposals_step(nacre_cluster *cluster);
void nacre_proposals_take(nacre_cluster *cluster, nacre_contact *from, const Nacre__Cluster__Forward *offer);
void nacre_proposals_refused(nacre_cluster *cluster, uint64_t handle, uint64_t attempt, nacre_status status);

/* This process's entry with `handle` is being applied. Returns its token, or 0 if nobody waits any more. */
uint64_t nacre_proposals_applied(nacre_cluster *cluster, uint64_t handle);

/* An entry of `term` is being applied. */
void nacre_proposals_term_began(nacre_cluster *cluster, uint64_t term);

/* Entries will be skipped, so the fate of those that were sent can no longer be seen. */
void nacre_proposals_lose_track(nacre_cluster *cluster);
void nacre_proposals_free(nacre_proposals *proposals);

/* ---- reads.c ---- */

typedef struct nacre_reads {
    nacre_list unasked; /* a read moves through these three, so each is in the order of arrival */
    nacre_list asked;
    nacre_list confirmed;
    size_t count;
} nacre_reads;

void nacre_reads_ask(nacre_cluster *cluster);
void nacre_reads_confirm(nacre_cluster *cluster, uint64_t ticket, uint64_t index);
uint64_t nacre_reads_step(nacre_cluster *cluster);

/* The tickets were those of a Raft that has gone. */
void nacre_reads_ask_again(nacre_reads *reads);
void nacre_reads_free(nacre_reads *reads);

/* ---- scans.c ---- */

typedef struct nacre_scans {
    nacre_list refused; /* and not yet told so */
    size_t running;
} nacre_scans;

void nacre_scans_step(nacre_cluster *cluster);
void nacre_scans_free(nacre_scans *scans);

/* ---- checkpoints.c ---- */

typedef struct nacre_checkpoints {
    nacre_changes gathering;
    nacre_changes sealed;            /* the next checkpoint's, until it is on disk */
    nacre_raft_checkpoint sealed_at; /* its index is 0 while there is none */
    uint64_t saved_index;
    uint64_t due_ms;   /* for sealing, or for another attempt at what is sealed; 0 if not set */
    uint64_t began_ms; /* the saving */
    bool wanted;       /* without waiting for the interval */
    bool saving;
    bool full;
} nacre_checkpoints;

uint64_t nacre_checkpoints_step(nacre_cluster *cluster);
bool nacre_checkpoints_behind(const nacre_cluster *cluster);

/* Forgets every change: the store now holds the state at `index`. */
void nacre_checkpoints_reset(nacre_checkpoints *checkpoints, uint64_t index);

/* ---- snapshots.c ---- */

void nacre_snapshots_perform(nacre_cluster *cluster, const nacre_raft_task *task);

/* ---- backups.c ---- */

/* Comes before the lifecycle's step, which may free the store. */
void nacre_backups_step(nacre_cluster *cluster);
void nacre_backups_free(nacre_list *backups);

/* ---- view.c: the state that a member shows ---- */

typedef struct nacre_view {
    NACRE_ARRAY(nacre_member) members;
    nacre_arena hosts;
    bool outdated; /* `members` is */
    bool untold;   /* the owner has not heard of that */
    nacre_cluster_state told;
} nacre_view;

/* The members or their links changed. */
void nacre_view_touch(nacre_cluster *cluster);
bool nacre_view_cut_off(const nacre_cluster *cluster);
uint64_t nacre_view_step(nacre_cluster *cluster);
void nacre_view_free(nacre_view *view);

/* ---- lifecycle.c: stopping, failing and starting over ---- */

typedef enum nacre_phase {
    NACRE_PHASE_RUNNING,
    NACRE_PHASE_RENEWING, /* in these two, Raft stands still while the log closes and errands return */
    NACRE_PHASE_CLOSING,
    NACRE_PHASE_ENDING, /* whoever waits is answered, and then the owner is told */
    NACRE_PHASE_ENDED,
} nacre_phase;

typedef struct nacre_lifecycle {
    nacre_phase phase;
    uint64_t stop_by_ms; /* 0 unless asked to stop */
    bool handed_over;
    bool damaged; /* the checkpoint is */
    bool log_closed;
    nacre_error outcome;
} nacre_lifecycle;

void nacre_lifecycle_fail(nacre_cluster *cluster, const nacre_error *error);
void nacre_lifecycle_renew(nacre_cluster *cluster, const char *reason);

/* Reading the checkpoint failed. If it is damaged, the member starts over once the others can do without it. */
void nacre_lifecycle_suspect(nacre_cluster *cluster, const nacre_error *error);
uint64_t nacre_lifecycle_step(nacre_cluster *cluster);

/* ---- cluster.c ---- */

struct nacre_cluster {
    nacre_cluster_host host;
    nacre_cluster_options options; /* without its addresses, and with a copy of the secret */
    nacre_str spare_secret;
    nacre_cluster_observer observer;
    nacre_facts_source *facts_source; /* or NULL */
    void *facts_context;
    nacre_place place;
    uint64_t boot_id;
    uint64_t opened_ms;
    nacre_task turn;
    nacre_timer alarm;

    nacre_identity identity;
    nacre_raft *raft; /* NULL until the member belongs to a cluster */
    nacre_wal *wal;
    bool writing;           /* a write of Raft's is with the log */
    size_t unwritten_bytes; /* of entries that this leader has taken and Raft has not yet handed to the log */
    nacre_shelf shelf;
    size_t errand_count;
    uint64_t applied_index;
    uint64_t applied_term;
    bool caught_up;
    bool installing; /* a snapshot is replacing the store */

    nacre_lifecycle lifecycle;
    nacre_formation formation;
    nacre_contacts contacts;
    nacre_dials dials;
    nacre_membership membership;
    nacre_steward steward;
    nacre_requests requests;
    nacre_proposals proposals;
    nacre_reads reads;
    nacre_scans scans;
    nacre_checkpoints checkpoints;
    nacre_list backups;
    nacre_view view;
    nacre_cluster_figures figures; /* only its counts */
    uint64_t write_began_ms;
};

static inline uint64_t member_now_ms(const nacre_cluster *cluster)
{
    return nacre_loop_now_ms(cluster->host.env->loop);
}

/* Asks for a turn. */
static inline void member_wake(nacre_cluster *cluster)
{
    nacre_task_defer(cluster->host.env->loop, &cluster->turn);
}

static inline bool member_running(const nacre_cluster *cluster)
{
    return cluster->lifecycle.phase == NACRE_PHASE_RUNNING;
}

static inline bool member_ending(const nacre_cluster *cluster)
{
    return cluster->lifecycle.phase >= NACRE_PHASE_ENDING;
}

/* All zeros while there is no Raft. */
static inline nacre_raft_state member_raft_state(const nacre_cluster *cluster)
{
    return cluster->raft != NULL ? nacre_raft_inspect(cluster->raft) : (nacre_raft_state){0};
}

#endif
