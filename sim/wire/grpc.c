#include "wire/grpc.h"

#include <inttypes.h>
#include <stdio.h>

#include <nghttp2/nghttp2.h>

#include "world/net.h"

enum {
    PREFIX_BYTES = 5, /* of a gRPC message: a flag and the size */
    /* Protobuf fields of the envelope. */
    PAYLOAD_METADATA = 2,
    PAYLOAD_BODY = 3,
    METADATA_TYPE = 3,
    METADATA_CLIENT_IP = 8,
    ANY_VALUE = 2,
};

/* One HTTP/2 stream. */
typedef struct channel {
    int32_t id; /* 0 while there is none */
    nacre_buf output;
    nacre_buf input;
} channel;

struct sim_grpc {
    nacre_stream stream;
    sim_member *member;
    const nacre_net *net;
    nacre_socket socket;
    const char *module;
    const char *ip;
    const sim_grpc_events *events; /* NULL once the client has let go */
    void *context;
    nghttp2_session *session;
    channel call;
    channel pushes;
    nacre_buf held; /* a request that waits for the handshake */
    bool call_ended;
    bool broken;
    bool in_event;
};

/* ---- The envelope. It is written out here so that the server's codec is checked against another. ---- */

static void add_field(nacre_buf *message, unsigned number, nacre_str value)
{
    nacre_buf_add_be(message, number << 3 | 2, 1);
    size_t size = value.size;
    for (; size >= 0x80; size >>= 7) {
        nacre_buf_add_be(message, size | 0x80, 1);
    }
    nacre_buf_add_be(message, size, 1);
    nacre_buf_add_str(message, value);
}

/* Empty if absent. Every field of the envelope has a length and a small number. */
static nacre_str find_field(nacre_str message, unsigned number)
{
    const uint8_t *bytes = (const uint8_t *)message.data;
    for (size_t at = 0; at < message.size;) {
        unsigned key = bytes[at++];
        size_t size = 0;
        for (unsigned shift = 0, more = 1; more != 0 && at < message.size && shift < 32; shift += 7, at++) {
            size |= (size_t)(bytes[at] & 0x7F) << shift;
            more = bytes[at] & 0x80;
        }
        if (key == (number << 3 | 2) && size <= message.size - at) {
            return nacre_str_slice(message, at, at + size);
        }
        at += size;
    }
    return NACRE_STR("");
}

static void add_message(const sim_grpc *connection, nacre_buf *output, const char *type, json_t *body)
{
    char *text = json_dumps(body, JSON_COMPACT);
    nacre_buf inner = {0};
    size_t start = output->size;
    nacre_buf_add_be(output, 0, PREFIX_BYTES);
    add_field(&inner, METADATA_TYPE, nacre_str_of(type));
    add_field(&inner, METADATA_CLIENT_IP, nacre_str_of(connection->ip));
    add_field(output, PAYLOAD_METADATA, nacre_buf_str(&inner));
    inner.size = 0;
    add_field(&inner, ANY_VALUE, nacre_str_of(text));
    add_field(output, PAYLOAD_BODY, nacre_buf_str(&inner));
    nacre_put_be(output->data + start, output->size - start - PREFIX_BYTES, PREFIX_BYTES);
    nacre_buf_free(&inner);
    free(text);
    json_decref(body);
}

nacre_str sim_json_text(const json_t *object, const char *name)
{
    const json_t *text = json_object_get(object, name);
    return nacre_str_at(json_string_value(text), json_string_length(text));
}

/* ---- HTTP/2 ---- */

static ssize_t provide(nghttp2_session *session, int32_t id, uint8_t *to, size_t room, uint32_t *flags,
                       nghttp2_data_source *source, void *context)
{
    (void)session, (void)id;
    channel *from = source->ptr;
    size_t size = NACRE_MIN(room, from->output.size);
    if (size == 0) {
        return NGHTTP2_ERR_DEFERRED;
    }
    memcpy(to, from->output.data, size);
    nacre_buf_consume(&from->output, size);
    if (from->output.size == 0 && from == &((sim_grpc *)context)->call) {
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    }
    return (ssize_t)size;
}

static void open_channel(sim_grpc *connection, channel *opened, const char *path)
{
    const char *fields[][2] = {
        {":method", "POST"},     {":scheme", "http"}, {":path", path},
        {":authority", "nacre"}, {"te", "trailers"},  {"content-type", "application/grpc"},
    };
    nghttp2_nv headers[NACRE_COUNT(fields)];
    for (size_t i = 0; i < NACRE_COUNT(fields); i++) {
        headers[i] = (nghttp2_nv){(uint8_t *)fields[i][0], (uint8_t *)fields[i][1], strlen(fields[i][0]),
                                  strlen(fields[i][1]), NGHTTP2_NV_FLAG_NONE};
    }
    nghttp2_data_provider provider = {.source.ptr = opened, .read_callback = provide};
    opened->id = nghttp2_submit_request(connection->session, NULL, headers, NACRE_COUNT(headers), &provider, NULL);
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data, size_t size, void *context)
{
    (void)session, (void)flags;
    sim_grpc *connection = context;
    nacre_buf_add(id == connection->pushes.id ? &connection->pushes.input : &connection->call.input, data, size);
    return 0;
}

static int on_stream_end(nghttp2_session *session, int32_t id, uint32_t error, void *context)
{
    (void)session, (void)error;
    sim_grpc *connection = context;
    *(id == connection->pushes.id ? &connection->broken : &connection->call_ended) = true;
    return 0;
}

static void flush(sim_grpc *connection)
{
    nacre_buf output = {0};
    const uint8_t *data = NULL;
    for (ssize_t size; (size = nghttp2_session_mem_send(connection->session, &data)) > 0;) {
        nacre_buf_add(&output, data, (size_t)size);
    }
    if (output.size > 0) {
        connection->net->send(connection->net->context, connection->socket, nacre_buf_str(&output));
    }
    nacre_buf_free(&output);
}

/* ---- Calls and pushes ---- */

static void start_call(sim_grpc *connection)
{
    nacre_buf_add_str(&connection->call.output, nacre_buf_str(&connection->held));
    connection->held.size = 0;
    open_channel(connection, &connection->call, "/Request/request");
}

static void set_up(sim_grpc *connection)
{
    add_message(connection, &connection->pushes.output, "ConnectionSetupRequest",
                json_pack("{s:s, s:{s:s, s:s}}", "clientVersion", "Nacos-Java-Client:v2.2.4", "labels", "source", "sdk",
                          "module", connection->module));
    open_channel(connection, &connection->pushes, "/BiRequestStream/requestBiStream");
    flush(connection);
    if (connection->held.size > 0) {
        start_call(connection);
    }
}

/* False unless a whole message was there. */
static bool take_message(sim_grpc *connection, channel *from)
{
    nacre_str input = nacre_buf_str(&from->input);
    size_t end = input.size >= PREFIX_BYTES ? PREFIX_BYTES + nacre_get_be(input.data, PREFIX_BYTES) : SIZE_MAX;
    if (end > input.size || connection->events == NULL) {
        return false;
    }
    nacre_str message = nacre_str_slice(input, PREFIX_BYTES, end);
    nacre_str type = find_field(find_field(message, PAYLOAD_METADATA), METADATA_TYPE);
    nacre_str text = find_field(find_field(message, PAYLOAD_BODY), ANY_VALUE);
    json_t *body = json_loadb(text.data, text.size, 0, NULL);
    uint64_t id = 0;
    if (body == NULL || (from == &connection->pushes && !nacre_str_to_u64(sim_json_text(body, "requestId"), &id))) {
        sim_breach(connection->member->world->verdict, "wire-format", connection->member->bit,
                   "n%u sent a %.*s that no SDK could read: %.*s", connection->member->number, NACRE_SHOW(type),
                   NACRE_SHOW(text));
    } else if (from == &connection->pushes) {
        connection->events->pushed(connection->context, type, id, body);
    } else if (connection->pushes.id != 0) {
        connection->events->responded(connection->context, type, body);
    } else if (nacre_str_is(type, "ServerCheckResponse")) {
        set_up(connection);
    } else {
        connection->broken = true;
    }
    json_decref(body);
    nacre_buf_consume(&from->input, end);
    return true;
}

static void release(sim_grpc *connection)
{
    const sim_grpc_events *events = connection->events;
    void *context = connection->context;
    nghttp2_session_del(connection->session);
    nacre_buf_free(&connection->call.output);
    nacre_buf_free(&connection->call.input);
    nacre_buf_free(&connection->pushes.output);
    nacre_buf_free(&connection->pushes.input);
    nacre_buf_free(&connection->held);
    free(connection);
    if (events != NULL) {
        events->closed(context);
    }
}

static void on_received(nacre_stream *stream, nacre_str data)
{
    sim_grpc *connection = NACRE_OWNER(stream, sim_grpc, stream);
    if (nghttp2_session_mem_recv(connection->session, (const uint8_t *)data.data, data.size) < 0) {
        sim_breach(connection->member->world->verdict, "wire-format", connection->member->bit,
                   "n%u sent bytes that are not HTTP/2", connection->member->number);
    }
    connection->in_event = true;
    if (connection->call_ended) {
        connection->call_ended = false;
        connection->call.id = 0;
        if (!take_message(connection, &connection->call)) {
            connection->broken = true;
        }
    }
    while (take_message(connection, &connection->pushes)) {
    }
    connection->in_event = false;
    flush(connection);
    if (connection->broken || connection->events == NULL) {
        connection->net->close(connection->net->context, connection->socket, false);
        release(connection);
    }
}

static void on_connected(nacre_stream *stream)
{
    sim_grpc *connection = NACRE_OWNER(stream, sim_grpc, stream);
    nghttp2_session_callbacks *callbacks = NULL;
    int failed = nghttp2_session_callbacks_new(&callbacks);
    NACRE_ASSERT(!failed);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_end);
    failed = nghttp2_session_client_new(&connection->session, callbacks, connection) ||
             nghttp2_submit_settings(connection->session, NGHTTP2_FLAG_NONE, NULL, 0);
    NACRE_ASSERT(!failed);
    nghttp2_session_callbacks_del(callbacks);
    add_message(connection, &connection->call.output, "ServerCheckRequest", json_object());
    open_channel(connection, &connection->call, "/Request/request");
    flush(connection);
}

static void on_drained(nacre_stream *stream)
{
    (void)stream;
}

static void on_closed(nacre_stream *stream, nacre_close_cause cause)
{
    (void)cause;
    release(NACRE_OWNER(stream, sim_grpc, stream));
}

sim_grpc *sim_grpc_open(sim_member *member, const char *module, const char *ip, const sim_grpc_events *events,
                        void *context)
{
    static const nacre_stream_events stream_events = {on_connected, on_received, on_drained, on_closed};
    const nacre_net *net = sim_net_for_clients(member->world->net);
    sim_grpc *connection = NACRE_NEW(sim_grpc);
    *connection = (sim_grpc){.stream = {&stream_events}, .member = member, .net = net, .module = module, .ip = ip};
    connection->events = events;
    connection->context = context;
    nacre_address address = {nacre_str_of(member->host), SIM_GRPC_PORT};
    connection->socket = net->connect(net->context, address, NACRE_FOR_PEER, &connection->stream);
    return connection;
}

void sim_grpc_close(sim_grpc *connection)
{
    connection->events = NULL;
    if (!connection->in_event) {
        connection->net->close(connection->net->context, connection->socket, false);
        release(connection);
    }
}

void sim_grpc_send(sim_grpc *connection, const char *type, json_t *body)
{
    add_message(connection, &connection->held, type, body);
    if (connection->pushes.id != 0) {
        start_call(connection);
        flush(connection);
    }
}

void sim_grpc_acknowledge(sim_grpc *connection, uint64_t push_id)
{
    char id[24];
    (void)snprintf(id, sizeof id, "%" PRIu64, push_id);
    /* The server goes by the id alone, since the Go SDK answers every push with this type. */
    add_message(connection, &connection->pushes.output, "NotifySubscriberResponse",
                json_pack("{s:s, s:i, s:b}", "requestId", id, "resultCode", 200, "success", true));
    (void)nghttp2_session_resume_data(connection->session, connection->pushes.id);
    flush(connection);
}
