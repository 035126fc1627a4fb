#include "check/consensus.h"

#include <inttypes.h>

/* An entry, as "index/term". */
#define ENTRY "%" PRIu64 "/%" PRIu64
#define SHOW(entry) (entry)->index, (entry)->term

typedef struct sim_reign {
    const sim_replica *leader;
    const sim_entry *log;
} sim_reign;

typedef struct sim_digest {
    const sim_replica *first; /* to report one, or NULL */
    uint64_t value;
} sim_digest;

static sim_subjects about(unsigned number)
{
    return (sim_subjects)1 << (number - 1);
}

void sim_consensus_open(sim_consensus *consensus, sim_verdict *verdict)
{
    *consensus = (sim_consensus){.verdict = verdict, .commit = &consensus->tree.root};
}

void sim_consensus_close(sim_consensus *consensus)
{
    free(consensus->replicas.items);
    free(consensus->reigns.items);
    free(consensus->digests.items);
    sim_tree_free(&consensus->tree);
}

const sim_entry *sim_consensus_append(sim_consensus *consensus, unsigned number, const sim_entry *parent,
                                      const nacre_raft_entry *entry)
{
    const sim_entry *log = sim_tree_add(&consensus->tree, parent, entry);
    if (log == NULL) {
        sim_breach(consensus->verdict, "log-matching", SIM_EVERY_MEMBER,
                   "n%u holds entry " ENTRY " after " ENTRY ", which no leader's log does with this content", number,
                   SHOW(entry), SHOW(parent));
    }
    return log != NULL ? log : parent;
}

const sim_entry *sim_consensus_log(sim_consensus *consensus, unsigned number, uint64_t index, uint64_t term)
{
    const sim_entry *log = sim_tree_find(&consensus->tree, index, term);
    if (log == NULL) {
        sim_breach(consensus->verdict, "log-matching", SIM_EVERY_MEMBER,
                   "n%u builds on entry " ENTRY ", which no leader made", number, index, term);
    }
    return log != NULL ? log : &consensus->tree.root;
}

/* ---- What the disks hold ---- */

static bool held_by_majority(const sim_consensus *consensus, const sim_roster *roster, const sim_entry *entry)
{
    size_t copies = 0;
    for (size_t voter = 0; voter < roster->voter_count; voter++) {
        for (size_t i = 0; i < consensus->replicas.count; i++) {
            const sim_replica *replica = consensus->replicas.items[i];
            if (replica->id == roster->ids[voter] && sim_log_holds(replica->disk.log, entry)) {
                copies++;
                break;
            }
        }
    }
    return 2 * copies > roster->voter_count;
}

/* The leader may have changed the membership in the turn in which it committed, so any since the last commit will do.
 */
static void check_copies(sim_consensus *consensus, const sim_replica *leader, const sim_entry *entry)
{
    for (const sim_roster *roster = leader->memory.log->roster; roster != NULL; roster = roster->previous) {
        if (held_by_majority(consensus, roster, entry)) {
            return;
        }
        if (roster->index <= consensus->commit->index) {
            break;
        }
    }
    sim_breach(consensus->verdict, "durable-majority", SIM_EVERY_MEMBER,
               "n%u committed entry " ENTRY ", which is not on the disks of a majority", leader->number, SHOW(entry));
}

static bool could_win(const sim_consensus *consensus, const sim_replica *candidate)
{
    const sim_entry *log = candidate->disk.log;
    /* A founder knows the first membership before its log does. */
    const sim_roster *roster = (log->index > 0 ? log : sim_log_prefix(&consensus->tree, consensus->commit, 1))->roster;
    if (!sim_roster_votes(roster, candidate->id)) {
        return false;
    }
    size_t votes = 0;
    for (size_t i = 0; i < consensus->replicas.count; i++) {
        const sim_replica *voter = consensus->replicas.items[i];
        votes += !voter->lost && !voter->suspect && sim_roster_votes(roster, voter->id) &&
                 sim_log_up_to_date(log, voter->disk.log);
    }
    return 2 * votes > roster->voter_count;
}

/* Were the power to fail everywhere now, could the next election lose a committed entry? Asking at once finds in a few
 * seeds what would take millions if the run had to stage that election too. */
static void check_next_election(sim_consensus *consensus)
{
    for (size_t i = 0; i < consensus->replicas.count; i++) {
        const sim_replica *replica = consensus->replicas.items[i];
        if (!replica->lost && !replica->suspect && !sim_log_holds(replica->disk.log, consensus->commit) &&
            could_win(consensus, replica)) {
            sim_breach(consensus->verdict, "leader-completeness", SIM_EVERY_MEMBER,
                       "entry " ENTRY " is committed, yet n%u, whose log ends at " ENTRY
                       " without it, could be elected",
                       SHOW(consensus->commit), replica->number, SHOW(replica->disk.log));
        }
    }
}

static void change_disk(sim_consensus *consensus, sim_replica *replica, sim_hard_state disk)
{
    const sim_entry *commit = consensus->commit;
    /* A deposed leader's entries may still replace ones that a later term has committed elsewhere (figure 8). A slow
     * disk may store that together with the later term. */
    uint64_t term = replica->writing_cut_term != 0 ? replica->writing_cut_term : disk.term;
    if (term >= commit->term && !sim_log_holds(disk.log, sim_log_common(replica->disk.log, commit))) {
        sim_breach(consensus->verdict, "committed-entries", about(replica->number),
                   "the log on n%u's disk went from " ENTRY " to " ENTRY ", dropping a committed entry",
                   replica->number, SHOW(replica->disk.log), SHOW(disk.log));
    }
    replica->disk = disk;
    replica->suspect = replica->suspect && !sim_log_holds(disk.log, commit);
    check_next_election(consensus);
}

sim_replica *sim_consensus_enrol(sim_consensus *consensus, unsigned number, uint64_t id, const sim_hard_state *found)
{
    sim_replica *replica = nacre_arena_alloc(&consensus->tree.arena, sizeof *replica);
    *replica = (sim_replica){.id = id, .number = number, .memory = *found, .disk = *found, .writing = *found};
    replica->commit = &consensus->tree.root;
    for (size_t i = 0; i < consensus->replicas.count; i++) {
        replica->suspect = replica->suspect || consensus->replicas.items[i]->id == id;
    }
    NACRE_APPEND(&consensus->replicas, replica);
    return replica;
}

void sim_consensus_destroy(sim_replica *replica)
{
    replica->lost = true;
}

static bool goes_back(const sim_hard_state *before, const sim_hard_state *after)
{
    return after->term < before->term ||
           (after->term == before->term && before->vote != 0 && after->vote != before->vote);
}

void sim_consensus_recovered(sim_consensus *consensus, sim_replica *replica, const sim_hard_state *found,
                             const sim_entry *checkpoint)
{
    const sim_hard_state *synced = &replica->disk;
    if (goes_back(synced, found)) {
        sim_breach(consensus->verdict, "recovery", about(replica->number),
                   "n%u had synced term %" PRIu64 " and vote %" PRIx64 ", but came back with term %" PRIu64
                   " and vote %" PRIx64,
                   replica->number, synced->term, synced->vote, found->term, found->vote);
    }
    /* An interrupted write may have got as far as its truncation, and a snapshot replaces a log that lacks it. */
    const sim_entry *owed = sim_log_common(synced->log, replica->writing.log);
    if (sim_log_holds(owed, checkpoint) && !sim_log_holds(found->log, owed)) {
        sim_breach(consensus->verdict, "recovery", about(replica->number),
                   "n%u had synced its log up to " ENTRY ", but came back with one that ends at " ENTRY,
                   replica->number, SHOW(owed), SHOW(found->log));
    }
    replica->memory = *found;
    replica->writing = *found;
    replica->commit = &consensus->tree.root;
    replica->leads = false;
    change_disk(consensus, replica, *found);
    replica->cut_term = replica->writing_cut_term = 0;
}

void sim_consensus_writing(sim_replica *replica, const sim_hard_state *next)
{
    replica->writing = *next;
    replica->writing_cut_term = replica->cut_term;
    replica->cut_term = 0;
}

void sim_consensus_written(sim_consensus *consensus, sim_replica *replica)
{
    change_disk(consensus, replica, replica->writing);
}

static void check_committed(sim_consensus *consensus, const sim_replica *replica, const sim_entry *entry)
{
    if (!sim_log_holds(consensus->commit, entry)) {
        sim_breach(consensus->verdict, "committed-entries", SIM_EVERY_MEMBER,
                   "n%u takes entry " ENTRY " as committed, but the committed log has " ENTRY, replica->number,
                   SHOW(entry), SHOW(sim_log_prefix(&consensus->tree, consensus->commit, entry->index)));
    }
}

void sim_consensus_installed(sim_consensus *consensus, sim_replica *replica, const sim_entry *checkpoint)
{
    check_committed(consensus, replica, checkpoint);
    if (!sim_log_holds(replica->writing.log, checkpoint)) {
        replica->writing.log = checkpoint;
    }
    if (!sim_log_holds(replica->disk.log, checkpoint)) {
        change_disk(consensus, replica, (sim_hard_state){replica->disk.term, replica->disk.vote, checkpoint});
    }
}

/* ---- What the members believe ---- */

static void observe_leader(sim_consensus *consensus, const sim_replica *replica)
{
    const sim_hard_state *now = &replica->memory;
    while (consensus->reigns.count <= now->term) {
        NACRE_APPEND(&consensus->reigns, (sim_reign){0});
    }
    sim_reign *reign = &consensus->reigns.items[now->term];
    if (reign->leader != NULL && reign->leader != replica) {
        sim_breach(consensus->verdict, "one-leader", SIM_EVERY_MEMBER, "n%u and n%u both lead term %" PRIu64,
                   reign->leader->number, replica->number, now->term);
    } else if (reign->leader != NULL && !sim_log_holds(now->log, reign->log)) {
        sim_breach(consensus->verdict, "log-matching", about(replica->number),
                   "n%u dropped entry " ENTRY " while it led term %" PRIu64, replica->number, SHOW(reign->log),
                   now->term);
    } else if (now->term >= consensus->commit->term && !sim_log_holds(now->log, consensus->commit)) {
        sim_breach(consensus->verdict, "leader-completeness", SIM_EVERY_MEMBER,
                   "n%u leads term %" PRIu64 " without the committed entry " ENTRY, replica->number, now->term,
                   SHOW(consensus->commit));
    }
    *reign = (sim_reign){replica, now->log};
}

static bool same_voters(const sim_roster *a, const sim_roster *b)
{
    bool same = a->voter_count == b->voter_count;
    for (size_t i = 0; i < a->voter_count; i++) {
        same = same && sim_roster_votes(b, a->ids[i]);
    }
    return same;
}

/* Majorities are sure to overlap only between a membership and the next. So a leader may change the voters only when
 * no other membership can still prevail: neither the one before the last, nor a rival in some other member's log. */
static void check_changes(sim_consensus *consensus, const sim_replica *leader)
{
    const sim_entry *log = leader->memory.log;
    for (const sim_roster *roster = log->roster; roster != NULL && roster->index > leader->commit->index;
         roster = roster->previous) {
        if (roster->previous != NULL && !same_voters(roster, roster->previous) &&
            sim_log_prefix(&consensus->tree, log, roster->index)->term == leader->memory.term &&
            (roster->previous->index > leader->commit->index || leader->commit->term != leader->memory.term)) {
            sim_breach(consensus->verdict, "one-change", SIM_EVERY_MEMBER,
                       "n%u changes the voters at index %" PRIu64 " in term %" PRIu64
                       "; the last change is at index %" PRIu64 ", and it has committed only " ENTRY,
                       leader->number, roster->index, leader->memory.term, roster->previous->index,
                       SHOW(leader->commit));
        }
    }
}

static void advance_commit(sim_consensus *consensus, const sim_replica *replica, const sim_entry *entry)
{
    check_copies(consensus, replica, entry);
    for (uint64_t index = consensus->commit->index + 1; index <= entry->index; index++) {
        consensus->commit = sim_log_prefix(&consensus->tree, entry, index);
        if (consensus->committed != NULL) {
            consensus->committed(consensus->context, consensus->commit);
        }
    }
    check_next_election(consensus);
}

void sim_consensus_observe(sim_consensus *consensus, sim_replica *replica, const sim_hard_state *memory, bool leads,
                           uint64_t commit_index)
{
    if (goes_back(&replica->memory, memory)) {
        sim_breach(consensus->verdict, "term-and-vote", about(replica->number),
                   "n%u went from term %" PRIu64 " and vote %" PRIx64 " to term %" PRIu64 " and vote %" PRIx64,
                   replica->number, replica->memory.term, replica->memory.vote, memory->term, memory->vote);
    }
    if (replica->cut_term == 0 && !sim_log_holds(memory->log, replica->memory.log)) {
        replica->cut_term = NACRE_MAX(replica->memory.term, memory->log->term);
    }
    replica->memory = *memory;
    replica->leads = leads;
    if (leads) {
        observe_leader(consensus, replica);
    }
    const sim_entry *commit = sim_log_prefix(&consensus->tree, memory->log, commit_index);
    if (commit->index != commit_index || !sim_log_holds(commit, replica->commit)) {
        sim_breach(consensus->verdict, "committed-entries", about(replica->number),
                   "n%u had committed " ENTRY "; now its log ends at " ENTRY " and its commit index is %" PRIu64,
                   replica->number, SHOW(replica->commit), SHOW(memory->log), commit_index);
    } else if (commit != consensus->commit && sim_log_holds(commit, consensus->commit)) {
        advance_commit(consensus, replica, commit);
    } else {
        check_committed(consensus, replica, commit);
    }
    replica->commit = commit;
    if (leads) {
        check_changes(consensus, replica);
    }
}

void sim_consensus_trusts(sim_consensus *consensus, const sim_replica *replica, uint64_t durable_index)
{
    const sim_entry *entry = sim_log_prefix(&consensus->tree, replica->memory.log, durable_index);
    if (!sim_log_holds(replica->disk.log, entry)) {
        sim_breach(consensus->verdict, "durable-index", about(replica->number),
                   "n%u counts on entry " ENTRY " being on its disk, where the log ends at " ENTRY " without it",
                   replica->number, SHOW(entry), SHOW(replica->disk.log));
    }
}

/* ---- What the members say ---- */

static void check_vote(sim_consensus *consensus, const sim_replica *replica, uint64_t term, uint64_t vote)
{
    const sim_hard_state *disk = &replica->disk;
    if (disk->term < term || (disk->term == term && disk->vote != vote)) {
        sim_breach(consensus->verdict, "durable-vote", about(replica->number),
                   "n%u sent its vote in term %" PRIu64 " before that was on its disk", replica->number, term);
    }
}

static void check_acknowledgement(sim_consensus *consensus, const sim_replica *replica,
                                  const nacre_raft_summary *message)
{
    /* A later leader may have replaced the entries while the message waited, which makes it merely late. */
    if (message->term != replica->memory.term || message->term >= consensus->reigns.count) {
        return;
    }
    const sim_reign *reign = &consensus->reigns.items[message->term];
    if (reign->leader == NULL) {
        return;
    }
    const sim_entry *entry = sim_log_prefix(&consensus->tree, reign->log, message->index);
    if (entry->index != message->index || !sim_log_holds(replica->disk.log, entry)) {
        sim_breach(consensus->verdict, "durable-acknowledgement", about(replica->number) | about(reign->leader->number),
                   "n%u acknowledged index %" PRIu64 " to n%u, who has entry " ENTRY
                   " there, but the log on its own disk ends at " ENTRY " without it",
                   replica->number, message->index, reign->leader->number, SHOW(entry), SHOW(replica->disk.log));
    }
}

void sim_consensus_sent(sim_consensus *consensus, const sim_replica *replica, uint64_t to,
                        const nacre_raft_summary *message)
{
    if (message->type == NACRE_RAFT_VOTE_REPLY && !message->refused) {
        check_vote(consensus, replica, message->term, to);
    } else if (message->type == NACRE_RAFT_VOTE) {
        check_vote(consensus, replica, message->term, replica->id);
    } else if (message->type == NACRE_RAFT_APPEND_REPLY && !message->refused) {
        check_acknowledgement(consensus, replica, message);
    }
}

void sim_consensus_applied(sim_consensus *consensus, const sim_replica *replica, uint64_t index, uint64_t digest)
{
    if (index > consensus->commit->index) {
        sim_breach(consensus->verdict, "committed-entries", about(replica->number),
                   "n%u applied index %" PRIu64 ", which is not committed", replica->number, index);
        return;
    }
    while (consensus->digests.count <= index) {
        NACRE_APPEND(&consensus->digests, (sim_digest){0});
    }
    sim_digest *known = &consensus->digests.items[index];
    if (known->first == NULL) {
        *known = (sim_digest){replica, digest};
    } else if (known->value != digest) {
        sim_breach(consensus->verdict, "equal-state", about(replica->number),
                   "at applied index %" PRIu64 ", n%u has the digest %016" PRIx64 " where n%u had %016" PRIx64, index,
                   replica->number, digest, known->first->number, known->value);
    }
}
