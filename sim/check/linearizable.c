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

typedef struct usage {
    bool seen; /* read or expected */
    size_t writes;
    uint64_t last_read_began;
} usage;

typedef struct search {
    const sim_access *history;
    size_t end;   /* stands for both the head and the end of the list */
    size_t *next; /* the list of accesses without a place, in the order of `began` */
    choice *order;
    size_t depth;
    uint64_t placed; /* a hash of the set of accesses in `order` */
    uint64_t value;
    nacre_map usages; /* by value */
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

/* Of the writes that could come next and do the same, only the one that ends first needs trying: in any order that
 * starts with another, the two can change places. */
static bool has_more_urgent_twin(const search *s, size_t position, uint64_t deadline)
{
    const sim_access *access = &s->history[position];
    for (size_t i = s->next[s->end]; i != s->end && s->history[i].began < deadline; i = s->next[i]) {
        const sim_access *other = &s->history[i];
        if ((other->ended < access->ended || (other->ended == access->ended && i < position)) &&
            other->kind == access->kind && other->value == access->value && other->expected == access->expected) {
            return true;
        }
    }
    return false;
}

/* A value that was written only once cannot come back, so it must stay until its last read has begun. */
static bool must_keep_value(const search *s, uint64_t deadline)
{
    const usage *used = nacre_map_get(&s->usages, nacre_map_key(&s->value));
    return used != NULL && s->value != SIM_ABSENT && used->writes == 1 && used->last_read_began >= deadline;
}

/* Places the first access after `before` in the list that fits, among those that only look or those that write. */
static bool place_next(search *s, size_t before, uint64_t deadline, bool looking)
{
    for (size_t i = s->next[before]; i != s->end && s->history[i].began < deadline; before = i, i = s->next[i]) {
        uint64_t value = s->value;
        if (only_looks(&s->history[i]) != looking || !apply(&s->history[i], &value) ||
            (value != s->value && must_keep_value(s, deadline)) || (!looking && has_more_urgent_twin(s, i, deadline))) {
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

static usage *note_usage(search *s, const uint64_t *value)
{
    usage *found = nacre_map_get(&s->usages, nacre_map_key(value));
    if (found == NULL) {
        found = nacre_arena_alloc(&s->arena, sizeof *found);
        nacre_map_put(&s->usages, nacre_map_key(value), found);
    }
    return found;
}

/* Fills `usages`, and returns a copy in which all values that nobody read or expected are one. The writes of a burst
 * become twins, and cost a step each, where every subset of them would be a state. */
static const sim_access *survey(search *s, const sim_access *history, size_t count)
{
    for (const sim_access *access = history; access < history + count; access++) {
        usage *used = note_usage(s, &access->value);
        used->writes += !only_looks(access);
        used->last_read_began = access->kind == SIM_SAW ? access->began : used->last_read_began;
        note_usage(s, access->kind == SIM_SAW ? &access->value : &access->expected)->seen = true;
    }
    sim_access *copy = nacre_arena_alloc(&s->arena, count * sizeof *copy);
    for (size_t i = 0; i < count; i++) {
        copy[i] = history[i];
        if (copy[i].value != SIM_ABSENT && !note_usage(s, &history[i].value)->seen) {
            copy[i].value = UINT64_MAX;
        }
    }
    return copy;
}

bool sim_linearizable(const sim_access *history, size_t count, size_t *culprit)
{
    search s = {.end = count, .value = SIM_ABSENT};
    s.history = survey(&s, history, count);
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
    nacre_map_free(&s.usages);
    nacre_map_free(&s.dead_ends);
    nacre_arena_free(&s.arena);
    free(s.order);
    free(s.next);
    return possible;
}
