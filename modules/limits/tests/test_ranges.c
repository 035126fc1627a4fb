/* Only text is compared here: nothing is sent to any of these addresses. */
#include <testing.h>

#include <nacre/limits/ranges.h>

static bool has(const char *list, const char *address)
{
    return nacre_ranges_have(nacre_str_of(list), nacre_str_of(address));
}

TEST(link_local_addresses_are_known_in_every_spelling)
{
    const char *const inside[] = {"169.254.0.0", "169.254.255.255", "::ffff:169.254.0.1", "::FFFF:a9fe:1",
                                  "fe80::1",     "[FE80::1]",       "fe80::1%eth0",       "febf:ffff::1"};
    const char *const outside[] = {"169.253.255.255", "169.255.0.0", "127.0.0.1", "::1",
                                   "fe7f::1",         "fec0::1",     "a9fe::",    "localhost"};
    for (size_t i = 0; i < NACRE_COUNT(inside); i++) {
        assert_true(has(NACRE_LINK_LOCAL_RANGES, inside[i]));
        assert_false(has(NACRE_LINK_LOCAL_RANGES, outside[i]));
    }
}

TEST(a_prefix_may_end_anywhere)
{
    assert_true(has("127.0.0.77/27", "127.0.0.64") && has("127.0.0.77/27", "127.0.0.95"));
    assert_false(has("127.0.0.77/27", "127.0.0.63") || has("127.0.0.77/27", "127.0.0.96"));
    assert_true(has(" ::1 , 127.0.0.2,", "127.0.0.2") && has("*", "::1") && has("0.0.0.0/0", "127.0.0.1"));
    assert_false(has("0.0.0.0/0", "::1") || has("none", "::1") || has("", "::1") || has("*", "localhost"));
    assert_false(nacre_ranges_have(NACRE_STR("*"), NACRE_STR("127.0.0.1\0.x")));
}

TEST(a_bad_entry_is_named)
{
    nacre_error error;
    assert_ok(nacre_ranges_check(NACRE_STR("None"), &error));
    assert_ok(nacre_ranges_check(NACRE_STR("::1/128, 127.0.0.0/8,*,"), &error));
    const char *const bad[] = {"localhost", "127.0.0.1/33", "::1/129", "127.0.0.1/", "127.1", "127.0.0.1 ::1"};
    for (size_t i = 0; i < NACRE_COUNT(bad); i++) {
        assert_status(nacre_ranges_check(nacre_str_of(bad[i]), &error), NACRE_INVALID);
        assert_contains(nacre_str_of(error.message), bad[i]);
    }
}

TEST(an_address_has_one_spelling)
{
    nacre_ip ip;
    assert_true(nacre_ip_parse(NACRE_STR("::ffff:7f00:2"), &ip));
    assert_string_equal(nacre_ip_print(ip).text, "127.0.0.2");
    assert_true(nacre_ip_parse(NACRE_STR("[0:0:0:0:0:0:0:1]"), &ip));
    assert_string_equal(nacre_ip_print(ip).text, "::1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(link_local_addresses_are_known_in_every_spelling),
        cmocka_unit_test(a_prefix_may_end_anywhere),
        cmocka_unit_test(a_bad_entry_is_named),
        cmocka_unit_test(an_address_has_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
