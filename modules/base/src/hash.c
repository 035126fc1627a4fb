#include <nacre/hash.h>

#define XXH_INLINE_ALL /* most inputs are so short that the call costs as much as the hash */
#include <xxhash.h>

#include <nacre/buf.h>

uint64_t nacre_hash(uint64_t seed, nacre_str data)
{
    return XXH3_64bits_withSeed(data.data, data.size, seed);
}

uint64_t nacre_hash_u64(uint64_t seed, uint64_t value)
{
    uint8_t bytes[8];
    nacre_put_be(bytes, value, sizeof bytes);
    return XXH3_64bits_withSeed(bytes, sizeof bytes, seed);
}
