/* An api in front of one node, and an HTTP/1.1 client of it. */
#ifndef NACRE_API_FRONT_H
#define NACRE_API_FRONT_H

#include <nacre/api.h>

#include "rig.h"

typedef struct front {
    rig *rig;
    nacre_api *api;
    fake_end client;
} front;

/* `options` may be NULL. */
front *front_open(const nacre_api_options *options);
void front_close(front *f);

/* Sends `line`, such as "GET /nacos/v1/cs/health", with `headers`, each ending in CRLF, and a `form` if that is not
 * NULL. Returns the whole response, valid until the next call. */
nacre_str front_ask(front *f, const char *line, const char *headers, const char *form);

#endif
