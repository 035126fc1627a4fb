#include "group.h"

TEST(a_lone_voter_leads_without_waiting_and_then_sleeps)
{
    test_group *group = group_new(1, 1);
    group_start(group, 1);
    assert_status(group_propose(group, 1, "early"), NACRE_NOT_LEADER);
    group_persist(group, 1);
    assert_int_equal(group_leader(group), 1);
    assert_ok(group_propose(group, 1, "a"));
    assert_int_equal(group_state(group, 1).commit_index, 0);
    group_settle(group);
    assert_int_equal(group->hosts[1].applied_index, 2);
    assert_int_equal(group->hosts[1].deadline_ms, UINT64_MAX);
    assert_int_equal(nacre_raft_contact_ms(group->hosts[1].raft, 90000), 90000);
    assert_status(nacre_raft_transfer(group->hosts[1].raft, 0, 0), NACRE_NOT_FOUND);
    group_free(group);
}

TEST(founders_elect_one_leader_who_stays)
{
    test_group *group = group_new(3, 2);
    for (uint64_t id = 1; id <= 3; id++) {
        group_start(group, id);
    }
    group_run(group, 499);
    assert_int_equal(group_leader(group), 0);
    group_run(group, 10000);
    for (uint64_t id = 1; id <= 3; id++) {
        assert_int_equal(group_state(group, id).leader, group_leader(group));
        assert_int_equal(group_state(group, id).term, 1);
        assert_true(group_state(group, id).caught_up);
    }
    group_free(group);
}

TEST(a_vote_leaves_only_from_disk_and_outlives_a_crash)
{
    test_group *group = group_new(3, 3);
    for (uint64_t id = 1; id <= 3; id++) {
        group_start(group, id);
    }
    group_campaign(group, 1);
    group_campaign(group, 3);
    assert_int_equal(group->packets.count, 0);
    group_persist(group, 1);
    group_persist(group, 3);
    group_pass(group, 1, 2);
    assert_int_equal(group->sent[NACRE_RAFT_VOTE_REPLY], 0);
    group_persist(group, 2);
    assert_int_equal(group->sent[NACRE_RAFT_VOTE_REPLY], 1);

    group_crash(group, 2, 0);
    group_start(group, 2);
    group_pass(group, 3, 2);
    group_pass(group, 2, 3);
    assert_int_equal(group_leader(group), 0);
    group_pass(group, 2, 1);
    assert_int_equal(group_leader(group), 1);
    group_free(group);
}

TEST(a_repeated_grant_counts_once)
{
    test_group *group = group_form(group_new(5, 4));
    group_campaign(group, 2);
    group_persist(group, 2);
    raft_message grant = message_of(NACRE_RAFT_VOTE_REPLY, 2);
    assert_ok(group_forge(group, 3, 2, &grant));
    assert_ok(group_forge(group, 3, 2, &grant));
    assert_ok(group_forge(group, 7, 2, &grant));
    assert_int_equal(group_state(group, 2).role, NACRE_RAFT_CANDIDATE);
    assert_ok(group_forge(group, 4, 2, &grant));
    assert_int_equal(group_state(group, 2).role, NACRE_RAFT_LEADER);
    group_free(group);
}

TEST(a_member_that_cannot_hear_the_leader_does_not_depose_it)
{
    test_group *group = group_form(group_new(3, 5));
    group->cut[1][3] = true;
    group_run(group, 5000);
    assert_int_equal(group_state(group, 3).role, NACRE_RAFT_PRE_CANDIDATE);
    assert_int_equal(group_state(group, 3).vote, 1);
    group_heal(group);
    group_run(group, 200);
    assert_int_equal(group_state(group, 3).leader, 1);
    assert_int_equal(group_state(group, 1).term, 1);
    group_free(group);
}

TEST(a_member_whose_term_ran_ahead_rejoins)
{
    test_group *group = group_form(group_new(3, 6));
    group_isolate(group, 3);
    group_campaign(group, 3);
    assert_ok(group_propose(group, 1, "a"));
    group_settle(group);
    group_heal(group);
    group_run(group, 3000);
    assert_int_equal(group->hosts[3].applied_index, 3);
    group_free(group);
}

TEST(a_leader_that_hears_no_majority_steps_down)
{
    test_group *group = group_form(group_new(3, 7));
    group_run(group, 300);
    group->cut[2][1] = group->cut[3][1] = true;
    group_run(group, 900);
    assert_int_equal(group_leader(group), 1);
    assert_int_equal(nacre_raft_contact_ms(group->hosts[1].raft, group->now_ms), 300);
    assert_int_equal(nacre_raft_contact_ms(group->hosts[2].raft, group->now_ms), 1200);
    group_run(group, 100);
    assert_int_equal(group_leader(group), 0);
    assert_int_equal(nacre_raft_contact_ms(group->hosts[1].raft, group->now_ms), 300);
    group_run(group, 2000);
    assert_in_range(group_leader(group), 2, 3);
    group_free(group);
}

static void close_links_to(test_group *group, uint64_t gone)
{
    for (uint64_t id = 1; id <= GROUP_MAX; id++) {
        if (group->hosts[id].raft != NULL) {
            nacre_raft_link_closed(group->hosts[id].raft, gone, group->now_ms);
            group_drain(group, id);
        }
    }
}

TEST(closed_links_bring_a_leader_early_even_if_the_first_in_line_is_behind)
{
    test_group *group = group_form(group_new(3, 8));
    group->cut[1][2] = true;
    assert_ok(group_propose(group, 1, "a"));
    group_settle(group);
    group_crash(group, 1, 0);
    close_links_to(group, 1);
    group_run(group, 150);
    assert_int_equal(group_leader(group), 3);
    assert_int_equal(group_state(group, 3).term, 2);
    group_free(group);
}

TEST(a_wrong_hint_changes_nothing)
{
    test_group *group = group_form(group_new(3, 9));
    nacre_raft_link_closed(group->hosts[2].raft, 1, group->now_ms);
    group_drain(group, 2);
    close_links_to(group, 2);
    group_run(group, 2000);
    assert_true(group->sent[NACRE_RAFT_PRE_VOTE] > 0);
    assert_int_equal(group_state(group, 2).leader, 1);
    assert_int_equal(group_state(group, 2).term, 1);
    group_free(group);
}

TEST(a_transfer_waits_for_the_heirs_log_and_for_no_timer)
{
    test_group *group = group_form(group_new(3, 10));
    assert_status(nacre_raft_transfer(group->hosts[2].raft, 3, 0), NACRE_NOT_LEADER);
    assert_status(nacre_raft_transfer(group->hosts[1].raft, 4, 0), NACRE_NOT_FOUND);
    assert_ok(group_propose(group, 1, "a"));
    assert_ok(nacre_raft_transfer(group->hosts[1].raft, 3, 0));
    assert_status(group_propose(group, 1, "b"), NACRE_BUSY);
    assert_int_equal(group->sent[NACRE_RAFT_TAKE_OVER], 0);
    group_settle(group);
    assert_int_equal(group_leader(group), 3);
    assert_int_equal(group->hosts[1].applied_index, 3);
    group_free(group);
}

TEST(a_transfer_that_fails_lets_proposals_resume)
{
    test_group *group = group_form(group_new(3, 11));
    group_isolate(group, 3);
    assert_ok(nacre_raft_transfer(group->hosts[1].raft, 3, 0));
    group_run(group, 400);
    assert_int_equal(group_state(group, 1).transfer_to, 3);
    group_run(group, 100);
    assert_ok(group_propose(group, 1, "a"));
    group_free(group);
}

TEST(a_leader_whose_disk_stalls_hands_over)
{
    test_group *group = group_form(group_new(3, 12));
    group->hosts[1].disk_stalled = true;
    assert_ok(group_propose(group, 1, "a"));
    group_run(group, 900);
    assert_int_equal(group_leader(group), 1);
    assert_int_equal(group->hosts[1].applied_index, 2);
    group_run(group, 100);
    assert_in_range(group_leader(group), 2, 3);
    group_run(group, 5000);
    assert_int_equal(group_state(group, 1).term, 2);
    group_free(group);
}

TEST(an_election_finishes_on_disks_nearly_as_slow_as_its_timeout)
{
    test_group *group = group_new(2, 13);
    group->options.election_max_ms = group->options.election_min_ms;
    group_start(group, 1);
    group_start(group, 2);
    group->hosts[1].disk_stalled = group->hosts[2].disk_stalled = true;
    group_campaign(group, 1);
    group_run(group, 450);
    group_persist(group, 1);
    group_run(group, 450);
    group_persist(group, 2);
    group_settle(group);
    assert_int_equal(group_leader(group), 1);
    group_free(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_voter_leads_without_waiting_and_then_sleeps),
        cmocka_unit_test(founders_elect_one_leader_who_stays),
        cmocka_unit_test(a_vote_leaves_only_from_disk_and_outlives_a_crash),
        cmocka_unit_test(a_repeated_grant_counts_once),
        cmocka_unit_test(a_member_that_cannot_hear_the_leader_does_not_depose_it),
        cmocka_unit_test(a_member_whose_term_ran_ahead_rejoins),
        cmocka_unit_test(a_leader_that_hears_no_majority_steps_down),
        cmocka_unit_test(closed_links_bring_a_leader_early_even_if_the_first_in_line_is_behind),
        cmocka_unit_test(a_wrong_hint_changes_nothing),
        cmocka_unit_test(a_transfer_waits_for_the_heirs_log_and_for_no_timer),
        cmocka_unit_test(a_transfer_that_fails_lets_proposals_resume),
        cmocka_unit_test(a_leader_whose_disk_stalls_hands_over),
        cmocka_unit_test(an_election_finishes_on_disks_nearly_as_slow_as_its_timeout),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
