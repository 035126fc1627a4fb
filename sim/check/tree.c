#include "check/tree.h"

void sim_tree_free(sim_tree *tree)
{
    free(tree->by_index.items);
    nacre_arena_free(&tree->arena);
}

const sim_entry *sim_tree_find(const sim_tree *tree, uint64_t index, uint64_t term)
{
    if (index == 0) {
        return &tree->root;
    }
    const sim_entry *entry = index <= tree->by_index.count ? tree->by_index.items[index - 1] : NULL;
    while (entry != NULL && entry->term != term) {
        entry = entry->rival;
    }
    return entry;
}

static const sim_roster *read_roster(sim_tree *tree, const sim_entry *entry)
{
    nacre_raft_members members;
    if (!nacre_raft_members_decode(entry->payload, &members)) {
        return NULL;
    }
    sim_roster *roster = nacre_arena_alloc(&tree->arena, sizeof *roster);
    *roster = (sim_roster){.previous = entry->parent->roster, .index = entry->index, .count = members.count};
    size_t last_learner = members.count;
    for (size_t i = 0; i < members.count; i++) {
        roster->ids[members.items[i].voter ? roster->voter_count++ : --last_learner] = members.items[i].id;
    }
    return roster;
}

const sim_entry *sim_tree_add(sim_tree *tree, const sim_entry *parent, const nacre_raft_entry *entry)
{
    if (entry->index != parent->index + 1 || entry->term < parent->term) {
        return NULL;
    }
    nacre_str payload = nacre_bytes_str(entry->payload);
    const sim_entry *known = sim_tree_find(tree, entry->index, entry->term);
    if (known != NULL) {
        bool same = known->parent == parent && known->type == entry->type && nacre_str_equal(known->payload, payload);
        return same ? known : NULL;
    }
    if (entry->index > tree->by_index.count) {
        NACRE_APPEND(&tree->by_index, NULL);
    }
    sim_entry *added = nacre_arena_alloc(&tree->arena, sizeof *added);
    *added = (sim_entry){
        .index = entry->index,
        .term = entry->term,
        .type = entry->type,
        .payload = nacre_arena_copy(&tree->arena, payload),
        .parent = parent,
        .before_term = parent->term == entry->term ? parent->before_term : parent,
        .rival = tree->by_index.items[entry->index - 1],
    };
    added->roster = entry->type == NACRE_RAFT_MEMBERS ? read_roster(tree, added) : parent->roster;
    tree->by_index.items[entry->index - 1] = added;
    return added;
}

/* One leader made all the entries of a term, one after another, so within a term the index decides. */
bool sim_log_holds(const sim_entry *log, const sim_entry *entry)
{
    while (log->term > entry->term) {
        log = log->before_term;
    }
    return log->term == entry->term && log->index >= entry->index;
}

const sim_entry *sim_log_prefix(const sim_tree *tree, const sim_entry *log, uint64_t index)
{
    while (log->index > index && log->before_term->index >= index) {
        log = log->before_term;
    }
    return log->index <= index ? log : sim_tree_find(tree, index, log->term);
}

const sim_entry *sim_log_common(const sim_entry *a, const sim_entry *b)
{
    while (a->term != b->term) {
        if (a->term > b->term) {
            a = a->before_term;
        } else {
            b = b->before_term;
        }
    }
    return a->index < b->index ? a : b;
}

bool sim_log_up_to_date(const sim_entry *candidate, const sim_entry *voter)
{
    return candidate->term != voter->term ? candidate->term > voter->term : candidate->index >= voter->index;
}

static bool among(const uint64_t *ids, size_t count, uint64_t id)
{
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == id) {
            return true;
        }
    }
    return false;
}

bool sim_roster_votes(const sim_roster *roster, uint64_t id)
{
    return roster != NULL && among(roster->ids, roster->voter_count, id);
}

bool sim_roster_lists(const sim_roster *roster, uint64_t id)
{
    return roster != NULL && among(roster->ids, roster->count, id);
}

bool sim_roster_dropped(const sim_roster *roster, uint64_t id)
{
    if (sim_roster_lists(roster, id)) {
        return false;
    }
    while (roster != NULL && !sim_roster_lists(roster, id)) {
        roster = roster->previous;
    }
    return roster != NULL;
}
