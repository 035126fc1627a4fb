/* A client's request, from a line of a script: `METHOD /path?query | Name: value | Name: value || body`. For gRPC the
 * verb is `call` or `stream`, the path is the request's type and the body is its JSON. */
#ifndef FUZZ_REQUEST_H
#define FUZZ_REQUEST_H

#include <nacre/http.h>

#include "script.h"

enum {
    REQUEST_HEADERS_MAX = 10
};

typedef struct request {
    nacre_str verb;
    nacre_str target;
    nacre_header headers[REQUEST_HEADERS_MAX];
    size_t header_count;
    nacre_str body;
} request;

request request_read(script *text, nacre_str verb, nacre_str line);

/* A method is a word that starts with a capital. */
bool request_is_http(const request *asked);
/* Does nothing if there is no room, or a header has that name already. */
void request_offer_header(request *asked, const char *name, nacre_str value);
/* The protobuf message of a gRPC request. With the type `-`, the body spells the whole message. */
nacre_str request_envelope(script *text, const request *asked);

#endif
