#include "group.h"

TEST(reads_on_every_member_share_rounds_and_write_nothing)
{
    test_group *group = group_form(group_new(3, 1));
    size_t appends = group->sent[NACRE_RAFT_APPEND];
    size_t writes = group->hosts[1].writes;
    assert_false(nacre_raft_can_read_now(group->hosts[1].raft));
    for (uint64_t i = 0; i < 60; i++) {
        group_read(group, 1 + i % 3);
    }
    assert_int_equal(group->hosts[1].reads.count, 20);
    group_settle(group);
    for (uint64_t id = 1; id <= 3; id++) {
        assert_int_equal(group->hosts[id].reads.count, 0);
        assert_int_equal(group->hosts[id].read_index, 1);
    }
    assert_int_equal(group->sent[NACRE_RAFT_APPEND], appends + 4);
    assert_int_equal(group->hosts[1].writes, writes);
    group_free(group);
}

TEST(a_deposed_leader_confirms_nothing_with_old_replies)
{
    test_group *group = group_form(group_new(3, 2));
    group_read(group, 1);
    group_pass(group, 1, 2);
    group_pass(group, 1, 3);
    group_pass(group, 2, 1);
    test_packet delayed = group_take(group, 0);
    group_isolate(group, 1);
    group_campaign(group, 2);
    group_settle(group);

    group_read(group, 1);
    group_heal(group);
    group_deliver(group, delayed);
    assert_int_equal(group->hosts[1].reads.count, 1);
    group_run(group, 200);
    assert_int_equal(group->hosts[1].reads.count, 0);
    assert_int_equal(group->hosts[1].read_index, 2);
    group_free(group);
}

TEST(a_new_leader_commits_in_its_term_before_it_confirms)
{
    test_group *group = group_form(group_new(3, 3));
    assert_ok(group_propose(group, 1, "a"));
    group_persist(group, 1);
    group_pass(group, 1, 2);
    group_persist(group, 2);
    group_pass(group, 2, 1);
    group_crash(group, 1, 0);
    group_lose_all(group);
    group_campaign(group, 2);
    group_persist(group, 2);
    group->hosts[2].disk_stalled = true;
    group_read(group, 2);
    group_run(group, 300);
    assert_int_equal(group_leader(group), 2);
    assert_int_equal(group->hosts[2].reads.count, 1);
    group->hosts[2].disk_stalled = false;
    group_settle(group);
    assert_int_equal(group->hosts[2].read_index, 3);
    group_free(group);
}

TEST(a_lost_request_is_sent_again)
{
    test_group *group = group_form(group_new(3, 4));
    group_read(group, 2);
    group_lose_all(group);
    group_run(group, 100);
    assert_int_equal(group->hosts[2].reads.count, 0);
    group_free(group);
}

TEST(an_answer_from_before_a_restart_confirms_nothing)
{
    test_group *group = group_form(group_new(3, 5));
    group_read(group, 2);
    group_pass(group, 2, 1);
    group_pass(group, 1, 2);
    group_pass(group, 2, 1);
    test_packet delayed = group_take(group, group->packets.count - 1);
    assert_int_equal(delayed.summary.type, NACRE_RAFT_READ_REPLY);
    assert_ok(group_propose(group, 1, "a"));
    group_crash(group, 2, 0);
    group_settle(group);
    group_start(group, 2);
    group_read(group, 2);
    group_deliver(group, delayed);
    assert_int_equal(group->hosts[2].reads.count, 1);
    group_run(group, 100);
    assert_int_equal(group->hosts[2].read_index, 2);
    group_free(group);
}

TEST(a_lone_voter_reads_after_a_restart_on_a_full_disk)
{
    test_group *group = group_form(group_new(1, 6));
    group_checkpoint(group, 1);
    assert_ok(group_propose(group, 1, "a"));
    group_settle(group);
    group_crash(group, 1, 0);
    group->hosts[1].disk_stalled = true;
    group_start(group, 1);
    group_run(group, 5000);
    assert_true(nacre_raft_can_read_now(group->hosts[1].raft));
    assert_true(group_state(group, 1).caught_up);
    assert_int_equal(group->hosts[1].applied_index, 2);
    assert_int_equal(group_state(group, 1).term, 2);
    group_free(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_on_every_member_share_rounds_and_write_nothing),
        cmocka_unit_test(a_deposed_leader_confirms_nothing_with_old_replies),
        cmocka_unit_test(a_new_leader_commits_in_its_term_before_it_confirms),
        cmocka_unit_test(a_lost_request_is_sent_again),
        cmocka_unit_test(an_answer_from_before_a_restart_confirms_nothing),
        cmocka_unit_test(a_lone_voter_reads_after_a_restart_on_a_full_disk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
