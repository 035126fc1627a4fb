/* The history of a config. */
#include <nacre/date.h>

#include "spelling.h"

static void write_time(nacre_call *call, const char *key, uint64_t wall_ms, nacre_buf *out)
{
    nacre_date date = nacre_date_of(wall_ms);
    nacre_json_str(out, key,
                   nacre_arena_printf(&call->arena, "%04u-%02u-%02uT%02u:%02u:%02u.%03u+00:00", date.year, date.month,
                                      date.day, date.hour, date.minute, date.second, date.millisecond));
}

/* The attributes that a console needs to roll back to this version: JSON in a string, under Nacos's column names. */
static nacre_str extra_info(nacre_call *call, const nacre_config *config)
{
    const struct {
        const char *name;
        nacre_str value;
    } fields[] = {
        {"type", config->type},
        {"src_user", config->author},
        {"c_desc", config->description},
        {"c_use", config->use},
        {"effect", config->effect},
        {"c_schema", config->schema},
        {"config_tags", config->labels},
        {"gray_name", nacre_gray_name(call, config)},
        {"gray_rule", nacre_config_is_gray(config) ? nacre_gray_rule(call, config) : NACRE_STR("")},
    };
    nacre_buf info = {0};
    nacre_json_object(&info, NULL);
    for (size_t i = 0; i < NACRE_COUNT(fields); i++) {
        if (fields[i].value.size > 0) {
            nacre_json_str(&info, fields[i].name, fields[i].value);
        }
    }
    nacre_json_end_object(&info);
    return nacre_call_keep(call, &info);
}

static void open_change(nacre_call *call, const nacre_config_change *change, nacre_buf *out)
{
    const nacre_config *config = &change->config;
    nacre_json_object(out, NULL);
    nacre_json_digits(out, "id", change->id);
    nacre_write_key(call, &config->key, out);
    nacre_json_str(out, "appName", config->app_name);
    nacre_json_str(out, "md5", config->md5);
    nacre_json_str(out, "srcIp", change->address);
    nacre_json_str_or_null(out, "srcUser", change->author);
    nacre_json_str(out, "opType", nacre_str_at(&"IUD"[change->action], 1));
    nacre_json_text(out, "publishType", nacre_config_is_gray(config) ? "gray" : "formal");
    nacre_json_str(out, "grayName", nacre_gray_name(call, config));
    if (generation_of(call) == 3) {
        nacre_json_str(out, "type", config->type);
        nacre_json_uint(out, "createTime", config->created_ms);
        nacre_json_uint(out, "modifyTime", change->time_ms);
    } else {
        nacre_json_int(out, "lastId", -1);
        write_time(call, "createdTime", config->created_ms, out);
        write_time(call, "lastModifiedTime", change->time_ms, out);
    }
}

static void decode_list(nacre_call *call)
{
    nacre_decode_key(call);
    call->request.config.page = nacre_param_page(call);
}

static void encode_list(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    nacre_config_page page = call->request.config.page;
    nacre_json_page(out, NULL, reply->config.total, page.number, page.size);
    for (size_t i = 0; i < reply->config.count; i++) {
        open_change(call, &reply->config.changes[i], out);
        if (generation_of(call) < 3) {
            nacre_json_null(out, "content");
            nacre_json_null(out, "encryptedDataKey");
            nacre_json_null(out, "extInfo");
        }
        nacre_json_end_object(out);
    }
    nacre_json_end_page(out);
}

static void decode_entry(nacre_call *call)
{
    nacre_decode_key(call);
    call->request.config.id = (uint64_t)nacre_param_int(call, "nid", 0, 0, INT64_MAX);
}

static void decode_previous(nacre_call *call)
{
    nacre_decode_key(call);
    call->request.config.id = (uint64_t)nacre_param_int(call, "id", 0, 0, INT64_MAX);
}

static void encode_entry(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_config_change *change = reply->config.changes;
    nacre_buf *out = response->body;
    open_change(call, change, out);
    nacre_json_str(out, "content", change->config.content);
    nacre_json_str(out, "encryptedDataKey", change->config.data_key);
    nacre_json_str(out, "extInfo", extra_info(call, &change->config));
    nacre_json_end_object(out);
}

static void encode_comparison(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    static const nacre_config nothing = {0};
    const nacre_config_change *change = reply->config.changes;
    const nacre_config *before = change->action != NACRE_CONFIG_INSERTED ? &change->config : &nothing;
    const nacre_config *after = reply->config.values != NULL ? reply->config.values : &nothing;
    nacre_buf *out = response->body;
    open_change(call, change, out);
    nacre_json_str(out, "originalMd5", before->md5);
    nacre_json_str(out, "originalContent", before->content);
    nacre_json_str(out, "originalEncryptedDataKey", before->data_key);
    nacre_json_str(out, "originalExtInfo", before != &nothing ? extra_info(call, before) : NACRE_STR(""));
    nacre_json_str(out, "updatedMd5", after->md5);
    nacre_json_str(out, "updatedContent", after->content);
    nacre_json_str(out, "updatedEncryptedDataKey", after->data_key);
    nacre_json_str(out, "updateExtInfo", after != &nothing ? extra_info(call, after) : NACRE_STR(""));
    nacre_json_end_object(out);
}

#define PAGE " pageNo:int pageSize:int"

const nacre_route nacre_history_routes[] = {
    {"GET", "/v1/cs/history", "search=accurate", KEY_V1 PAGE, decode_list, &nacre_op_config_history_list,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_JSON, encode_list, NULL},
    {"GET", "/v2/cs/history/list", NULL, KEY_V2 PAGE, decode_list, &nacre_op_config_history_list,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_list, NULL},
    {"GET", "/v3/admin/cs/history/list", NULL, KEY_V3 PAGE, decode_list, &nacre_op_config_history_list,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_list, NULL},

    {"GET", "/v1/cs/history", NULL, KEY_V1 " nid*:int", decode_entry, &nacre_op_config_history_get,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_JSON, encode_entry, nacre_explain_absent_as_empty},
    {"GET", "/v2/cs/history", NULL, KEY_V2 " nid*:int", decode_entry, &nacre_op_config_history_get,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_entry, nacre_explain_absent_as_empty},
    {"GET", "/v3/admin/cs/history", NULL, KEY_V3 " nid*:int", decode_entry, &nacre_op_config_history_get,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_entry, NULL},
    {"GET", "/v2/cs/history/detail", NULL, KEY_V2 " nid*:int", decode_entry, &nacre_op_config_history_compare,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_comparison, nacre_explain_absent_as_empty},

    {"GET", "/v1/cs/history/previous", NULL, KEY_V1 " id*:int", decode_previous, &nacre_op_config_history_latest,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_JSON, encode_entry, nacre_explain_absent_as_empty},
    {"GET", "/v2/cs/history/previous", NULL, KEY_V2 " id*:int", decode_previous, &nacre_op_config_history_latest,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_entry, nacre_explain_absent_as_empty},
    {"GET", "/v3/admin/cs/history/previous", NULL, KEY_V3 " id*:int", decode_previous, &nacre_op_config_history_latest,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_entry, NULL},
    {0},
};
