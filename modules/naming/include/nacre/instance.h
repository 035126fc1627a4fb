/* Service names, instances and their metadata, and the rules that they must meet. */
#ifndef NACRE_INSTANCE_H
#define NACRE_INSTANCE_H

#include <nacre/buf.h>
#include <nacre/status.h>

#define NACRE_METADATA_LENGTH_MAX 1024      /* of all keys and values together, as Java counts */
#define NACRE_METADATA_LENGTH_CEILING 65536 /* the most that a server may allow an instance instead */
#define NACRE_WEIGHT_MAX 10000

typedef struct nacre_service_name {
    nacre_str space;
    nacre_str group;
    nacre_str name;
} nacre_service_name;

typedef struct nacre_instance {
    nacre_str ip;
    nacre_str cluster;
    nacre_str id;       /* empty unless the client chose one */
    nacre_str metadata; /* see nacre_metadata_add() */
    double weight;
    uint16_t port;
    bool healthy;
    bool enabled;
    bool ephemeral;
} nacre_instance;

/* Metadata is a run of packed pairs, in which no key occurs twice. The empty string holds none. */
void nacre_metadata_add(nacre_buf *metadata, nacre_str key, nacre_str value);

/* Takes one pair off `rest`. False at the end, or at bytes that are not a pair. */
bool nacre_metadata_next(nacre_str *rest, nacre_str *key, nacre_str *value);

/* False, with `*value` empty, if `key` is absent. */
bool nacre_metadata_get(nacre_str metadata, nacre_str key, nacre_str *value);

/* Appends the pairs of `metadata` whose keys `other` lacks. */
void nacre_metadata_subtract(nacre_buf *result, nacre_str metadata, nacre_str other);

/* Blank parts take their defaults: `public` and `DEFAULT_GROUP`. */
nacre_service_name nacre_service_name_complete(nacre_service_name name);

/* A blank cluster is `DEFAULT`. */
nacre_str nacre_cluster_name_complete(nacre_str cluster);

/* These fail with NACRE_MISSING or NACRE_INVALID where Nacos's parameter check does, and with NACRE_ILLEGAL where its
 * rules for a registration do. */
NACRE_MUST_CHECK nacre_status nacre_service_name_check(const nacre_service_name *name, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_cluster_list_check(nacre_str clusters, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_metadata_check(nacre_str metadata, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_metadata_check_within(nacre_str metadata, size_t length_max, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_instance_check_address(const nacre_instance *instance, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_instance_check(const nacre_instance *instance, size_t metadata_length_max,
                                                   nacre_error *error);

#endif
