#include <testing.h>

#include <nacre/buf.h>
#include <nacre/limits/rule_file.h>

/* `expected` is each rule in short, or a part of the error. */
static void assert_read(nacre_point point, const char *text, nacre_status status, const char *expected)
{
    nacre_arena memory = {0};
    nacre_rule_list rules = {0};
    nacre_error error;
    nacre_buf seen = {0};
    assert_status(nacre_rule_file_read(point, nacre_str_of(text), &memory, &rules, &error), status);
    for (size_t i = 0; i < rules.count; i++) {
        const nacre_rule *rule = &rules.items[i];
        nacre_buf_printf(&seen, "%s[%.*s] %lld %s %s;", nacre_point_name(rule->point), NACRE_SHOW(rule->client),
                         (long long)rule->count_max, nacre_rule_period_word(rule), nacre_rule_mode_word(rule));
    }
    if (status == NACRE_OK) {
        assert_str(nacre_buf_str(&seen), expected);
    } else {
        assert_contains(nacre_str_of(error.message), expected);
    }
    nacre_buf_free(&seen);
    free(rules.items);
    nacre_arena_free(&memory);
}

TEST(a_tps_file_has_nacoss_defaults)
{
    const nacre_point point = NACRE_POINT_CONFIG_QUERY;
    assert_read(point,
                "{\"pointName\":\"ConfigQuery\",\r\n\"pointRule\":{\"ruleName\":null,\"maxCount\":100,"
                "\"period\":\"MINUTES\",\"monitorType\":\"intercept\"}}\r\n",
                NACRE_OK, "ConfigQuery[] 100 MINUTES intercept;");
    assert_read(point, "{\"pointRule\":{\"maxCount\":\"7\"}}", NACRE_OK, "ConfigQuery[] 7 SECONDS monitor;");
    assert_read(point, "{\"pointRule\":{\"monitorType\":\"INTERCEPT\"}}", NACRE_OK,
                "ConfigQuery[] -1 SECONDS intercept;");
    assert_read(point, "{\"pointRule\":null}", NACRE_OK, "");
    assert_read(point, " \n", NACRE_OK, "");
}

TEST(the_connection_file_gives_a_limit_and_addresses_to_watch)
{
    assert_read(NACRE_POINT_CONNECTION, "{\"countLimit\":3,\"monitorIpList\":[\"127.0.0.2\"]}", NACRE_OK,
                "Connection[] 3 SECONDS intercept;All[127.0.0.2] 0 SECONDS monitor;");
    assert_read(NACRE_POINT_CONNECTION, "{\"countLimit\":-5,\"monitorIpList\":[]}", NACRE_OK, "");
}

TEST(a_bad_file_names_the_cause)
{
    const nacre_point point = NACRE_POINT_CONFIG_QUERY;
    assert_read(point, "{\n\"pointRule\":}", NACRE_INVALID, "line 2 is not JSON");
    assert_read(point, "[]", NACRE_INVALID, "one JSON object");
    assert_read(point, "{\"maxCount\":5}", NACRE_INVALID, "a rule looks like");
    assert_read(point, "{\"pointRule\":{\"period\":1}}", NACRE_INVALID, "a rule looks like");
    assert_read(point, "{\"pointRule\":{\"maxCount\":1.5}}", NACRE_INVALID, "'maxCount' must be a whole number");
    assert_read(point, "{\"pointRule\":{\"period\":\"WEEKS\"}}", NACRE_INVALID, "not \"WEEKS\"");
    assert_read(point, "{\"pointRule\":{\"monitorType\":\"block\"}}", NACRE_INVALID, "not \"block\"");
    assert_read(NACRE_POINT_CONNECTION, "{\"monitorIpList\":[1]}", NACRE_INVALID, "'monitorIpList' must be");
    assert_read(NACRE_POINT_CONNECTION, "{\"monitorIpList\":[\"me\"]}", NACRE_INVALID, "\"me\" is not an IP address");
}

TEST(every_point_is_found_by_its_name)
{
    for (nacre_point point = NACRE_POINT_ALL; point < NACRE_POINT_COUNT; point++) {
        assert_int_equal(nacre_point_named(nacre_str_of(nacre_point_name(point))), point);
    }
    assert_int_equal(nacre_point_named(NACRE_STR("")), NACRE_POINT_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tps_file_has_nacoss_defaults),
        cmocka_unit_test(the_connection_file_gives_a_limit_and_addresses_to_watch),
        cmocka_unit_test(a_bad_file_names_the_cause),
        cmocka_unit_test(every_point_is_found_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
