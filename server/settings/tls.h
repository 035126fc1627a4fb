/* The settings of TLS, and what they imply for each other. */
#ifndef SETTINGS_TLS_H
#define SETTINGS_TLS_H

#include "host/tls/context.h"

typedef struct tls_settings {
    tls_mode grpc_mode;
    tls_mode http_mode;
    tls_mode peer_mode;
    tls_recipe clients;
    tls_recipe peers;
    nacre_str peer_name;
    uint64_t handshake_timeout_ms;
} tls_settings;

struct settings;

/* Once all sources are read: fills in what was left out, and refuses what cannot work. */
NACRE_MUST_CHECK nacre_status tls_settings_resolve(struct settings *given, nacre_error *error);

static inline bool tls_serves_clients(const tls_settings *self)
{
    return self->grpc_mode != TLS_OFF || self->http_mode != TLS_OFF;
}

#endif
