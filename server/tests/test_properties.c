#include <nacre/buf.h>
#include <nacre/random.h>

#include "settings/properties.h"
#include "testing.h"

static char *const variables[] = {"PORT=9000", "PORTAL=x", "EMPTY=", NULL};

/* "key=value|" for each property, or the message of the failure. */
static void assert_read(const char *text, bool expand, const char *expected)
{
    nacre_arena arena = {0};
    properties file = {.arena = &arena, .path = "a.properties", .variables = variables};
    nacre_error error;
    nacre_buf seen = {0};
    nacre_status status = properties_parse(&file, nacre_str_of(text), &error);
    for (size_t i = 0; i < file.list.count && status == NACRE_OK; i++) {
        nacre_str value = file.list.items[i].value;
        status = expand ? properties_expand(&file, &file.list.items[i], &value, &error) : NACRE_OK;
        nacre_buf_printf(&seen, "%s=%.*s|", file.list.items[i].key.data, NACRE_SHOW(value));
    }
    if (status == NACRE_OK) {
        assert_str(nacre_buf_str(&seen), expected);
    } else {
        assert_contains(nacre_str_of(error.message), expected);
    }
    nacre_buf_free(&seen);
    free(file.list.items);
    nacre_arena_free(&arena);
}

TEST(keys_end_at_an_equals_sign_a_colon_or_a_blank)
{
    assert_read("a=1\nb:2\nc 3\n \t\fd = = 4 \ne\nf=\n=5\ng\\ \\:\\==6", false, "a=1|b=2|c=3|d== 4 |e=|f=|=5|g :==6|");
}

TEST(comments_blank_lines_and_every_line_ending_are_skipped)
{
    assert_read("# a=1\r\n  ! b=2 \\\r\n\r\n   \nc=3 # kept\rd=4\r\n", false, "c=3 # kept|d=4|");
}

TEST(an_odd_backslash_continues_a_line)
{
    assert_read("a=1,\\\r\n    2,\\\n  #3\nb=x\\\\\nc=\\\n\nd=end\\", false, "a=1,2,#3|b=x\\|c=|d=end|");
}

TEST(escapes_become_utf8)
{
    assert_read("a=\\t\\n\\q\\u0041\\u00e9\\u914D\\ud83d\\ude00 配置", false, "a=\t\nqAé配😀 配置|");
}

TEST(a_broken_unicode_escape_is_named_by_its_line)
{
    assert_read("a=1\\\n2\n\nb=c:\\users", false, "a.properties line 4: a backslash and u must be followed");
    assert_read("b=\\u12", false, "a.properties line 1");
    assert_read("b=\\u0000", false, "a.properties line 1");
}

TEST(placeholders_come_from_variables_properties_and_defaults)
{
    assert_read("a=${PORT:1}\nb=${NONE:x:y}\nc=<${a}>\nd=${NONE:${b}}\ne=${EMPTY:z}\nf=${open", true,
                "a=9000|b=x:y|c=<9000>|d=x:y|e=|f=${open|");
    assert_read("a=${POR}", true, "a.properties line 1: a: ${POR} is neither a variable nor a property");
    assert_read("a=${b}\nb=${a}${a}", true, "line 1: a: its placeholders refer to each other");
}

TEST(the_last_of_a_key_wins_however_it_is_spelt)
{
    nacre_arena arena = {0};
    properties file = {.arena = &arena};
    nacre_error error;
    assert_ok(properties_parse(&file, NACRE_STR("a.contextPath=1\nA.context-path=2\na.context=3"), &error));
    assert_str(properties_take(&file, NACRE_STR("a.contextPath"))->value, "2");
    assert_true(file.list.items[0].taken && !file.list.items[2].taken);
    assert_null(properties_take(&file, NACRE_STR("acontext")));
    free(file.list.items);
    nacre_arena_free(&arena);
}

TEST(any_text_is_read_or_refused_by_line)
{
    static const char alphabet[] = "\\\\u0dD8=: \n\r#${}a";
    nacre_random random = nacre_random_seeded(1);
    for (int round = 0; round < 20000; round++) {
        char text[24];
        for (size_t i = 0; i < sizeof text; i++) {
            text[i] = alphabet[nacre_random_below(&random, sizeof alphabet - 1)];
        }
        nacre_arena arena = {0};
        properties file = {.arena = &arena, .path = "f", .variables = variables};
        nacre_error error;
        nacre_status status = properties_parse(&file, nacre_str_at(text, sizeof text), &error);
        for (size_t i = 0; i < file.list.count && status == NACRE_OK; i++) {
            nacre_str value;
            status = properties_expand(&file, &file.list.items[i], &value, &error);
        }
        assert_true(status == NACRE_OK || strncmp(error.message, "f line ", 7) == 0);
        free(file.list.items);
        nacre_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_end_at_an_equals_sign_a_colon_or_a_blank),
        cmocka_unit_test(comments_blank_lines_and_every_line_ending_are_skipped),
        cmocka_unit_test(an_odd_backslash_continues_a_line),
        cmocka_unit_test(escapes_become_utf8),
        cmocka_unit_test(a_broken_unicode_escape_is_named_by_its_line),
        cmocka_unit_test(placeholders_come_from_variables_properties_and_defaults),
        cmocka_unit_test(the_last_of_a_key_wins_however_it_is_spelt),
        cmocka_unit_test(any_text_is_read_or_refused_by_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
