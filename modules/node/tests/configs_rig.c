#include "configs_rig.h"

#include <stdio.h>

nacre_config_key key_of(const char *data_id)
{
    return (nacre_config_key){.group = NACRE_STR("G"), .data_id = nacre_str_of(data_id)};
}

static void add_item(nacre_buf *seen, const nacre_config_reply *reply, size_t i)
{
    static const char *const kinds[] = {"skipped", "failed", "unrecognized"};
    if (reply->keys != NULL) {
        nacre_buf_add_str(seen, reply->keys[i].data_id);
    }
    if (reply->changes != NULL) {
        nacre_buf_printf(seen, "%c:%.*s", "IUD"[reply->changes[i].action],
                         NACRE_SHOW(reply->changes[i].config.content));
    }
    if (reply->values != NULL) {
        nacre_buf_printf(seen, "%s%.*s", reply->changes != NULL ? ">" : "", NACRE_SHOW(reply->values[i].content));
    }
    if (reply->misses != NULL) {
        nacre_buf_printf(seen, "%s:%.*s", kinds[reply->misses[i].kind], NACRE_SHOW(reply->misses[i].name));
    }
    if (reply->listeners != NULL) {
        nacre_buf_add_str(seen, reply->listeners[i].subject);
    }
}

static void inspect(rig_call *call, const nacre_reply *reply)
{
    nacre_buf seen = {0};
    for (size_t i = 0; i < reply->config.count; i++) {
        nacre_buf_add_text(&seen, i > 0 ? " " : "");
        add_item(&seen, &reply->config, i);
    }
    if (reply->config.total > 0) {
        nacre_buf_printf(&seen, "/%zu", reply->config.total);
    }
    (void)snprintf(call->seen, sizeof call->seen, "%.*s", NACRE_SHOW(nacre_buf_str(&seen)));
    nacre_buf_free(&seen);
}

rig_call config_call(const nacre_operation *operation, const char *data_id)
{
    return (rig_call){.request = {.operation = operation, .config.value.key = key_of(data_id)}, .inspect = inspect};
}

void publish(rig *r, size_t index, const char *data_id, const char *content)
{
    rig_call call = config_call(&nacre_op_config_publish, data_id);
    call.request.config.value.content = nacre_str_of(content);
    assert_ok(rig_run(r, index, &call));
}

void remove_config(rig *r, size_t index, const char *data_id)
{
    rig_call call = config_call(&nacre_op_config_remove, data_id);
    assert_ok(rig_run(r, index, &call));
}

void publish_many(rig *r, size_t index, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "c%zu", i);
        publish(r, index, name, name);
    }
}

nacre_node_options options_with_short_log(void)
{
    nacre_node_options options = nacre_node_defaults();
    options.cluster.raft.log_retained_bytes = 1;
    options.cluster.limits.checkpoint_interval_ms = 10;
    return options;
}
