#include <stdio.h>

#include "naming_kit.h"

static void describe_rules(rig_call *call, const nacre_reply *reply)
{
    size_t size = 0;
    for (size_t i = 0; i < reply->limits.count; i++) {
        const nacre_listed_rule *listed = &reply->limits.rules[i];
        size += (size_t)snprintf(call->seen + size, sizeof call->seen - size, "%s=%lld%s;",
                                 nacre_point_name(listed->rule.point), (long long)listed->rule.count_max,
                                 listed->stored ? "" : " own");
    }
}

static void assert_rules(rig *r, size_t index, const char *expected)
{
    rig_call call = {.request.operation = &nacre_op_limits_list, .inspect = describe_rules};
    assert_ok(rig_run(r, index, &call));
    assert_string_equal(call.seen, expected);
}

static nacre_rule daily(nacre_point point, int64_t count_max)
{
    return (nacre_rule){.point = point, .count_max = count_max, .period_ms = 86400000, .intercepts = true};
}

static nacre_status change(rig *r, const nacre_operation *operation, nacre_rule rule)
{
    return rig_run(r, 0, &(rig_call){.request = {.operation = operation, .rule = rule}});
}

static nacre_status ask(rig *r, size_t index, const nacre_operation *operation, const rig_client *client)
{
    rig_call call = naming_call(operation, client, 81);
    return rig_run(r, index, &call);
}

TEST(rules_reach_every_member_and_each_counts_by_itself)
{
    nacre_node_options options = nacre_node_defaults();
    nacre_rule own = daily(NACRE_POINT_SERVICE_SUBSCRIBE, 9);
    options.limits = (nacre_limit_settings){&own, 1};
    rig *r = rig_open(3, &options);
    assert_ok(change(r, &nacre_op_limits_put, daily(NACRE_POINT_LOCK, 5)));
    assert_ok(change(r, &nacre_op_limits_put, daily(NACRE_POINT_SERVICE_SUBSCRIBE, 3)));
    assert_ok(change(r, &nacre_op_limits_put, daily(NACRE_POINT_SERVICE_SUBSCRIBE, 1)));
    assert_ok(change(r, &nacre_op_limits_remove, daily(NACRE_POINT_LOCK, 0)));
    rig_wait(r, 2000);
    rig_kill(r, 2);
    rig_start(r, 2);
    rig_await_ready(r, 2);
    for (size_t i = 0; i < 3; i++) {
        assert_rules(r, i, "NamingServiceSubscribe=1;");
        assert_int_equal(nacre_cluster_digest(nacre_node_cluster(r->nodes[i].node)),
                         nacre_cluster_digest(nacre_node_cluster(r->nodes[0].node)));
        assert_ok(ask(r, i, &nacre_op_naming_query, NULL));
        assert_status(ask(r, i, &nacre_op_naming_query, NULL), NACRE_THROTTLED);
    }
    assert_ok(change(r, &nacre_op_limits_remove, own));
    assert_status(change(r, &nacre_op_limits_remove, own), NACRE_NOT_FOUND);
    assert_rules(r, 1, "NamingServiceSubscribe=9 own;");
    rig_close(r);
}

TEST(there_are_at_most_256_rules)
{
    rig *r = rig_open(1, NULL);
    for (int i = 0; i <= 256; i++) {
        char space[16];
        (void)snprintf(space, sizeof space, "n%d", i);
        nacre_rule rule = daily(NACRE_POINT_ALL, 1);
        rule.space = nacre_str_of(space);
        assert_status(change(r, &nacre_op_limits_put, rule), i < 256 ? NACRE_OK : NACRE_TOO_MANY);
    }
    rig_close(r);
}

TEST(a_refused_request_does_nothing_and_can_be_cancelled)
{
    rig *r = rig_open(1, NULL);
    rig_client client = {0};
    rig_connect(r, 0, &client, "naming");
    assert_ok(change(r, &nacre_op_limits_put, daily(NACRE_POINT_GRPC_REGISTER, 0)));
    assert_status(ask(r, 0, &nacre_op_naming_register, &client), NACRE_THROTTLED);
    rig_call left = naming_call(&nacre_op_naming_register, &client, 82);
    rig_submit(r, 0, &left);
    nacre_node_cancel(r->nodes[0].node, &left.request);
    naming_do(r, 0, &nacre_op_naming_register, NULL, 83);
    rig_wait(r, 2000);
    assert_false(left.answered);
    assert_listed(r, 0, "83");
    rig_close(r);
}

TEST(a_push_past_its_rule_is_only_late)
{
    rig *r = rig_open(1, NULL);
    rig_client client = {0};
    rig_connect(r, 0, &client, "config");
    nacre_config_listen listen = {.key = {.group = NACRE_STR("G"), .data_id = NACRE_STR("a")}};
    assert_ok(rig_run(r, 0,
                      &(rig_call){.request = {.operation = &nacre_op_config_listen,
                                              .session = client.session,
                                              .config = {.listens = &listen, .listen_count = 1}}}));
    assert_ok(change(r, &nacre_op_limits_put, daily(NACRE_POINT_CONFIG_PUSH, 0)));
    assert_ok(rig_run(r, 0,
                      &(rig_call){.request = {.operation = &nacre_op_config_publish,
                                              .config.value = {.key = listen.key, .content = NACRE_STR("x")}}}));
    rig_wait(r, 5000);
    assert_int_equal(client.push_count, 0);
    assert_ok(change(r, &nacre_op_limits_put, daily(NACRE_POINT_CONFIG_PUSH, 1)));
    rig_wait(r, 1000);
    assert_int_equal(client.push_count, 1);
    rig_close(r);
}

static nacre_status register_batch(rig *r, const rig_client *client, const char *service, size_t count)
{
    rig_call call = naming_call(&nacre_op_naming_register_batch, client, 81);
    nacre_instance batch[4];
    for (size_t i = 0; i < count; i++) {
        batch[i] = call.request.naming.instance;
        batch[i].port = (uint16_t)(81 + i);
    }
    call.request.naming.service.name = nacre_str_of(service);
    call.request.naming.batch = batch;
    call.request.naming.batch_count = count;
    return rig_run(r, 0, &call);
}

TEST(a_connection_holds_a_bounded_number_of_instances)
{
    nacre_node_options options = nacre_node_defaults();
    options.naming.instances_max = 3;
    rig *r = rig_open(1, &options);
    rig_client client = {0};
    rig_connect(r, 0, &client, "naming");
    assert_ok(register_batch(r, &client, "orders", 2));
    assert_ok(register_batch(r, &client, "other", 1));
    assert_ok(register_batch(r, &client, "orders", 2));
    assert_status(register_batch(r, &client, "orders", 3), NACRE_TOO_MANY);
    assert_listed(r, 0, "81 82");
    assert_ok(register_batch(r, &client, "other", 0));
    assert_ok(register_batch(r, &client, "orders", 3));
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_reach_every_member_and_each_counts_by_itself),
        cmocka_unit_test(there_are_at_most_256_rules),
        cmocka_unit_test(a_refused_request_does_nothing_and_can_be_cancelled),
        cmocka_unit_test(a_push_past_its_rule_is_only_late),
        cmocka_unit_test(a_connection_holds_a_bounded_number_of_instances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
