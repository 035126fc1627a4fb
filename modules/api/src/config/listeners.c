/* Long polling, and the routes that show who listens. */
#include "spelling.h"

enum {
    HOLD_MARGIN_MS = 500, /* so that the reply arrives before the client or a proxy gives up */
    HOLD_MS_MIN = 10 * 1000,
    HOLD_MS_MAX = 10 * 60 * 1000,
    POLL_KEYS_MAX = 10000,
    POLLED_KEY_BYTES = 256, /* about what one takes while the poll is held */
};

/* "dataId^Bgroup^Bmd5", and perhaps "^Btenant". */
static nacre_config_listen parse_record(nacre_call *call, nacre_str record)
{
    const nacre_str separator = NACRE_STR("\2");
    nacre_config_listen listen = {0};
    bool complete = nacre_str_cut(record, separator, &listen.key.data_id, &record) &&
                    nacre_str_cut(record, separator, &listen.key.group, &record);
    nacre_str_cut(record, separator, &listen.md5, &record);
    if (!complete || nacre_str_cut(record, separator, &listen.key.space, &record)) {
        nacre_call_refuse(call, NACRE_INVALID, 0,
                          "a record of Listening-Configs must be dataId, group, md5 and an optional tenant, with the "
                          "byte 2 between them and the byte 1 after");
    }
    return listen;
}

static uint64_t hold_ms_of(nacre_call *call)
{
    nacre_str timeout = nacre_str_trim(nacre_call_header(call, "Long-Pulling-Timeout"));
    uint64_t timeout_ms = 0;
    if (timeout.size > 0 && !nacre_str_to_u64(timeout, &timeout_ms)) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "header 'Long-Pulling-Timeout' must be a number of milliseconds");
    }
    if (timeout.size == 0 ||
        nacre_str_equal_fold(nacre_call_header(call, "Long-Pulling-Timeout-No-Hangup"), NACRE_STR("true"))) {
        return 0;
    }
    return NACRE_MIN(NACRE_MAX(timeout_ms, HOLD_MS_MIN + HOLD_MARGIN_MS), HOLD_MS_MAX) - HOLD_MARGIN_MS;
}

static void decode_poll(nacre_call *call)
{
    /* Nacos decodes the field a second time, and some clients count on that. No legal key holds a percent sign. */
    nacre_str rest = nacre_param(call, "Listening-Configs");
    if (memchr(rest.data, '%', rest.size) != NULL) {
        rest = nacre_url_decode(call, rest, NACRE_STR("Listening-Configs"));
    }
    NACRE_ARRAY(nacre_config_listen) listens = {0};
    for (nacre_str record; call->refusal == NACRE_OK && nacre_str_cut(rest, NACRE_STR("\1"), &record, &rest);) {
        NACRE_APPEND(&listens, parse_record(call, record));
        if (listens.count > POLL_KEYS_MAX) {
            nacre_call_refuse(call, NACRE_TOO_LARGE, 0, "one poll may name at most %d configs", POLL_KEYS_MAX);
        }
    }
    if (listens.count == 0) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "Listening-Configs has no record; each must end with the byte 1");
        return;
    }
    size_t size = listens.count * sizeof *listens.items;
    call->request.config.listens = memcpy(nacre_arena_alloc(&call->arena, size), listens.items, size);
    call->request.config.listen_count = listens.count;
    call->size_bytes += listens.count * POLLED_KEY_BYTES;
    free(listens.items);
    call->request.config.client_tag = nacre_call_header(call, "Vipserver-Tag");
    call->request.config.hold_ms = hold_ms_of(call);
    if (nacre_call_header(call, "Long-Pulling-Timeout").size == 0) {
        call->detail = "a short poll";
    }
}

/* Clients from before long polling look for the answer in headers. */
static void add_probe_headers(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf old = {0};
    for (size_t i = 0; i < reply->config.count; i++) {
        const nacre_config_key *key = &reply->config.keys[i];
        nacre_buf_printf(&old, "%.*s:%.*s;", NACRE_SHOW(key->data_id), NACRE_SHOW(key->group));
    }
    nacre_response_header(response, "Probe-Modify-Response", nacre_call_keep(call, &old));
    nacre_response_header(response, "Probe-Modify-Response-New",
                          nacre_arena_copy(&call->arena, nacre_buf_str(response->body)));
}

static void encode_poll(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    for (size_t i = 0; i < reply->config.count; i++) {
        const nacre_config_key *key = &reply->config.keys[i];
        nacre_url_encode(out, key->data_id);
        nacre_buf_add_text(out, "%02");
        nacre_url_encode(out, key->group);
        if (key->space.size > 0) {
            nacre_buf_add_text(out, "%02");
            nacre_url_encode(out, key->space);
        }
        nacre_buf_add_text(out, "%01");
    }
    if (call->detail != NULL) {
        add_probe_headers(call, reply, response);
    }
    if (reply->config.count > 0) {
        nacre_buf_add_char(out, '\n');
    }
    nacre_forbid_caching(response);
}

static void decode_census(nacre_call *call)
{
    nacre_decode_key(call);
    call->request.config.all_members = nacre_param_bool(call, "aggregation", true);
}

static void decode_address(nacre_call *call)
{
    decode_census(call);
    call->request.config.listener_ip = nacre_param_text(call, "ip", "");
    call->request.config.all_spaces = nacre_param_bool(call, "all", false);
}

static void encode_listeners(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    bool by_address = call->request.config.listener_ip.size > 0;
    bool v3 = generation_of(call) == 3;
    nacre_json_object(out, NULL);
    if (v3) {
        nacre_json_text(out, "queryType", by_address ? "ip" : "config");
    } else {
        nacre_json_int(out, "collectStatus", 200);
    }
    nacre_json_object(out, v3 ? "listenersStatus" : "lisentersGroupkeyStatus"); /* Nacos spells it so */
    for (size_t i = 0; i < reply->config.count; i++) {
        nacre_str subject = reply->config.listeners[i].subject;
        if (v3 && by_address && nacre_config_key_of(subject).space.size == 0) {
            subject = nacre_arena_printf(&call->arena, "%.*s+public", NACRE_SHOW(subject));
        }
        nacre_json_key(out, subject);
        nacre_json_str(out, NULL, reply->config.listeners[i].md5);
    }
    nacre_json_end_object(out);
    nacre_json_end_object(out);
}

const nacre_route nacre_listener_routes[] = {
    {"POST", "/v1/cs/configs/listener", NULL, "Listening-Configs*", decode_poll, &nacre_op_config_poll,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_TEXT, encode_poll, NULL},
    {"GET", "/v1/cs/configs/listener", NULL, KEY_V1, decode_census, &nacre_op_config_listeners,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_JSON, encode_listeners, NULL},
    {"GET", "/v3/admin/cs/config/listener", NULL, KEY_V3 " aggregation:bool", decode_census, &nacre_op_config_listeners,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_listeners, NULL},
    {"GET", "/v1/cs/listener", NULL, "ip* all:bool tenant", decode_address, &nacre_op_config_listeners,
     NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_JSON, encode_listeners, NULL},
    {"GET", "/v3/admin/cs/listener", NULL, "ip* all:bool namespaceId aggregation:bool", decode_address,
     &nacre_op_config_listeners, NACRE_PERMIT_CONFIG_READ, NACRE_SHAPE_RES, encode_listeners, NULL},
    {0},
};
