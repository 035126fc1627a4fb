/* XXH3: for checksums, digests and tables. The same on every platform; not cryptographic. */
#ifndef NACRE_HASH_H
#define NACRE_HASH_H

#include <nacre/str.h>

/* Chain calls by passing one's result as the next one's seed. */
uint64_t nacre_hash(uint64_t seed, nacre_str data);
uint64_t nacre_hash_u64(uint64_t seed, uint64_t value);

#endif
