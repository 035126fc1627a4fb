#include "group.h"

static size_t member_count(const test_group *group, uint64_t id)
{
    return nacre_raft_membership(group->hosts[id].raft)->count;
}

TEST(a_learner_catches_up_and_counts_only_once_promoted)
{
    test_group *group = group_form(group_new(1, 1));
    group_run(group, 60000);
    group_start(group, 2);
    group_isolate(group, 2);
    assert_ok(group_change(group, 1, 2, 'l'));
    assert_ok(group_propose(group, 1, "a"));
    group_run(group, 3000);
    assert_int_equal(group->hosts[1].applied_index, 3);
    assert_false(group_progress(group, 1, 2).current);
    assert_int_equal(group->sent[NACRE_RAFT_PRE_VOTE], 0);

    group_heal(group);
    group_run(group, 100);
    assert_true(group_progress(group, 1, 2).current);
    assert_str(nacre_raft_members_find(nacre_raft_membership(group->hosts[2].raft), 2)->note, "an address");
    assert_int_equal(nacre_raft_entry_at(group->hosts[2].raft, 1)->type, NACRE_RAFT_MEMBERS);

    group_isolate(group, 2);
    assert_ok(group_change(group, 1, 2, 'v'));
    group_settle(group);
    assert_int_equal(group->hosts[1].applied_index, 3);
    assert_false(nacre_raft_can_read_now(group->hosts[1].raft));
    group_free(group);
}

TEST(a_change_does_not_take_back_the_last_contact_with_a_majority)
{
    test_group *group = group_form(group_new(3, 1));
    group_isolate(group, 2);
    group_run(group, 550);
    assert_ok(group_propose(group, 1, "a"));
    group_settle(group);
    assert_ok(group_change(group, 1, 3, '-'));
    assert_int_equal(nacre_raft_contact_ms(group->hosts[1].raft, group->now_ms), group->now_ms);
    group_free(group);
}

TEST(a_lone_voter_that_slept_keeps_leading_when_it_adds_a_voter)
{
    test_group *group = group_form(group_new(1, 2));
    group_run(group, 60000);
    group_start(group, 2);
    assert_ok(group_change(group, 1, 2, 'v'));
    group_run(group, 3000);
    assert_int_equal(group_state(group, 2).term, 1);
    group_free(group);
}

TEST(a_learner_votes_in_case_it_was_promoted_unawares)
{
    test_group *group = group_form(group_new(2, 3));
    group_start(group, 3);
    assert_ok(group_change(group, 1, 3, 'l'));
    group_settle(group);
    group_isolate(group, 3);
    assert_ok(group_change(group, 1, 3, 'v'));
    group_settle(group);
    group_crash(group, 1, 0);
    group_heal(group);
    group_run(group, 2000);
    assert_int_equal(group_leader(group), 2);
    group_free(group);
}

TEST(changes_go_one_at_a_time_and_after_a_commit_in_the_term)
{
    test_group *group = group_form(group_new(3, 4));
    assert_status(group_change(group, 2, 4, 'l'), NACRE_NOT_LEADER);
    group_campaign(group, 2);
    group_persist(group, 2);
    group_pass(group, 2, 3);
    group_persist(group, 3);
    group_pass(group, 3, 2);
    assert_status(group_change(group, 2, 4, 'l'), NACRE_BUSY);
    group_settle(group);
    assert_ok(group_change(group, 2, 4, 'l'));
    assert_status(group_change(group, 2, 5, 'l'), NACRE_BUSY);
    group_settle(group);
    assert_ok(group_change(group, 2, 5, 'l'));
    group_free(group);
}

TEST(unsafe_and_oversized_changes_are_refused)
{
    static const char large[NACRE_RAFT_MEMBERS_BYTES_MAX];
    test_group *group = group_form(group_new(1, 5));
    nacre_raft *raft = group->hosts[1].raft;
    uint64_t index = 0;
    assert_status(group_change(group, 1, 1, '-'), NACRE_ILLEGAL);
    assert_status(group_change(group, 1, 0, 'l'), NACRE_ILLEGAL);
    nacre_raft_members next = {1, {{.id = 2, .voter = true}}, {0}};
    assert_status(nacre_raft_change(raft, &next, &index), NACRE_ILLEGAL);
    next = (nacre_raft_members){2, {{.id = 1, .voter = true}, {.id = 1}}, {0}};
    assert_status(nacre_raft_change(raft, &next, &index), NACRE_ILLEGAL);
    next.count = NACRE_RAFT_MEMBERS_MAX + 1;
    assert_status(nacre_raft_change(raft, &next, &index), NACRE_ILLEGAL);
    next.count = 1;
    next.note = nacre_str_at(large, sizeof large);
    assert_status(nacre_raft_change(raft, &next, &index), NACRE_TOO_LARGE);
    next.note = NACRE_STR("version 2");
    assert_ok(nacre_raft_change(raft, &next, &index));
    assert_int_equal(index, 2);
    assert_str(nacre_raft_membership(raft)->note, "version 2");
    group_free(group);
}

TEST(a_truncated_change_is_undone)
{
    test_group *group = group_form(group_new(3, 6));
    group_isolate(group, 1);
    assert_ok(group_change(group, 1, 4, 'v'));
    assert_int_equal(member_count(group, 1), 4);
    group_run(group, 2000);
    group_heal(group);
    group_run(group, 200);
    assert_int_equal(member_count(group, 1), 3);
    assert_int_equal(group_state(group, 1).members_index, 1);
    group_free(group);
}

TEST(a_removed_member_hears_of_it_and_falls_silent)
{
    test_group *group = group_form(group_new(3, 7));
    nacre_raft_progress progress;
    assert_ok(group_change(group, 1, 3, '-'));
    assert_false(nacre_raft_progress_of(group->hosts[1].raft, 3, &progress));
    group_run(group, 5000);
    assert_int_equal(group->hosts[3].applied_index, 2);
    assert_int_equal(group_state(group, 3).leader, 0);
    assert_int_equal(group->sent[NACRE_RAFT_PRE_VOTE], 0);
    group_free(group);
}

TEST(a_leader_that_removes_itself_hands_over)
{
    test_group *group = group_form(group_new(3, 8));
    assert_ok(group_change(group, 1, 1, '-'));
    group_settle(group);
    assert_in_range(group_leader(group), 2, 3);
    assert_int_equal(group_state(group, 1).role, NACRE_RAFT_FOLLOWER);
    group_free(group);
}

TEST(a_member_whose_removal_is_uncommitted_may_have_to_lead_again)
{
    test_group *group = group_form(group_new(2, 9));
    group_isolate(group, 1);
    assert_ok(group_change(group, 1, 1, '-'));
    group_run(group, 3000);
    assert_int_equal(group_leader(group), 0);
    group_heal(group);
    group_run(group, 3000);
    assert_int_equal(group_leader(group), 2);
    assert_int_equal(member_count(group, 2), 1);
    group_free(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_learner_catches_up_and_counts_only_once_promoted),
        cmocka_unit_test(a_change_does_not_take_back_the_last_contact_with_a_majority),
        cmocka_unit_test(a_lone_voter_that_slept_keeps_leading_when_it_adds_a_voter),
        cmocka_unit_test(a_learner_votes_in_case_it_was_promoted_unawares),
        cmocka_unit_test(changes_go_one_at_a_time_and_after_a_commit_in_the_term),
        cmocka_unit_test(unsafe_and_oversized_changes_are_refused),
        cmocka_unit_test(a_truncated_change_is_undone),
        cmocka_unit_test(a_removed_member_hears_of_it_and_falls_silent),
        cmocka_unit_test(a_leader_that_removes_itself_hands_over),
        cmocka_unit_test(a_member_whose_removal_is_uncommitted_may_have_to_lead_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
