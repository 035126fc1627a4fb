/* A depth-first search for an order, after Wing and Gong, which remembers its dead ends as Lowe does. */
#include "check/linearizable.h"

#include <nacre/arena.h>
#include <nacre/hash.h>
#include <nacre/map.h>
#include <nacre/memory.h>

/* One access that has been given its place in the order. */
typedef struct choice {
    size_t access;
    size_t before;  /* its neighbour in the list, for putting it back */
    uint64_t value; /* of the config before it */
} choice;

typedef struct search {
    const sim_access *history;
    size_t end;   /* stands for both the head and the end of the list */
    size_t *next; /* the list of accesses without a place, in the order of `began` */
    choice *order;
    size_t depth;
    uint64_t placed; /* a hash of the set of accesses in `order` */
    uint64_t value;
    nacre_map dead_ends;
    nacre_arena arena;
} search;

static bool only_looks(const sim_access *access)
{
    return access->kind == SIM_SAW || access->kind == SIM_CLASHED;
}

/* False if the access cannot happen to `*value`. */
static bool apply(const sim_access *access, uint64_t *value)
{
    bool matches = *value == SIM_ABSENT || *value == access->expected;
    switch (access->kind) {
    case SIM_SAW:
        return *value == access->value;
    case SIM_CLASHED:
        return !matches;
    case SIM_SET:
        *value = access->value;
        return true;
    case SIM_SWAPPED:
    case SIM_TRIED:
        *value = matches ? access->value : *value;
        return matches || access->kind == SIM_TRIED;
    }
    NACRE_UNREACHABLE();
}

/* Of the accesses without a place, the one that ends first: only those that began before then can come next. */
static size_t most_urgent(const search *s)
{
    size_t urgent = s->end;
    uint64_t ended = SIM_STILL_OPEN;
    for (size_t i = s->next[s->end]; i != s->end && s->history[i].began < ended; i = s->next[i]) {
        if (s->history[i].ended < ended) {
            urgent = i;
            ended = s->history[i].ended;
        }
    }
    return urgent;
}

/* Open writes that do the same are interchangeable, so only the first needs trying. */
static bool has_earlier_twin(const search *s, size_t position)
{
    const sim_access *access = &s->history[position];
    for (size_t i = s->next[s->end]; access->ended == SIM_STILL_OPEN && i != position; i = s->next[i]) {
        const sim_access *other = &s->history[i];
        if (other->ended == SIM_STILL_OPEN && other->kind == access->kind && other->value == access->value &&
            other->expected == access->expected) {
            return true;
        }
    }
    return false;
}

/* Places the first access after `before` in the list that fits, among those that only look or those that write. */
static bool place_next(search *s, size_t before, uint64_t deadline, bool looking)
{
    for (size_t i = s->next[before]; i != s->end && s->history[i].began < deadline; before = i, i = s->next[i]) {
        uint64_t value = s->value;
        if (only_looks(&s->history[i]) != looking || !apply(&s->history[i], &value) || has_earlier_twin(s, i)) {
            continue;
        }
        uint64_t placed = s->placed ^ nacre_hash_u64(0, i);
        uint64_t state = nacre_hash_u64(placed, value);
        if (looking || nacre_map_get(&s->dead_ends, nacre_map_key(&state)) == NULL) {
            s->order[s->depth++] = (choice){i, before, s->value};
            s->next[before] = s->next[i];
            s->placed = placed;
            s->value = value;
            return true;
        }
    }
    return false;
}

/* Takes choices back until one has an alternative. An access that only looks has none: placing it early costs nothing.
 */
static bool try_another_order(search *s)
{
    while (s->depth > 0) {
        uint64_t *state = nacre_arena_alloc(&s->arena, sizeof *state);
        *state = nacre_hash_u64(s->placed, s->value);
        nacre_map_put(&s->dead_ends, nacre_map_key(state), state);

        choice last = s->order[--s->depth];
        s->next[last.before] = last.access;
        s->placed ^= nacre_hash_u64(0, last.access);
        s->value = last.value;
        if (!only_looks(&s->history[last.access]) &&
            place_next(s, last.access, s->history[most_urgent(s)].ended, false)) {
            return true;
        }
    }
    return false;
}

bool sim_linearizable(const sim_access *history, size_t count, size_t *culprit)
{
    search s = {.history = history, .end = count, .value = SIM_ABSENT};
    s.next = nacre_resize(NULL, count + 1, sizeof *s.next);
    s.order = nacre_resize(NULL, count, sizeof *s.order);
    for (size_t i = 0; i <= count; i++) {
        s.next[i] = (i + 1) % (count + 1);
    }
    uint64_t furthest = 0;
    bool possible = true;
    for (size_t urgent; possible && (urgent = most_urgent(&s)) != s.end;) {
        uint64_t deadline = history[urgent].ended;
        if (deadline >= furthest) {
            furthest = deadline;
            *culprit = urgent;
        }
        possible =
            place_next(&s, s.end, deadline, true) || place_next(&s, s.end, deadline, false) || try_another_order(&s);
    }
    nacre_map_free(&s.dead_ends);
    nacre_arena_free(&s.arena);
    free(s.order);
    free(s.next);
    return possible;
}
