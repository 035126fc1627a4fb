#include <time.h>

#include <nacre/date.h>

#include "testing.h"

TEST(five_centuries_agree_with_the_c_library)
{
    for (time_t seconds = 0; seconds < 500LL * 365 * 86400; seconds += 86400 - 7) {
        const struct tm *expected = gmtime(&seconds);
        nacre_date date = nacre_date_of((uint64_t)seconds * 1000 + 999);
        assert_int_equal(date.year, expected->tm_year + 1900);
        assert_int_equal(date.month, expected->tm_mon + 1);
        assert_int_equal(date.day, expected->tm_mday);
        assert_int_equal(date.weekday, expected->tm_wday);
        assert_int_equal(date.hour, expected->tm_hour);
        assert_int_equal(date.minute, expected->tm_min);
        assert_int_equal(date.second, expected->tm_sec);
        assert_int_equal(date.millisecond, 999);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(five_centuries_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
