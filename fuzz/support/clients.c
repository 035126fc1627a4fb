#include "clients.h"

#include <jansson.h>
#include <stdio.h>

#include "envelope.pb-c.h"
#include "fuzz.h"

enum {
    FRAME_HEADER_BYTES = 9,
    FRAME_BYTES_MAX = 16384,
    FRAME_DATA = 0,
    FRAME_HEADERS = 1,
    FRAME_SETTINGS = 4,
    FRAME_WINDOW_UPDATE = 8,
    END_STREAM = 1,
    END_HEADERS = 4,
    PUSH_STREAM = 1,
    MESSAGE_PREFIX_BYTES = 5,
};

static void replace(nacre_buf *buf, nacre_str content)
{
    buf->size = 0;
    nacre_buf_add_str(buf, content);
}

/* Keeps the member `name`, if it is there. */
static void read_json(nacre_str text, const char *name, nacre_buf *kept)
{
    json_error_t error;
    json_t *json = json_loadb(text.size > 0 ? text.data : "", text.size,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    /* Those two are limits of jansson's, not of JSON. */
    if (json == NULL && json_error_code(&error) != json_error_null_byte_in_key &&
        json_error_code(&error) != json_error_stack_overflow) {
        fprintf(stderr, "%s, at byte %d of: %.*s\n", error.text, error.position, NACRE_SHOW(text));
        nacre_panic("the answer is JSON", __FILE__, __LINE__);
    }
    const char *value = json_string_value(json_object_get(json, name));
    if (value != NULL) {
        replace(kept, nacre_str_of(value));
    }
    json_decref(json);
}

static void connect_to_server(clients *self, fake_end *end)
{
    fake_end_close(end);
    fake_end_open(end, self->host);
    fake_end_connect(end, SERVER_HOST, SERVER_PORT);
    fake_env_settle(self->fake);
}

/* ---- HTTP/1.1: a connection for each request, so that a damaged one spoils no other ---- */

static nacre_str header_of(nacre_str head, const char *start)
{
    nacre_str value;
    nacre_str_cut(head, nacre_str_of(start), &value, &head);
    nacre_str_cut(head, NACRE_STR("\r\n"), &value, &head);
    return value;
}

static void read_response(clients *self, nacre_str response)
{
    nacre_str head;
    nacre_str body;
    uint64_t size = 0;
    NACRE_ASSERT(nacre_str_starts_with(response, NACRE_STR("HTTP/1.1 ")));
    nacre_str_cut(response, NACRE_STR("\r\n\r\n"), &head, &body);
    replace(&self->answer, body);
    /* Else it answers HEAD, or a damaged request that was read as several. */
    if (!nacre_str_to_u64(header_of(head, "\r\nContent-Length: "), &size) || size != body.size || size == 0) {
        return;
    }
    nacre_str type = header_of(head, "\r\nContent-Type: ");
    if (nacre_str_starts_with(type, NACRE_STR("application/json"))) {
        read_json(body, "accessToken", &self->token);
    } else if (nacre_str_is(type, "application/zip")) {
        replace(&self->archive, body);
    }
}

static void attach_archive(const clients *self, script *text, request *asked)
{
    nacre_buf body = {0};
    nacre_buf_add_text(&body, "--cut\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\n");
    nacre_buf_add_str(&body, nacre_buf_str(&self->archive));
    nacre_buf_add_text(&body, "\r\n--cut--");
    asked->body = script_keep(text, &body);
    asked->header_count = 0;
    request_offer_header(asked, "Content-Type", NACRE_STR("multipart/form-data; boundary=cut"));
}

static void send_http(clients *self, const request *asked)
{
    nacre_buf head = {0};
    nacre_buf_printf(&head, "%.*s /nacos%.*s HTTP/1.1\r\nHost: " SERVER_HOST "\r\nConnection: close\r\n",
                     NACRE_SHOW(asked->verb), NACRE_SHOW(asked->target));
    for (size_t i = 0; i < asked->header_count; i++) {
        nacre_buf_printf(&head, "%.*s: %.*s\r\n", NACRE_SHOW(asked->headers[i].name),
                         NACRE_SHOW(asked->headers[i].value));
    }
    nacre_buf_printf(&head, "Content-Length: %zu\r\n\r\n", asked->body.size);

    fake_end *end = &self->http[0];
    while (end < self->http + HTTP_CLIENTS_MAX - 1 && end->socket != 0) {
        end++;
    }
    connect_to_server(self, end);
    fake_end_send(end, nacre_buf_str(&head));
    fake_end_send(end, asked->body);
    nacre_buf_free(&head);
    self->answer.size = 0;
}

/* ---- gRPC: as little of HTTP/2 as a server takes ---- */

static void send_frame(clients *self, uint8_t type, uint8_t flags, size_t stream, nacre_str payload)
{
    char header[FRAME_HEADER_BYTES];
    nacre_put_be(header, payload.size, 3);
    nacre_put_be(header + 3, type, 1);
    nacre_put_be(header + 4, flags, 1);
    nacre_put_be(header + 5, stream, 4);
    fake_end_send(&self->grpc, nacre_str_at(header, sizeof header));
    fake_end_send(&self->grpc, payload);
}

static size_t open_stream(clients *self, const char *path)
{
    static const char type[] = "application/grpc";
    nacre_buf fields = {0};
    /* From HPACK's static table: POST, http, and the names :path, :authority and content-type. */
    nacre_buf_printf(&fields, "\x83\x86\x04%c%s\x01\x01h\x0f\x10%c%s", (int)strlen(path), path, (int)strlen(type),
                     type);
    size_t id = 2 * self->streams.count + 1;
    NACRE_APPEND(&self->streams, (nacre_buf){0});
    send_frame(self, FRAME_HEADERS, END_HEADERS, id, nacre_buf_str(&fields));
    nacre_buf_free(&fields);
    return id;
}

static void forget_streams(clients *self)
{
    while (self->streams.count > 0) {
        nacre_buf_free(&self->streams.items[--self->streams.count]);
    }
}

static void connect_grpc(clients *self)
{
    forget_streams(self);
    connect_to_server(self, &self->grpc);
    fake_end_send(&self->grpc, NACRE_STR("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"));
    send_frame(self, FRAME_SETTINGS, 0, 0, NACRE_STR("\0\4\x40\0\0\0")); /* windows of 1 GiB */
    send_frame(self, FRAME_WINDOW_UPDATE, 0, 0, NACRE_STR("\x40\0\0\0"));
    open_stream(self, "/BiRequestStream/requestBiStream");
}

static void send_grpc(clients *self, bool unary, nacre_str message)
{
    if (self->grpc.socket == 0) {
        connect_grpc(self);
    }
    size_t stream = unary ? open_stream(self, "/Request/request") : PUSH_STREAM;
    char prefix[MESSAGE_PREFIX_BYTES];
    nacre_put_be(prefix, message.size, sizeof prefix);
    send_frame(self, FRAME_DATA, 0, stream, nacre_str_at(prefix, sizeof prefix));
    do {
        nacre_str piece = fuzz_take(&message, FRAME_BYTES_MAX);
        send_frame(self, FRAME_DATA, unary && message.size == 0 ? END_STREAM : 0, stream, piece);
    } while (message.size > 0);
}

/* The body is an object, which gets the id of the last push as its first member. */
static void acknowledge(clients *self, script *text, request *asked)
{
    nacre_buf body = {0};
    fuzz_byte(&asked->body);
    nacre_buf_printf(&body, "{\"requestId\":\"%.*s\",%.*s", NACRE_SHOW(self->push_id), NACRE_SHOW(asked->body));
    asked->body = script_keep(text, &body);
    send_grpc(self, false, request_envelope(text, asked));
}

static void read_messages(clients *self, nacre_buf *stream)
{
    while (stream->size >= MESSAGE_PREFIX_BYTES) {
        size_t size = nacre_get_be(stream->data, MESSAGE_PREFIX_BYTES);
        if (size > stream->size - MESSAGE_PREFIX_BYTES) {
            return;
        }
        Nacre__Envelope__Payload *payload =
            nacre__envelope__payload__unpack(NULL, size, (uint8_t *)stream->data + MESSAGE_PREFIX_BYTES);
        NACRE_ASSERT(payload != NULL && payload->metadata != NULL && payload->body != NULL);
        read_json(nacre_str_at(payload->body->json.data, payload->body->json.len), "requestId", &self->push_id);
        nacre__envelope__payload__free_unpacked(payload, NULL);
        nacre_buf_consume(stream, MESSAGE_PREFIX_BYTES + size);
    }
}

static void read_frames(clients *self)
{
    nacre_str rest = nacre_buf_str(&self->grpc.received);
    while (rest.size >= FRAME_HEADER_BYTES && rest.size - FRAME_HEADER_BYTES >= nacre_get_be(rest.data, 3)) {
        const char *header = fuzz_take(&rest, FRAME_HEADER_BYTES).data;
        nacre_str payload = fuzz_take(&rest, nacre_get_be(header, 3));
        if (header[3] == FRAME_DATA) {
            size_t place = nacre_get_be(header + 5, 4) / 2;
            NACRE_ASSERT(place < self->streams.count);
            nacre_buf_add_str(&self->streams.items[place], payload);
            read_messages(self, &self->streams.items[place]);
        }
    }
    if (rest.size < self->grpc.received.size) {
        nacre_buf_consume(&self->grpc.received, self->grpc.received.size - rest.size);
    }
}

/* ---- Both ---- */

void clients_receive(clients *self)
{
    for (fake_end *end = self->http; end < self->http + HTTP_CLIENTS_MAX; end++) {
        if (end->socket == 0 && end->received.size > 0) {
            read_response(self, nacre_buf_str(&end->received));
            end->received.size = 0;
        }
    }
    read_frames(self);
}

void clients_send(clients *self, script *text, request asked)
{
    if (nacre_str_is(asked.body, "@export")) {
        attach_archive(self, text, &asked);
    }
    if (self->token.size > 0) {
        request_offer_header(&asked, "accessToken", nacre_buf_str(&self->token));
    }
    if (request_is_http(&asked)) {
        send_http(self, &asked);
    } else if (nacre_str_is(asked.verb, "call") || nacre_str_is(asked.verb, "stream")) {
        send_grpc(self, nacre_str_is(asked.verb, "call"), request_envelope(text, &asked));
    } else if (nacre_str_is(asked.verb, "ack")) {
        acknowledge(self, text, &asked);
    }
    fake_env_settle(self->fake);
    clients_receive(self);
}

void clients_hang_up(clients *self)
{
    for (size_t i = 0; i < HTTP_CLIENTS_MAX; i++) {
        fake_end_close(&self->http[i]);
    }
    fake_end_close(&self->grpc);
}

void clients_free(clients *self)
{
    clients_hang_up(self);
    forget_streams(self);
    free(self->streams.items);
    nacre_buf_free(&self->answer);
    nacre_buf_free(&self->token);
    nacre_buf_free(&self->archive);
    nacre_buf_free(&self->push_id);
}
