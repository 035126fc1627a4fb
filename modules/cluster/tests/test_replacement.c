/* Members that come back wiped, damaged or rolled back. */
#include <nacre/storage.h>

#include "group.h"

static group *with_data(size_t size)
{
    group *all = group_start(group_new(size));
    assert_ok(member_put(all->members, 1, "kept"));
    group_wait(all, 1500);
    return all;
}

static void wipe(member *one)
{
    member_kill(one);
    sim_disk_wipe(one->disk);
}

/* It has a new id and a vote, the old id has none, and the cluster can now do without another member. */
static void expect_replaced(member *one, nacre_member_id former_id)
{
    group *all = one->group;
    group_wait(all, 4000);
    assert_int_not_equal(member_id(one), former_id);
    group_expect(all, 1, "kept", all->size);
    member_kill(&all->members[one == all->members ? 1 : 0]);
    assert_ok(member_put(one, 2, "with its vote"));
}

TEST(a_wiped_member_replaces_its_old_id)
{
    for (size_t i = 0; i < 3; i++) {
        group *all = with_data(3);
        member *one = &all->members[i];
        nacre_member_id former_id = member_id(one);
        wipe(one);
        member_start(one);
        expect_replaced(one, former_id);
        group_free(all);
    }
}

TEST(a_wiped_member_that_joins_at_its_old_address_replaces_its_old_id)
{
    group *all = with_data(3);
    member *one = &all->members[2];
    nacre_member_id former_id = member_id(one);
    wipe(one);
    member_join(one, all->members);
    expect_replaced(one, former_id);
    group_free(all);
}

TEST(a_wiped_member_never_makes_a_majority)
{
    group *all = with_data(3);
    member *wiped = group_follower(all, 0);
    member *lagging = group_follower(all, 1);
    member *leader = group_leader(all);
    member_kill(lagging);
    assert_ok(member_put(leader, 2, "on two disks"));
    member_kill(leader);
    wipe(wiped);
    member_start(wiped);
    member_start(lagging);
    group_wait(all, 5000);
    assert_status(member_put(lagging, 3, "x"), NACRE_UNAVAILABLE);
    assert_int_equal(member_read(wiped), NACRE_READ_FAILED);
    assert_contains(member_diagnose(wiped), "waits for a leader to give it a place");
    assert_contains(member_diagnose(wiped), "another member has that address now");
    assert_contains(member_diagnose(lagging), "stop a survivor and run `nacre cluster recover`");

    group_wait(group_start(all), 3000);
    group_expect(all, 2, "on two disks", 3);
    group_free(all);
}

TEST(with_two_voters_missing_it_stays_a_learner_until_that_is_cleared_up)
{
    for (size_t way = 0; way < 3; way++) {
        group *all = with_data(5);
        member *wiped = group_follower(all, 0);
        member *absent = group_follower(all, 1);
        nacre_member_id former_id = member_id(wiped);
        member_kill(absent);
        wipe(wiped);
        member_start(wiped);
        group_wait(all, 5000);
        assert_contains(member_diagnose(wiped), "2 voters are unaccounted for; run `nacre cluster remove`");
        assert_ok(member_put(wiped, 2, "through a learner"));

        if (way == 0) {
            member_start(absent);
        } else if (way == 1) {
            assert_ok(member_request(wiped, NACRE_REMOVE_MEMBER, former_id)->status);
        } else {
            assert_ok(member_request(wiped, NACRE_ADD_VOTER, member_id(wiped))->status);
        }
        group_wait(all, 3000);
        group_expect(all, 1, "kept", way == 2 ? 6 : 5);
        group_free(all);
    }
}

static sim_disk *back_up(member *one)
{
    sim_disk *backup = sim_disk_new("backup", 1);
    member_stop(one);
    sim_disk_copy(backup, one->disk);
    group_start(one->group);
    return backup;
}

static void roll_back(member *one, sim_disk *backup)
{
    member_kill(one);
    sim_disk_copy(one->disk, backup);
    sim_disk_free(backup);
    member_start(one);
}

TEST(a_rolled_back_member_starts_over_by_itself_even_with_another_voter_missing)
{
    group *all = with_data(5);
    member *one = group_follower(all, 0);
    member *absent = group_follower(all, 1);
    nacre_member_id former_id = member_id(one);
    sim_disk *backup = back_up(one);
    member_kill(absent);
    assert_ok(member_put(one, 3, "forgotten"));
    roll_back(one, backup);
    assert_int_equal(member_read(one), NACRE_READ_CURRENT);
    assert_str(member_value(one, 3), "forgotten");
    assert_contains(member_log(one), "the old files are kept as data/aside-1.*");
    group_wait(all, 1000);
    group_expect(all, 1, "kept", 5);
    group_start(all);
    expect_replaced(one, former_id);
    group_free(all);
}

TEST(a_copy_from_before_a_replacement_starts_over_too)
{
    group *all = with_data(3);
    member *one = group_follower(all, 0);
    sim_disk *backup = back_up(one);
    wipe(one);
    group_wait(group_start(all), 3000);
    nacre_member_id second_id = member_id(one);
    roll_back(one, backup);
    expect_replaced(one, second_id);
    assert_contains(member_log(one), "this member's id was given up while it was away");
    group_free(all);
}

static void remove_file(member *one, const char *name)
{
    const nacre_disk *disk = sim_disk_interface(one->disk);
    nacre_error error;
    assert_ok(disk->remove(disk->context, name, &error));
}

TEST(a_damaged_member_sets_its_files_aside_and_refills)
{
    static const char *const files[] = {"checkpoint.mdb", NACRE_IDENTITY_NOTE};
    for (size_t i = 0; i < NACRE_COUNT(files); i++) {
        group *all = with_data(3);
        member *one = group_leader(all);
        nacre_member_id former_id = member_id(one);
        member_kill(one);
        remove_file(one, files[i]);
        member_start(one);
        assert_contains(member_log(one), files[i]);
        expect_replaced(one, former_id);
        group_free(all);
    }
}

TEST(members_that_are_all_damaged_do_not_form_an_empty_cluster)
{
    group *all = with_data(3);
    for (size_t i = 0; i < 3; i++) {
        member_kill(&all->members[i]);
        remove_file(&all->members[i], "checkpoint.mdb");
    }
    for (size_t i = 0; i < 3; i++) {
        member_start(&all->members[i]);
    }
    group_wait(all, 5000);
    assert_status(member_put(all->members, 1, "x"), NACRE_UNAVAILABLE);
    assert_int_equal(member_read(all->members), NACRE_READ_FAILED);
    group_free(all);
}

TEST(a_learner_that_is_damaged_in_turn_inherits_the_claim)
{
    group *all = with_data(3);
    member *one = group_follower(all, 0);
    nacre_member_id former_id = member_id(one);
    for (size_t i = 0; i < 2; i++) {
        member_kill(one);
        remove_file(one, "checkpoint.mdb");
        one->fake.stalled[NACRE_LANE_LOG] = i == 0;
        member_start(one);
        group_wait(all, 300);
        if (i == 0) {
            assert_contains(member_diagnose(group_leader(all)), "gets a vote once it is current");
            assert_status(member_request(group_leader(all), NACRE_ADD_VOTER, member_id(one))->status, NACRE_ILLEGAL);
        }
    }
    group_expect(all, 1, "kept", 3);
    expect_replaced(one, former_id);
    group_free(all);
}

TEST(a_learner_that_vanishes_loses_its_place_in_the_end)
{
    group *all = group_new(1);
    member *learner = &all->members[1];
    all->members->options.limits.learner_expiry_ms = 5000;
    group_start(all);
    learner->fake.stalled[NACRE_LANE_LOG] = true;
    member_join(learner, all->members);
    group_wait(all, 500);
    member_kill(learner);
    group_wait(all, 4000);
    assert_int_equal(nacre_cluster_inspect(all->members->cluster).member_count, 2);
    group_wait(all, 4000);
    group_expect(all, 1, "", 1);
    group_free(all);
}

static void damage_checkpoint(member *one)
{
    nacre_status status = NACRE_OK;
    for (size_t flips = 0; status == NACRE_OK; flips++) {
        assert_true(flips < 2000 && sim_disk_corrupt(one->disk));
        status = group_await(one->group, member_begin_scan(one, whole_table(TABLE_JOURNAL)))->error.status;
    }
    assert_status(status, NACRE_CORRUPT);
}

TEST(damage_found_while_running_makes_a_member_start_over)
{
    group *all = with_data(3);
    member *one = group_leader(all);
    nacre_member_id former_id = member_id(one);
    damage_checkpoint(one);
    expect_replaced(one, former_id);
    assert_str(member_scan(one, whole_table(TABLE_JOURNAL)), "kept,with its vote, of 2");
    group_free(all);
}

static nacre_status move_garbled(nacre_kv_view *view, nacre_kv_move move, nacre_str *key, nacre_str *value,
                                 nacre_error *error)
{
    (void)view, (void)move, (void)error;
    *key = *value = NACRE_STR("garbled");
    return NACRE_OK;
}

TEST(a_leader_whose_snapshot_is_damaged_hands_over_and_starts_over_when_it_can_be_spared)
{
    group *all = with_data(3);
    member *leader = group_leader(all);
    member *wiped = group_follower(all, 0);
    nacre_member_id former_id = member_id(leader);
    leader->disk_calls.view_move = move_garbled;
    wipe(wiped);
    member_start(wiped);
    group_wait(all, 500);
    assert_contains(member_log(leader), "handing leadership over, because the checkpoint is damaged");
    assert_int_equal(member_id(leader), former_id);
    leader->disk_calls = *sim_disk_interface(leader->disk);
    expect_replaced(leader, former_id);
    group_free(all);
}

static uint64_t cluster_id_of(member *one)
{
    nacre_arena arena = {0};
    uint64_t id = nacre_cluster_diagnose(one->cluster, &arena).cluster_id;
    nacre_arena_free(&arena);
    return id;
}

TEST(a_power_loss_at_any_step_of_setting_files_aside_keeps_the_cluster_id)
{
    bool interrupted = true;
    for (uint64_t step = 1; interrupted; step++) {
        group *all = with_data(3);
        member *one = all->members;
        uint64_t cluster_id = cluster_id_of(one);
        member_kill(one);
        remove_file(one, "checkpoint.mdb");
        sim_disk_die_at(one->disk, SIM_DISK_ANY_CHANGE, step);
        interrupted = !member_try_start(one);
        member_kill(one);
        sim_disk_lose_power(one->disk);
        member_start(one);
        assert_int_equal(cluster_id_of(one), cluster_id);
        group_free(all);
    }
}

TEST(a_learner_that_is_wiped_in_turn_leaves_no_dead_voter_behind)
{
    for (size_t moves = 0; moves < 2; moves++) {
        group *all = with_data(3);
        member *one = group_follower(all, 0);
        nacre_member_id former_id = member_id(one);
        member_kill(one);
        remove_file(one, "checkpoint.mdb");
        one->fake.stalled[NACRE_LANE_LOG] = true;
        member_start(one);
        group_wait(all, 300);
        wipe(one);
        one->fake.stalled[NACRE_LANE_LOG] = false;
        if (moves) {
            one->host->name = all->list[one - all->members].host = NACRE_STR("elsewhere");
        }
        member_start(one);
        group_wait(all, moves ? one->options.limits.learner_expiry_ms : 0);
        expect_replaced(one, former_id);
        group_free(all);
    }
}

TEST(a_wiped_member_replaces_its_old_id_although_its_list_names_one_that_was_removed)
{
    group *all = with_data(4);
    assert_ok(member_request(all->members, NACRE_REMOVE_MEMBER, member_id(&all->members[3]))->status);
    group_wait(all, 1000);
    all->size = 3;
    member *one = group_follower(all, 0);
    nacre_member_id former_id = member_id(one);
    wipe(one);
    member_start(one);
    expect_replaced(one, former_id);
    group_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wiped_member_replaces_its_old_id),
        cmocka_unit_test(a_wiped_member_that_joins_at_its_old_address_replaces_its_old_id),
        cmocka_unit_test(a_wiped_member_never_makes_a_majority),
        cmocka_unit_test(with_two_voters_missing_it_stays_a_learner_until_that_is_cleared_up),
        cmocka_unit_test(a_rolled_back_member_starts_over_by_itself_even_with_another_voter_missing),
        cmocka_unit_test(a_copy_from_before_a_replacement_starts_over_too),
        cmocka_unit_test(a_damaged_member_sets_its_files_aside_and_refills),
        cmocka_unit_test(members_that_are_all_damaged_do_not_form_an_empty_cluster),
        cmocka_unit_test(a_learner_that_is_damaged_in_turn_inherits_the_claim),
        cmocka_unit_test(a_learner_that_vanishes_loses_its_place_in_the_end),
        cmocka_unit_test(damage_found_while_running_makes_a_member_start_over),
        cmocka_unit_test(a_leader_whose_snapshot_is_damaged_hands_over_and_starts_over_when_it_can_be_spared),
        cmocka_unit_test(a_power_loss_at_any_step_of_setting_files_aside_keeps_the_cluster_id),
        cmocka_unit_test(a_learner_that_is_wiped_in_turn_leaves_no_dead_voter_behind),
        cmocka_unit_test(a_wiped_member_replaces_its_old_id_although_its_list_names_one_that_was_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
