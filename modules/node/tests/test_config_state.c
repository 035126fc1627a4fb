#include "configs_rig.h"

static uint64_t digest_of(const rig *r, size_t index)
{
    return nacre_cluster_digest(nacre_node_cluster(r->nodes[index].node));
}

static void restart(rig *r, size_t index)
{
    rig_kill(r, index);
    rig_start(r, index);
    rig_await_ready(r, index);
}

static rig_call history_page(uint64_t number, uint64_t size)
{
    rig_call call = config_call(&nacre_op_config_history_list, "a");
    call.request.config.page = (nacre_config_page){number, size};
    return call;
}

static nacre_status change_namespace(rig *r, const nacre_operation *operation, const char *id, const char *name)
{
    rig_call call = {
        .request = {.operation = operation, .space = {.id = nacre_str_of(id), .name = nacre_str_of(name)}}};
    return rig_run(r, 0, &call);
}

TEST(a_checkpoint_and_the_log_after_it_give_back_the_same_state)
{
    rig *r = rig_open(1, NULL);
    for (int round = 0; round < 2; round++) {
        assert_ok(change_namespace(r, &nacre_op_namespace_create, "dev", "one"));
        assert_ok(change_namespace(r, &nacre_op_namespace_create, "", "generated"));
        assert_ok(change_namespace(r, &nacre_op_namespace_update, "dev", "two"));
        assert_status(change_namespace(r, &nacre_op_namespace_create, "public", "x"), NACRE_EXISTS);
        rig_call call = config_call(&nacre_op_config_publish, "a");
        call.request.config.value.content = call.request.config.value.tag = NACRE_STR("blue");
        assert_ok(rig_run(r, 0, &call));
        publish(r, 0, "a", "one");
        publish(r, 0, "gone", "x");
        remove_config(r, 0, "gone");
        call = config_call(&nacre_op_config_capacity_set, "");
        call.request.config.capacity = &(nacre_config_capacity){.scope.group = NACRE_STR("G"), .quotas = {1, 2, 3, 4}};
        assert_ok(rig_run(r, 0, &call));

        rig_wait(r, round == 0 ? 5000 : 0);
        uint64_t digest = digest_of(r, 0);
        restart(r, 0);
        assert_int_equal(digest_of(r, 0), digest);
        assert_ok(change_namespace(r, &nacre_op_namespace_remove, "dev", ""));
    }
    rig_close(r);
}

TEST(history_is_paged_across_the_checkpoint_and_what_came_after)
{
    rig *r = rig_open(1, NULL);
    publish(r, 0, "a", "one"); /* the config's id is 1, and those of its changes start at 2 */
    publish(r, 0, "a", "two");
    rig_wait(r, 5000);
    publish(r, 0, "a", "three");
    rig_call compare = config_call(&nacre_op_config_history_compare, "a");
    compare.request.config.id = 3;
    expect_reply(r, 0, &compare, "U:one>two");
    compare.request.config.id = 4;
    expect_reply(r, 0, &compare, "U:two>three");
    remove_config(r, 0, "a");
    expect_reply(r, 0, &compare, "U:two>three");

    rig_call list = history_page(1, 3);
    expect_reply(r, 0, &list, "D: U: U:/4");
    list = history_page(2, 3);
    expect_reply(r, 0, &list, "I:/4");
    list = history_page(UINT64_MAX, 3);
    expect_reply(r, 0, &list, "/4");
    rig_close(r);
}

TEST(old_history_goes_but_for_the_last_ten)
{
    nacre_node_options options = nacre_node_defaults();
    options.config.history_days = 1;
    rig *r = rig_open(1, &options);
    for (int i = 0; i < 2100; i++) {
        publish(r, 0, "a", "x");
    }
    rig_call list = history_page(2100, 1);
    for (int hours = 0; hours < 2; hours++) {
        nacre_loop *loop = r->fake.env.loop;
        rig_wait(r, 15000);
        expect_reply(r, 0, &list, "/1000");
        nacre_loop_advance(loop, (nacre_time){nacre_loop_now_ms(loop), nacre_loop_wall_ms(loop) + 13 * 3600 * 1000});
        restart(r, 0);
    }
    rig_wait(r, 15000);
    expect_reply(r, 0, &list, "/10");
    rig_close(r);
}

/* Asks while ten publishes, which trim all earlier history, are synced and not yet applied. */
static void expect_despite_trimming(rig_call *call, const char *expected)
{
    nacre_node_options options = nacre_node_defaults();
    options.config.history_versions_max = 10;
    rig *r = rig_open(1, &options);
    for (int i = 0; i < 10; i++) {
        publish(r, 0, "a", "x");
    }
    rig_wait(r, 5000);

    rig_call late[10];
    for (size_t i = 0; i < NACRE_COUNT(late); i++) {
        late[i] = config_call(&nacre_op_config_publish, "a");
        late[i].request.config.value.content = NACRE_STR("y");
        rig_submit(r, 0, &late[i]);
    }
    nacre_loop_finish(r->fake.env.loop);
    nacre_job *sync = NACRE_OWNER(nacre_list_pop(&r->fake.jobs[NACRE_LANE_LOG]), nacre_job, link);
    sync->work(sync);
    sync->done(sync);
    assert_false(late[0].answered);
    expect_reply(r, 0, call, expected);
    assert_true(late[9].answered);
    rig_close(r);
}

TEST(history_is_read_as_it_was_when_asked_for)
{
    rig_call list = history_page(1, 1);
    expect_despite_trimming(&list, "U:/10");
    rig_call latest = config_call(&nacre_op_config_history_latest, "a");
    latest.request.config.id = 1;
    expect_despite_trimming(&latest, "U:x");
}

/* Fills the configs' share of the store, or else the disk. */
static void trim_when_full(bool of_disk)
{
    static char filler[62 * 1024];
    memset(filler, 'x', sizeof filler - 1);
    nacre_node_options options = nacre_node_defaults();
    options.config.history_days = 1;
    options.config.store_bytes_max = of_disk ? UINT64_MAX : 8 * 64 * 1024;
    rig *r = rig_open(1, &options);
    publish(r, 0, "filler", filler);
    for (int i = 0; i < 30; i++) {
        publish(r, 0, "a", "x");
    }
    sim_disk_set_full(r->nodes[0].disk, of_disk);
    rig_wait(r, 3000);
    rig_call refused = config_call(&nacre_op_config_publish, "more");
    refused.request.config.value.content = nacre_str_of(filler);
    assert_status(rig_run(r, 0, &refused), NACRE_NO_SPACE);
    rig_call list = history_page(100, 1);
    expect_reply(r, 0, &list, "/30");

    nacre_loop *loop = r->fake.env.loop;
    nacre_loop_advance(loop, (nacre_time){nacre_loop_now_ms(loop), nacre_loop_wall_ms(loop) + 25 * 3600 * 1000});
    rig_wait(r, 15000);
    expect_reply(r, 0, &list, "/10");
    assert_status(rig_run(r, 0, &refused), NACRE_NO_SPACE);
    uint64_t digest = digest_of(r, 0);
    restart(r, 0);
    assert_int_equal(digest_of(r, 0), digest);
    rig_close(r);
}

TEST(history_is_trimmed_when_the_store_or_the_disk_is_full)
{
    trim_when_full(false);
    trim_when_full(true);
}

TEST(members_with_different_settings_apply_the_proposers)
{
    rig *r = rig_open(3, NULL);
    r->options.config.history_versions_max = 1;
    restart(r, 2);
    rig_wait(r, 3000);
    publish(r, 0, "a", "one");
    publish(r, 0, "a", "two");
    rig_call list = history_page(1, 10);
    expect_reply(r, 2, &list, "U: I:/2");
    publish(r, 2, "a", "three");
    expect_reply(r, 0, &list, "U:/1");
    assert_int_equal(digest_of(r, 0), digest_of(r, 2));
    rig_close(r);
}

TEST(a_long_search_takes_several_turns_and_survives_writes)
{
    rig *r = rig_open(1, NULL);
    publish_many(r, 0, 5000);
    rig_call search = config_call(&nacre_op_config_search, "");
    search.request.config.filter = &(nacre_config_filter){.content = NACRE_STR("*999")};
    search.request.config.page = (nacre_config_page){2, 2};
    rig_submit(r, 0, &search);
    nacre_loop_finish(r->fake.env.loop);
    assert_false(search.answered);
    publish(r, 0, "c2999", "changed 999");
    rig_wait(r, 10);
    assert_true(search.answered);
    expect_reply(r, 0, &search, "changed 999 c3999/5");
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_checkpoint_and_the_log_after_it_give_back_the_same_state),
        cmocka_unit_test(history_is_paged_across_the_checkpoint_and_what_came_after),
        cmocka_unit_test(old_history_goes_but_for_the_last_ten),
        cmocka_unit_test(history_is_read_as_it_was_when_asked_for),
        cmocka_unit_test(history_is_trimmed_when_the_store_or_the_disk_is_full),
        cmocka_unit_test(members_with_different_settings_apply_the_proposers),
        cmocka_unit_test(a_long_search_takes_several_turns_and_survives_writes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
