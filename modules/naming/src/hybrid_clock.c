#include <nacre/hybrid_clock.h>

#define COUNTER_BITS 16
/* In the year 4199. From here the clock cannot run past INT64_MAX, the highest stamp that a claim may have. */
#define SEEN_STAMP_MAX (UINT64_C(1) << 62)

uint64_t nacre_hybrid_clock_ms(nacre_hybrid_clock *clock, nacre_time now)
{
    uint64_t gained_ms = clock->stamp != 0 ? (now.monotonic_ms - clock->moved_ms) / 2 : 0;
    clock->stamp += gained_ms << COUNTER_BITS;
    clock->moved_ms += 2 * gained_ms;
    if (now.wall_ms >= clock->stamp >> COUNTER_BITS) {
        clock->stamp = NACRE_MAX(clock->stamp, now.wall_ms << COUNTER_BITS);
        clock->moved_ms = now.monotonic_ms;
    }
    return clock->stamp >> COUNTER_BITS;
}

uint64_t nacre_hybrid_clock_stamp(nacre_hybrid_clock *clock, nacre_time now)
{
    nacre_hybrid_clock_ms(clock, now);
    return ++clock->stamp;
}

uint64_t nacre_stamp_ms(uint64_t stamp)
{
    return stamp >> COUNTER_BITS;
}

void nacre_hybrid_clock_see(nacre_hybrid_clock *clock, uint64_t stamp, nacre_time now)
{
    nacre_hybrid_clock_ms(clock, now);
    if (stamp > clock->stamp && stamp <= SEEN_STAMP_MAX) {
        *clock = (nacre_hybrid_clock){.stamp = stamp, .moved_ms = now.monotonic_ms};
    }
}
