#include "wire/http.h"

#include <ctype.h>

#include "world/net.h"

struct sim_http {
    nacre_stream stream;
    sim_member *member;
    const nacre_net *net;
    nacre_socket socket;
    const sim_http_events *events;
    void *context;
    bool connected;
    nacre_buf output;
    nacre_buf input;
};

static void release(sim_http *connection)
{
    nacre_buf_free(&connection->output);
    nacre_buf_free(&connection->input);
    free(connection);
}

static void flush(sim_http *connection)
{
    if (connection->connected && connection->output.size > 0) {
        connection->net->send(connection->net->context, connection->socket, nacre_buf_str(&connection->output));
        connection->output.size = 0;
    }
}

static void on_connected(nacre_stream *stream)
{
    sim_http *connection = NACRE_OWNER(stream, sim_http, stream);
    connection->connected = true;
    flush(connection);
}

nacre_str sim_http_header(const sim_http_response *response, const char *name)
{
    nacre_str rest = response->headers;
    for (nacre_str line; nacre_str_next(&rest, '\n', &line);) {
        nacre_str field;
        nacre_str value;
        if (nacre_str_cut(line, NACRE_STR(":"), &field, &value) && nacre_str_equal_fold(field, nacre_str_of(name))) {
            return nacre_str_trim(value);
        }
    }
    return NACRE_STR("");
}

static void on_received(nacre_stream *stream, nacre_str data)
{
    sim_http *connection = NACRE_OWNER(stream, sim_http, stream);
    nacre_buf_add_str(&connection->input, data);
    sim_http_response response;
    if (!nacre_str_cut(nacre_buf_str(&connection->input), NACRE_STR("\r\n\r\n"), &response.headers, &response.body)) {
        return;
    }
    nacre_str status_line = response.headers;
    uint64_t status = 0;
    uint64_t size = 0;
    if (!nacre_str_is(sim_take_word(&status_line), "HTTP/1.1") ||
        !nacre_str_to_u64(sim_take_word(&status_line), &status) ||
        !nacre_str_to_u64(sim_http_header(&response, "Content-Length"), &size) || response.body.size > size) {
        sim_breach(connection->member->world->verdict, "wire-format", connection->member->bit,
                   "n%u sent something other than one HTTP response: %.*s", connection->member->number,
                   NACRE_SHOW(response.headers));
    } else if (response.body.size == size) {
        /* The event may close the connection. */
        nacre_buf input = connection->input;
        connection->input = (nacre_buf){0};
        response.status = (unsigned)status;
        connection->events->responded(connection->context, &response);
        nacre_buf_free(&input);
    }
}

static void on_drained(nacre_stream *stream)
{
    (void)stream;
}

static void on_closed(nacre_stream *stream, nacre_close_cause cause)
{
    (void)cause;
    sim_http gone = *NACRE_OWNER(stream, sim_http, stream);
    release(NACRE_OWNER(stream, sim_http, stream));
    gone.events->closed(gone.context);
}

sim_http *sim_http_open(sim_member *member, const sim_http_events *events, void *context)
{
    static const nacre_stream_events stream_events = {on_connected, on_received, on_drained, on_closed};
    const nacre_net *net = sim_net_for_clients(member->world->net);
    sim_http *connection = NACRE_NEW(sim_http);
    *connection = (sim_http){.stream = {&stream_events}, .member = member, .net = net, .events = events};
    connection->context = context;
    nacre_address address = {nacre_str_of(member->host), SIM_PORT};
    connection->socket = net->connect(net->context, address, NACRE_FOR_PEER, &connection->stream);
    return connection;
}

void sim_http_close(sim_http *connection)
{
    connection->net->close(connection->net->context, connection->socket, false);
    release(connection);
}

void sim_http_send(sim_http *connection, const char *method, const char *path, nacre_str headers, nacre_str form)
{
    nacre_buf *output = &connection->output;
    if (strcmp(method, "POST") == 0 || strcmp(method, "PUT") == 0) {
        nacre_buf_printf(output,
                         "%s %s HTTP/1.1\r\nHost: nacre\r\n%.*sContent-Type: application/x-www-form-urlencoded\r\n"
                         "Content-Length: %zu\r\n\r\n",
                         method, path, NACRE_SHOW(headers), form.size);
        nacre_buf_add_str(output, form);
    } else {
        nacre_buf_printf(output, "%s %s?%.*s HTTP/1.1\r\nHost: nacre\r\n%.*s\r\n", method, path, NACRE_SHOW(form),
                         NACRE_SHOW(headers));
    }
    flush(connection);
}

void sim_form_add(nacre_buf *form, const char *name, nacre_str value)
{
    if (form->size > 0) {
        nacre_buf_add_char(form, '&');
    }
    nacre_buf_add_text(form, name);
    nacre_buf_add_char(form, '=');
    for (size_t i = 0; i < value.size; i++) {
        unsigned char c = (unsigned char)value.data[i];
        if (isalnum(c) || c == '-' || c == '.' || c == '_') {
            nacre_buf_add_char(form, (char)c);
        } else {
            nacre_buf_printf(form, "%%%02X", c);
        }
    }
}
