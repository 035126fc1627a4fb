/* An operator's requests, and recovery from a lost majority. */
#include "group.h"

static void expect_refusal(const nacre_error *error, nacre_status status, const char *words)
{
    assert_status(error->status, status);
    assert_contains(nacre_str_of(error->message), words);
}

TEST(any_member_removes_any_member_which_then_stays_out)
{
    for (size_t asked = 0; asked < 3; asked++) {
        for (size_t removed = 0; removed < 3; removed++) {
            group *all = group_start(group_new(3));
            member *one = &all->members[removed];
            assert_ok(member_request(&all->members[asked], NACRE_REMOVE_MEMBER, member_id(one))->status);
            group_wait(all, 1000);
            expect_refusal(&one->ending, NACRE_NOT_FOUND, "was removed from its cluster");
            member_start(one);
            group_wait(all, 2000);
            assert_status(one->ending.status, NACRE_NOT_FOUND);
            group_expect(all, 1, "", 2);
            assert_str(member_diagnose(group_leader(all)), "writable, survives 0 failures");
            group_free(all);
        }
    }
}

TEST(a_member_removed_while_down_learns_of_it_and_may_return_empty)
{
    group *all = group_start(group_new(3));
    member *one = group_follower(all, 0);
    nacre_member_id id = member_id(one);
    member_kill(one);
    assert_ok(member_request(group_follower(all, 0), NACRE_REMOVE_MEMBER, id)->status);
    assert_ok(member_request(group_follower(all, 0), NACRE_REMOVE_MEMBER, id)->status);
    member_start(one);
    group_wait(all, 1000);
    assert_status(one->ending.status, NACRE_NOT_FOUND);
    sim_disk_wipe(one->disk);
    group_wait(group_start(all), 1000);
    group_expect(all, 1, "", 3);
    group_free(all);
}

TEST(a_removal_that_would_cost_the_majority_is_refused)
{
    group *all = group_start(group_new(3));
    member_kill(group_follower(all, 0));
    group_wait(all, 100);
    member *follower = group_follower(all, 0);
    expect_refusal(member_request(follower, NACRE_REMOVE_MEMBER, member_id(follower)), NACRE_ILLEGAL,
                   "only 1 of 2 voters would be reachable");
    expect_refusal(member_request(follower, NACRE_REMOVE_MEMBER, 0xabc), NACRE_NOT_FOUND, "no member 0000000000000abc");
    group_expect(all, 1, "", 3);
    group_free(all);
}

TEST(the_only_voter_can_neither_leave_nor_hand_over)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    expect_refusal(member_request(one, NACRE_REMOVE_MEMBER, member_id(one)), NACRE_ILLEGAL, "is the only voter");
    expect_refusal(member_request(one, NACRE_TRANSFER_LEADER, 0), NACRE_ILLEGAL, "no other voter");
    assert_ok(member_request(one, NACRE_TRANSFER_LEADER, member_id(one))->status);
    assert_ok(member_request(one, NACRE_ADD_VOTER, member_id(one))->status);
    group_free(all);
}

TEST(leadership_moves_on_request)
{
    group *all = group_start(group_new(3));
    member *heir = group_follower(all, 0);
    assert_ok(member_request(group_follower(all, 1), NACRE_TRANSFER_LEADER, member_id(heir))->status);
    assert_ptr_equal(group_leader(all), heir);
    assert_ok(member_request(heir, NACRE_TRANSFER_LEADER, 0)->status);
    assert_ptr_not_equal(group_leader(all), heir);

    nacre_member_id id = member_id(heir);
    member_kill(heir);
    expect_refusal(member_request(group_follower(all, 0), NACRE_TRANSFER_LEADER, id), NACRE_ILLEGAL,
                   "is not a voter that the leader is in touch with");
    member *other = group_follower(all, 0);
    nacre_cluster_campaign(other->cluster);
    group_wait(all, 0);
    assert_ptr_equal(group_leader(all), other);
    group_free(all);
}

TEST(a_checkpoint_is_taken_on_request)
{
    group *all = group_start(group_new(1));
    member *one = all->members;
    assert_ok(member_put(one, 1, "saved"));
    uint64_t start_ms = group_now_ms(all);
    assert_ok(member_request(one, NACRE_TAKE_CHECKPOINT, 0)->status);
    assert_int_equal(group_now_ms(all), start_ms);
    member_kill(one);
    member_start(one);
    assert_str(member_value(one, 1), "saved");
    group_free(all);
}

TEST(requests_past_the_limit_are_refused)
{
    group *all = group_new(3);
    member_start(all->members);
    for (size_t i = 0; i < 64; i++) {
        member_begin_request(all->members, NACRE_TRANSFER_LEADER, 0);
    }
    assert_status(member_request(all->members, NACRE_TRANSFER_LEADER, 0)->status, NACRE_BUSY);
    group_free(all);
}

static nacre_status recover(member *one)
{
    return nacre_cluster_recover(&one->fake.env, sim_disk_interface(one->disk), &one->ending);
}

TEST(a_survivor_is_recovered_with_all_it_holds_and_grows_again)
{
    group *all = group_start(group_new(3));
    member *survivor = group_follower(all, 0);
    member *stale = group_follower(all, 1);
    member *lost = group_leader(all);
    assert_ok(member_put(lost, 1, "in the checkpoint"));
    group_wait(all, 1500);
    assert_ok(member_put(lost, 2, "only in the log"));
    for (size_t i = 0; i < 3; i++) {
        member_kill(&all->members[i]);
    }
    sim_disk_wipe(lost->disk);
    assert_status(recover(lost), NACRE_NOT_FOUND);
    assert_ok(recover(survivor));

    /* The first start ends before it has written anything. */
    member_start(survivor);
    member_kill(survivor);
    member_start(survivor);
    assert_ok(member_put(survivor, 3, "alone"));
    group_expect(all, 2, "only in the log", 1);

    member_start(stale);
    group_wait(all, 2000);
    assert_contains(member_diagnose(stale), "it belongs to cluster");
    member_kill(stale);
    sim_disk_wipe(stale->disk);
    group_wait(group_start(all), 3000);
    member_kill(survivor);
    group_wait(group_start(all), 1000);
    group_expect(all, 1, "in the checkpoint", 3);
    group_free(all);
}

TEST(a_member_that_had_been_removed_can_be_recovered)
{
    group *all = group_start(group_new(3));
    member *one = group_follower(all, 0);
    assert_ok(member_put(one, 1, "kept"));
    assert_ok(member_request(group_leader(all), NACRE_REMOVE_MEMBER, member_id(one))->status);
    group_wait(all, 1000);
    for (size_t i = 0; i < 3; i++) {
        member_kill(&all->members[i]);
    }
    assert_ok(recover(one));
    one->options.raft.apply_entries_max = 1;
    member_start(one);
    assert_ok(member_put(one, 2, "new"));
    group_expect(all, 1, "kept", 1);
    group_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_member_removes_any_member_which_then_stays_out),
        cmocka_unit_test(a_member_removed_while_down_learns_of_it_and_may_return_empty),
        cmocka_unit_test(a_removal_that_would_cost_the_majority_is_refused),
        cmocka_unit_test(the_only_voter_can_neither_leave_nor_hand_over),
        cmocka_unit_test(leadership_moves_on_request),
        cmocka_unit_test(a_checkpoint_is_taken_on_request),
        cmocka_unit_test(requests_past_the_limit_are_refused),
        cmocka_unit_test(a_survivor_is_recovered_with_all_it_holds_and_grows_again),
        cmocka_unit_test(a_member_that_had_been_removed_can_be_recovered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
