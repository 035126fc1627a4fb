#include <nacre/date.h>

/* Years that start on 1 March end with their leap day, and 400 of them repeat exactly. */
enum {
    DAYS_FROM_MARCH_0000_TO_1970 = 719468,
    DAYS_IN_400_YEARS = 146097,
    DAYS_IN_100_YEARS = 36524,
    DAYS_IN_4_YEARS = 1461,
};

/* How many whole periods of `length` days lie in `*days`, which keeps the rest. The last period has the extra day. */
static uint64_t take(uint64_t *days, uint64_t length, uint64_t count_max)
{
    uint64_t count = NACRE_MIN(*days / length, count_max);
    *days -= count * length;
    return count;
}

nacre_date nacre_date_of(uint64_t wall_ms)
{
    static const uint8_t month_lengths[] = {31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31, 29};
    uint64_t seconds = wall_ms / 1000;
    uint64_t days = seconds / 86400 + DAYS_FROM_MARCH_0000_TO_1970;
    uint64_t year = 400 * take(&days, DAYS_IN_400_YEARS, UINT64_MAX);
    year += 100 * take(&days, DAYS_IN_100_YEARS, 3);
    year += 4 * take(&days, DAYS_IN_4_YEARS, 24);
    year += take(&days, 365, 3);
    unsigned month = 0;
    while (days >= month_lengths[month]) {
        days -= month_lengths[month++];
    }
    return (nacre_date){
        .year = (unsigned)year + (month >= 10),
        .month = (month + 2) % 12 + 1,
        .day = (unsigned)days + 1,
        .weekday = (unsigned)((seconds / 86400 + 4) % 7),
        .hour = (unsigned)(seconds / 3600 % 24),
        .minute = (unsigned)(seconds / 60 % 60),
        .second = (unsigned)(seconds % 60),
        .millisecond = (unsigned)(wall_ms % 1000),
    };
}
