/* The only place where the server reads the time. */
#ifndef HOST_CLOCK_H
#define HOST_CLOCK_H

#include <time.h>

#include <nacre/loop.h>

static inline uint64_t clock_read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static inline nacre_time clock_now(void)
{
    return (nacre_time){.monotonic_ms = clock_read_ms(CLOCK_MONOTONIC), .wall_ms = clock_read_ms(CLOCK_REALTIME)};
}

#endif
