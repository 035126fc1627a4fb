/* The records that members replicate. Each is one holder's claim about addresses in one service. */
#ifndef NACRE_CLAIM_H
#define NACRE_CLAIM_H

#include <nacre/instance.h>

/* The first byte of a key. A changed layout takes a new letter, which older members then skip. */
typedef enum nacre_claim_kind {
    NACRE_CLAIM_CONNECTION = 'c', /* what one gRPC connection has registered */
    NACRE_CLAIM_LEASE = 'l',      /* an instance that lives on beats; unhealthy while they are overdue */
    NACRE_CLAIM_MARKER = 'm',     /* the memory of a removal */
    NACRE_CLAIM_PERSISTENT = 'p',
} nacre_claim_kind;

typedef struct nacre_claim_content {
    nacre_claim_kind kind;
    nacre_service_name service;
    /* Any number for a connection; else one, of which a marker uses only the address. */
    const nacre_instance *instances;
    size_t instance_count;
    /* When it was registered. For a marker, the newest registration that is known to have ended. */
    uint64_t stamp;
    uint64_t deregistered_stamp; /* marker: when the address was last deregistered over HTTP, or 0 */
    uint64_t connection;         /* unique within the shard */
    bool lingering;              /* the connection has closed because it was asked to move */
} nacre_claim_content;

/* Each appends. A key tells apart the claims of one shard: by kind, service, and connection or address. */
void nacre_claim_key(nacre_buf *key, const nacre_claim_content *content);
void nacre_claim_value(nacre_buf *value, const nacre_claim_content *content);
void nacre_service_key(nacre_buf *key, const nacre_service_name *name);
void nacre_address_key(nacre_buf *key, nacre_str ip, uint16_t port);
void nacre_override_key(nacre_buf *key, nacre_str ip, uint16_t port, nacre_str cluster);

/* The inverse of nacre_address_key(), for a key that it made. Sets the rest of the instance to zero. */
nacre_instance nacre_address_read(nacre_str address);

#endif
