#include <nacre/address.h>

#include "testing.h"

TEST(addresses_are_read_and_written_back)
{
    static const char *const cases[][2] = {
        {"127.0.0.1:80", "127.0.0.1:80"}, {"localhost", "localhost:8848"}, {"[::1]:65535", "[::1]:65535"},
        {"[::1]", "[::1]:8848"},          {"::1", "[::1]:8848"},
    };
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        nacre_address address;
        assert_true(nacre_address_parse(nacre_str_of(cases[i][0]), 8848, &address));
        nacre_address_text printed = nacre_address_print(address);
        assert_string_equal(printed.text, cases[i][1]);
    }
}

TEST(broken_addresses_are_refused)
{
    static const char *const cases[] = {"", ":80", "a:", "a:0", "a:65536", "a:x", "[::1", "[::1]80", "[]:80", "[::1]:"};
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        nacre_address address;
        assert_false(nacre_address_parse(nacre_str_of(cases[i]), 8848, &address));
    }
}

TEST(letter_case_does_not_tell_addresses_apart)
{
    assert_true(nacre_address_equal((nacre_address){NACRE_STR("Node-A"), 1}, (nacre_address){NACRE_STR("node-a"), 1}));
    assert_false(nacre_address_equal((nacre_address){NACRE_STR("a"), 1}, (nacre_address){NACRE_STR("a"), 2}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_are_read_and_written_back),
        cmocka_unit_test(broken_addresses_are_refused),
        cmocka_unit_test(letter_case_does_not_tell_addresses_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
