/* What operators ask about the registry. Requests are nacre_naming_request, and replies nacre_catalog_reply.
 * Whatever goes through many services does so in slices, so its result may span changes. */
#ifndef NACRE_NODE_CATALOG_H
#define NACRE_NODE_CATALOG_H

#include <nacre/node/naming.h>

struct nacre_request;

typedef struct nacre_service_entry {
    nacre_service_kind kind;
    const nacre_service_settings *settings;
    const nacre_view *view; /* of all its instances */
} nacre_service_entry;

/* An empty part matches all. */
typedef struct nacre_service_filter {
    nacre_service_name exact;
    nacre_str pattern; /* for "group@@name", with `*` for any text */
} nacre_service_filter;

typedef struct nacre_service_search {
    nacre_service_filter filter;
    bool occupied; /* only services that have instances */
    /* Appends what the caller wants of one service. It may not call the node. */
    void (*describe)(struct nacre_request *request, const nacre_service_entry *entry, nacre_buf *out);
} nacre_service_search;

/* Sent between members: never renumber. */
typedef enum nacre_census_subject {
    NACRE_CENSUS_CLIENTS,
    NACRE_CENSUS_REGISTRATIONS,
    NACRE_CENSUS_SUBSCRIPTIONS,
} nacre_census_subject;

/* A client is a gRPC connection, or else an address, whose id is "ip:port#true", or "#false" if it is persistent.
 * Registrations and subscriptions are those of `client_id`, or else those in the request's `service`. */
typedef struct nacre_census_query {
    nacre_census_subject subject;
    nacre_str client_id;
    nacre_str ip; /* empty for any */
    uint16_t port;
    bool by_port;
    bool local; /* ask no other member */
} nacre_census_query;

typedef struct nacre_census_row {
    nacre_str client_id;
    bool connection;
    bool persistent;
    uint64_t updated_ms; /* wall time: when it last spoke, or registered; 0 if that is not known */
    nacre_str ip;        /* the instance's, or else the client's */
    uint16_t port;
    nacre_str agent;
    nacre_str app;
    nacre_service_name service;
    nacre_str cluster; /* the instance's, or the subscription's filter */
} nacre_census_row;

typedef struct nacre_override_entry {
    const nacre_override *override;
    bool occupied;
    nacre_instance registered; /* if so, as its client has it */
} nacre_override_entry;

typedef struct nacre_push_counts {
    uint64_t sent;
    uint64_t acknowledged;
    uint64_t delay_ms_sum; /* from sending to the acknowledgement */
    uint64_t delay_ms_max;
} nacre_push_counts;

typedef struct nacre_catalog_reply {
    nacre_str described;
    size_t total;
    const nacre_census_row *rows;
    const nacre_override_entry *overrides;
    size_t count;
    nacre_push_counts pushes;
    nacre_address member;
} nacre_catalog_reply;

/* Takes `search`, `page` and `page_size`. Gives the `total` of matches, and `described` for those on the page, in the
 * order of namespace, group and name. NACRE_TOO_LARGE past 128 MiB. */
extern const nacre_operation nacre_op_naming_search;

/* Takes `census`; gives `rows` and their `count`; subscriptions are ordered by client. NACRE_NOT_FOUND for an unknown
 * `client_id`. The reply is marked as stale if a member did not answer. */
extern const nacre_operation nacre_op_naming_census;

/* Takes `service`; gives `overrides` and their `count`. */
extern const nacre_operation nacre_op_naming_list_overrides;

/* Gives this member's `pushes`, and with `reset` starts counting anew. */
extern const nacre_operation nacre_op_naming_count_pushes;

/* Takes the address of `instance`; gives the `member` that should hold its lease, or probe it. */
extern const nacre_operation nacre_op_naming_find_responsible;

#endif
