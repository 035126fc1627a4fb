#include "core.h"
#include "front.h"

static nacre_bytes *content_of(size_t size, char letter)
{
    uint8_t *data = NULL;
    nacre_bytes *content = nacre_bytes_new(size, &data);
    memset(data, letter, size);
    data[size / 2] = '\n';
    return content;
}

static void expect_as_escaped(nacre_quotes *quotes, nacre_bytes *content)
{
    nacre_buf got = {0};
    nacre_buf expected = {0};
    nacre_json_uint(&got, "first", 1);
    nacre_quotes_write(quotes, &got, "content", content);
    nacre_json_uint(&expected, "first", 1);
    nacre_json_str(&expected, "content", nacre_bytes_str(content));
    assert_true(nacre_str_equal(nacre_buf_str(&got), nacre_buf_str(&expected)));
    nacre_buf_free(&got);
    nacre_buf_free(&expected);
}

TEST(each_version_is_kept_once_and_never_stands_in_for_another)
{
    nacre_quotes quotes = {0};
    for (size_t i = 0; i < 26; i++) {
        nacre_bytes *content = content_of(NACRE_QUOTED_BYTES_MIN, (char)('a' + i));
        expect_as_escaped(&quotes, content);
        expect_as_escaped(&quotes, content);
        nacre_bytes_unref(content);
        assert_int_equal(quotes.by_content.count, i + 1);
    }
    expect_as_escaped(&quotes, NULL);
    assert_int_equal(quotes.by_content.count, 26);
    nacre_quotes_free(&quotes);
}

TEST(when_full_it_takes_no_more_until_it_starts_again)
{
    nacre_quotes quotes = {0};
    nacre_bytes *large = content_of(NACRE_QUOTES_BYTES_MAX / 2 - 100, 'a');
    nacre_bytes *wanted = content_of(NACRE_QUOTED_BYTES_MIN, 'b');
    expect_as_escaped(&quotes, large);
    size_t full_bytes = quotes.size_bytes;
    assert_in_range(full_bytes, NACRE_QUOTES_BYTES_MAX - 200, NACRE_QUOTES_BYTES_MAX);
    for (size_t i = 0; i < NACRE_QUOTES_MISSES_MAX; i++) {
        assert_int_equal(quotes.size_bytes, full_bytes);
        expect_as_escaped(&quotes, wanted);
    }
    expect_as_escaped(&quotes, wanted);
    assert_int_equal(quotes.size_bytes, NACRE_QUOTED_BYTES_MIN + NACRE_QUOTED_BYTES_MIN + strlen("\"\\\""));
    nacre_bytes_unref(large);
    nacre_bytes_unref(wanted);
    nacre_quotes_free(&quotes);
}

static void publish_and_fetch(front *f, const char *data_id, size_t size, char letter)
{
    nacre_buf form = {0};
    nacre_buf_printf(&form, "group=G&dataId=%s&content=", data_id);
    size_t start = form.size;
    for (size_t i = 0; i < size; i++) {
        nacre_buf_add_char(&form, letter);
    }
    nacre_buf_add_char(&form, '\0');
    assert_contains(front_ask(f, "POST /nacos/v1/cs/configs", "", form.data), "\r\n\r\ntrue");
    char line[96];
    (void)snprintf(line, sizeof line, "GET /nacos/v3/client/cs/config?groupName=G&dataId=%s", data_id);
    assert_contains(front_ask(f, line, "", NULL), form.data + start);
    assert_contains(front_ask(f, line, "", NULL), form.data + start);
    nacre_buf_free(&form);
}

TEST(an_api_serves_each_new_version_and_keeps_its_quotes_past_a_large_reply)
{
    front *f = front_open(NULL);
    publish_and_fetch(f, "small", 1000, 'a');
    publish_and_fetch(f, "small", 1000, 'b');
    publish_and_fetch(f, "large", 300000, 'c');
    assert_int_equal(f->api->quotes.by_content.count, 3);
    front_close(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_version_is_kept_once_and_never_stands_in_for_another),
        cmocka_unit_test(when_full_it_takes_no_more_until_it_starts_again),
        cmocka_unit_test(an_api_serves_each_new_version_and_keeps_its_quotes_past_a_large_reply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
