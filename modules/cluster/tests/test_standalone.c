/* A cluster of one: starting, stopping, and a disk that is full, slow, failing or damaged. */
#include <nacre/storage.h>

#include "group.h"

TEST(is_ready_and_writable_without_waiting_for_any_timer)
{
    group *all = group_new(1);
    member *one = all->members;
    uint64_t start_ms = group_now_ms(all);
    member_start(one);
    assert_ok(member_put(one, 1, "first"));
    assert_true(nacre_cluster_inspect(one->cluster).caught_up);
    assert_int_equal(nacre_cluster_read(one->cluster, 0), NACRE_READ_CURRENT);
    assert_int_equal(group_now_ms(all), start_ms);
    assert_str(member_diagnose(one), "writable, survives 0 failures");
    group_free(all);
}

TEST(has_no_periodic_work_when_idle)
{
    group *all = group_start(group_new(1));
    assert_ok(member_put(all->members, 1, "x"));
    group_wait(all, 2000);
    assert_int_equal(nacre_loop_finish(all->loop), NACRE_NEVER);
    assert_int_equal(all->members->host->connect_count, 0);
    group_wait(all, 60000);
    assert_false(nacre_cluster_inspect(all->members->cluster).cut_off);
    group_free(all);
}

TEST(keeps_what_it_acknowledged_through_a_power_loss)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    assert_ok(member_put(one, 1, "in the checkpoint"));
    assert_ok(member_put(one, 2, "erased later"));
    group_wait(all, 1500);
    assert_ok(member_put(one, 2, ""));
    assert_ok(member_put(one, 3, "only in the log"));
    member_kill(one);
    sim_disk_lose_power(one->disk);

    member_start(one);
    assert_int_equal(member_read(one), NACRE_READ_CURRENT);
    assert_str(member_scan(one, whole_table(TABLE_VALUES)), "in the checkpoint,only in the log, of 2");
    assert_str(member_value(one, 1), "in the checkpoint");
    assert_str(member_value(one, 2), "");
    group_free(all);
}

TEST(comes_back_on_another_address)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    nacre_member_id id = member_id(one);
    assert_ok(member_put(one, 1, "kept"));
    member_stop(one);
    one->host->name = NACRE_STR("elsewhere");
    member_start(one);
    assert_ok(member_put(one, 2, "new"));
    group_expect(all, 1, "kept", 1);
    assert_int_equal(member_id(one), id);
    assert_contains(member_log(one), "has moved to elsewhere:8848");
    group_free(all);
}

TEST(a_write_waits_for_its_sync_and_is_unknown_if_that_takes_too_long)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    one->fake.stalled[NACRE_LANE_LOG] = true;
    uint64_t start_ms = group_now_ms(all);
    assert_status(member_put(one, 1, "late"), NACRE_UNKNOWN);
    assert_true(group_now_ms(all) - start_ms <= 2500);
    group_expect(all, 1, "", 1);
    one->fake.stalled[NACRE_LANE_LOG] = false;
    group_wait(all, 0);
    group_expect(all, 1, "late", 1);
    group_free(all);
}

TEST(a_stop_settles_waiting_writes_and_leaves_a_checkpoint)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    uint64_t token = member_begin_put(one, 1, NACRE_STR("last"));
    member_stop(one);
    assert_true(all->outcomes[token].known);
    assert_ok(all->outcomes[token].error.status);
    member_start(one);
    assert_str(member_value(one, 1), "last");
    group_free(all);
}

TEST(a_full_disk_refuses_writes_serves_reads_and_recovers_alone)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    sim_disk_set_full(one->disk, true);
    assert_ok(member_put(one, 1, "before"));
    assert_status(member_request(one, NACRE_TAKE_CHECKPOINT, 0)->status, NACRE_NO_SPACE);
    assert_status(member_put(one, 1, "refused"), NACRE_NO_SPACE);
    assert_str(member_diagnose(one), "not writable: the disk is full\nthe disk of a:8848 is full");
    assert_str(member_scan(one, whole_table(TABLE_JOURNAL)), "before, of 1");

    member_kill(one);
    member_start(one);
    group_wait(all, 1500);
    group_expect(all, 1, "before", 1);

    sim_disk_set_full(one->disk, false);
    group_wait(all, 1500);
    assert_ok(member_put(one, 1, "after"));
    assert_str(member_scan(one, whole_table(TABLE_JOURNAL)), "before,after, of 2");
    group_free(all);
}

TEST(a_log_that_cannot_grow_refuses_writes)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    sim_disk_set_full(one->disk, true);
    nacre_status status = NACRE_OK;
    for (size_t i = 0; i < 100 && status == NACRE_OK; i++) {
        status = member_put(one, 1, "filler");
    }
    assert_status(status, NACRE_NO_SPACE);
    /* Each start takes a little of what is left, until not even a new term fits. */
    for (size_t i = 0; i < 40; i++) {
        member_kill(one);
        group_start(all);
        assert_str(member_value(one, 1), "filler");
        assert_int_equal(member_read(one), NACRE_READ_CURRENT);
    }
    assert_status(member_put(one, 1, "refused"), NACRE_NO_SPACE);
    member_stop(one);
    group_free(all);
}

TEST(a_failed_write_to_the_log_stops_the_member_and_is_never_acknowledged)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    sim_disk_fail_at(one->disk, 2);
    assert_status(member_put(one, 1, "x"), NACRE_UNKNOWN);
    assert_null(one->cluster);
    assert_status(one->ending.status, NACRE_IO);
    group_free(all);
}

TEST(a_failed_checkpoint_stops_the_member_and_loses_nothing)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    assert_ok(member_put(one, 1, "x"));
    group_wait(all, 500);
    sim_disk_fail_at(one->disk, 1);
    group_wait(all, 1000);
    assert_status(one->ending.status, NACRE_IO);
    group_expect(group_start(all), 1, "x", 1);
    group_free(all);
}

TEST(a_slow_checkpoint_holds_back_proposals)
{
    group *all = group_new(1);
    member *one = all->members;
    one->options.limits.checkpoint_bytes = 1;
    one->options.limits.unsaved_bytes_max = 1;
    group_start(all);
    one->fake.stalled[NACRE_LANE_STORE] = true;
    assert_ok(member_put(one, 1, "being saved"));
    assert_ok(member_put(one, 1, "gathered"));
    assert_status(member_put(one, 1, "refused"), NACRE_BUSY);
    uint64_t token = member_begin_put(one, 1, NACRE_STR("waited"));
    group_wait(all, 100);
    one->fake.stalled[NACRE_LANE_STORE] = false;
    assert_ok(group_await(all, token)->error.status);
    assert_str(member_scan(one, whole_table(TABLE_JOURNAL)), "being saved,gathered,waited, of 3");
    group_free(all);
}

TEST(proposals_past_a_limit_are_refused_at_once)
{
    group *all = group_new(1);
    member *one = all->members;
    one->options.limits.proposals_max = 1;
    one->options.raft.entry_bytes_max = 30;
    group_start(all);
    uint64_t start_ms = group_now_ms(all);
    uint64_t first = member_begin_put(one, 1, NACRE_STR("fits"));
    assert_status(member_put(one, 2, "one too many"), NACRE_BUSY);
    assert_ok(group_await(all, first)->error.status);
    assert_status(member_put(one, 3, "too large with its header"), NACRE_TOO_LARGE);
    assert_status(member_put(one, 3, "too large even without any header"), NACRE_TOO_LARGE);
    assert_int_equal(group_now_ms(all), start_ms);
    group_free(all);
}

TEST(the_log_is_compacted_on_disk_and_in_memory)
{
    group *all = group_start(group_new(1));
    for (size_t i = 0; i < 200; i++) {
        assert_ok(member_put(all->members, 1, "x"));
    }
    group_wait(all, 1500);
    assert_in_range(member_segment_count(all->members), 1, 3);
    assert_int_equal(nacre_raft_inspect(nacre_cluster_raft(all->members->cluster)).log_bytes, 0);
    group_free(all);
}

static void expect_refusal(member *one, nacre_status status, const char *words)
{
    uint64_t before = sim_disk_digest(one->disk);
    assert_false(member_try_start(one));
    assert_status(one->ending.status, status);
    assert_contains(nacre_str_of(one->ending.message), words);
    assert_int_equal(sim_disk_digest(one->disk), before);
}

TEST(a_directory_that_is_newer_or_damaged_is_refused_and_left_as_it_was)
{
    group *all = group_new(1);
    member *one = all->members;
    one->options.links.version_max = 2;
    assert_ok(member_put(group_start(all)->members, 1, "x"));
    member_stop(one);

    one->refuses_records = true;
    expect_refusal(one, NACRE_UNSUPPORTED, "cannot read; upgrade");
    one->refuses_records = false;
    one->options.links.version_max = 1;
    expect_refusal(one, NACRE_UNSUPPORTED, "version 2");

    const nacre_disk *disk = sim_disk_interface(one->disk);
    nacre_error error;
    assert_ok(nacre_note_write(disk, NACRE_IDENTITY_NOTE, NACRE_STR("\xff"), &error));
    expect_refusal(one, NACRE_CORRUPT, "data/identity");
    assert_ok(disk->remove(disk->context, NACRE_IDENTITY_NOTE, &error));
    expect_refusal(one, NACRE_CORRUPT, "data/identity");
    group_free(all);
}

TEST(an_entry_that_a_machine_cannot_read_stops_the_member)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    assert_ok(member_put(one, 1, "x"));
    member_kill(one);
    one->refuses_entries = true;
    member_start(one);
    group_wait(all, 0);
    assert_status(one->ending.status, NACRE_UNSUPPORTED);
    assert_contains(nacre_str_of(one->ending.message), "entry 2 of the log");

    one->refuses_entries = false;
    one->machine.id = MACHINE + 1;
    member_start(one);
    group_wait(all, 0);
    assert_status(one->ending.status, NACRE_UNSUPPORTED);
    one->machine.id = MACHINE;
    group_expect(group_start(all), 1, "x", 1);
    group_free(all);
}

/* A store that takes new records only once an earlier transaction has erased some. */
static struct {
    nacre_status (*commit)(nacre_kv *kv, const nacre_kv_change *changes, size_t count, nacre_error *error);
    size_t erased;
} cramped;

static nacre_status commit_cramped(nacre_kv *kv, const nacre_kv_change *changes, size_t count, nacre_error *error)
{
    size_t erasures = 0;
    for (size_t i = 0; i < count; i++) {
        erasures += changes[i].erase;
    }
    size_t added = count - erasures - 1; /* the header only changes */
    if (added > 0 && cramped.erased < 30) {
        return nacre_fail(error, NACRE_NO_SPACE, "the map is full");
    }
    cramped.erased += erasures;
    return cramped.commit(kv, changes, count, error);
}

TEST(removals_make_room_in_a_full_checkpoint)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    for (size_t i = 0; i < 40; i++) {
        assert_ok(member_put(one, 1, "old"));
    }
    group_wait(all, 1500);
    cramped.commit = one->disk_calls.kv_commit;
    one->disk_calls.kv_commit = commit_cramped;
    assert_ok(member_put(one, 2, "does not fit"));
    group_wait(all, 1500);
    assert_ok(member_put(one, 1, ""));
    group_wait(all, 1500);
    assert_status(member_put(one, 3, "refused"), NACRE_NO_SPACE);

    assert_ok(member_put(one, KEY_JOURNAL, ""));
    group_wait(all, 1500);
    assert_ok(member_put(one, 3, "fits"));
    member_kill(one);
    group_start(all);
    assert_str(member_scan(one, whole_table(TABLE_VALUES)), "does not fit,fits, of 2");
    assert_str(member_scan(one, whole_table(TABLE_JOURNAL)), "fits, of 1");
    group_free(all);
}

TEST(removals_use_what_is_left_of_a_full_log_but_not_the_room_for_votes)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    sim_disk_set_full(one->disk, true);
    while (member_put(one, 1, "filler") == NACRE_OK) {
    }
    assert_ok(member_put(one, 1, ""));
    while (member_put(one, 1, "") == NACRE_OK) {
    }
    assert_status(member_put(one, 1, ""), NACRE_NO_SPACE);
    member_kill(one);
    group_expect(group_start(all), 1, "", 1);
    group_free(all);
}

TEST(a_leader_that_is_too_slow_to_take_a_write_does_not_blame_the_majority)
{
    group *all = group_start(group_new(1));
    uint64_t token = member_begin_put(all->members, 1, NACRE_STR("x"));
    nacre_loop_advance(all->loop, (nacre_time){.monotonic_ms = group_now_ms(all) + 3000});
    assert_status(group_await(all, token)->error.status, NACRE_BUSY);
    group_expect(all, 1, "", 1);
    group_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_ready_and_writable_without_waiting_for_any_timer),
        cmocka_unit_test(has_no_periodic_work_when_idle),
        cmocka_unit_test(keeps_what_it_acknowledged_through_a_power_loss),
        cmocka_unit_test(comes_back_on_another_address),
        cmocka_unit_test(a_write_waits_for_its_sync_and_is_unknown_if_that_takes_too_long),
        cmocka_unit_test(a_stop_settles_waiting_writes_and_leaves_a_checkpoint),
        cmocka_unit_test(a_full_disk_refuses_writes_serves_reads_and_recovers_alone),
        cmocka_unit_test(a_log_that_cannot_grow_refuses_writes),
        cmocka_unit_test(a_failed_write_to_the_log_stops_the_member_and_is_never_acknowledged),
        cmocka_unit_test(a_failed_checkpoint_stops_the_member_and_loses_nothing),
        cmocka_unit_test(a_slow_checkpoint_holds_back_proposals),
        cmocka_unit_test(proposals_past_a_limit_are_refused_at_once),
        cmocka_unit_test(the_log_is_compacted_on_disk_and_in_memory),
        cmocka_unit_test(a_directory_that_is_newer_or_damaged_is_refused_and_left_as_it_was),
        cmocka_unit_test(an_entry_that_a_machine_cannot_read_stops_the_member),
        cmocka_unit_test(removals_make_room_in_a_full_checkpoint),
        cmocka_unit_test(removals_use_what_is_left_of_a_full_log_but_not_the_room_for_votes),
        cmocka_unit_test(a_leader_that_is_too_slow_to_take_a_write_does_not_blame_the_majority),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
