/* Configs as operators see them: details, searches and capacity. */
#include "spelling.h"

static void open_config(nacre_call *call, const nacre_config *config, nacre_buf *out)
{
    nacre_json_object(out, NULL);
    nacre_json_digits(out, "id", config->id);
    nacre_write_key(call, &config->key, out);
    nacre_json_str(out, "md5", config->md5);
    nacre_json_str(out, "type", config->type);
    nacre_json_str(out, "appName", config->app_name);
    if (generation_of(call) == 3) {
        nacre_json_uint(out, "createTime", config->created_ms);
        nacre_json_uint(out, "modifyTime", config->modified_ms);
    } else {
        nacre_json_str_or_null(out, "content", config->content);
        nacre_json_str(out, "encryptedDataKey", config->data_key);
    }
}

static void write_extras(nacre_call *call, const nacre_config *config, nacre_buf *out)
{
    nacre_json_str_or_null(out, "createUser", config->author);
    nacre_json_str(out, "createIp", config->address);
    nacre_json_str_or_null(out, "desc", config->description);
    nacre_json_str_or_null(out, "configTags", config->labels);
    if (generation_of(call) == 3) {
        nacre_json_str(out, "content", config->content);
        nacre_json_str(out, "encryptedDataKey", config->data_key);
        return;
    }
    nacre_json_uint(out, "createTime", config->created_ms);
    nacre_json_uint(out, "modifyTime", config->modified_ms);
    nacre_json_str_or_null(out, "use", config->use);
    nacre_json_str_or_null(out, "effect", config->effect);
    nacre_json_str_or_null(out, "schema", config->schema);
}

static void encode_detail(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_config *config = reply->config.values;
    nacre_buf *out = response->body;
    open_config(call, config, out);
    write_extras(call, config, out);
    if (nacre_config_is_gray(config)) {
        nacre_json_str(out, "grayName", nacre_gray_name(call, config));
        nacre_json_str(out, "grayRule", nacre_gray_rule(call, config));
    }
    if (config->beta_ips.size > 0 && generation_of(call) == 1) {
        nacre_json_str(out, "betaIps", config->beta_ips);
        nacre_json_uint(out, "lastModified", config->modified_ms);
    }
    nacre_json_end_object(out);
}

static void encode_extras(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_json_object(response->body, NULL);
    write_extras(call, reply->config.values, response->body);
    nacre_json_str(response->body, "type", reply->config.values->type);
    nacre_json_end_object(response->body);
}

static void decode_search(nacre_call *call)
{
    nacre_str mode = nacre_param_text(call, "search", "blur");
    if (!nacre_str_equal_fold(mode, NACRE_STR("blur")) && !nacre_str_equal_fold(mode, NACRE_STR("accurate"))) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "parameter 'search' must be accurate or blur");
    }
    call->request.config.filter = nacre_param_filter(call);
    call->request.config.page = nacre_param_page(call);
    call->request.config.without_content = generation_of(call) == 3;
}

static void encode_search(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_config_page page = call->request.config.page;
    nacre_json_page(response->body, NULL, reply->config.total, page.number, page.size);
    for (size_t i = 0; i < reply->config.count; i++) {
        open_config(call, &reply->config.values[i], response->body);
        nacre_json_end_object(response->body);
    }
    nacre_json_end_page(response->body);
}

static void decode_space(nacre_call *call)
{
    nacre_config_filter *filter = nacre_param_filter(call);
    *filter = (nacre_config_filter){.key.space = filter->key.space};
    call->request.config.filter = filter;
    call->request.config.page = (nacre_config_page){1, UINT64_MAX};
    call->request.config.without_content = true;
}

static void encode_space(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_json_array(response->body, NULL);
    for (size_t i = 0; i < reply->config.count; i++) {
        open_config(call, &reply->config.values[i], response->body);
        if (generation_of(call) < 3) {
            nacre_json_uint(response->body, "lastModified", reply->config.values[i].modified_ms);
        }
        nacre_json_end_object(response->body);
    }
    nacre_json_end_array(response->body);
}

static const char *const quota_names[NACRE_QUOTA_KINDS] = {"quota", "maxSize", "maxAggrCount", "maxAggrSize"};

/* As in Nacos, a namespace wins over a group. */
static void decode_capacity(nacre_call *call)
{
    nacre_config_key named = nacre_param_key(call);
    if (named.space.size == 0 && named.group.size == 0) {
        nacre_call_refuse(call, NACRE_MISSING, 0, "one of the parameters %s is required",
                          generation_of(call) == 1 ? "'tenant' and 'group'" : "'namespaceId' and 'groupName'");
    }
    nacre_config_capacity *capacity = nacre_arena_alloc(&call->arena, sizeof *capacity);
    capacity->scope = (nacre_config_scope){named.space, named.space.size == 0 ? named.group : NACRE_STR("")};
    bool changes = false;
    for (size_t kind = 0; kind < NACRE_QUOTA_KINDS; kind++) {
        int64_t quota = nacre_param_int(call, quota_names[kind], -1, 0, INT32_MAX);
        capacity->quotas[kind] = quota >= 0 ? (uint64_t)quota : NACRE_QUOTA_UNCHANGED;
        changes |= quota >= 0;
    }
    if (!changes && call->request.operation == &nacre_op_config_capacity_set) {
        nacre_call_refuse(call, NACRE_MISSING, 0,
                          "one of the parameters 'quota', 'maxSize', 'maxAggrCount' and 'maxAggrSize' is required");
    }
    call->request.config.capacity = capacity;
}

static void encode_capacity(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_config_capacity *capacity = reply->config.capacity;
    nacre_buf *out = response->body;
    bool v3 = generation_of(call) == 3;
    nacre_json_object(out, NULL);
    nacre_json_uint(out, "id", capacity->id);
    if (capacity->scope.group.size > 0) {
        nacre_json_str(out, "group", capacity->scope.group);
    } else {
        nacre_json_str(out, "tenant", capacity->scope.space);
    }
    if (v3) {
        nacre_json_str(out, capacity->scope.group.size > 0 ? "groupName" : "namespaceId",
                       nacre_str_or(capacity->scope.group, capacity->scope.space));
    }
    nacre_json_uint(out, "usage", capacity->usage);
    nacre_json_uint(out, "clusterUsage", capacity->cluster_usage);
    nacre_json_uint(out, "clusterQuota", reply->config.cluster_quota);
    for (size_t kind = 0; kind < NACRE_QUOTA_KINDS; kind++) {
        nacre_json_uint(out, quota_names[kind], capacity->quotas[kind]);
    }
    nacre_json_end_object(out);
}

#define QUOTAS " quota:int maxSize:int maxAggrCount:int maxAggrSize:int"

const nacre_route nacre_config_catalog_routes[] = {
    {"GET", "/v1/cs/configs", "show=all", KEY_V1, nacre_decode_key, &nacre_op_config_detail, NACRE_PERMIT_CONFIG_READ,
     NACRE_SHAPE_JSON, encode_detail, nacre_explain_absent_as_empty},
    {"GET", "/v1/cs/configs/catalog", NULL, KEY_V1, nacre_decode_key, &nacre_op_config_detail, NACRE_PERMIT_CONFIG_READ,
     NACRE_SHAPE_REST, encode_extras, nacre_explain_absent_as_empty},
    {"GET", "/v3/admin/cs/config", NULL, KEY_V3, nacre_decode_key, &nacre_op_config_detail, NACRE_PERMIT_CONFIG_READ,
     NACRE_SHAPE_RES, encode_detail, NULL},
    {"GET", "/v1/cs/configs", "beta=true", KEY_V1, nacre_decode_beta, &nacre_op_config_detail, NACRE_PERMIT_CONFIG_READ,
     NACRE_SHAPE_REST, encode_detail, nacre_explain_absent_as_empty},
    {"GET", "/v3/admin/cs/config/beta", NULL, KEY_V3, nacre_decode_beta, &nacre_op_config_detail,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_detail, NULL},

    {"GET", "/v1/cs/configs", "search", "dataId! group! tenant appName config_tags types pageNo*:int pageSize*:int",
     decode_search, &nacre_op_config_search, NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_JSON, encode_search, NULL},
    {"GET", "/v2/cs/config/searchDetail", NULL,
     "dataId! group! tenant search appName config_tags types config_detail! pageNo*:int pageSize*:int", decode_search,
     &nacre_op_config_search, NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_JSON, encode_search, NULL},
    {"GET", "/v3/admin/cs/config/list", NULL,
     "dataId groupName namespaceId search appName configTags type configDetail pageNo:int pageSize:int", decode_search,
     &nacre_op_config_search, NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_search, NULL},
    {"GET", "/v1/cs/history/configs", NULL, "tenant!", decode_space, &nacre_op_config_search, NACRE_PERMIT_CONFIG_READ,
     NACRE_SHAPE_JSON, encode_space, NULL},
    {"GET", "/v2/cs/history/configs", NULL, "namespaceId!", decode_space, &nacre_op_config_search,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_space, NULL},
    {"GET", "/v3/admin/cs/history/configs", NULL, "namespaceId!", decode_space, &nacre_op_config_search,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_space, NULL},

    {"GET", "/v1/cs/capacity", NULL, "tenant group", decode_capacity, &nacre_op_config_capacity_get,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_REST, encode_capacity, NULL},
    {"GET", "/v3/admin/cs/capacity", NULL, "namespaceId groupName", decode_capacity, &nacre_op_config_capacity_get,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_capacity, NULL},
    {"POST", "/v1/cs/capacity", NULL, "tenant group" QUOTAS, decode_capacity, &nacre_op_config_capacity_set,
     NACRE_PERMIT_ADMIN, NACRE_SHAPE_REST, nacre_encode_true, NULL},
    {"POST", "/v3/admin/cs/capacity", NULL, "namespaceId groupName" QUOTAS, decode_capacity,
     &nacre_op_config_capacity_set, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES, nacre_encode_true, NULL},
    {0},
};
