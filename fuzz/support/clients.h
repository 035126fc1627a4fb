/* The clients of one server, over HTTP/1.1 and gRPC. They assert that whatever is labelled as JSON is JSON. */
#ifndef FUZZ_CLIENTS_H
#define FUZZ_CLIENTS_H

#include <fake_env.h>
#include <fake_net.h>

#include "request.h"

#define SERVER_HOST "n1"

enum {
    SERVER_PORT = 8848,
    HTTP_CLIENTS_MAX = 4, /* that wait at once */
};

typedef struct clients {
    fake_env *fake;
    fake_host *host;

    fake_end http[HTTP_CLIENTS_MAX];
    nacre_buf answer;  /* the body of the last HTTP response */
    nacre_buf token;   /* from the last login; later requests carry it */
    nacre_buf archive; /* from the last export; the body `@export` uploads it */

    fake_end grpc;
    NACRE_ARRAY(nacre_buf) streams; /* what has arrived on each, by id / 2; the first takes the pushes */
    nacre_buf push_id;              /* of the last push */
} clients;

/* `self` starts as zeros but for `fake` and `host`. */
void clients_free(clients *self);
void clients_hang_up(clients *self);

/* Sends an HTTP request or a `call`, `stream` or `ack` step, and runs turns until nothing moves. No time passes. */
void clients_send(clients *self, script *text, request asked);
/* Reads what has arrived. */
void clients_receive(clients *self);

#endif
