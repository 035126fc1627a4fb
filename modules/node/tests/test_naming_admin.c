/* The operators' side of the registry. */
#include <stdio.h>

#include "configs_rig.h"
#include "naming_kit.h"

static nacre_status set_switch(rig *r, size_t index, nacre_switch which, uint64_t value, bool local)
{
    rig_call call = {.request = {.operation = &nacre_op_naming_set_switches, .switches = {which, {value}, 1, local}}};
    return rig_run(r, index, &call);
}

static uint64_t digest_of(const rig *r, size_t index)
{
    return nacre_cluster_digest(nacre_node_cluster(r->nodes[index].node));
}

/* For all instances. `key`, if not NULL, is a metadata key, with a value of `value_size` bytes. */
static nacre_status edit_all(rig *r, const nacre_operation *operation, bool weight, const char *key, size_t value_size)
{
    static const char value[NACRE_METADATA_LENGTH_MAX] = {0};
    nacre_buf metadata = {0};
    if (key != NULL) {
        nacre_metadata_add(&metadata, nacre_str_of(key), nacre_str_at(value, value_size));
    }
    rig_call call = naming_call(operation, NULL, 0);
    call.request.naming.override =
        (nacre_override){.sets_weight = weight, .weight = 5, .metadata = nacre_buf_str(&metadata)};
    nacre_status status = rig_run(r, 0, &call);
    nacre_buf_free(&metadata);
    return status;
}

static void register_named(rig *r, const rig_client *client, const char *name)
{
    rig_call call = naming_call(&nacre_op_naming_register, client, 81);
    call.request.naming.service.name = nacre_str_of(name);
    assert_ok(rig_run(r, 0, &call));
}

static void note_watch(rig_client *client, const nacre_push *push)
{
    static const char *const phases[] = {"initial", "difference", "complete", "live"};
    if (push->kind != NACRE_PUSH_SERVICE_WATCH) {
        return;
    }
    nacre_buf seen = {0};
    nacre_buf_printf(&seen, "%s[%s", client->seen, phases[push->watch.phase]);
    for (const nacre_presence *name = push->watch.names; name < push->watch.names + push->watch.count; name++) {
        nacre_buf_printf(&seen, " %c%.*s", name->exists ? '+' : '-', NACRE_SHOW(name->name));
    }
    (void)snprintf(client->seen, sizeof client->seen, "%.*s]", NACRE_SHOW(nacre_buf_str(&seen)));
    nacre_buf_free(&seen);
}

static nacre_status watch(rig *r, size_t index, rig_client *client, const nacre_watch_request *asked)
{
    client->inspect = note_watch;
    rig_connect(r, index, client, "naming");
    rig_call call = naming_call(&nacre_op_naming_watch, client, 0);
    call.request.naming.watch = asked;
    return rig_run(r, index, &call);
}

/* Also answers the node's idle probes. */
static void take_pushes(rig *r, rig_client *client, uint64_t duration_ms)
{
    for (uint64_t waited_ms = 0; waited_ms < duration_ms; waited_ms += 100) {
        rig_wait(r, 100);
        rig_acknowledge(client);
    }
}

TEST(a_batch_changes_all_overrides_or_none)
{
    rig *r = rig_open(1, NULL);
    naming_do(r, 0, &nacre_op_naming_register, NULL, 81);
    assert_ok(edit_all(r, &nacre_op_naming_patch_overrides, false, "a", 600));
    assert_listed(r, 0, "81");
    naming_do(r, 0, &nacre_op_naming_register, NULL, 82);
    uint64_t digest = digest_of(r, 0);
    assert_status(edit_all(r, &nacre_op_naming_patch_overrides, true, "b", 600), NACRE_INVALID);
    assert_int_equal(digest_of(r, 0), digest);

    assert_ok(edit_all(r, &nacre_op_naming_trim_overrides, false, "a", 0));
    assert_ok(edit_all(r, &nacre_op_naming_patch_overrides, true, "b", 600));
    assert_listed(r, 0, "81*5 82*5");
    naming_do(r, 0, &nacre_op_naming_deregister, NULL, 82);
    assert_ok(edit_all(r, &nacre_op_naming_remove_overrides, false, NULL, 0));
    naming_do(r, 0, &nacre_op_naming_register, NULL, 82);
    assert_listed(r, 0, "81 82");
    rig_close(r);
}

TEST(switches_and_a_batch_survive_a_restart_from_the_log_and_from_a_checkpoint)
{
    rig *r = rig_open(1, NULL);
    assert_ok(set_switch(r, 0, NACRE_SWITCH_HEALTH_CHECKS, 0, false));
    assert_ok(set_switch(r, 0, NACRE_SWITCH_BEAT_INTERVAL_MS, 4000, true));
    assert_int_equal(nacre_node_switch(r->nodes[0].node, NACRE_SWITCH_BEAT_INTERVAL_MS), 4000);
    for (uint16_t port = 81; port <= 83; port++) {
        rig_call call = naming_call(&nacre_op_naming_register, NULL, port);
        call.request.naming.instance.ephemeral = false;
        assert_ok(rig_run(r, 0, &call));
    }
    assert_ok(edit_all(r, &nacre_op_naming_patch_overrides, true, NULL, 0));
    uint64_t digest = digest_of(r, 0);
    for (size_t i = 0; i < 2; i++) {
        rig_kill(r, 0);
        rig_start(r, 0);
        rig_await_ready(r, 0);
        rig_wait(r, 20000);
        assert_listed(r, 0, "81*5 82*5 83*5"); /* a probe would have been refused */
        assert_int_equal(digest_of(r, 0), digest);
    }
    assert_int_equal(nacre_node_switch(r->nodes[0].node, NACRE_SWITCH_BEAT_INTERVAL_MS), 5000);
    assert_ok(set_switch(r, 0, NACRE_SWITCH_HEALTH_CHECKS, 1, false));
    rig_wait(r, 20000);
    assert_listed(r, 0, "81!*5 82!*5 83!*5");
    rig_close(r);
}

TEST(a_snapshot_brings_switches_and_tells_watchers)
{
    nacre_node_options options = options_with_short_log();
    rig *r = rig_open(3, &options);
    rig_client watcher = {0};
    assert_ok(watch(r, 2, &watcher, &(nacre_watch_request){.pattern = NACRE_STR("public>>G>>*")}));
    rig_isolate(r, 2, true);
    rig_wait(r, 3000);
    assert_ok(set_switch(r, 0, NACRE_SWITCH_POLL_INTERVAL_MS, 20000, false));
    naming_do(r, 0, &nacre_op_naming_create_service, NULL, 0);
    publish_many(r, 0, 20);
    rig_wait(r, 3000);
    rig_isolate(r, 2, false);
    take_pushes(r, &watcher, 5000);
    assert_contains(nacre_buf_str(&r->fake.log), "snapshot");
    assert_int_equal(nacre_node_switch(r->nodes[2].node, NACRE_SWITCH_POLL_INTERVAL_MS), 20000);
    assert_int_equal(digest_of(r, 2), digest_of(r, 0));
    assert_string_equal(watcher.seen, "[live +public@@G@@orders]");
    rig_close(r);
}

TEST(with_checks_and_pushes_off_nothing_is_lost_and_both_catch_up)
{
    rig *r = rig_open(1, NULL);
    assert_status(set_switch(r, 0, NACRE_SWITCH_PUSHES, 2, false), NACRE_INVALID);
    assert_ok(set_switch(r, 0, NACRE_SWITCH_HEALTH_CHECKS, 0, false));
    assert_ok(set_switch(r, 0, NACRE_SWITCH_PUSHES, 0, false));
    rig_client client = {0};
    naming_subscribe(r, 0, &client);
    naming_do(r, 0, &nacre_op_naming_register, NULL, 81);
    take_pushes(r, &client, 40000);
    assert_string_equal(client.seen, "");
    assert_ok(set_switch(r, 0, NACRE_SWITCH_PUSHES, 1, false));
    take_pushes(r, &client, 200);
    assert_string_equal(client.seen, "81");
    assert_ok(set_switch(r, 0, NACRE_SWITCH_HEALTH_CHECKS, 1, false));
    take_pushes(r, &client, 32000);
    assert_listed(r, 0, "");
    rig_close(r);
}

TEST(a_watch_corrects_what_the_client_holds_and_follows_services_to_their_end)
{
    rig *r = rig_open(1, NULL);
    register_named(r, NULL, "orders");
    register_named(r, NULL, "stock");
    rig_client client = {0};
    const nacre_str held[] = {NACRE_STR("public@@G@@old"), NACRE_STR("public@@G@@stale")};
    assert_ok(watch(r, 0, &client, &(nacre_watch_request){NACRE_STR("public>>*>>o*"), held, 2, true}));
    take_pushes(r, &client, 1000);
    assert_string_equal(client.seen, "[initial -public@@G@@old +public@@G@@orders][complete][live -public@@G@@old]");
    client.seen[0] = 0;
    take_pushes(r, &client, 105000);
    assert_string_equal(client.seen, "[live -public@@G@@orders]");
    rig_close(r);
}

static void describe_name(nacre_request *request, const nacre_service_entry *entry, nacre_buf *out)
{
    (void)request;
    nacre_buf_printf(out, "%.*s ", NACRE_SHOW(entry->view->service.name));
}

static void inspect_search(rig_call *call, const nacre_reply *reply)
{
    (void)snprintf(call->seen, sizeof call->seen, "%.*sof %zu", NACRE_SHOW(reply->catalog.described),
                   reply->catalog.total);
}

TEST(a_search_over_many_services_takes_several_turns_and_survives_writes)
{
    rig *r = rig_open(1, NULL);
    rig_client provider = {0};
    rig_connect(r, 0, &provider, "naming");
    for (int i = 0; i < 5000; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "s%04d", i);
        register_named(r, &provider, name);
    }
    nacre_service_search search = {.filter.pattern = NACRE_STR("G@@s*5"), .describe = describe_name};
    rig_call call = {
        .request = {.operation = &nacre_op_naming_search, .naming = {.search = &search, .page = 167, .page_size = 3}},
        .inspect = inspect_search};
    nacre_request copy = call.request;
    rig_submit(r, 0, &call);
    assert_false(call.answered);
    register_named(r, &provider, "s5005");
    rig_wait(r, 10);
    assert_string_equal(call.seen, "s4985 s4995 s5005 of 501");

    call = (rig_call){.request = copy};
    rig_submit(r, 0, &call);
    nacre_node_cancel(r->nodes[0].node, &call.request);
    assert_int_equal(naming_counts(r, 0).services, 5001);
    rig_client watcher = {0};
    assert_status(watch(r, 0, &watcher, &(nacre_watch_request){.pattern = NACRE_STR("public>>G>>*5")}),
                  NACRE_TOO_LARGE);
    rig_close(r);
}

static void count_rows(rig_call *call, const nacre_reply *reply)
{
    (void)snprintf(call->seen, sizeof call->seen, "%zu%s", reply->catalog.count, reply->stale ? " or more" : "");
}

static void assert_census(rig *r, nacre_census_query query, const char *expected)
{
    rig_call call = naming_call(&nacre_op_naming_census, NULL, 0);
    call.request.naming.census = &query;
    call.inspect = count_rows;
    assert_ok(rig_run(r, 0, &call));
    assert_string_equal(call.seen, expected);
}

TEST(a_census_covers_all_members_and_says_when_one_is_missing)
{
    rig *r = rig_open(3, NULL);
    rig_client clients[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        naming_subscribe(r, i, &clients[i]);
        naming_do(r, i, &nacre_op_naming_register, &clients[i], (uint16_t)(81 + i));
    }
    naming_do(r, 1, &nacre_op_naming_register, NULL, 84);
    rig_wait(r, 100);
    assert_census(r, (nacre_census_query){.subject = NACRE_CENSUS_CLIENTS}, "4");
    assert_census(r, (nacre_census_query){.subject = NACRE_CENSUS_REGISTRATIONS}, "4");
    assert_census(r, (nacre_census_query){.subject = NACRE_CENSUS_REGISTRATIONS, .by_port = true, .port = 83}, "1");
    assert_census(
        r, (nacre_census_query){.subject = NACRE_CENSUS_SUBSCRIPTIONS, .client_id = NACRE_STR("127.0.0.1:84#true")},
        "0");
    assert_census(r, (nacre_census_query){.subject = NACRE_CENSUS_SUBSCRIPTIONS, .local = true}, "1");
    rig_isolate(r, 2, true);
    assert_census(r, (nacre_census_query){.subject = NACRE_CENSUS_SUBSCRIPTIONS}, "2 or more");
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_changes_all_overrides_or_none),
        cmocka_unit_test(switches_and_a_batch_survive_a_restart_from_the_log_and_from_a_checkpoint),
        cmocka_unit_test(a_snapshot_brings_switches_and_tells_watchers),
        cmocka_unit_test(with_checks_and_pushes_off_nothing_is_lost_and_both_catch_up),
        cmocka_unit_test(a_watch_corrects_what_the_client_holds_and_follows_services_to_their_end),
        cmocka_unit_test(a_search_over_many_services_takes_several_turns_and_survives_writes),
        cmocka_unit_test(a_census_covers_all_members_and_says_when_one_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
