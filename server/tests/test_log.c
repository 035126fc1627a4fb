#include <jansson.h>

#include "host/log.h"
#include "testing.h"

static void assert_line(log_format format, nacre_str message, const char *expected)
{
    nacre_buf line = {0};
    log_render(&line, format, 1700000000042, NACRE_WARN, message);
    assert_str(nacre_buf_str(&line), expected);
    nacre_buf_free(&line);
}

TEST(a_line_has_time_level_and_message)
{
    assert_line(LOG_TEXT, NACRE_STR("\"配置\" is full"), "2023-11-14T22:13:20.042Z warn  \"配置\" is full\n");
    assert_line(LOG_JSON, NACRE_STR("\"配置\" is full"),
                "{\"time\":\"2023-11-14T22:13:20.042Z\",\"level\":\"warn\",\"message\":\"\\\"配置\\\" is full\"}\n");
}

TEST(a_clients_text_cannot_start_a_line_or_steer_a_terminal)
{
    assert_line(LOG_TEXT, NACRE_STR("a\nb\r\x1b[2J\0\\n\xff\xc2\x9b\xe2\x80\xa8"),
                "2023-11-14T22:13:20.042Z warn  a\\nb\\u000d\\u001b[2J\\u0000\\\\n\\xff\\u009b\\u2028\n");
}

TEST(every_pair_of_bytes_gives_one_line_of_json)
{
    nacre_buf line = {0};
    for (unsigned pair = 0; pair <= UINT16_MAX; pair++) {
        uint8_t message[2];
        nacre_put_be(message, pair, sizeof message);
        line.size = 0;
        log_render(&line, LOG_JSON, 0, NACRE_INFO, nacre_str_at(message, sizeof message));
        assert_ptr_equal(memchr(line.data, '\n', line.size), line.data + line.size - 1);
        json_t *parsed = json_loadb(line.data, line.size, JSON_ALLOW_NUL, NULL);
        assert_int_equal(json_object_size(parsed), 3);
        json_decref(parsed);
    }
    nacre_buf_free(&line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_has_time_level_and_message),
        cmocka_unit_test(a_clients_text_cannot_start_a_line_or_steer_a_terminal),
        cmocka_unit_test(every_pair_of_bytes_gives_one_line_of_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
