/* Clients that would cost the server without bound, while another is served. The frames are written by hand. */
#include <testing.h>

#include <nghttp2/nghttp2.h>

#include "echo_server.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB
};

/* In HPACK: POST, http, the authority h and the path /. */
#define REQUEST_HEAD "\x83\x86\x01\x01h\x84"

static echo_server server;
static fake_end clients[3];

static int set_up(void **state)
{
    (void)state;
    echo_server_open(&server);
    memset(clients, 0, sizeof clients);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < NACRE_COUNT(clients); i++) {
        fake_end_close(&clients[i]);
    }
    echo_server_close(&server);
    return 0;
}

static nacre_str get(fake_end *client, const char *path, bool reads)
{
    fake_end_close(client);
    echo_connect(&server, client);
    fake_net_pause(client->host, client->socket, !reads);
    fake_end_send(client, NACRE_STR("GET "));
    fake_end_send(client, nacre_str_of(path));
    fake_end_send(client, NACRE_STR(" HTTP/1.1\r\n\r\n"));
    fake_env_settle(&server.fake);
    return nacre_buf_str(&client->received);
}

static void send_frame(uint8_t type, uint8_t flags, uint32_t stream, nacre_str payload)
{
    uint8_t header[9] = {[3] = type, [4] = flags};
    nacre_put_be(header, payload.size, 3);
    nacre_put_be(header + 5, stream, 4);
    fake_end_send(&clients[0], nacre_str_at(header, sizeof header));
    fake_end_send(&clients[0], payload);
}

static void begin_http2(void)
{
    echo_connect(&server, &clients[0]);
    fake_end_send(&clients[0], NACRE_STR(NGHTTP2_CLIENT_MAGIC));
    send_frame(NGHTTP2_SETTINGS, 0, 0, NACRE_STR(""));
    fake_env_settle(&server.fake);
    send_frame(NGHTTP2_SETTINGS, NGHTTP2_FLAG_ACK, 0, NACRE_STR(""));
}

static void assert_closed_and_others_served(bool closed)
{
    fake_env_settle(&server.fake);
    assert_int_equal(clients[0].socket == 0, closed);
    assert_contains(get(&clients[1], "/small", true), "200 OK");
}

static void open_and_reset(uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++) {
        send_frame(NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, 2 * i + 1, NACRE_STR(REQUEST_HEAD));
        send_frame(NGHTTP2_RST_STREAM, 0, 2 * i + 1, NACRE_STR("\0\0\0\x08"));
    }
}

TEST(a_burst_of_resets_passes_and_a_flood_ends_the_connection)
{
    server.limits.deterministic = false;
    begin_http2();
    open_and_reset(0, 10000);
    assert_closed_and_others_served(false);
    open_and_reset(10000, 100000);
    assert_closed_and_others_served(true);
}

TEST(a_head_that_never_ends_closes_the_connection)
{
    begin_http2();
    send_frame(NGHTTP2_HEADERS, 0, 1, NACRE_STR(REQUEST_HEAD));
    for (int i = 0; i < 100; i++) {
        send_frame(NGHTTP2_CONTINUATION, 0, 1, NACRE_STR(""));
    }
    assert_closed_and_others_served(true);
}

TEST(a_compressed_head_is_held_to_its_unpacked_size)
{
    begin_http2();
    nacre_buf head = {0};
    nacre_buf_add_text(&head, REQUEST_HEAD "\x40\x01x\x7f\xa1\x1e"); /* enters x, with 4,000 bytes, in the table */
    nacre_buf_add_str(&head, echo_fill(&server, 4000));
    for (int i = 0; i < 12000; i++) {
        nacre_buf_add_text(&head, "\xbe"); /* and repeats it */
    }
    send_frame(NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS | NGHTTP2_FLAG_END_STREAM, 1, nacre_buf_str(&head));
    nacre_buf_free(&head);
    assert_closed_and_others_served(false);
    assert_contains(nacre_buf_str(&clients[0].received), "over the limit of 524288 bytes");
}

TEST(streams_past_the_limit_end_the_connection)
{
    server.limits.streams_max = 8;
    begin_http2();
    for (uint32_t i = 0; i < 8; i++) {
        send_frame(NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, 2 * i + 1, NACRE_STR(REQUEST_HEAD));
    }
    assert_closed_and_others_served(false);
    send_frame(NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, 17, NACRE_STR(REQUEST_HEAD));
    assert_closed_and_others_served(true);
    assert_contains(nacre_buf_str(&clients[0].received), "max concurrent streams exceeded");
}

static bool is_kept(const fake_end *client)
{
    return fake_socket_find(client->host, client->socket)->other->stream != NULL;
}

TEST(readers_that_stop_share_one_allowance_and_then_make_way)
{
    server.limits.backlog_bytes_max = 5 * MIB;
    echo_fill(&server, 2 * MIB);
    get(&clients[0], "/large", false);
    fake_env_wait(&server.fake, 1000);
    get(&clients[1], "/large", false);
    assert_contains(get(&clients[2], "/large", true), "the limit is 5242880 bytes in all");
    assert_contains(get(&clients[2], "/small", true), "200 OK");
    fake_env_wait(&server.fake, 5000);
    assert_true(is_kept(&clients[0]));
    assert_true(get(&clients[2], "/large", true).size > 2 * MIB);
    assert_true(!is_kept(&clients[0]) && is_kept(&clients[1]));
}

TEST(a_call_whose_answer_finds_no_room_ends_with_the_cause)
{
    server.limits.backlog_bytes_max = 3 * MIB;
    echo_fill(&server, 2 * MIB);
    get(&clients[1], "/large", false);
    begin_http2();
    send_frame(NGHTTP2_HEADERS, NGHTTP2_FLAG_END_HEADERS, 1,
               NACRE_STR("\x83\x86\x01\x01h\x04\x06/large\x0f\x10\x10"
                         "application/grpc"));
    send_frame(NGHTTP2_DATA, NGHTTP2_FLAG_END_STREAM, 1, NACRE_STR("\0\0\0\0\0"));
    fake_env_settle(&server.fake);

    /* The last frame is the call's only one. */
    nacre_str rest = nacre_buf_str(&clients[0].received);
    while (9 + nacre_get_be(rest.data, 3) < rest.size) {
        rest = nacre_str_slice(rest, 9 + nacre_get_be(rest.data, 3), rest.size);
    }
    nghttp2_hd_inflater *inflater = NULL;
    assert_int_equal(nghttp2_hd_inflate_new(&inflater), 0);
    nacre_buf fields = {0};
    for (size_t at = 9; at < rest.size;) {
        nghttp2_nv field;
        int flags = 0;
        ssize_t size = nghttp2_hd_inflate_hd2(inflater, &field, &flags, (uint8_t *)rest.data + at, rest.size - at, 1);
        assert_true(size > 0 && (flags & NGHTTP2_HD_INFLATE_EMIT) != 0);
        nacre_buf_printf(&fields, "%s=%s;", field.name, field.value);
        at += (size_t)size;
    }
    assert_contains(nacre_buf_str(&fields), "grpc-status=8;grpc-message=too many large answers");
    nacre_buf_free(&fields);
    nghttp2_hd_inflate_del(inflater);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_burst_of_resets_passes_and_a_flood_ends_the_connection),
        CASE(a_head_that_never_ends_closes_the_connection),
        CASE(a_compressed_head_is_held_to_its_unpacked_size),
        CASE(streams_past_the_limit_end_the_connection),
        CASE(readers_that_stop_share_one_allowance_and_then_make_way),
        CASE(a_call_whose_answer_finds_no_room_ends_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
