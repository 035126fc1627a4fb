/* Writes and reads through any member, while leaders come and go. */
#include "group.h"

TEST(a_write_through_any_member_is_read_at_once_on_every_other)
{
    group *all = group_start(group_new(3));
    static const char *const texts[] = {"one", "two", "three"};
    for (size_t i = 0; i < 3; i++) {
        assert_ok(member_put(&all->members[i], 1, texts[i]));
        group_expect(all, 1, texts[i], 3);
    }
    assert_str(member_scan(all->members, whole_table(TABLE_JOURNAL)), "one,two,three, of 3");
    group_free(all);
}

TEST(a_forward_that_the_dead_leader_never_got_is_applied_once_by_the_next)
{
    group *all = group_start(group_new(3));
    member *follower = group_follower(all, 0);
    member_isolate(group_leader(all), true);
    assert_ok(member_put(follower, 1, "once"));
    assert_str(member_scan(follower, whole_table(TABLE_JOURNAL)), "once, of 1");
    group_free(all);
}

TEST(a_forward_that_the_dead_leader_passed_on_is_not_sent_again)
{
    group *all = group_start(group_new(3));
    member *leader = group_leader(all);
    member *follower = group_follower(all, 0);
    fake_net_cut(leader->host, follower->host, true);
    uint64_t token = member_begin_put(follower, 1, NACRE_STR("once"));
    group_wait(all, 10);
    assert_str(member_value(leader, 1), "once");
    member_isolate(leader, true);
    assert_ok(group_await(all, token)->error.status);
    group_wait(all, 1000);
    assert_str(member_scan(follower, whole_table(TABLE_JOURNAL)), "once, of 1");
    group_free(all);
}

TEST(without_a_majority_a_write_fails_in_time_and_says_whether_it_may_apply)
{
    group *all = group_start(group_new(3));
    member *leader = group_leader(all);
    member_isolate(leader, true);
    uint64_t start_ms = group_now_ms(all);
    assert_status(member_put(leader, 1, "appended"), NACRE_UNKNOWN);
    assert_in_range(group_now_ms(all) - start_ms, 0, 2500);
    start_ms = group_now_ms(all);
    assert_status(member_put(leader, 1, "never sent"), NACRE_UNAVAILABLE);
    assert_in_range(group_now_ms(all) - start_ms, 0, 2500);
    assert_contains(member_diagnose(leader), "not writable: no majority, 1 of 3 voters reachable\nmember ");

    member_isolate(leader, false);
    group_wait(all, 2000);
    group_expect(all, 1, "", 3);
    group_free(all);
}

static void expect_cut_off_read(nacre_read_mode mode, nacre_freshness expected, uint64_t earliest_ms)
{
    group *all = group_new(3);
    for (size_t i = 0; i < 3; i++) {
        all->members[i].options.read_mode = mode;
    }
    member *leader = group_leader(group_start(all));
    assert_ok(member_put(leader, 1, "old"));
    member_isolate(leader, true);
    uint64_t start_ms = group_now_ms(all);
    size_t changes = leader->change_count;
    assert_int_equal(member_read(leader), expected);
    assert_in_range(group_now_ms(all) - start_ms, earliest_ms, earliest_ms + 100);
    group_wait(all, 1500);
    assert_true(nacre_cluster_inspect(leader->cluster).cut_off && leader->change_count > changes);
    assert_int_equal(nacre_cluster_read(leader->cluster, 0), expected);

    member_stop(leader);
    member_start(leader);
    assert_int_equal(member_read(leader), expected);
    assert_str(member_value(leader, 1), "old");
    group_free(all);
}

TEST(a_cut_off_member_marks_fails_or_answers_as_its_mode_says)
{
    expect_cut_off_read(NACRE_READS_MARKED, NACRE_READ_STALE, 1400);
    expect_cut_off_read(NACRE_READS_STRICT, NACRE_READ_FAILED, 1400);
    expect_cut_off_read(NACRE_READS_LOCAL, NACRE_READ_CURRENT, 0);
}

TEST(a_read_outlasts_a_change_of_leader)
{
    group *all = group_start(group_new(3));
    member *follower = group_follower(all, 0);
    member_kill(group_leader(all));
    assert_int_equal(member_read(follower), NACRE_READ_CURRENT);
    group_free(all);
}

TEST(reads_past_the_limit_fail)
{
    group *all = group_new(3);
    all->members->options.limits.reads_max = 1;
    uint64_t first = member_begin_read(group_start(all)->members);
    assert_int_equal(member_read(all->members), NACRE_READ_FAILED);
    assert_int_equal(group_await(all, first)->freshness, NACRE_READ_CURRENT);
    group_free(all);
}

/* Leaves a follower so far behind that it needs a snapshot, and starts it. */
static member *leave_behind(group *all)
{
    for (size_t i = 0; i < all->size; i++) {
        all->members[i].options.raft.log_retained_bytes = 1;
        all->members[i].options.raft.chunk_bytes_max = 64;
    }
    member *late = group_follower(group_start(all), 0);
    assert_ok(member_put(late, 1, "erased meanwhile"));
    member_stop(late);
    assert_ok(member_put(group_leader(all), 1, ""));
    assert_ok(member_put(group_leader(all), 2, "missed"));
    group_wait(all, 1500);
    member_start(late);
    group_wait(all, 0);
    return late;
}

TEST(a_member_that_knows_it_is_behind_waits_and_then_fails)
{
    group *all = group_new(3);
    for (size_t i = 0; i < 3; i++) {
        all->members[i].options.links.silence_ms = 10000;
    }
    member *late = leave_behind(all);
    late->fake.stalled[NACRE_LANE_STORE] = true;
    assert_int_equal(member_read(late), NACRE_READ_FAILED);
    assert_false(nacre_cluster_inspect(late->cluster).caught_up);

    /* Its entry is inside the snapshot or after it; the member cannot tell which. */
    uint64_t token = member_begin_put(late, 3, NACRE_STR("skipped"));
    group_wait(all, 10);
    late->fake.stalled[NACRE_LANE_STORE] = false;
    assert_status(group_await(all, token)->error.status, NACRE_UNKNOWN);
    assert_contains(member_log(late), "installed the leader's snapshot");
    group_expect(all, 1, "", 3);
    assert_str(member_scan(late, whole_table(TABLE_JOURNAL)), "erased meanwhile,missed,skipped, of 3");

    member_kill(late);
    sim_disk_lose_power(late->disk);
    group_expect(group_start(all), 2, "missed", 3);
    group_free(all);
}

TEST(a_snapshot_that_finds_no_room_is_sent_again)
{
    group *all = group_new(3);
    member *late = leave_behind(all);
    sim_disk_set_full(late->disk, true);
    group_wait(all, 1000);
    assert_contains(member_log(late), "a snapshot's transfer failed");
    sim_disk_set_full(late->disk, false);
    group_expect(all, 2, "missed", 3);
    group_free(all);
}

TEST(a_disk_error_at_any_step_of_a_snapshot_loses_nothing)
{
    for (uint64_t step = 1; step < 16; step++) {
        group *all = group_new(3);
        member *late = leave_behind(all);
        sim_disk_fail_at(late->disk, step);
        group_wait(all, 2000);
        sim_disk_fail_at(late->disk, 0);
        group_expect(group_start(all), 2, "missed", 3);
        group_free(all);
    }
}

TEST(a_snapshot_that_the_machines_cannot_load_stops_the_member)
{
    group *all = group_new(3);
    member *late = leave_behind(all);
    late->refuses_records = true;
    group_wait(all, 1000);
    assert_status(late->ending.status, NACRE_UNSUPPORTED);
    group_free(all);
}

TEST(a_leader_that_stops_hands_over_and_no_write_fails)
{
    group *all = group_start(group_new(3));
    member *leader = group_leader(all);
    member *follower = group_follower(all, 0);
    uint64_t start_ms = group_now_ms(all);
    uint64_t own = member_begin_put(leader, 1, NACRE_STR("own"));
    uint64_t forwarded = member_begin_put(follower, 2, NACRE_STR("forwarded"));
    member_stop(leader);
    assert_ok(group_await(all, own)->error.status);
    assert_ok(group_await(all, forwarded)->error.status);
    assert_ok(member_put(follower, 3, "after"));
    assert_in_range(group_now_ms(all) - start_ms, 0, 100);
    assert_str(member_scan(follower, whole_table(TABLE_JOURNAL)), "own,forwarded,after, of 3");
    group_free(all);
}

TEST(a_cut_off_member_stops_in_time_and_answers_whoever_waits)
{
    group *all = group_start(group_new(3));
    member *leader = group_leader(all);
    member_isolate(leader, true);
    uint64_t write = member_begin_put(leader, 1, NACRE_STR("x"));
    uint64_t read = member_begin_read(leader);
    uint64_t request = member_begin_request(leader, NACRE_TRANSFER_LEADER, 0);
    member_stop(leader);
    assert_status(all->outcomes[write].error.status, NACRE_UNKNOWN);
    assert_int_equal(all->outcomes[read].freshness, NACRE_READ_FAILED);
    assert_true(all->outcomes[request].known);
    group_free(all);
}

TEST(a_busy_leader_is_asked_again)
{
    group *all = group_new(3);
    for (size_t i = 0; i < 3; i++) {
        all->members[i].options.limits.checkpoint_bytes = 1;
        all->members[i].options.limits.unsaved_bytes_max = 1;
    }
    member *leader = group_leader(group_start(all));
    member *follower = group_follower(all, 0);
    leader->fake.stalled[NACRE_LANE_STORE] = true;
    assert_ok(member_put(follower, 1, "being saved"));
    assert_ok(member_put(follower, 1, "gathered"));
    assert_status(member_put(follower, 1, "refused"), NACRE_BUSY);
    uint64_t token = member_begin_put(follower, 1, NACRE_STR("waited"));
    group_wait(all, 100);
    leader->fake.stalled[NACRE_LANE_STORE] = false;
    assert_ok(group_await(all, token)->error.status);
    assert_str(member_scan(follower, whole_table(TABLE_JOURNAL)), "being saved,gathered,waited, of 3");
    group_free(all);
}

TEST(a_leader_with_a_full_disk_yields_to_a_member_with_room)
{
    group *all = group_start(group_new(3));
    member *full = group_leader(all);
    sim_disk_set_full(full->disk, true);
    assert_ok(member_put(full, 1, "x"));
    group_wait(all, 2000);
    assert_ptr_not_equal(group_leader(all), full);
    assert_ok(member_put(full, 1, "through the full one"));
    assert_contains(member_diagnose(group_leader(all)), "writable, survives 0 failures\nthe disk of ");

    for (size_t i = 0; i < 3; i++) {
        sim_disk_set_full(all->members[i].disk, true);
    }
    group_wait(all, 4000);
    assert_status(member_put(group_follower(all, 0), 1, "refused"), NACRE_NO_SPACE);
    group_expect(all, 1, "through the full one", 3);
    assert_ok(member_put(group_follower(all, 0), 1, ""));
    group_expect(all, 1, "", 3);
    group_free(all);
}

TEST(the_log_is_compacted_after_a_snapshot)
{
    group *all = group_new(3);
    for (size_t i = 0; i < 3; i++) {
        all->members[i].options.raft.log_retained_bytes = 1;
    }
    member *late = group_follower(group_start(all), 0);
    late->fake.stalled[NACRE_LANE_STORE] = true;
    for (size_t i = 0; i < 100; i++) {
        assert_ok(member_put(late, 1, "x"));
    }
    member_kill(late);
    assert_true(member_segment_count(late) > 5);
    assert_ok(member_put(group_leader(all), 1, "missed"));
    group_wait(all, 1500);
    late->fake.stalled[NACRE_LANE_STORE] = false;
    late->options.limits.checkpoint_interval_ms = 60000;
    group_expect(group_start(all), 1, "missed", 3);
    assert_contains(member_log(late), "installed the leader's snapshot");
    assert_in_range(member_segment_count(late), 1, 3);
    group_free(all);
}

TEST(a_checkpoint_waits_until_the_log_has_its_entries)
{
    group *all = group_start(group_new(3));
    member *slow = group_follower(all, 0);
    slow->fake.stalled[NACRE_LANE_LOG] = true;
    assert_ok(member_put(slow, 1, "applied, and not on this disk"));
    assert_status(member_request(slow, NACRE_TAKE_CHECKPOINT, 0)->status, NACRE_UNKNOWN);
    slow->fake.stalled[NACRE_LANE_LOG] = false;
    assert_ok(member_request(slow, NACRE_TAKE_CHECKPOINT, 0)->status);
    group_free(all);
}

static nacre_status refuse_to_reopen(void *context, const char *name, nacre_open_mode mode, nacre_kv **kv,
                                     nacre_error *error)
{
    return mode == NACRE_OPEN_WRITE ? nacre_fail(error, NACRE_IO, "cannot open %s", name)
                                    : sim_disk_interface(context)->kv_open(context, name, mode, kv, error);
}

TEST(an_install_that_loses_the_store_stops_the_member_and_no_scan_touches_it)
{
    group *all = group_new(3);
    member *late = leave_behind(all);
    late->disk_calls.kv_open = refuse_to_reopen;
    uint64_t token = 0;
    for (; late->cluster != NULL; group_wait(all, 1)) {
        token = member_begin_scan(late, whole_table(TABLE_JOURNAL));
    }
    assert_true(all->outcomes[token].known);
    assert_status(late->ending.status, NACRE_IO);
    late->disk_calls = *sim_disk_interface(late->disk);
    group_expect(group_start(all), 2, "missed", 3);
    group_free(all);
}

TEST(forwards_wait_for_room_in_their_window)
{
    group *all = group_new(3);
    for (size_t i = 0; i < 3; i++) {
        all->members[i].options.raft.inflight_bytes_max = 1;
    }
    member *follower = group_follower(group_start(all), 0);
    uint64_t start_ms = group_now_ms(all);
    member_begin_put(follower, 1, NACRE_STR("first"));
    assert_ok(member_put(follower, 1, "second"));
    assert_int_equal(group_now_ms(all), start_ms);

    fake_net_cut(follower->host, group_leader(all)->host, true);
    uint64_t token = member_begin_put(follower, 1, NACRE_STR("fills the window"));
    assert_status(member_put(follower, 1, "never leaves"), NACRE_BUSY);
    assert_status(group_await(all, token)->error.status, NACRE_UNKNOWN);
    group_free(all);
}

TEST(a_leader_refuses_a_write_for_a_machine_that_it_lacks)
{
    group *all = group_start(group_new(3));
    member *leader = group_leader(all);
    member *newer = group_follower(all, 0);
    newer->machine.id = MACHINE + 1;
    uint64_t token = ++all->last_token;
    nacre_cluster_propose(newer->cluster, MACHINE + 1, NACRE_STR("new"), token);
    assert_contains(nacre_str_of(group_await(all, token)->error.message), "does not know this kind of write");
    newer->machine.id = MACHINE;
    assert_ok(member_put(leader, 1, "goes on"));
    group_expect(all, 1, "goes on", 3);
    group_free(all);
}

static struct {
    nacre_socket socket;
    nacre_buf bytes;
} echo;

/* Repeats what was sent first after all that follows it on the same connection. */
static size_t send_with_echo(void *context, nacre_socket socket, nacre_str data)
{
    if (echo.socket == 0) {
        echo.socket = socket;
        nacre_buf_add_str(&echo.bytes, data);
    }
    size_t waiting = fake_net_send(context, socket, data);
    return socket == echo.socket ? fake_net_send(context, socket, nacre_buf_str(&echo.bytes)) : waiting;
}

TEST(a_repeated_refusal_does_not_undo_a_later_offer)
{
    group *all = group_new(3);
    for (size_t i = 0; i < 3; i++) {
        all->members[i].options.limits.checkpoint_bytes = 1;
        all->members[i].options.limits.unsaved_bytes_max = 1;
    }
    member *busy = group_leader(group_start(all));
    member *next = group_follower(all, 0);
    busy->fake.stalled[NACRE_LANE_STORE] = true;
    assert_ok(member_put(next, 1, "being saved"));
    assert_ok(member_put(next, 1, "gathered"));
    group_wait(all, 0);
    busy->host->net.send = send_with_echo;
    uint64_t token = member_begin_put(next, 1, NACRE_STR("once"));
    group_wait(all, 0);
    nacre_cluster_campaign(next->cluster);
    assert_ok(group_await(all, token)->error.status);
    group_wait(all, 100);
    assert_str(member_scan(next, whole_table(TABLE_JOURNAL)), "being saved,gathered,once, of 3");
    nacre_buf_free(&echo.bytes);
    group_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_through_any_member_is_read_at_once_on_every_other),
        cmocka_unit_test(a_forward_that_the_dead_leader_never_got_is_applied_once_by_the_next),
        cmocka_unit_test(a_forward_that_the_dead_leader_passed_on_is_not_sent_again),
        cmocka_unit_test(without_a_majority_a_write_fails_in_time_and_says_whether_it_may_apply),
        cmocka_unit_test(a_cut_off_member_marks_fails_or_answers_as_its_mode_says),
        cmocka_unit_test(a_read_outlasts_a_change_of_leader),
        cmocka_unit_test(reads_past_the_limit_fail),
        cmocka_unit_test(a_member_that_knows_it_is_behind_waits_and_then_fails),
        cmocka_unit_test(a_snapshot_that_finds_no_room_is_sent_again),
        cmocka_unit_test(a_disk_error_at_any_step_of_a_snapshot_loses_nothing),
        cmocka_unit_test(a_snapshot_that_the_machines_cannot_load_stops_the_member),
        cmocka_unit_test(a_leader_that_stops_hands_over_and_no_write_fails),
        cmocka_unit_test(a_cut_off_member_stops_in_time_and_answers_whoever_waits),
        cmocka_unit_test(a_busy_leader_is_asked_again),
        cmocka_unit_test(a_leader_with_a_full_disk_yields_to_a_member_with_room),
        cmocka_unit_test(the_log_is_compacted_after_a_snapshot),
        cmocka_unit_test(a_checkpoint_waits_until_the_log_has_its_entries),
        cmocka_unit_test(an_install_that_loses_the_store_stops_the_member_and_no_scan_touches_it),
        cmocka_unit_test(forwards_wait_for_room_in_their_window),
        cmocka_unit_test(a_leader_refuses_a_write_for_a_machine_that_it_lacks),
        cmocka_unit_test(a_repeated_refusal_does_not_undo_a_later_offer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
