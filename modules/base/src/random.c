#include <nacre/random.h>

#include <nacre/hash.h>

static uint64_t rotate(uint64_t value, int bits)
{
    return value << bits | value >> (64 - bits);
}

nacre_random nacre_random_seeded(uint64_t seed)
{
    nacre_random random;
    for (size_t i = 0; i < NACRE_COUNT(random.state); i++) {
        random.state[i] = nacre_hash_u64(i, seed);
    }
    return random;
}

uint64_t nacre_random_next(nacre_random *random)
{
    uint64_t *state = random->state;
    uint64_t result = rotate(state[1] * 5, 7) * 9;
    uint64_t shifted = state[1] << 17;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= shifted;
    state[3] = rotate(state[3], 45);
    return result;
}

uint64_t nacre_random_below(nacre_random *random, uint64_t bound)
{
    NACRE_ASSERT(bound > 0);
    /* The bias is at most bound / 2^64, and exactly one draw per call keeps replays aligned. */
    return nacre_random_next(random) % bound;
}

uint64_t nacre_random_between(nacre_random *random, uint64_t low, uint64_t high)
{
    NACRE_ASSERT(low <= high);
    return low + nacre_random_below(random, high - low + 1);
}

bool nacre_random_chance(nacre_random *random, uint64_t times, uint64_t out_of)
{
    return nacre_random_below(random, out_of) < times;
}
