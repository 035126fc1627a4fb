/* Raft's invariants, checked as the facts come in. It takes no member's word for what is on its disk, but follows the
 * writes. Each call costs a few steps, whatever the length of the logs. */
#ifndef SIM_CONSENSUS_H
#define SIM_CONSENSUS_H

#include "check/tree.h"
#include "check/verdict.h"

/* What Raft must not forget. */
typedef struct sim_hard_state {
    uint64_t term;
    uint64_t vote;
    const sim_entry *log;
} sim_hard_state;

/* One data directory, from its first start until it is destroyed. Callers only read it. */
typedef struct sim_replica {
    uint64_t id;
    unsigned number; /* 1 for n1 */
    sim_hard_state memory;
    sim_hard_state disk;
    sim_hard_state writing; /* the disk once the write that is out completes */
    const sim_entry *commit;
    uint64_t cut_term;         /* of the first truncation in memory that no write has taken up, or 0 */
    uint64_t writing_cut_term; /* the same for `writing` */
    bool leads;
    bool lost;    /* destroyed: it never votes again, but its copies still count */
    bool suspect; /* damaged or rolled back, so nothing is promised of it until it has caught up */
} sim_replica;

typedef struct sim_consensus {
    sim_verdict *verdict;
    sim_tree tree;
    const sim_entry *commit; /* the most that any member has known to be committed */
    NACRE_ARRAY(sim_replica *) replicas;
    NACRE_ARRAY(struct sim_reign) reigns;
    NACRE_ARRAY(struct sim_digest) digests;
    /* If not NULL, hears of each entry, in order, when it first commits. */
    void (*committed)(void *context, const sim_entry *entry);
    void *context;
} sim_consensus;

void sim_consensus_open(sim_consensus *consensus, sim_verdict *verdict);
void sim_consensus_close(sim_consensus *consensus);

/* Member `number` holds `entry` after `parent`. Returns the longer log, or `parent` after a breach. */
const sim_entry *sim_consensus_append(sim_consensus *consensus, unsigned number, const sim_entry *parent,
                                      const nacre_raft_entry *entry);

/* Member `number` has a log that ends at `index` and `term`. Returns it, or the empty log after a breach. */
const sim_entry *sim_consensus_log(sim_consensus *consensus, unsigned number, uint64_t index, uint64_t term);

/* A data directory is seen for the first time, or again after someone tampered with it. */
sim_replica *sim_consensus_enrol(sim_consensus *consensus, unsigned number, uint64_t id, const sim_hard_state *found);
void sim_consensus_destroy(sim_replica *replica);

/* The member has restarted, and found this on its disk, where the checkpoint reaches to `checkpoint`. */
void sim_consensus_recovered(sim_consensus *consensus, sim_replica *replica, const sim_hard_state *found,
                             const sim_entry *checkpoint);

/* The member's memory, after any event. */
void sim_consensus_observe(sim_consensus *consensus, sim_replica *replica, const sim_hard_state *memory, bool leads,
                           uint64_t commit_index);

/* The member believes that its disk agrees with its memory up to here. */
void sim_consensus_trusts(sim_consensus *consensus, const sim_replica *replica, uint64_t durable_index);

/* A write that will leave `next` on the disk begins, and is synced. */
void sim_consensus_writing(sim_replica *replica, const sim_hard_state *next);
void sim_consensus_written(sim_consensus *consensus, sim_replica *replica);

/* A snapshot up to `checkpoint` is on the disk. */
void sim_consensus_installed(sim_consensus *consensus, sim_replica *replica, const sim_entry *checkpoint);
void sim_consensus_sent(sim_consensus *consensus, const sim_replica *replica, uint64_t to,
                        const nacre_raft_summary *message);
void sim_consensus_applied(sim_consensus *consensus, const sim_replica *replica, uint64_t index, uint64_t digest);

#endif
