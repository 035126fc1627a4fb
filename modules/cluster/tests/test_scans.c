/* Scans see one state, wherever its records are: saved, being saved, or only in memory. */
#include "group.h"

/* What a scan of the values must find, worked out from the machine's memory. */
static void expected_of(const member *one, const nacre_scan *scan, nacre_buf *expected)
{
    size_t total = 0;
    size_t count = 0;
    size_t bytes = 0;
    for (uint64_t i = scan->first.major; i <= scan->last.major; i++) {
        uint64_t key = scan->descending ? scan->last.major - (i - scan->first.major) : i;
        nacre_str value = member_value(one, (uint8_t)key);
        if (value.size > 0 && total++ >= scan->skip && count < scan->count_max && bytes < scan->bytes_max) {
            nacre_buf_printf(expected, "%.*s,", NACRE_SHOW(value));
            count++;
            bytes += value.size;
        }
    }
    nacre_buf_printf(expected, " of %zu", total);
    nacre_buf_add_char(expected, '\0');
}

static void change_some(member *one, nacre_random *random, nacre_buf *text)
{
    for (uint64_t left = nacre_random_below(random, 4); left > 0; left--) {
        text->size = 0;
        if (nacre_random_chance(random, 2, 3)) {
            nacre_buf_add_decimal(text, nacre_random_below(random, 100000));
        }
        uint8_t key = (uint8_t)nacre_random_below(random, 16);
        assert_ok(group_await(one->group, member_begin_put(one, key, nacre_buf_str(text)))->error.status);
    }
}

TEST(random_scans_agree_with_memory)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    nacre_random random = nacre_random_seeded(7);
    nacre_buf text = {0};
    for (size_t round = 0; round < 400; round++) {
        change_some(one, &random, &text);
        one->fake.stalled[NACRE_LANE_STORE] = nacre_random_chance(&random, 1, 2);
        group_wait(all, nacre_random_below(&random, 1500));
        change_some(one, &random, &text);

        nacre_scan scan = whole_table(TABLE_VALUES);
        scan.first.major = nacre_random_below(&random, 6);
        scan.last.major = nacre_random_between(&random, scan.first.major, 17);
        scan.descending = nacre_random_chance(&random, 1, 2);
        scan.skip = nacre_random_below(&random, 5);
        scan.count_max = nacre_random_below(&random, 10);
        scan.bytes_max = nacre_random_below(&random, 60);
        uint64_t token = member_begin_scan(one, scan);
        group_wait(all, 0);
        one->fake.stalled[NACRE_LANE_STORE] = false;
        assert_ok(group_await(all, token)->error.status);

        text.size = 0;
        expected_of(one, &scan, &text);
        assert_str(nacre_buf_str(&one->scanned), text.data);
    }
    nacre_buf_free(&text);
    group_free(all);
}

TEST(scans_past_the_limit_are_refused)
{
    group *all = group_new(1);
    member *one = all->members;
    one->options.limits.scans_max = 1;
    group_start(all);
    uint64_t first = member_begin_scan(one, whole_table(TABLE_VALUES));
    uint64_t second = member_begin_scan(one, whole_table(TABLE_VALUES));
    assert_ok(group_await(all, first)->error.status);
    assert_status(group_await(all, second)->error.status, NACRE_BUSY);
    group_free(all);
}

TEST(a_crash_releases_whatever_is_waiting)
{
    group *all = group_new(3);
    member *one = all->members;
    member_start(one);
    for (size_t i = 0; i < 2; i++) {
        one->fake.stalled[NACRE_LANE_STORE] = true;
        group_wait(all, 0);
        member_begin_scan(one, whole_table(TABLE_VALUES));
        member_begin_put(one, 1, NACRE_STR("x"));
        member_begin_read(one);
        member_begin_request(one, NACRE_TRANSFER_LEADER, 0);
    }
    member_kill(one);
    for (uint64_t token = 1; token <= all->last_token; token++) {
        assert_false(all->outcomes[token].known);
    }
    group_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_scans_agree_with_memory),
        cmocka_unit_test(scans_past_the_limit_are_refused),
        cmocka_unit_test(a_crash_releases_whatever_is_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
