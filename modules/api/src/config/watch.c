/* Fuzzy watches of configs, which Nacos 3 added to gRPC. */
#include "spelling.h"

enum {
    ERROR_TOO_MANY_PATTERNS = 50310,
    ERROR_TOO_MANY_MATCHES = 50311,
};

static void decode(nacre_call *call, const json_t *body)
{
    const json_t *received = nacre_field_array(call, body, "receivedGroupKeys");
    nacre_config_watch *watch = nacre_arena_alloc(&call->arena, sizeof *watch);
    nacre_str *held = nacre_arena_alloc(&call->arena, json_array_size(received) * sizeof *held);
    for (size_t i = 0; i < json_array_size(received); i++) {
        held[i] = nacre_value_str(call, json_array_get(received, i), "receivedGroupKeys");
    }
    watch->pattern = nacre_field_str(call, body, "groupKeyPattern");
    watch->held = held;
    watch->held_count = json_array_size(received);
    watch->initial = nacre_field_bool(call, body, "initializing", false);
    call->request.config.watch = watch;

    nacre_str type = nacre_field_str(call, body, "watchType");
    if (nacre_str_is(type, "CANCEL_WATCH")) {
        call->request.operation = &nacre_op_config_unwatch;
    } else if (!nacre_str_is(type, "WATCH")) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "watchType must be WATCH or CANCEL_WATCH");
    }
}

static void explain(const nacre_reply *reply, nacre_verdict *verdict)
{
    if (reply->status == NACRE_TOO_MANY || reply->status == NACRE_TOO_LARGE) {
        verdict->error_code = reply->status == NACRE_TOO_MANY ? ERROR_TOO_MANY_PATTERNS : ERROR_TOO_MANY_MATCHES;
        verdict->message = reply->message;
    }
}

const char *nacre_encode_config_watch_push(nacre_api *api, const nacre_push *push, nacre_buf *out)
{
    static const char *const sync_types[] = {
        [NACRE_WATCH_INITIAL] = "FUZZY_WATCH_INIT_NOTIFY",
        [NACRE_WATCH_DIFFERENCE] = "FUZZY_WATCH_DIFF_SYNC_NOTIFY",
        [NACRE_WATCH_COMPLETE] = "FINISH_FUZZY_WATCH_INIT_NOTIFY",
    };
    (void)api;
    const nacre_config_watch_push *news = &push->config_watch;
    nacre_json_text(out, "module", "config");
    if (news->phase == NACRE_WATCH_LIVE) {
        nacre_write_group_key("groupKey", &news->configs->key, out);
        nacre_json_text(out, "changeType", news->configs->exists ? "ADD_CONFIG" : "DELETE_CONFIG");
        return "ConfigFuzzyWatchChangeNotifyRequest";
    }
    bool complete = news->phase == NACRE_WATCH_COMPLETE;
    nacre_json_str(out, "groupKeyPattern", news->pattern);
    nacre_json_text(out, "syncType", sync_types[news->phase]);
    nacre_json_uint(out, "currentBatch", complete ? 0 : news->batch);
    nacre_json_uint(out, "totalBatch", complete ? 0 : news->batch_count);
    nacre_json_array(out, "contexts");
    for (size_t i = 0; i < news->count; i++) {
        nacre_json_object(out, NULL);
        nacre_write_group_key("groupKey", &news->configs[i].key, out);
        nacre_json_text(out, "changedType", news->configs[i].exists ? "ADD_CONFIG" : "DELETE_CONFIG");
        nacre_json_end_object(out);
    }
    nacre_json_end_array(out);
    return "ConfigFuzzyWatchSyncRequest";
}

const nacre_rpc nacre_config_watch_rpcs[] = {
    {"ConfigFuzzyWatchRequest", "ConfigFuzzyWatchResponse", decode, &nacre_op_config_watch, NACRE_PERMIT_CONFIG_READ,
     NULL, explain},
    {0},
};
