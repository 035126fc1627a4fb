#include <stdio.h>

#include "configs_rig.h"

#define MD5_OF_ONE "f97c5d29941bfb1b2fdab0874906ab82"
#define MD5_OF_TWO "b8a9f715dbb64fd5c56e7783c6820a61"

enum {
    CUT_OFF_MS = 3000,
    HEALING_MS = 5000
};

static rig_call listening(const nacre_operation *operation, const nacre_config_listen *listen, nacre_session session)
{
    rig_call call = config_call(operation, "");
    call.request.session = session;
    call.request.config.listens = listen;
    call.request.config.listen_count = 1;
    call.request.config.hold_ms = 30000;
    return call;
}

static void connect_and_listen(rig *r, size_t index, rig_client *client, const char *md5)
{
    nacre_config_listen listen = {key_of("a"), nacre_str_of(md5)};
    rig_connect(r, index, client, "test");
    rig_call call = listening(&nacre_op_config_listen, &listen, client->session);
    expect_reply(r, index, &call, "");
}

TEST(changes_during_a_push_become_one_more_push)
{
    rig *r = rig_open(1, NULL);
    rig_client client = {0};
    connect_and_listen(r, 0, &client, "");
    publish(r, 0, "a", "one");
    publish(r, 0, "a", "two");
    publish(r, 0, "a", "one");
    assert_int_equal(client.push_count, 1);
    for (int i = 0; i < 2; i++) {
        rig_acknowledge(&client);
        rig_wait(r, 10);
        assert_int_equal(client.push_count, 2);
    }
    rig_close(r);
}

TEST(a_cut_off_member_marks_what_it_has_and_never_says_not_found)
{
    rig *r = rig_open(3, NULL);
    publish(r, 2, "a", "one");
    rig_isolate(r, 2, true);
    rig_wait(r, CUT_OFF_MS);
    publish(r, 0, "a", "two");
    publish(r, 0, "b", "new");
    rig_call get = config_call(&nacre_op_config_get, "a");
    expect_reply(r, 2, &get, "one");
    assert_true(get.stale);
    rig_call absent = config_call(&nacre_op_config_get, "b");
    assert_status(rig_run(r, 2, &absent), NACRE_UNAVAILABLE);

    rig_isolate(r, 2, false);
    rig_wait(r, HEALING_MS);
    expect_reply(r, 2, &get, "two");
    assert_false(get.stale);
    rig_close(r);
}

TEST(a_cut_off_member_reports_differences_only_once_it_has_caught_up)
{
    for (nacre_read_mode mode = NACRE_READS_MARKED; mode <= NACRE_READS_STRICT; mode++) {
        nacre_node_options options = nacre_node_defaults();
        options.cluster.read_mode = mode;
        rig *r = rig_open(3, &options);
        publish(r, 2, "a", "one");
        rig_isolate(r, 2, true);
        rig_wait(r, CUT_OFF_MS);
        publish(r, 0, "a", "passing");
        publish(r, 0, "a", "two");

        rig_client current = {0};
        rig_client behind = {0};
        connect_and_listen(r, 2, &current, MD5_OF_TWO);
        connect_and_listen(r, 2, &behind, "0");
        nacre_config_listen listen = {key_of("a"), NACRE_STR("0")};
        rig_call poll = listening(&nacre_op_config_poll, &listen, 0);
        rig_submit(r, 2, &poll);
        rig_wait(r, 2000);
        assert_true(behind.push_count == 0 && !poll.answered);

        rig_isolate(r, 2, false);
        rig_wait(r, HEALING_MS);
        assert_int_equal(current.push_count, 0);
        assert_true(behind.push_count > 0 && poll.answered && !poll.stale);
        assert_string_equal(poll.seen, "a");
        rig_close(r);
    }
}

static void note_watch(rig_client *client, const nacre_push *push)
{
    static const char *const phases[] = {"initial", "difference", "complete", "live"};
    const nacre_watch_push *news = &push->watch;
    assert_int_equal(push->kind, NACRE_PUSH_CONFIG_WATCH);
    nacre_buf seen = {0};
    nacre_buf_printf(&seen, "%s[%s", client->seen, phases[news->phase]);
    for (size_t i = 0; i < news->count; i++) {
        nacre_buf_printf(&seen, " %c%.*s", news->names[i].exists ? '+' : '-',
                         NACRE_SHOW(nacre_config_key_of(news->names[i].name).data_id));
    }
    (void)snprintf(client->seen, sizeof client->seen, "%.*s]", NACRE_SHOW(nacre_buf_str(&seen)));
    nacre_buf_free(&seen);
}

static nacre_status watch(rig *r, size_t index, rig_client *client, const char *pattern)
{
    rig_call call = config_call(&nacre_op_config_watch, "");
    call.request.session = client->session;
    call.request.config.watch = &(nacre_watch_request){.pattern = nacre_str_of(pattern), .initial = true};
    return rig_run(r, index, &call);
}

static void expect_news(rig *r, rig_client *client, const char *expected)
{
    size_t count;
    do {
        count = client->push_count;
        rig_acknowledge(client);
        rig_wait(r, 10);
    } while (client->push_count > count);
    assert_string_equal(client->seen, expected);
    client->seen[0] = '\0';
}

TEST(a_snapshot_tells_listeners_and_watchers_what_it_changed)
{
    nacre_node_options options = options_with_short_log();
    rig *r = rig_open(3, &options);
    publish(r, 2, "a", "one");
    publish(r, 2, "w-old", "x");
    rig_client listener = {0};
    rig_client watcher = {.inspect = note_watch};
    connect_and_listen(r, 2, &listener, MD5_OF_ONE);
    rig_connect(r, 2, &watcher, "test");
    assert_ok(watch(r, 2, &watcher, "public>>*>>w-*"));
    expect_news(r, &watcher, "[initial +w-old][complete]");

    rig_isolate(r, 2, true);
    rig_wait(r, CUT_OFF_MS);
    assert_status(watch(r, 2, &watcher, "public>>*>>*"), NACRE_UNAVAILABLE);
    publish(r, 0, "a", "two");
    publish(r, 0, "w-new", "x");
    remove_config(r, 0, "w-old");
    publish_many(r, 0, 20);
    rig_wait(r, 1000);
    rig_isolate(r, 2, false);
    for (int waited_ms = 0; listener.push_count == 0; waited_ms++) {
        assert_true(waited_ms < HEALING_MS);
        rig_wait(r, 1);
    }
    assert_contains(nacre_buf_str(&r->fake.log), "snapshot");
    expect_news(r, &watcher, "[live -w-old][live +w-new]");
    rig_close(r);
}

TEST(a_watcher_hears_of_a_removal_only_if_it_may_have_heard_of_the_config)
{
    rig *r = rig_open(1, NULL);
    rig_client watcher = {.inspect = note_watch};
    rig_connect(r, 0, &watcher, "test");
    assert_ok(watch(r, 0, &watcher, ">>G>>*"));
    expect_news(r, &watcher, "[complete]");
    publish(r, 0, "sent", "x");
    publish(r, 0, "unsent", "x");
    remove_config(r, 0, "unsent");
    remove_config(r, 0, "sent");
    expect_news(r, &watcher, "[live +sent][live -sent]");
    rig_close(r);
}

TEST(patterns_and_their_matches_are_limited)
{
    rig *r = rig_open(1, NULL);
    publish_many(r, 0, 2500);
    rig_client watcher = {.inspect = note_watch};
    rig_connect(r, 0, &watcher, "test");
    assert_ok(watch(r, 0, &watcher, ">>G>>c2499"));
    expect_news(r, &watcher, "[initial +c2499][complete]");
    assert_status(watch(r, 0, &watcher, ">>G>>c*"), NACRE_TOO_LARGE);
    assert_status(watch(r, 0, &watcher, "G>>c*"), NACRE_INVALID);
    for (int i = 2; i <= 20; i++) {
        char pattern[32];
        (void)snprintf(pattern, sizeof pattern, "dev>>G>>%d", i);
        assert_status(watch(r, 0, &watcher, pattern), i < 20 ? NACRE_OK : NACRE_TOO_MANY);
    }
    assert_ok(watch(r, 0, &watcher, ">>G>>c2499"));
    rig_close(r);
}

TEST(a_connection_at_its_limit_may_renew_but_not_add)
{
    nacre_node_options options = nacre_node_defaults();
    options.config.listens_max = 1;
    rig *r = rig_open(1, &options);
    rig_client client = {0};
    connect_and_listen(r, 0, &client, "");
    nacre_config_listen listen = {.key = key_of("a")};
    rig_call call = listening(&nacre_op_config_listen, &listen, client.session);
    assert_ok(rig_run(r, 0, &call));
    listen.key = key_of("b");
    assert_status(rig_run(r, 0, &call), NACRE_TOO_MANY);
    rig_close(r);
}

TEST(listeners_are_counted_on_every_member_until_they_leave)
{
    rig *r = rig_open(3, NULL);
    rig_client client = {0};
    connect_and_listen(r, 1, &client, "");
    nacre_config_listen listen = {.key = key_of("a")};
    rig_call poll = listening(&nacre_op_config_poll, &listen, 0);
    poll.request.client_ip = NACRE_STR("127.0.0.7");
    rig_submit(r, 0, &poll);
    rig_wait(r, 100);

    rig_call census = config_call(&nacre_op_config_listeners, "a");
    census.request.config.all_members = true;
    expect_reply(r, 0, &census, "127.0.0.7 127.0.0.1");
    census.request.config.listener_ip = NACRE_STR("127.0.0.7");
    expect_reply(r, 2, &census, "a+G");
    nacre_node_cancel(r->nodes[0].node, &poll.request);
    expect_reply(r, 2, &census, "");
    rig_close(r);
}

TEST(a_member_that_stops_answers_its_polls)
{
    rig *r = rig_open(1, NULL);
    nacre_config_listen listen = {.key = key_of("a")};
    rig_call poll = listening(&nacre_op_config_poll, &listen, 0);
    rig_submit(r, 0, &poll);
    rig_wait(r, 100);
    assert_false(poll.answered);
    nacre_node_stop(r->nodes[0].node);
    rig_wait(r, 5000);
    assert_true(poll.answered && poll.status == NACRE_OK);
    rig_close(r);
}

TEST(promoting_a_beta_disturbs_only_those_who_lacked_it)
{
    rig *r = rig_open(1, NULL);
    publish(r, 0, "a", "one");
    rig_call beta = config_call(&nacre_op_config_publish, "a");
    beta.request.config.value.content = NACRE_STR("two");
    beta.request.config.value.beta_ips = NACRE_STR("127.0.0.1");
    assert_ok(rig_run(r, 0, &beta));
    rig_client inside = {0};
    connect_and_listen(r, 0, &inside, MD5_OF_TWO);
    nacre_config_listen listen = {key_of("a"), NACRE_STR(MD5_OF_ONE)};
    rig_call outside = listening(&nacre_op_config_poll, &listen, 0);
    outside.request.client_ip = NACRE_STR("127.0.0.7");
    rig_submit(r, 0, &outside);

    beta.request.operation = &nacre_op_config_promote;
    assert_ok(rig_run(r, 0, &beta));
    rig_wait(r, 10);
    assert_true(outside.answered && inside.push_count == 0);
    assert_status(rig_run(r, 0, &beta), NACRE_NOT_FOUND);
    rig_call formal = config_call(&nacre_op_config_detail, "a");
    expect_reply(r, 0, &formal, "two");
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changes_during_a_push_become_one_more_push),
        cmocka_unit_test(a_cut_off_member_marks_what_it_has_and_never_says_not_found),
        cmocka_unit_test(a_cut_off_member_reports_differences_only_once_it_has_caught_up),
        cmocka_unit_test(a_snapshot_tells_listeners_and_watchers_what_it_changed),
        cmocka_unit_test(a_watcher_hears_of_a_removal_only_if_it_may_have_heard_of_the_config),
        cmocka_unit_test(patterns_and_their_matches_are_limited),
        cmocka_unit_test(a_connection_at_its_limit_may_renew_but_not_add),
        cmocka_unit_test(listeners_are_counted_on_every_member_until_they_leave),
        cmocka_unit_test(a_member_that_stops_answers_its_polls),
        cmocka_unit_test(promoting_a_beta_disturbs_only_those_who_lacked_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
