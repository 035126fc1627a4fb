/* A client's HTTP/1.1 connection to a member's main port, kept alive, with one request out at a time. */
#ifndef SIM_HTTP_H
#define SIM_HTTP_H

#include "world/world.h"

typedef struct sim_http sim_http;

/* Borrowed for the event. */
typedef struct sim_http_response {
    unsigned status;
    nacre_str headers;
    nacre_str body;
} sim_http_response;

/* They may make any call below. */
typedef struct sim_http_events {
    void (*responded)(void *context, const sim_http_response *response);
    /* The last event: the connection is gone, and is not to be closed. */
    void (*closed)(void *context);
} sim_http_events;

sim_http *sim_http_open(sim_member *member, const sim_http_events *events, void *context);

/* No event follows. */
void sim_http_close(sim_http *connection);

/* `headers` are whole lines, each with its CRLF. `form`, already encoded, is the body of a POST or a PUT, and else the
 * query. */
void sim_http_send(sim_http *connection, const char *method, const char *path, nacre_str headers, nacre_str form);

/* Adds `name=value` to a form. */
void sim_form_add(nacre_buf *form, const char *name, nacre_str value);

/* Empty if the response has no such header. */
nacre_str sim_http_header(const sim_http_response *response, const char *name);

#endif
