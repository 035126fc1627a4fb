#include "spelling.h"

nacre_config_key nacre_param_key(const nacre_call *call)
{
    nacre_config_key key = {
        .space = nacre_param_text(call, "tenant", ""),
        .group = nacre_param_text(call, generation_of(call) == 3 ? "groupName" : "group", ""),
        .data_id = nacre_param_text(call, "dataId", ""),
    };
    if (generation_of(call) > 1) {
        key.space = nacre_str_or(nacre_param_text(call, "namespaceId", ""), key.space);
    }
    return key;
}

void nacre_decode_key(nacre_call *call)
{
    call->request.config.value.key = nacre_param_key(call);
}

void nacre_decode_beta(nacre_call *call)
{
    nacre_decode_key(call);
    call->request.config.value.beta_ips = NACRE_STR("*");
}

nacre_config_page nacre_param_page(nacre_call *call)
{
    uint64_t number = (uint64_t)nacre_param_int(call, "pageNo", 1, 1, INT32_MAX);
    return (nacre_config_page){number, (uint64_t)nacre_param_int(call, "pageSize", 100, 1, INT32_MAX)};
}

void nacre_param_ids(nacre_call *call)
{
    nacre_str rest = nacre_param_list(call, "ids");
    uint64_t *ids = nacre_arena_alloc(&call->arena, (rest.size / 2 + 1) * sizeof *ids);
    size_t count = 0;
    for (nacre_str id; nacre_str_next(&rest, ',', &id);) {
        id = nacre_str_trim(id);
        if (id.size > 0 && !nacre_str_to_u64(id, &ids[count++])) {
            nacre_call_refuse(call, NACRE_INVALID, 0, "parameter 'ids' must be config ids with commas between");
        }
    }
    call->request.config.ids = ids;
    call->request.config.id_count = count;
}

static nacre_str either(const nacre_call *call, const char *name, const char *other_name)
{
    return nacre_str_or(nacre_param_text(call, name, ""), nacre_param_text(call, other_name, ""));
}

nacre_config_filter *nacre_param_filter(nacre_call *call)
{
    nacre_config_filter *filter = nacre_arena_alloc(&call->arena, sizeof *filter);
    *filter = (nacre_config_filter){
        .key = nacre_param_key(call),
        .wildcards = !nacre_str_equal_fold(nacre_param_text(call, "search", ""), NACRE_STR("accurate")),
        .app_name = nacre_param_text(call, "appName", ""),
        .labels = nacre_str_or(nacre_param_list(call, "config_tags"), nacre_param_list(call, "configTags")),
        .types = nacre_str_or(nacre_param_list(call, "types"), nacre_param_list(call, "type")),
        .content = either(call, "config_detail", "configDetail"),
    };
    call->request.config.value.key = filter->key;
    return filter;
}

void nacre_write_key(const nacre_call *call, const nacre_config_key *key, nacre_buf *out)
{
    nacre_json_str(out, "dataId", key->data_id);
    if (generation_of(call) == 3) {
        nacre_json_str(out, "groupName", key->group);
        nacre_json_str(out, "namespaceId", nacre_str_or(key->space, NACRE_STR("public")));
    } else {
        nacre_json_str(out, "group", key->group);
        nacre_json_str(out, "tenant", nacre_str_or(key->space, call->request.config.value.key.space));
    }
}

void nacre_write_group_key(const char *name, const nacre_config_key *key, nacre_buf *out)
{
    const nacre_str parts[] = {key->data_id, NACRE_STR("+"), key->group, NACRE_STR("+"), key->space};
    nacre_json_joined(out, name, parts, key->space.size > 0 ? 5 : 3);
}

void nacre_write_served(nacre_call *call, const nacre_config *config, nacre_buf *out)
{
    nacre_quotes_write(&call->api->quotes, out, "content", config->shared);
    nacre_json_str(out, "md5", config->md5);
    nacre_json_str(out, "contentType", config->type);
    nacre_json_str(out, "encryptedDataKey", config->data_key);
    nacre_json_uint(out, "lastModified", config->modified_ms);
    nacre_json_bool(out, "beta", config->beta_ips.size > 0);
    /* Only when there is one: Go and Python declare it as a bool, and fail on any string. */
    if (config->tag.size > 0) {
        nacre_json_str(out, "tag", nacre_encoded_tag(call, config->tag));
    }
}

nacre_str nacre_call_keep(nacre_call *call, nacre_buf *text)
{
    nacre_str kept = nacre_arena_copy(&call->arena, nacre_buf_str(text));
    nacre_buf_free(text);
    return kept;
}

nacre_str nacre_encoded_tag(nacre_call *call, nacre_str tag)
{
    nacre_buf encoded = {0};
    nacre_url_encode(&encoded, tag);
    return nacre_call_keep(call, &encoded);
}

nacre_str nacre_gray_name(nacre_call *call, const nacre_config *config)
{
    if (config->beta_ips.size > 0) {
        return NACRE_STR("beta");
    }
    return config->tag.size > 0 ? nacre_arena_printf(&call->arena, "tag_%.*s", NACRE_SHOW(config->tag)) : NACRE_STR("");
}

nacre_str nacre_gray_rule(nacre_call *call, const nacre_config *config)
{
    bool beta = config->beta_ips.size > 0;
    nacre_buf rule = {0};
    nacre_json_object(&rule, NULL);
    nacre_json_text(&rule, "type", beta ? "beta" : "tag");
    nacre_json_text(&rule, "version", "1.0.0");
    nacre_json_str(&rule, "expr", beta ? config->beta_ips : config->tag);
    nacre_json_int(&rule, "priority", beta ? INT32_MAX : INT32_MAX - 1);
    nacre_json_end_object(&rule);
    return nacre_call_keep(call, &rule);
}

void nacre_forbid_caching(nacre_response *response)
{
    nacre_response_header(response, "Cache-Control", NACRE_STR("no-cache,no-store"));
    nacre_response_header(response, "Pragma", NACRE_STR("no-cache"));
    nacre_response_header(response, "Expires", NACRE_STR("Thu, 01 Jan 1970 00:00:00 GMT"));
}

int nacre_quota_code(const nacre_reply *reply)
{
    static const int codes[] = {
        [NACRE_REFUSAL_CLUSTER_QUOTA] = 5031,
        [NACRE_REFUSAL_GROUP_QUOTA] = 5032,
        [NACRE_REFUSAL_SPACE_QUOTA] = 5033,
        [NACRE_REFUSAL_SIZE_QUOTA] = 5034,
    };
    return reply->status == NACRE_TOO_MANY ? codes[reply->config.refusal] : 0;
}

bool nacre_explain_absent_as_empty(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    if (reply->status != NACRE_NOT_FOUND) {
        return false;
    }
    response->status = 200;
    if (call->route->shape == NACRE_SHAPE_REST) {
        nacre_buf_add_text(response->body, "{\"code\":200,\"message\":null,\"data\":null}");
    } else if (call->route->shape == NACRE_SHAPE_RES) {
        nacre_buf_add_text(response->body, "{\"code\":0,\"message\":\"success\",\"data\":null}");
    }
    return true;
}
