/* A seeded stream of pseudo-random numbers (xoshiro256**). Not for secrets. */
#ifndef NACRE_RANDOM_H
#define NACRE_RANDOM_H

#include <nacre/check.h>

typedef struct nacre_random {
    uint64_t state[4];
} nacre_random;

nacre_random nacre_random_seeded(uint64_t seed);
uint64_t nacre_random_next(nacre_random *random);

/* From 0 to `bound` - 1; `bound` is not 0. */
uint64_t nacre_random_below(nacre_random *random, uint64_t bound);

/* From `low` to `high`, both included. */
uint64_t nacre_random_between(nacre_random *random, uint64_t low, uint64_t high);

/* True `times` in `out_of`. */
bool nacre_random_chance(nacre_random *random, uint64_t times, uint64_t out_of);

#endif
