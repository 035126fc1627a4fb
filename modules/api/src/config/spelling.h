/* What the config routes share: how each generation of the API spells a key and a config. */
#ifndef NACRE_API_CONFIG_SPELLING_H
#define NACRE_API_CONFIG_SPELLING_H

#include "core.h"

/* The parameters of a key, for a row's `params`. */
#define KEY_V1 "dataId* group* tenant"
#define KEY_V2 "dataId* group* namespaceId"
#define KEY_V3 "dataId* groupName* namespaceId"

/* 1, 2 or 3, from the route's path. */
static inline int generation_of(const nacre_call *call)
{
    return call->route->path[2] - '0';
}

/* The namespace, group and data id among the parameters. */
nacre_config_key nacre_param_key(const nacre_call *call);

/* Decoders that name a config's formal version, and its beta. */
void nacre_decode_key(nacre_call *call);
void nacre_decode_beta(nacre_call *call);

nacre_config_page nacre_param_page(nacre_call *call);

/* Sets the request's `ids` from a list with commas. */
void nacre_param_ids(nacre_call *call);

/* In the call's arena. */
nacre_config_filter *nacre_param_filter(nacre_call *call);

/* Members of an open object. The default namespace is "public" in v3, and else as the request spelled it. */
void nacre_write_key(const nacre_call *call, const nacre_config_key *key, nacre_buf *out);

/* The member `name`, as "dataId+group+namespace". */
void nacre_write_group_key(const char *name, const nacre_config_key *key, nacre_buf *out);

/* The members of Nacos's ConfigQueryResponse. */
void nacre_write_served(nacre_call *call, const nacre_config *config, nacre_buf *out);

/* Moves `text` into the call's arena. */
nacre_str nacre_call_keep(nacre_call *call, nacre_buf *text);

/* URL-encoded, as replies carry it. */
nacre_str nacre_encoded_tag(nacre_call *call, nacre_str tag);

/* Nacos's name for a variant: "", "beta" or "tag_blue". And its rule, which is JSON. */
nacre_str nacre_gray_name(nacre_call *call, const nacre_config *config);
nacre_str nacre_gray_rule(nacre_call *call, const nacre_config *config);

void nacre_forbid_caching(nacre_response *response);

/* Nacos's code for a quota that refused a publish, or 0. */
int nacre_quota_code(const nacre_reply *reply);

/* An `explain` for routes on which Nacos answers "not found" with an empty 200, or with null as the data. */
bool nacre_explain_absent_as_empty(nacre_call *call, const nacre_reply *reply, nacre_response *response);

#endif
