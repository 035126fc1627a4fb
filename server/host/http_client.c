#include "host/http_client.h"

#include <errno.h>
#include <sys/time.h>
#include <unistd.h>

#include <http_parser.h>

#include <nacre/buf.h>

#include "host/clock.h"
#include "host/ip.h"

enum {
    CONNECT_TIMEOUT_S = 3,
    ANSWER_TIMEOUT_S = 10,
    ANSWER_BYTES_MAX = 16 * 1024 * 1024,
};

typedef struct reception {
    nacre_buf body;
    bool complete;
} reception;

bool http_parse_url(nacre_str url, uint16_t port, nacre_address *server, nacre_str *target)
{
    struct http_parser_url parts = {0};
    if (!nacre_str_starts_with(url, NACRE_STR("http://")) ||
        http_parser_parse_url(url.data, url.size, 0, &parts) != 0 ||
        (parts.field_set & (1 << UF_USERINFO | 1 << UF_FRAGMENT)) != 0) {
        return false;
    }
    server->host = nacre_str_at(url.data + parts.field_data[UF_HOST].off, parts.field_data[UF_HOST].len);
    server->port = parts.port != 0 ? parts.port : port;
    bool has_path = (parts.field_set & 1 << UF_PATH) != 0;
    *target = has_path ? nacre_str_slice(url, parts.field_data[UF_PATH].off, url.size) : NACRE_STR("/");
    return true;
}

static const char *describe(int code)
{
    return code == EAGAIN || code == EINPROGRESS ? "it timed out" : strerror(code);
}

static int connect_to(nacre_address server, nacre_error *error)
{
    ip_list ips = ip_resolve(server);
    nacre_fail(error, NACRE_UNAVAILABLE, "the name \"%.*s\" has no address", NACRE_SHOW(server.host));
    for (const ip_address *ip = ips.items; ip < ips.items + ips.count; ip++) {
        int descriptor = socket(ip->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        struct timeval sending = {.tv_sec = CONNECT_TIMEOUT_S};
        struct timeval receiving = {.tv_sec = ANSWER_TIMEOUT_S};
        if (descriptor >= 0 && setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &sending, sizeof sending) == 0 &&
            setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &receiving, sizeof receiving) == 0 &&
            connect(descriptor, &ip->any, ip_size(ip)) == 0) {
            return descriptor;
        }
        nacre_fail(error, NACRE_UNAVAILABLE, "cannot connect to %s: %s", nacre_address_print(server).text,
                   describe(errno));
        if (descriptor >= 0) {
            close(descriptor);
        }
    }
    return -1;
}

/* These return NULL, or what went wrong. */
static const char *send_request(int descriptor, const http_call *call)
{
    nacre_buf request = {0};
    nacre_buf_printf(&request, "%s %.*s HTTP/1.1\r\nHost: %s\r\nUser-Agent: nacre/%s\r\nConnection: close\r\n",
                     call->method, NACRE_SHOW(call->target), nacre_address_print(call->server).text, nacre_version());
    for (size_t i = 0; i < call->header_count; i++) {
        nacre_buf_printf(&request, "%.*s: %.*s\r\n", NACRE_SHOW(call->headers[i].name),
                         NACRE_SHOW(call->headers[i].value));
    }
    if (call->credentials.size > 0) {
        nacre_buf_printf(&request, "Authorization: %.*s\r\n", NACRE_SHOW(call->credentials));
    }
    if (strcmp(call->method, "GET") != 0) {
        nacre_buf_printf(&request, "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %zu\r\n",
                         call->form.size);
    }
    nacre_buf_printf(&request, "\r\n%.*s", NACRE_SHOW(call->form));
    ssize_t sent = send(descriptor, request.data, request.size, MSG_NOSIGNAL);
    const char *fault = sent == (ssize_t)request.size ? NULL : describe(sent < 0 ? errno : EAGAIN);
    nacre_buf_free(&request);
    return fault;
}

static int add_body(http_parser *parser, const char *data, size_t size)
{
    reception *received = parser->data;
    nacre_buf_add(&received->body, data, size);
    return 0;
}

static int complete(http_parser *parser)
{
    reception *received = parser->data;
    received->complete = true;
    return 0;
}

static const char *receive_answer(int descriptor, http_parser *parser)
{
    static const http_parser_settings events = {.on_body = add_body, .on_message_complete = complete};
    const reception *received = parser->data;
    uint64_t deadline_ms = clock_now().monotonic_ms + ANSWER_TIMEOUT_S * 1000;
    for (;;) {
        char chunk[16384];
        ssize_t size = recv(descriptor, chunk, sizeof chunk, 0);
        if (size < 0 || clock_now().monotonic_ms > deadline_ms) {
            return describe(size < 0 ? errno : EAGAIN);
        }
        http_parser_execute(parser, &events, chunk, (size_t)size);
        if (received->complete) {
            return NULL;
        }
        if (size == 0) {
            return "it closed the connection";
        }
        if (HTTP_PARSER_ERRNO(parser) != HPE_OK || received->body.size > ANSWER_BYTES_MAX) {
            return "what it sent is not HTTP, or is over 16 MiB";
        }
    }
}

nacre_status http_send(nacre_arena *arena, const http_call *call, http_answer *answer, nacre_error *error)
{
    int descriptor = connect_to(call->server, error);
    if (descriptor < 0) {
        return error->status;
    }
    reception received = {0};
    http_parser parser = {.data = &received};
    http_parser_init(&parser, HTTP_RESPONSE);
    const char *fault = send_request(descriptor, call);
    fault = fault != NULL ? fault : receive_answer(descriptor, &parser);
    close(descriptor);
    *answer = (http_answer){parser.status_code, nacre_arena_copy(arena, nacre_buf_str(&received.body))};
    nacre_buf_free(&received.body);
    return fault == NULL ? NACRE_OK
                         : nacre_fail(error, NACRE_UNKNOWN, "no answer from %s: %s",
                                      nacre_address_print(call->server).text, fault);
}
