/* How the registry's objects are read from requests and written into replies, in every generation of the API. */
#ifndef NACRE_API_NAMING_FORMATS_H
#define NACRE_API_NAMING_FORMATS_H

#include "core.h"

/* For a route's `params`. */
#define NACRE_SERVICE_PARAMS "serviceName* groupName namespaceId"
#define NACRE_ADDRESS_PARAMS NACRE_SERVICE_PARAMS " ip* port*:int clusterName"

/* Codes in v2 and v3 replies. */
enum {
    NACRE_CODE_WEIGHT = 21001,
    NACRE_CODE_INSTANCE_METADATA = 21002,
    NACRE_CODE_SERVICE_METADATA = 21005,
    NACRE_CODE_SELECTOR = 21006,
    NACRE_CODE_SERVICE_EXISTS = 21007,
    NACRE_CODE_SERVICE_MISSING = 21008,
    NACRE_CODE_SERVICE_NOT_EMPTY = 21009,
    NACRE_CODE_HEALTH_CHECK_RUNS = 21011,
};

/* reading.c */

/* Fills in the request's `service`. A group in front of the name, as in `group@@name`, wins over `groupName`. */
void nacre_decode_service(nacre_call *call);

/* The same, and the address, cluster and `ephemeral` of the request's `instance`. */
void nacre_decode_address(nacre_call *call);

/* The parameter `metadata`: a JSON object, or `k=v,k2=v2`. `code` is for the refusal. */
nacre_str nacre_param_metadata(nacre_call *call, int code);
double nacre_param_weight(nacre_call *call);

/* `object` may be NULL in both. */
nacre_str nacre_field_metadata(nacre_call *call, json_t *object);
nacre_instance nacre_field_instance(nacre_call *call, const json_t *object);
uint16_t nacre_field_port(nacre_call *call, const json_t *object, const char *name, uint16_t fallback);

/* writing.c */

typedef enum nacre_list_dialect {
    NACRE_LIST_GRPC, /* `name` is bare */
    NACRE_LIST_HTTP, /* `name` is group@@name */
    NACRE_LIST_UDP,  /* likewise, with no `groupName` */
} nacre_list_dialect;

void nacre_write_service_info(nacre_buf *out, const char *key, const nacre_naming_push *list,
                              nacre_list_dialect dialect);
void nacre_write_instance(nacre_buf *out, const char *key, const nacre_service_name *service,
                          const nacre_instance *instance);
void nacre_write_instance_id(nacre_buf *out, const nacre_service_name *service, const nacre_instance *instance);
void nacre_write_grouped_name(nacre_buf *out, const char *key, const nacre_service_name *service);
void nacre_write_metadata(nacre_buf *out, const char *key, nacre_str metadata);
void nacre_write_names(nacre_buf *out, const char *key, const nacre_naming_reply *reply);
void nacre_write_checker(nacre_buf *out, const char *key, const nacre_checker *checker);
void nacre_write_selector(nacre_buf *out, const char *key, nacre_str selector);

/* service_routes.c. A route's `explain`: a service that is absent, present or not empty is a 400 with its own code. */
bool nacre_explain_service(nacre_call *call, const nacre_reply *reply, nacre_response *response);

#endif
