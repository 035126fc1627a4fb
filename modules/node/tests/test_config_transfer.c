#include "configs_rig.h"

/* Configs c0, c1 and so on. */
static nacre_buf archive_of(size_t count)
{
    nacre_arena memory = {0};
    nacre_archive_item *items = nacre_arena_alloc(&memory, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        items[i] =
            (nacre_archive_item){NACRE_STR("G"), nacre_arena_printf(&memory, "c%zu", i), .content = NACRE_STR("new")};
    }
    nacre_buf zip = {0};
    nacre_error error;
    assert_ok(nacre_archive_write(items, count, NACRE_LAYOUT_OLD, 0, &zip, &error));
    nacre_arena_free(&memory);
    return zip;
}

static rig_call transfer_call(const nacre_operation *operation, const nacre_config_transfer *transfer)
{
    static const nacre_config_filter everything = {0};
    rig_call call = config_call(operation, "");
    call.request.config.transfer = transfer;
    call.request.config.filter = &everything;
    return call;
}

TEST(the_counts_are_true_across_batches_and_through_any_member)
{
    rig *r = rig_open(3, NULL);
    nacre_buf zip = archive_of(600);
    publish(r, 0, "c597", "old");
    nacre_config_transfer transfer = {.archive = nacre_buf_str(&zip)};
    rig_call call = transfer_call(&nacre_op_config_import, &transfer);
    expect_reply(r, 0, &call, "failed:c597 skipped:c598 skipped:c599/597");
    transfer.policy = NACRE_POLICY_SKIP;
    assert_ok(rig_run(r, 1, &call));
    rig_call get = config_call(&nacre_op_config_get, "c597");
    expect_reply(r, 2, &get, "old");
    transfer.policy = NACRE_POLICY_OVERWRITE;
    expect_reply(r, 2, &call, "/600");
    expect_reply(r, 1, &get, "new");
    nacre_buf_free(&zip);
    rig_close(r);
}

typedef struct cutter {
    rig_client client;
    rig *rig;
} cutter;

static void cut_the_network(rig_client *client, const nacre_push *push)
{
    (void)push;
    rig_isolate(NACRE_OWNER(client, cutter, client)->rig, 0, true);
}

TEST(an_import_that_is_interrupted_says_how_far_it_came)
{
    rig *r = rig_open(3, NULL);
    nacre_buf zip = archive_of(3000);
    rig_call call = transfer_call(&nacre_op_config_import, &(nacre_config_transfer){.archive = nacre_buf_str(&zip)});
    cutter watching = {.client.inspect = cut_the_network, .rig = r};
    rig_connect(r, 0, &watching.client, "test");
    rig_call listen = config_call(&nacre_op_config_listen, "");
    listen.request.session = watching.client.session;
    listen.request.config.listens = &(nacre_config_listen){.key = key_of("c0")};
    listen.request.config.listen_count = 1;
    assert_ok(rig_run(r, 0, &listen));
    rig_submit(r, 0, &call);
    rig_wait(r, 5000);
    assert_status(call.status, NACRE_UNKNOWN);
    assert_contains(nacre_str_of(call.message), "stopped after storing 256 of 3000 configs");
    nacre_buf_free(&zip);
    rig_close(r);
}

TEST(a_quota_fails_single_configs_of_a_clone)
{
    nacre_node_options options = nacre_node_defaults();
    options.config.enforce_capacity = true;
    options.config.group_quota = 2;
    rig *r = rig_open(1, &options);
    publish(r, 0, "a", "x");
    const nacre_config_clone clones[] = {
        {.id = 1, .data_id = NACRE_STR("b")},   {.id = 1, .data_id = NACRE_STR("c")},
        {.id = 1, .group = NACRE_STR("H")},     {.id = 99},
        {.id = 1, .data_id = NACRE_STR("d e")},
    };
    rig_call call = transfer_call(
        &nacre_op_config_clone,
        &(nacre_config_transfer){.policy = NACRE_POLICY_SKIP, .clones = clones, .clone_count = NACRE_COUNT(clones)});
    expect_reply(r, 0, &call, "unrecognized:99 unrecognized:G/d e failed:c/2");
    rig_close(r);
}

TEST(transfers_are_bounded_even_when_their_clients_leave)
{
    rig *r = rig_open(1, NULL);
    publish(r, 0, "a", "x");
    r->fake.stalled[NACRE_LANE_POOL] = true;
    rig_call call = transfer_call(&nacre_op_config_export, &(nacre_config_transfer){0});
    for (int i = 0; i < 8; i++) {
        rig_submit(r, 0, &call);
        rig_wait(r, 1);
        assert_false(call.answered);
        nacre_node_cancel(r->nodes[0].node, &call.request);
    }
    assert_status(rig_run(r, 0, &call), NACRE_BUSY);
    remove_config(r, 0, "a");
    r->fake.stalled[NACRE_LANE_POOL] = false;
    rig_wait(r, 1);
    assert_ok(rig_run(r, 0, &call));

    /* The node is freed with this one's job still queued. */
    r->fake.stalled[NACRE_LANE_POOL] = true;
    rig_submit(r, 0, &call);
    rig_wait(r, 1);
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counts_are_true_across_batches_and_through_any_member),
        cmocka_unit_test(an_import_that_is_interrupted_says_how_far_it_came),
        cmocka_unit_test(a_quota_fails_single_configs_of_a_clone),
        cmocka_unit_test(transfers_are_bounded_even_when_their_clients_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
