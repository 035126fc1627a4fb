#include <nacre/config/filter.h>

#include "fixture.h"

static nacre_error check(nacre_config config, size_t content_units_max)
{
    nacre_error error = {0};
    nacre_status status = nacre_config_check(&config, content_units_max, &error);
    assert_status(status, error.status);
    return error;
}

TEST(an_md5_keeps_its_leading_zero)
{
    char digits[NACRE_MD5_DIGITS];
    nacre_config_md5(NACRE_STR("a"), digits);
    assert_str(nacre_str_at(digits, sizeof digits), "0cc175b9c0f1b6a831c399e269772661");
}

TEST(the_longest_key_fits_its_name_and_a_longer_one_is_refused)
{
    char letters[NACRE_DATA_ID_BYTES_MAX + 1];
    memset(letters, 'x', sizeof letters);
    nacre_config config = config_of("", "x");
    config.key = (nacre_config_key){
        {letters, NACRE_SPACE_BYTES_MAX}, {letters, NACRE_GROUP_BYTES_MAX}, {letters, NACRE_DATA_ID_BYTES_MAX}};
    assert_ok(check(config, 1).status);
    nacre_config_name room;
    assert_int_equal(nacre_config_key_of(nacre_config_name_of(&config.key, &room)).space.size, NACRE_SPACE_BYTES_MAX);
    config.key.data_id.size++;
    assert_string_equal(check(config, 1).message, "dataId has 257 characters, and the limit is 256");
}

TEST(each_refusal_has_its_kind)
{
    assert_status(check(config_of("", "x"), 9).status, NACRE_MISSING);
    assert_status(check(config_of("a", " \r\n"), 9).status, NACRE_MISSING);
    assert_status(check(config_of("..", "x"), 9).status, NACRE_INVALID);
    assert_status(check(config_of("a+b", "x"), 9).status, NACRE_INVALID);
    assert_status(check(config_of("a", "\xc3\x28"), 9).status, NACRE_ILLEGAL);

    nacre_config config = config_of("a", "x");
    config.key.group = NACRE_STR("G\0");
    assert_status(check(config, 9).status, NACRE_INVALID);
    config = config_of("a", "x");
    config.labels = NACRE_STR("1,2,3,4,5");
    assert_ok(check(config, 9).status);
    config.labels = NACRE_STR("1,2,3,4,5,6");
    assert_status(check(config, 9).status, NACRE_ILLEGAL);
}

TEST(content_is_counted_as_java_counts_it)
{
    assert_ok(check(config_of("a", "茶🐚"), 3).status);
    assert_status(check(config_of("a", "茶🐚"), 2).status, NACRE_TOO_LARGE);
}

static bool content_matches(const char *pattern, const char *content)
{
    nacre_config config = config_of("a", content);
    return nacre_config_matches(&(nacre_config_filter){.content = nacre_str_of(pattern)}, &config);
}

TEST(a_pattern_covers_the_whole_text)
{
    assert_true(content_matches("order", "order"));
    assert_false(content_matches("order", "orders"));
    assert_true(content_matches("order*", "order"));
    assert_true(content_matches("*a*b**c", "xabxbcc"));
    assert_false(content_matches("ab*ba", "aba"));
    assert_false(content_matches("*a*b", "ba"));
}

TEST(a_filter_needs_every_field_and_any_item_of_a_list)
{
    nacre_config config = config_of("order.yaml", "x");
    config.labels = NACRE_STR("red,big");
    config.type = NACRE_STR("yaml");
    nacre_config_filter filter = {.key = {.space = NACRE_STR("public"), .data_id = NACRE_STR("*.yaml")},
                                  .labels = NACRE_STR("green,big"),
                                  .types = NACRE_STR("json, yaml")};
    assert_false(nacre_config_matches(&filter, &config));
    filter.wildcards = true;
    assert_true(nacre_config_matches(&filter, &config));
    config.labels = NACRE_STR("bigger");
    assert_false(nacre_config_matches(&filter, &config));
    filter.key.space = NACRE_STR("dev");
    assert_false(nacre_config_key_matches(&filter, &config.key));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_md5_keeps_its_leading_zero),
        cmocka_unit_test(the_longest_key_fits_its_name_and_a_longer_one_is_refused),
        cmocka_unit_test(each_refusal_has_its_kind),
        cmocka_unit_test(content_is_counted_as_java_counts_it),
        cmocka_unit_test(a_pattern_covers_the_whole_text),
        cmocka_unit_test(a_filter_needs_every_field_and_any_item_of_a_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
