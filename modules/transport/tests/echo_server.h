/* An HTTP server on a fake network, with an owner that records its events and answers by path:
 *
 *     /hold     not at all; the exchange is tagged and left in `held`
 *     /large    with `large`
 *     /close    and closes the connection
 *     /stream   a call whose messages are echoed until the client ends it
 *     others    with the request written out, or a call's message
 */
#ifndef NACRE_ECHO_SERVER_H
#define NACRE_ECHO_SERVER_H

#include <fake_env.h>
#include <nacre/http.h>

#include "fake_net.h"

enum {
    ECHO_PORT = 8848
};

typedef struct echo_server {
    fake_env fake;
    fake_net network;
    fake_host *host;
    fake_host *client_host;
    nacre_http_limits limits;
    nacre_http_server *http; /* made with `limits` at the first connection */
    nacre_connection connection;
    nacre_exchange held;
    bool holds_call;
    nacre_buf large;
    nacre_buf story; /* the events other than requests and messages */
    size_t served;
} echo_server;

static inline void *echo_opened(void *context, nacre_connection connection, const nacre_accepted *accepted)
{
    (void)accepted;
    ((echo_server *)context)->connection = connection;
    return context;
}

static inline bool echo_holds(echo_server *self, nacre_exchange exchange, nacre_str path, bool call)
{
    self->served++;
    nacre_http_tag(self->http, exchange, self);
    if (nacre_str_is(path, "/close")) {
        nacre_http_close(self->http, self->connection);
    }
    if (nacre_str_is(path, "/hold")) {
        self->held = exchange;
        self->holds_call = call;
    }
    return self->held == exchange;
}

static inline void echo_request(void *owner, nacre_exchange exchange, const nacre_http_request *request)
{
    echo_server *self = owner;
    if (echo_holds(self, exchange, request->path, false)) {
        return;
    }
    nacre_buf text = {0};
    nacre_buf_printf(&text, "%.*s %.*s ?%.*s ", NACRE_SHOW(request->method), NACRE_SHOW(request->path),
                     NACRE_SHOW(request->query));
    for (size_t i = 0; i < request->header_count; i++) {
        nacre_buf_printf(&text, "[%.*s=%.*s]", NACRE_SHOW(request->headers[i].name),
                         NACRE_SHOW(request->headers[i].value));
    }
    nacre_buf_add_str(&text, request->body);
    nacre_str body = nacre_buf_str(nacre_str_is(request->path, "/large") ? &self->large : &text);
    nacre_http_respond(self->http, exchange, &(nacre_http_response){.status = 200, .body = body});
    nacre_buf_free(&text);
}

static inline void echo_message(void *owner, nacre_exchange exchange, nacre_str path, nacre_str message)
{
    echo_server *self = owner;
    if (echo_holds(self, exchange, path, true)) {
        return;
    }
    nacre_str parts[] = {NACRE_STR("re:"), nacre_str_is(path, "/large") ? nacre_buf_str(&self->large) : message};
    nacre_grpc_send(self->http, exchange, parts, NACRE_COUNT(parts));
    if (!nacre_str_is(path, "/stream")) {
        nacre_grpc_finish(self->http, exchange, 0, NACRE_STR(""));
    }
}

static inline void echo_half_closed(void *owner, nacre_exchange exchange, size_t count)
{
    echo_server *self = owner;
    nacre_buf_printf(&self->story, "half closed after %zu;", count);
    if (exchange != self->held) {
        nacre_grpc_finish(self->http, exchange, 0, NACRE_STR(""));
    }
}

static inline void echo_abandoned(void *owner, void *tag)
{
    NACRE_ASSERT(tag == owner);
    nacre_buf_add_text(&((echo_server *)owner)->story, "abandoned;");
}

static inline void echo_writable(void *owner)
{
    nacre_buf_add_text(&((echo_server *)owner)->story, "writable;");
}

static inline void echo_closed(void *owner)
{
    nacre_buf_add_text(&((echo_server *)owner)->story, "closed;");
}

static inline nacre_stream *echo_accept(void *context, const nacre_accepted *accepted)
{
    static const nacre_http_events events = {
        echo_opened, echo_request, echo_message, echo_half_closed, echo_abandoned, echo_writable, echo_closed,
    };
    echo_server *self = context;
    if (self->http == NULL) {
        self->http = nacre_http_server_new(&self->fake.env, &self->host->net, &self->limits, &events, self);
    }
    return nacre_http_accept(self->http, accepted);
}

static inline void echo_server_open(echo_server *self)
{
    *self = (echo_server){.limits = nacre_http_default_limits()};
    self->limits.deterministic = true;
    fake_env_open(&self->fake, 1);
    fake_net_open(&self->network, self->fake.env.loop, 1);
    self->host = fake_net_host(&self->network, "server");
    self->client_host = fake_net_host(&self->network, "client");
    fake_host_listen(self->host, ECHO_PORT, echo_accept, self);
}

static inline void echo_server_close(echo_server *self)
{
    nacre_http_server_free(self->http);
    NACRE_ASSERT(fake_host_open_sockets(self->host) == 0);
    fake_net_close(&self->network);
    NACRE_ASSERT(fake_env_settle(&self->fake) == NACRE_NEVER);
    fake_env_close(&self->fake);
    nacre_buf_free(&self->large);
    nacre_buf_free(&self->story);
}

static inline void echo_connect(echo_server *self, fake_end *end)
{
    fake_end_open(end, self->client_host);
    fake_end_connect(end, "server", ECHO_PORT);
    fake_env_settle(&self->fake);
}

/* Sets `large` to text in which a misplaced part would show. */
static inline nacre_str echo_fill(echo_server *self, size_t size)
{
    self->large.size = 0;
    while (self->large.size < size) {
        nacre_buf_add_decimal(&self->large, self->large.size);
    }
    self->large.size = size;
    return nacre_buf_str(&self->large);
}

#endif
