/* Validation, lease terms, probe schedules and the hybrid clock. */
#include <math.h>

#include <nacre/health.h>
#include <nacre/hybrid_clock.h>

#include "bench.h"

static nacre_status check_name(const char *space, const char *group, const char *name)
{
    nacre_error error;
    nacre_service_name whole =
        nacre_service_name_complete((nacre_service_name){nacre_str_of(space), nacre_str_of(group), nacre_str_of(name)});
    return nacre_service_name_check(&whole, &error);
}

TEST(names_follow_nacos)
{
    assert_ok(check_name("", " ", "providers:org.demo.Greeter:1.0.0:"));
    assert_ok(check_name("dev-1_a", "G.1:x", "caf\xc3\xa9@home"));
    assert_status(check_name("", "", ""), NACRE_MISSING);
    const char *const bad[] = {"@a", "a@@b", "a b", "a\nb", "\xe4\xb8\xad", "\xff"};
    for (size_t i = 0; i < NACRE_COUNT(bad); i++) {
        assert_status(check_name("", "", bad[i]), NACRE_INVALID);
    }
    assert_status(check_name("a.b", "", "s"), NACRE_INVALID);
    assert_status(check_name("", "a/b", "s"), NACRE_INVALID);
    char longest[514] = {0};
    memset(longest, 'a', 512);
    assert_ok(check_name("", "", longest));
    longest[512] = 'a';
    assert_status(check_name("", "", longest), NACRE_INVALID);
}

static nacre_status check_with(const char *key, nacre_str value)
{
    nacre_error error;
    nacre_buf metadata = {0};
    nacre_metadata_add(&metadata, nacre_str_of(key), value);
    nacre_instance instance = host(81, 1);
    instance.metadata = nacre_buf_str(&metadata);
    nacre_status status = nacre_instance_check(&instance, NACRE_METADATA_LENGTH_MAX, &error);
    nacre_buf_free(&metadata);
    return status;
}

TEST(metadata_is_counted_as_java_counts)
{
    nacre_buf value = {0};
    for (size_t i = 0; i < 1023; i++) {
        nacre_buf_add_text(&value, "\xe4\xb8\xad");
    }
    assert_ok(check_with("k", nacre_buf_str(&value)));
    assert_status(check_with("kk", nacre_buf_str(&value)), NACRE_INVALID);
    assert_status(check_with("k", NACRE_STR("\xff")), NACRE_INVALID);
    nacre_buf_free(&value);
}

TEST(an_instance_must_be_able_to_beat_in_time)
{
    assert_ok(check_with("preserved.heart.beat.interval", NACRE_STR("15000")));
    assert_ok(check_with("preserved.heart.beat.interval", NACRE_STR("soon")));
    assert_ok(check_with("preserved.ip.delete.timeout", NACRE_STR("18446744073709551615")));
    assert_status(check_with("preserved.heart.beat.interval", NACRE_STR("15001")), NACRE_ILLEGAL);
    assert_status(check_with("preserved.ip.delete.timeout", NACRE_STR("4999")), NACRE_ILLEGAL);
}

TEST(addresses_clusters_and_weights_are_checked)
{
    nacre_error error;
    nacre_instance instance = host(81, INFINITY);
    assert_status(nacre_instance_check(&instance, NACRE_METADATA_LENGTH_MAX, &error), NACRE_INVALID);
    instance = host(81, 1);
    instance.cluster = NACRE_STR("a_b");
    assert_ok(nacre_instance_check_address(&instance, &error));
    assert_status(nacre_instance_check(&instance, NACRE_METADATA_LENGTH_MAX, &error), NACRE_ILLEGAL);
    instance.ip = NACRE_STR("");
    assert_status(nacre_instance_check(&instance, NACRE_METADATA_LENGTH_MAX, &error), NACRE_MISSING);
    assert_ok(nacre_cluster_list_check(NACRE_STR("a, b_c,"), &error));
    assert_status(nacre_cluster_list_check(NACRE_STR("a,b.c"), &error), NACRE_INVALID);
}

TEST(settings_are_checked)
{
    nacre_error error;
    assert_ok(nacre_service_settings_check(&(nacre_service_settings){.threshold = 1}, &error));
    assert_status(nacre_service_settings_check(&(nacre_service_settings){.threshold = 1.5}, &error), NACRE_INVALID);
    assert_ok(
        nacre_checker_check(&(nacre_checker){.path = NACRE_STR("/up?a=1"), .headers = NACRE_STR("A: b|C:d")}, &error));
    assert_status(nacre_checker_check(&(nacre_checker){.headers = NACRE_STR("A:b\r\nC:d")}, &error), NACRE_INVALID);
    assert_contains(nacre_str_of(error.message), "'headers' holds the byte 0x0d");
}

/* One letter a probe: Up, Down or unclear. The result has + or - for the health after each. */
static void assert_health(bool healthy, const char *findings, const char *expected)
{
    nacre_probe_schedule schedule = {.delay_ms = 2000};
    for (size_t i = 0; findings[i] != 0; i++) {
        nacre_finding finding = findings[i] == 'U'   ? NACRE_FOUND_UP
                                : findings[i] == 'D' ? NACRE_FOUND_DOWN
                                                     : NACRE_FOUND_UNCLEAR;
        healthy =
            nacre_probe_schedule_note(&schedule, nacre_probe_default_pace(NACRE_CHECKER_TCP), finding, 1, healthy);
        assert_int_equal(healthy ? '+' : '-', expected[i]);
        assert_in_range(schedule.delay_ms, 1000, 5000);
    }
}

TEST(health_flips_on_a_refusal_or_three_in_a_row)
{
    assert_health(true, "UD", "+-");
    assert_health(true, "??U???", "+++++-");
    assert_health(false, "UU?UUUUUUU", "-----+++++");
}

TEST(an_http_probe_wants_the_expected_status)
{
    nacre_checker checker = {.expected_status = 204};
    assert_int_equal(nacre_finding_of_status(&checker, 204), NACRE_FOUND_UP);
    assert_int_equal(nacre_finding_of_status(&checker, 200), NACRE_FOUND_DOWN);
    assert_int_equal(nacre_finding_of_status(&checker, 503), NACRE_FOUND_UNCLEAR);
}

TEST(the_clock_keeps_ticking_while_wall_time_catches_up)
{
    nacre_hybrid_clock clock = {0};
    uint64_t first = nacre_hybrid_clock_stamp(&clock, (nacre_time){500000, 9000});
    assert_true(nacre_hybrid_clock_stamp(&clock, (nacre_time){500000, 8000}) > first);
    assert_int_equal(nacre_hybrid_clock_ms(&clock, (nacre_time){501000, 9000}), 9500);
    assert_int_equal(nacre_hybrid_clock_ms(&clock, (nacre_time){503000, 11000}), 11000);

    nacre_hybrid_clock slow = {0};
    uint64_t seen = nacre_hybrid_clock_stamp(&clock, (nacre_time){503000, 11000});
    nacre_hybrid_clock_see(&slow, seen, (nacre_time){0, 1000});
    assert_true(nacre_hybrid_clock_stamp(&slow, (nacre_time){0, 1000}) > seen);
}

TEST(a_selector_compares_each_label_with_itself)
{
    static const struct {
        const char *expression;
        nacre_status status;
    } cases[] = {
        {"", NACRE_OK},
        {"CONSUMER.label.a=PROVIDER.label.a", NACRE_OK},
        {"CONSUMER.label.a = PROVIDER.label.a &\r\n CONSUMER.label.b.c = PROVIDER.label.b.c", NACRE_OK},
        {"CONSUMER.label.a=PROVIDER.label.b", NACRE_INVALID},
        {"PROVIDER.label.a=CONSUMER.label.a", NACRE_INVALID},
        {"CONSUMER.label.=PROVIDER.label.", NACRE_INVALID},
        {"CONSUMER.label.a=PROVIDER.label.a&", NACRE_INVALID},
        {"CONSUMER.label.a", NACRE_INVALID},
    };
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        assert_status(nacre_selector_check(nacre_str_of(cases[i].expression), &(nacre_error){0}), cases[i].status);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_follow_nacos),
        cmocka_unit_test(metadata_is_counted_as_java_counts),
        cmocka_unit_test(an_instance_must_be_able_to_beat_in_time),
        cmocka_unit_test(addresses_clusters_and_weights_are_checked),
        cmocka_unit_test(settings_are_checked),
        cmocka_unit_test(health_flips_on_a_refusal_or_three_in_a_row),
        cmocka_unit_test(an_http_probe_wants_the_expected_status),
        cmocka_unit_test(the_clock_keeps_ticking_while_wall_time_catches_up),
        cmocka_unit_test(a_selector_compares_each_label_with_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
