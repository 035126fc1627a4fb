#include "group.h"

static void commit_and_checkpoint(test_group *group)
{
    assert_ok(group_propose(group, 1, "a"));
    group_settle(group);
    group_checkpoint(group, 1);
    group_checkpoint(group, 2);
}

/* Member 3 needs a snapshot of three chunks, of entry 3, and has been handed the first. Its tasks are stalled. */
static test_group *begin_transfer(uint64_t seed)
{
    test_group *group = group_new(3, seed);
    group->options.log_retained_bytes = 1;
    group->options.log_bytes_max = 200;
    group->options.chunk_bytes_max = SNAPSHOT_BYTES / 3;
    group->options.snapshot_timeout_ms = 3000;
    group_isolate(group_form(group), 3);
    commit_and_checkpoint(group);
    commit_and_checkpoint(group);
    group_heal(group);
    group->hosts[3].tasks_stalled = true;
    group_run(group, 100);
    assert_true(group_progress(group, 1, 3).snapshotting);
    assert_int_equal(group->hosts[3].tasks.count, 1);
    return group;
}

static void reach_last_chunk(test_group *group)
{
    while (!group->hosts[3].tasks.items[0].last) {
        group_run_task(group, 3, false);
        group_settle(group);
    }
}

static void assert_catches_up(test_group *group)
{
    group->hosts[3].tasks_stalled = false;
    group_run(group, 2000);
    uint64_t leader = group_leader(group);
    assert_int_equal(group->hosts[3].applied_index, group_state(group, leader).last_index);
    assert_int_equal(group->hosts[3].installs, 1);
    assert_true(group_progress(group, leader, 3).current);
    assert_false(group_progress(group, leader, 3).snapshotting);
    group_free(group);
}

TEST(a_snapshot_is_acknowledged_after_the_log_is_reset_and_keeps_the_vote)
{
    test_group *group = begin_transfer(1);
    reach_last_chunk(group);
    group->hosts[3].disk_stalled = true;
    group_run_task(group, 3, false);
    group_settle(group);
    assert_int_equal(group->hosts[3].write.reset_index, 3);
    assert_int_equal(group->hosts[3].write.vote, 1);
    assert_int_equal(group_progress(group, 1, 3).match_index, 1);
    assert_int_equal(group->sent[NACRE_RAFT_CHUNK], 3);
    group_crash(group, 3, 0);
    group->hosts[3].disk_stalled = false;
    group_start(group, 3);
    assert_catches_up(group);
}

TEST(the_log_is_pinned_and_proposals_are_throttled_meanwhile)
{
    test_group *group = begin_transfer(2);
    while (group_state(group, 1).log_bytes < 200) {
        commit_and_checkpoint(group);
    }
    assert_int_equal(group_state(group, 1).first_index, 4);
    assert_status(group_propose(group, 1, "a"), NACRE_BUSY);
    group->hosts[3].tasks_stalled = false;
    group_settle(group);
    assert_ok(group_propose(group, 1, "a"));
    assert_catches_up(group);
}

TEST(a_receiver_that_dies_or_stalls_frees_the_log)
{
    for (int dies = 0; dies <= 1; dies++) {
        test_group *group = begin_transfer(3);
        commit_and_checkpoint(group);
        if (dies) {
            group_crash(group, 3, 0);
        }
        group_run(group, dies ? 1000 : 3000);
        assert_int_equal(group_state(group, 1).log_bytes, 0);
        if (dies) {
            group_start(group, 3);
        }
        assert_int_equal(group->hosts[3].tasks.count, dies ? 0 : 2);
        assert_catches_up(group);
    }
}

TEST(a_lost_answer_and_a_lost_chunk_cost_no_restart)
{
    test_group *group = begin_transfer(4);
    group_run_task(group, 3, false);
    group_lose_all(group);
    group_run(group, 500);
    group_run_task(group, 3, false);
    group_pass(group, 3, 1);
    group_run_task(group, 1, false);
    group_lose_all(group);
    group_run(group, 700);
    assert_true(group->hosts[3].tasks.items[0].last);
    assert_int_equal(group->sent[NACRE_RAFT_CHUNK], 5);
    assert_catches_up(group);
}

TEST(an_unanswered_chunk_is_repeated_less_and_less_often)
{
    test_group *group = begin_transfer(4);
    group_run(group, 2600);
    assert_int_equal(group->sent[NACRE_RAFT_CHUNK], 4);
    assert_catches_up(group);
}

TEST(a_receiver_that_restarts_gets_a_new_stream)
{
    test_group *group = begin_transfer(5);
    group_run_task(group, 3, false);
    group_crash(group, 3, 0);
    group_start(group, 3);
    assert_catches_up(group);
}

TEST(a_failure_on_either_side_leads_to_a_new_stream)
{
    test_group *group = begin_transfer(6);
    group_run_task(group, 3, false);
    group_pass(group, 3, 1);
    group_run_task(group, 1, true);
    group_run(group, 500);
    reach_last_chunk(group);
    assert_int_equal(group->hosts[3].discards, 1);
    group_run_task(group, 3, true);
    assert_int_equal(group_state(group, 3).last_index, 1);
    assert_catches_up(group);
}

TEST(an_install_outlasts_a_change_of_leader)
{
    test_group *group = begin_transfer(7);
    reach_last_chunk(group);
    group_crash(group, 1, 0);
    group_campaign(group, 3);
    assert_int_equal(group_state(group, 3).role, NACRE_RAFT_FOLLOWER);
    group_run(group, 5000);
    assert_int_equal(group_leader(group), 2);
    assert_int_equal(group_state(group, 3).last_index, 1);
    assert_catches_up(group);
}

TEST(a_snapshot_that_the_log_holds_is_not_installed)
{
    test_group *group = group_form(group_new(3, 8));
    assert_ok(group_propose(group, 1, "a"));
    assert_ok(group_propose(group, 1, "b"));
    group_pass(group, 1, 3);
    group_persist(group, 1);
    group_persist(group, 3);
    raft_message chunk = message_of(NACRE_RAFT_CHUNK, 1);
    chunk.index = 2;
    chunk.log_term = chunk.stream = 1;
    chunk.last = true;
    chunk.members = to_wire(group->hosts[1].disk.checkpoint.members);
    assert_status(group_forge(group, 1, 3, &chunk), NACRE_CORRUPT);
    chunk.checksum = nacre_raft_chunk_checksum(&chunk);
    assert_ok(group_forge(group, 1, 3, &chunk));
    assert_int_equal(group->hosts[3].tasks.count, 0);
    assert_int_equal(group->hosts[3].applied_index, 2);
    assert_int_equal(group_state(group, 3).last_index, 3);
    group_free(group);
}

TEST(removing_the_receiver_ends_its_stream)
{
    test_group *group = begin_transfer(9);
    group->hosts[1].tasks_stalled = true;
    assert_ok(group_change(group, 1, 3, '-'));
    group_settle(group);
    assert_int_equal(group->hosts[1].tasks.count, 1);
    assert_int_equal(group->hosts[1].tasks.items[0].type, NACRE_RAFT_SNAPSHOT_CLOSE);
    group_free(group);
}

TEST(new_members_take_turns_and_learn_the_membership_from_it)
{
    test_group *group = group_form(group_new(2, 10));
    assert_ok(group_change(group, 1, 3, 'l'));
    group_settle(group);
    assert_ok(group_change(group, 1, 4, 'l'));
    group_crash(group, 1, SIZE_MAX);
    group->options.log_retained_bytes = 1;
    group_start(group, 1);
    group_campaign(group, 1);
    group_settle(group);
    commit_and_checkpoint(group);
    group_start(group, 3);
    group_start(group, 4);
    group_run(group, 100);
    for (uint64_t id = 3; id <= 4; id++) {
        assert_int_equal(group->hosts[id].installs, 1);
        assert_int_equal(nacre_raft_membership(group->hosts[id].raft)->count, 4);
    }
    group_free(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_snapshot_is_acknowledged_after_the_log_is_reset_and_keeps_the_vote),
        cmocka_unit_test(the_log_is_pinned_and_proposals_are_throttled_meanwhile),
        cmocka_unit_test(a_receiver_that_dies_or_stalls_frees_the_log),
        cmocka_unit_test(a_lost_answer_and_a_lost_chunk_cost_no_restart),
        cmocka_unit_test(an_unanswered_chunk_is_repeated_less_and_less_often),
        cmocka_unit_test(a_receiver_that_restarts_gets_a_new_stream),
        cmocka_unit_test(a_failure_on_either_side_leads_to_a_new_stream),
        cmocka_unit_test(an_install_outlasts_a_change_of_leader),
        cmocka_unit_test(a_snapshot_that_the_log_holds_is_not_installed),
        cmocka_unit_test(removing_the_receiver_ends_its_stream),
        cmocka_unit_test(new_members_take_turns_and_learn_the_membership_from_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
