/* A clock that follows wall time, never goes back, and is ahead of every stamp that it has seen. */
#ifndef NACRE_HYBRID_CLOCK_H
#define NACRE_HYBRID_CLOCK_H

#include <nacre/loop.h>

/* All zeros has seen nothing. */
typedef struct nacre_hybrid_clock {
    uint64_t stamp;    /* milliseconds, with a counter in the low 16 bits */
    uint64_t moved_ms; /* on the monotonic scale */
} nacre_hybrid_clock;

/* While it is ahead of wall time it runs at half speed, so that it keeps ticking and wall time catches up. */
uint64_t nacre_hybrid_clock_ms(nacre_hybrid_clock *clock, nacre_time now);

/* Higher than any stamp that it has given or seen. */
uint64_t nacre_hybrid_clock_stamp(nacre_hybrid_clock *clock, nacre_time now);

/* The wall time at which `stamp` was given, roughly. */
uint64_t nacre_stamp_ms(uint64_t stamp);

/* Ignores a stamp that lies thousands of years ahead. */
void nacre_hybrid_clock_see(nacre_hybrid_clock *clock, uint64_t stamp, nacre_time now);

#endif
