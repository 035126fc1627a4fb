/* Rules through their routes, the limits on what a request holds, and whose word counts for a client's address. */
#include <malloc.h>

#include "core.h"
#include "front.h"
#include "json_cost.h"

#define GET_CONFIG "GET /nacos/v1/cs/configs?dataId=a&group=G"
#define POLL "POST /nacos/v1/cs/configs/listener"
#define POLL_HEADER "Long-Pulling-Timeout: 30000\r\n"
#define POLL_FORM "Listening-Configs=a%02G%02%01"

static void set_rule(front *f, const char *form)
{
    assert_contains(front_ask(f, "POST /nacos/nacre/limits", "", form), "HTTP/1.1 200");
}

/* The answer is held back for a second, or if it is a poll's for up to three. */
static nacre_str held_back(front *f, const char *line, const char *headers, const char *form)
{
    assert_str(front_ask(f, line, headers, form), "");
    rig_wait(f->rig, 980);
    assert_int_equal(f->client.received.size, 0);
    rig_wait(f->rig, form != NULL ? 2020 : 20);
    assert_contains(nacre_buf_str(&f->client.received), "HTTP/1.1 503");
    return nacre_buf_str(&f->client.received);
}

/* Leaves the present connection open in `kept`, and makes another. */
static void connect_again(front *f, fake_end *kept)
{
    *kept = f->client;
    fake_socket_find(kept->host, kept->socket)->stream = &kept->stream;
    fake_end_open(&f->client, kept->host);
    fake_end_connect(&f->client, "n1", 8848);
    rig_wait(f->rig, 1);
}

TEST(a_rule_is_set_listed_and_removed)
{
    front *f = front_open(NULL);
    set_rule(f, "point=configquery&namespaceId=public&maxCount=1&period=hours");
    assert_contains(front_ask(f, GET_CONFIG, "", NULL), "HTTP/1.1 404");
    assert_contains(front_ask(f, GET_CONFIG "&tenant=other", "", NULL), "HTTP/1.1 404");
    assert_contains(held_back(f, GET_CONFIG, "", NULL), "\r\n\r\ntps over limit :1 in the period HOURS");
    assert_contains(front_ask(f, "GET /nacos/nacre/limits", "", NULL),
                    "[{\"point\":\"ConfigQuery\",\"namespaceId\":\"public\",\"groupName\":\"\",\"client\":\"\","
                    "\"maxCount\":1,\"period\":\"HOURS\",\"monitorType\":\"intercept\",\"origin\":\"cluster\","
                    "\"passed\":1,\"exceeded\":1}]");
    assert_contains(front_ask(f, "DELETE /nacos/nacre/limits?point=ConfigQuery", "", NULL), "HTTP/1.1 404");
    assert_contains(front_ask(f, "DELETE /nacos/nacre/limits?point=ConfigQuery&namespaceId=public", "", NULL), " 200");
    assert_contains(front_ask(f, GET_CONFIG, "", NULL), "HTTP/1.1 404");
    front_close(f);
}

TEST(a_bad_rule_is_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"point=Nothing&maxCount=1", "no such point"},
        {"point=All", "'maxCount' is missing"},
        {"point=All&maxCount=-2", "'maxCount' must be a whole number"},
        {"point=All&maxCount=1&period=1s", "'period' must be"},
        {"point=All&maxCount=1&client=localhost", "is not an IP address"},
        {"point=All&maxCount=1&groupName=shop-*", "or * by itself"},
        {"point=All&maxCount=1&namespace=dev", "but not 'namespace'"},
        {"point=Connection&maxCount=1&namespaceId=dev", "has no namespace"},
    };
    front *f = front_open(NULL);
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        assert_contains(front_ask(f, "POST /nacos/nacre/limits", "", cases[i][0]), cases[i][1]);
    }
    assert_contains(front_ask(f, "GET /nacos/nacre/limits", "", NULL), "\"rules\":[]");
    front_close(f);
}

TEST(a_held_poll_counts_as_a_connection)
{
    front *f = front_open(NULL);
    set_rule(f, "point=Connection&maxCount=1");
    assert_str(front_ask(f, POLL, POLL_HEADER, POLL_FORM), "");
    fake_end first;
    connect_again(f, &first);
    assert_contains(held_back(f, POLL, POLL_HEADER, POLL_FORM), "connections over limit :1");
    assert_contains(front_ask(f, POLL, POLL_HEADER, "Listening-Configs=a%02G%02old%01"), "a%02G%01");
    fake_end_close(&first);
    rig_wait(f->rig, 1);
    assert_contains(front_ask(f, "GET /nacos/nacre/limits", "", NULL), "\"connections\":0");
    front_close(f);
}

static void assert_source(const char *proxies, const char *headers, const char *expected)
{
    nacre_api_options options = nacre_api_defaults();
    options.trusted_proxies = nacre_str_of(proxies);
    front *f = front_open(&options);
    set_rule(f, "point=All&client=*&maxCount=0");
    nacre_str source;
    assert_true(
        nacre_str_cut(held_back(f, GET_CONFIG, headers, NULL), NACRE_STR("for the client "), &(nacre_str){0}, &source));
    assert_str(source, expected);
    front_close(f);
}

TEST(only_a_listed_proxy_names_the_client)
{
    const char *proxies = "127.0.0.9,127.0.1.0/24";
    assert_source("", "X-Forwarded-For: 127.0.0.5\r\n", "127.0.0.9");
    assert_source("127.0.0.8", "X-Forwarded-For: 127.0.0.5\r\n", "127.0.0.9");
    assert_source(proxies, "X-Real-IP: 127.0.0.5\r\n", "127.0.0.9");
    assert_source(proxies, "X-Forwarded-For: 127.0.0.4, 127.0.0.5:81, 127.0.1.1\r\n", "127.0.0.5");
    assert_source(proxies, "X-Forwarded-For: 127.0.0.4\r\nx-forwarded-for: [0::1]:81\r\n", "::1");
    assert_source(proxies, "X-Forwarded-For: 127.0.0.4,unknown,127.0.1.1\r\n", "127.0.1.1");
}

/* The fake network only notes datagrams. */
static void assert_pushed_to(const char *proxies, const char *targets, const char *expected)
{
    nacre_api_options options = nacre_api_defaults();
    options.trusted_proxies = nacre_str_of(proxies);
    options.datagram_targets = nacre_str_of(targets);
    front *f = front_open(&options);
    front_ask(f, "GET /nacos/v1/ns/instance/list?serviceName=s&clientIP=127.0.0.3&udpPort=5000",
              "User-Agent: Nacos-Java-Client:v1.4.8\r\nX-Forwarded-For: 127.0.0.5\r\n", NULL);
    front_ask(f, "POST /nacos/v1/ns/instance", "", "serviceName=s&ip=127.0.0.1&port=80");
    rig_wait(f->rig, 1000);
    nacre_str target;
    nacre_str_cut(nacre_buf_str(&f->rig->nodes[0].host->datagrams), NACRE_STR(" "), &target, &(nacre_str){0});
    assert_str(target, expected);
    front_close(f);
}

TEST(pushes_go_to_the_client_itself_unless_its_target_is_listed)
{
    assert_pushed_to("", "", "127.0.0.9:5000");
    assert_pushed_to("127.0.0.9", "127.0.0.2", "127.0.0.5:5000");
    assert_pushed_to("", "127.0.0.2/31", "127.0.0.3:5000");
}

TEST(one_address_may_be_held_to_a_number_of_sockets)
{
    nacre_api_options options = nacre_api_defaults();
    options.sockets_per_peer_max = 1;
    front *f = front_open(&options);
    fake_end first;
    connect_again(f, &first);
    assert_int_equal(f->client.socket, 0);
    assert_contains(nacre_buf_str(&f->rig->fake.log), "turning 127.0.0.9 away");
    fake_end_close(&first);
    rig_wait(f->rig, 1);
    fake_end_connect(&f->client, "n1", 8848);
    rig_wait(f->rig, 1);
    assert_contains(front_ask(f, GET_CONFIG, "", NULL), "HTTP/1.1 404");
    front_close(f);
}

static const char *repeated(nacre_buf *text, const char *start, const char *part, size_t count, const char *end)
{
    text->size = 0;
    nacre_buf_add_text(text, start);
    for (size_t i = 0; i < count; i++) {
        nacre_buf_printf(text, "%s", part);
    }
    nacre_buf_printf(text, "%s", end);
    return text->data;
}

TEST(large_polls_share_an_allowance_and_small_requests_pass)
{
    nacre_api_options options = nacre_api_defaults();
    options.waiting_bytes_max = 1 << 20;
    front *f = front_open(&options);
    nacre_buf form = {0};
    repeated(&form, "Listening-Configs=", "a%02G%02%01", 3000, "");
    assert_str(front_ask(f, POLL, POLL_HEADER, form.data), "");
    fake_end first;
    connect_again(f, &first);
    assert_contains(front_ask(f, POLL, POLL_HEADER, form.data), "the limit is 1048576 bytes in all");
    assert_contains(front_ask(f, GET_CONFIG, "", NULL), "HTTP/1.1 404");
    fake_end_close(&first);
    rig_wait(f->rig, 1);
    assert_str(front_ask(f, POLL, POLL_HEADER, form.data), "");
    nacre_buf_free(&form);
    front_close(f);
}

TEST(json_is_bounded_in_depth_and_in_memory)
{
    nacre_api_options options = nacre_api_defaults();
    options.json_bytes_max = 1 << 20;
    front *f = front_open(&options);
    const char *beat = "PUT /nacos/v1/ns/instance/beat?serviceName=s";
    nacre_buf form = {0};
    assert_contains(front_ask(f, beat, "", repeated(&form, "beat=", "[", 65, "")), "over the limit of 64 levels");
    assert_contains(front_ask(f, beat, "", repeated(&form, "beat=[", "{},", 3000, "0]")), "limit of 1048576 bytes");
    repeated(&form, "beat={\"ip\":\"127.0.0.1\",\"port\":1,\"x\":\"", "\\\"[{:,\\\\", 9000, "\"}");
    assert_contains(front_ask(f, beat, "", form.data), "HTTP/1.1 200");
    nacre_buf_free(&form);
    front_close(f);
}

static size_t allocated_bytes;

static void *counting_malloc(size_t size)
{
    void *block = malloc(size);
    allocated_bytes += malloc_usable_size(block) + sizeof(size_t);
    return block;
}

static void counting_free(void *block)
{
    allocated_bytes -= malloc_usable_size(block) + sizeof(size_t);
    free(block);
}

TEST(the_estimate_covers_what_jansson_allocates)
{
    const char *const parts[] = {"{},", "[],", "0,", "\"\",", "{\"\":{}},", "[[\"\"]],", "{\"a\":1.5,\"b\":\"\"},"};
    nacre_buf text = {0};
    json_set_alloc_funcs(counting_malloc, counting_free);
    for (size_t i = 0; i < NACRE_COUNT(parts); i++) {
        json_t *root = json_loads(repeated(&text, "[", parts[i], 1000, "0]"), 0, NULL);
        assert_non_null(root);
        assert_in_range(allocated_bytes, 1000, text.size + nacre_json_cost_of(nacre_buf_str(&text)).overhead_bytes);
        json_decref(root);
    }
    json_set_alloc_funcs(malloc, free);
    nacre_buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_is_set_listed_and_removed),
        cmocka_unit_test(a_bad_rule_is_refused_with_the_cause),
        cmocka_unit_test(a_held_poll_counts_as_a_connection),
        cmocka_unit_test(only_a_listed_proxy_names_the_client),
        cmocka_unit_test(pushes_go_to_the_client_itself_unless_its_target_is_listed),
        cmocka_unit_test(one_address_may_be_held_to_a_number_of_sockets),
        cmocka_unit_test(large_polls_share_an_allowance_and_small_requests_pass),
        cmocka_unit_test(json_is_bounded_in_depth_and_in_memory),
        cmocka_unit_test(the_estimate_covers_what_jansson_allocates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
