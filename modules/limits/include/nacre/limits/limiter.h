/* Counts requests and connections against rules. Periods are fixed windows on the loop's time, as in Nacos.
 *
 * Every rule that matches counts, but one that is narrower takes the place of a wider one with the same point and the
 * same selectors set: a name is narrower than `*`, the namespace first, and so is a longer prefix. A rule that only
 * monitors never takes the place of one that intercepts. An excess is logged at most every ten seconds for a rule. */
#ifndef NACRE_LIMITS_LIMITER_H
#define NACRE_LIMITS_LIMITER_H

#include <nacre/env.h>
#include <nacre/limits/rule.h>

enum {
    /* Counts that one rule keeps in a period. Further namespaces, groups or clients pass uncounted. */
    NACRE_LIMITER_COUNTS_MAX = 65536
};

typedef struct nacre_limiter nacre_limiter;

/* `env` outlives the result. `seed` is random, since clients choose what is counted. */
nacre_limiter *nacre_limiter_new(const nacre_env *env, uint64_t seed);

/* Once every seat has been left. */
void nacre_limiter_free(nacre_limiter *limiter);

/* Replaces the rules with copies of these checked ones. One whose scope and period stay keeps its counts. */
void nacre_limiter_set(nacre_limiter *limiter, const nacre_rule *rules, size_t count);

typedef struct nacre_rule_tally {
    uint64_t passed;
    uint64_t exceeded; /* refused, or with a rule that monitors, let through */
} nacre_rule_tally;

/* Of the rule at that place in the last nacre_limiter_set(). */
nacre_rule_tally nacre_limiter_tally(const nacre_limiter *limiter, size_t index);

/* What a request touches. A rule with a selector does not match a part that is empty. */
typedef struct nacre_subject {
    nacre_str space;
    nacre_str group;
} nacre_subject;

typedef struct nacre_demand {
    nacre_point point;
    nacre_str client;
    const nacre_subject *subjects; /* at least one; each count that they touch goes up once */
    size_t subject_count;
} nacre_demand;

/* NACRE_THROTTLED names the rule. A demand that is refused uses up no rule's allowance. */
NACRE_MUST_CHECK nacre_status nacre_limiter_admit(nacre_limiter *limiter, const nacre_demand *demand,
                                                  nacre_error *error);

/* Embedded in whatever counts as a connection. All zeros is a seat that is not taken. */
typedef struct nacre_seat {
    nacre_link link;
    nacre_str client;
} nacre_seat;

/* Borrows `client` until the seat is left. Fails as nacre_limiter_admit() does. A new rule unseats nobody. */
NACRE_MUST_CHECK nacre_status nacre_limiter_seat(nacre_limiter *limiter, nacre_seat *seat, nacre_str client,
                                                 nacre_error *error);

/* Does nothing if the seat is not taken. */
void nacre_limiter_unseat(nacre_limiter *limiter, nacre_seat *seat);
size_t nacre_limiter_seat_count(const nacre_limiter *limiter);

#endif
