#include "group.h"

static void propose_many(test_group *group, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_ok(group_propose(group, 1, "eight by"));
    }
}

TEST(proposals_of_one_turn_share_a_write_and_a_message)
{
    test_group *group = group_form(group_new(3, 1));
    size_t writes = group->hosts[1].writes;
    uint64_t index = 0;
    for (int i = 0; i < 100; i++) {
        assert_ok(nacre_raft_propose(group->hosts[1].raft, NULL, &index));
    }
    group_drain(group, 1);
    assert_int_equal(group->packets.count, 2);
    group_settle(group);
    assert_int_equal(group->hosts[1].writes, writes + 1);
    assert_int_equal(group->hosts[3].applied_index, 101);
    group_free(group);
}

TEST(the_leader_sends_while_it_syncs_and_counts_only_synced_copies)
{
    test_group *group = group_form(group_new(3, 2));
    assert_ok(group_propose(group, 1, "a"));
    group_pass(group, 1, 2);
    group_pass(group, 2, 1);
    assert_str(nacre_bytes_str(nacre_raft_entry_at(group->hosts[2].raft, 2)->payload), "a");
    assert_null(nacre_raft_entry_at(group->hosts[2].raft, 3));
    assert_int_equal(group_progress(group, 1, 2).match_index, 1);
    group_persist(group, 2);
    group_pass(group, 2, 1);
    assert_int_equal(group_progress(group, 1, 2).match_index, 2);
    assert_int_equal(group_progress(group, 1, 1).match_index, 1);
    assert_int_equal(group_state(group, 1).commit_index, 1);
    group_persist(group, 1);
    assert_int_equal(group_state(group, 1).commit_index, 2);
    group_free(group);
}

TEST(a_stalled_follower_answers_heartbeats_and_applies)
{
    test_group *group = group_form(group_new(3, 3));
    group->hosts[3].disk_stalled = true;
    propose_many(group, 3);
    group_run(group, 2000);
    assert_int_equal(group->hosts[3].applied_index, 4);
    assert_int_equal(group_progress(group, 1, 3).heard_ms, 2000);
    assert_false(group_progress(group, 1, 3).current);
    assert_true(group_progress(group, 1, 2).current);
    group_free(group);
}

static void assert_window_holds(test_group *group, uint64_t entries)
{
    group_form(group)->hosts[3].disk_stalled = true;
    propose_many(group, 10);
    group_run(group, 300);
    assert_int_equal(group_state(group, 3).last_index, 1 + entries);
    group->hosts[3].disk_stalled = false;
    group_settle(group);
    assert_int_equal(group->hosts[3].applied_index, 11);
    group_free(group);
}

TEST(the_pipeline_is_bounded_in_messages_and_in_bytes)
{
    test_group *group = group_new(3, 4);
    group->options.inflight_messages_max = 4;
    assert_window_holds(group, 4);
    group = group_new(3, 4);
    group->options.inflight_bytes_max = 3 * (32 + 8);
    assert_window_holds(group, 3);
}

TEST(a_heartbeat_repairs_a_lost_window)
{
    test_group *group = group_new(3, 5);
    group->options.inflight_bytes_max = 80;
    propose_many(group_form(group), 5);
    group_lose_all(group);
    group_run(group, 100);
    assert_int_equal(group->hosts[2].applied_index, 6);
    group_free(group);
}

TEST(an_overwritten_write_is_not_acknowledged)
{
    test_group *group = group_form(group_new(5, 6));
    group->hosts[2].disk_stalled = true;
    assert_ok(group_propose(group, 1, "lost"));
    group_pass(group, 1, 2);
    group_crash(group, 1, 0);
    group_lose_all(group);
    group_campaign(group, 3);
    group_settle(group);
    assert_int_equal(nacre_raft_term_at(group->hosts[2].raft, 2), 2);
    assert_int_equal(group_state(group, 2).truncations, 1);

    group_persist(group, 2);
    assert_int_equal(group_state(group, 2).durable_index, 1);
    assert_int_equal(group->hosts[2].write.truncate_index, 2);
    group_persist(group, 2);
    group_settle(group);
    assert_int_equal(group_progress(group, 3, 2).match_index, 2);
    group_free(group);
}

TEST(a_heartbeat_neither_commits_nor_acknowledges_a_stale_tail)
{
    test_group *group = group_form(group_new(3, 7));
    group_isolate(group, 1);
    propose_many(group, 3);
    group_settle(group);
    raft_message beat = message_of(NACRE_RAFT_APPEND, 2);
    beat.index = beat.log_term = 1;
    beat.commit = 4;
    beat.wants_reply = true;
    assert_ok(group_forge(group, 2, 1, &beat));
    group_persist(group, 1);
    assert_int_equal(group_state(group, 1).commit_index, 1);
    assert_int_equal(group->packets.count, 1);
    assert_int_equal(group->packets.items[0].summary.index, 1);
    group_free(group);
}

TEST(proposals_past_a_limit_are_refused)
{
    test_group *group = group_new(1, 8);
    group->options.entry_bytes_max = 8;
    group->options.log_bytes_max = 100;
    propose_many(group_form(group), 2);
    assert_status(group_propose(group, 1, "nine byte"), NACRE_TOO_LARGE);
    assert_status(group_propose(group, 1, "a"), NACRE_BUSY);
    group_settle(group);
    group_checkpoint(group, 1);
    assert_int_equal(group_state(group, 1).log_bytes, 0);
    assert_ok(group_propose(group, 1, "a"));
    group_free(group);
}

TEST(a_follower_with_a_slow_checkpoint_stops_growing)
{
    test_group *group = group_new(3, 9);
    group->options.log_bytes_max = 200;
    group_form(group);
    for (int i = 0; i < 30; i++) {
        propose_many(group, 1);
        group_settle(group);
        group_checkpoint(group, 1);
        group_checkpoint(group, 2);
    }
    assert_in_range(group_state(group, 3).log_bytes, 400, 440);
    for (int i = 0; i < 3; i++) {
        group_checkpoint(group, 3);
        group_run(group, 1000);
    }
    assert_int_equal(group->hosts[3].applied_index, 31);
    group_free(group);
}

TEST(entries_stay_while_a_member_lacks_them)
{
    test_group *group = group_form(group_new(3, 10));
    group_isolate(group, 3);
    propose_many(group, 200);
    group_run(group, 100);
    group_checkpoint(group, 1);
    group_checkpoint(group, 2);
    assert_int_equal(group_state(group, 2).first_index, 2);
    group_heal(group);
    group_run(group, 200);
    assert_int_equal(group->hosts[3].applied_index, 201);
    assert_int_equal(group->hosts[3].installs, 0);
    assert_int_equal(group_state(group, 1).first_index, 202);
    assert_int_equal(group_state(group, 2).first_index, 202);
    group_free(group);
}

/* Takes member 3's last entries away, and puts `stale` entries of term 1 in their place. */
static void assert_rollback_is_noticed(uint64_t stale)
{
    test_group *group = group_form(group_new(3, 11));
    group_campaign(group, 2);
    group_settle(group);
    group_crash(group, 3, 0);
    test_entries *log = &group->hosts[3].disk.log;
    for (log->count = 1; log->count < 1 + stale;) {
        NACRE_APPEND(log, (nacre_raft_entry){.index = log->count + 1, .term = 1});
    }
    group->hosts[3].may_halt = true;
    group_start(group, 3);
    group_run(group, 200);
    assert_status(group->hosts[3].halted.status, NACRE_MISSING);
    assert_contains(nacre_str_of(group->hosts[3].halted.message), "acknowledged entry 2");

    size_t writes = group->hosts[3].writes;
    group_campaign(group, 3);
    assert_ok(group_propose(group, 2, "a"));
    group_run(group, 2000);
    assert_int_equal(group->hosts[3].writes, writes);
    assert_int_equal(group->hosts[1].applied_index, 3);
    group_free(group);
}

TEST(a_member_with_less_than_it_acknowledged_halts)
{
    assert_rollback_is_noticed(0);
    assert_rollback_is_noticed(3);
}

static void assert_halts(uint64_t after, uint64_t after_term, uint32_t type, nacre_status expected)
{
    test_group *group = group_form(group_new(3, 12));
    raft_wire_entry entry = NACRE__RAFT__ENTRY__INIT;
    entry.term = 2;
    entry.type = type;
    raft_message append = message_of(NACRE_RAFT_APPEND, 2);
    append.index = after;
    append.log_term = after_term;
    append.n_entries = 1;
    append.entries = (raft_wire_entry *[]){&entry};
    group->hosts[3].may_halt = true;
    assert_ok(group_forge(group, 2, 3, &append));
    assert_status(group->hosts[3].halted.status, expected);
    assert_int_equal(nacre_raft_term_at(group->hosts[3].raft, 1), 1);
    group_free(group);
}

TEST(a_member_halts_rather_than_lose_or_misread_an_entry)
{
    assert_halts(1, 1, NACRE_RAFT_COMMAND, NACRE_OK);
    assert_halts(0, 0, NACRE_RAFT_COMMAND, NACRE_CONFLICT);
    assert_halts(1, 2, NACRE_RAFT_COMMAND, NACRE_CONFLICT);
    assert_halts(1, 1, 99, NACRE_UNSUPPORTED);
}

TEST(an_output_outlives_later_inputs)
{
    test_group *group = group_form(group_new(1, 13));
    nacre_raft *raft = group->hosts[1].raft;
    assert_ok(group_propose(group, 1, "kept"));
    nacre_raft_persisted(raft);
    nacre_raft_output output = nacre_raft_drain(raft, 0);
    uint64_t index = 0;
    for (int i = 0; i < 100; i++) {
        assert_ok(nacre_raft_propose(raft, NULL, &index));
    }
    assert_int_equal(output.committed_count, 1);
    assert_str(nacre_bytes_str(output.committed[0].payload), "kept");
    group_free(group);
}

TEST(an_entry_larger_than_every_window_gets_through)
{
    test_group *group = group_form(group_new(2, 14));
    char *text = memset(nacre_alloc((5 << 20) + 1), 'x', 5 << 20);
    assert_ok(group_propose(group, 1, text));
    free(text);
    group_run(group, 300);
    assert_int_equal(group->hosts[2].applied_index, 2);
    group_free(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proposals_of_one_turn_share_a_write_and_a_message),
        cmocka_unit_test(the_leader_sends_while_it_syncs_and_counts_only_synced_copies),
        cmocka_unit_test(a_stalled_follower_answers_heartbeats_and_applies),
        cmocka_unit_test(the_pipeline_is_bounded_in_messages_and_in_bytes),
        cmocka_unit_test(a_heartbeat_repairs_a_lost_window),
        cmocka_unit_test(an_overwritten_write_is_not_acknowledged),
        cmocka_unit_test(a_heartbeat_neither_commits_nor_acknowledges_a_stale_tail),
        cmocka_unit_test(proposals_past_a_limit_are_refused),
        cmocka_unit_test(a_follower_with_a_slow_checkpoint_stops_growing),
        cmocka_unit_test(entries_stay_while_a_member_lacks_them),
        cmocka_unit_test(a_member_with_less_than_it_acknowledged_halts),
        cmocka_unit_test(a_member_halts_rather_than_lose_or_misread_an_entry),
        cmocka_unit_test(an_output_outlives_later_inputs),
        cmocka_unit_test(an_entry_larger_than_every_window_gets_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
