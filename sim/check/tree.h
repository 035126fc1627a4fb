/* Every entry that any member ever held, as one tree.
 *
 * Raft's log matching property says that an index and a term determine an entry and all before it. So each log is a
 * path from the root, its last entry names it, and comparing two logs costs a step for each term between them. */
#ifndef SIM_TREE_H
#define SIM_TREE_H

#include <nacre/arena.h>
#include <nacre/memory.h>
#include <nacre/raft.h>

typedef struct sim_entry sim_entry;

/* A membership, as one entry set it. */
typedef struct sim_roster {
    const struct sim_roster *previous;
    uint64_t index;
    size_t voter_count; /* `ids` has the voters first */
    size_t count;
    uint64_t ids[NACRE_RAFT_MEMBERS_MAX];
} sim_roster;

struct sim_entry {
    uint64_t index;
    uint64_t term;
    nacre_raft_entry_type type;
    nacre_str payload;
    const sim_roster *roster; /* in force from this entry on; NULL at the root */
    const sim_entry *parent;
    const sim_entry *before_term; /* the last ancestor of an older term */
    const sim_entry *rival;       /* another entry with this index */
};

/* All zeros is a tree that has only its root, the empty log. */
typedef struct sim_tree {
    sim_entry root;
    NACRE_ARRAY(const sim_entry *) by_index;
    nacre_arena arena;
} sim_tree;

void sim_tree_free(sim_tree *tree);

/* NULL if there is none. */
const sim_entry *sim_tree_find(const sim_tree *tree, uint64_t index, uint64_t term);

/* Returns the tree's copy of `entry`, which follows `parent`; or NULL if that goes against log matching. */
const sim_entry *sim_tree_add(sim_tree *tree, const sim_entry *parent, const nacre_raft_entry *entry);

/* A log is given by its last entry in all of these. */
bool sim_log_holds(const sim_entry *log, const sim_entry *entry);

/* The log up to `index`, or all of it if it is shorter. */
const sim_entry *sim_log_prefix(const sim_tree *tree, const sim_entry *log, uint64_t index);
const sim_entry *sim_log_common(const sim_entry *a, const sim_entry *b);

/* Whether a member with `voter` as its log may vote for one with `candidate`. */
bool sim_log_up_to_date(const sim_entry *candidate, const sim_entry *voter);

/* NULL counts as empty. */
bool sim_roster_votes(const sim_roster *roster, uint64_t id);
bool sim_roster_lists(const sim_roster *roster, uint64_t id);

/* Whether it lacks a member that an earlier one listed. */
bool sim_roster_dropped(const sim_roster *roster, uint64_t id);

#endif
