/* How members find each other: formation, joining, new addresses and mixed versions. */
#include "group.h"

TEST(a_cluster_forms_only_once_all_listed_members_have_met)
{
    group *all = group_new(3);
    member *a = &all->members[0];
    member *b = &all->members[1];
    member_start(a);
    member_start(b);
    assert_contains(member_diagnose(a), "c:8848 is unreachable: its peer port 9849 has not answered yet");
    assert_status(member_put(a, 1, "early"), NACRE_UNAVAILABLE);
    assert_int_equal(member_read(a), NACRE_READ_FAILED);
    assert_status(member_request(a, NACRE_TRANSFER_LEADER, 0)->status, NACRE_UNAVAILABLE);
    assert_contains(member_diagnose(a), "not writable: the cluster forms once all listed members meet\n"
                                        "c:8848 is unreachable: no link to the peer port c:9849");
    nacre_cluster_state seen = nacre_cluster_inspect(a->cluster);
    assert_int_equal(seen.member_count, 3);
    assert_int_equal(seen.members[2].id, 0);

    assert_true(nacre_cluster_send(a->cluster, member_id(b), 7, false, NACRE_STR("small")));
    group_wait(all, 0);
    assert_true(nacre_cluster_send(a->cluster, member_id(b), 8, true, NACRE_STR("bulk")));
    group_wait(all, 0);
    assert_str(nacre_buf_str(&b->heard), "7:small;8:bulk;");

    assert_ok(member_put(group_start(all)->members, 1, "formed"));
    group_expect(all, 1, "formed", 3);
    assert_str(member_diagnose(a), "writable, survives 1 failure");
    group_free(all);
}

TEST(members_with_different_lists_do_not_form_and_say_so)
{
    group *all = group_new(3);
    all->members[0].options.seed_count = 2;
    for (size_t i = 0; i < 3; i++) {
        member_start(&all->members[i]);
    }
    group_wait(all, 5000);
    assert_null(nacre_cluster_raft(all->members[0].cluster));
    assert_contains(member_diagnose(&all->members[1]), "a:8848 lists other members than this one does");
    group_free(all);
}

TEST(a_list_may_name_a_member_twice_and_this_one_by_another_name)
{
    group *all = group_new(3);
    all->list[3] = all->list[1];
    all->members[0].options.seed_count = 4;
    all->list[4] = (nacre_address){NACRE_STR("c"), MAIN_PORT};
    member *c = &all->members[2];
    c->host->name = NACRE_STR("alias");
    member_start(c);
    c->host->name = NACRE_STR("c");
    assert_ok(member_put(group_start(all)->members, 1, "x"));
    group_expect(all, 1, "x", 3);
    group_free(all);
}

TEST(a_founder_that_missed_the_founding_takes_its_seat)
{
    group *all = group_new(3);
    member *c = &all->members[2];
    c->fake.stalled[NACRE_LANE_STORE] = true;
    for (size_t i = 0; i < 3; i++) {
        member_start(&all->members[i]);
    }
    group_wait(all, 2000);
    nacre_member_id id = member_id(c);
    member_kill(c);
    assert_ok(member_put(all->members, 1, "without c"));
    member_kill(group_follower(all, 0));

    c->fake.stalled[NACRE_LANE_STORE] = false;
    member_start(c);
    group_wait(all, 3000);
    assert_ok(member_put(c, 2, "with c's vote"));
    assert_int_equal(member_id(c), id);
    group_expect(all, 1, "without c", 3);
    group_free(all);
}

TEST(a_member_that_cannot_store_its_cluster_stops)
{
    group *all = group_new(2);
    member_start(&all->members[0]);
    group_wait(all, 100);
    sim_disk_fail_at(all->members[0].disk, 1);
    member_start(&all->members[1]);
    group_wait(all, 2000);
    assert_status(all->members[0].ending.status, NACRE_IO);
    assert_ok(member_put(group_start(all)->members, 1, "x"));
    group_free(all);
}

TEST(impossible_lists_are_refused)
{
    group *all = group_new(1);
    member *one = all->members;
    nacre_address many[NACRE_RAFT_MEMBERS_MAX];
    for (size_t i = 0; i < NACRE_COUNT(many); i++) {
        many[i] = (nacre_address){NACRE_STR("b"), (uint16_t)(1000 + i)};
    }
    one->options.seeds = many;
    one->options.seed_count = NACRE_COUNT(many);
    assert_false(member_try_start(one));
    assert_contains(nacre_str_of(one->ending.message), "17 members are listed");

    one->options.seeds = all->list;
    one->options.seed_count = 1;
    one->options.join = true;
    assert_false(member_try_start(one));
    assert_contains(nacre_str_of(one->ending.message), "cannot join itself");
    group_free(all);
}

TEST(every_address_may_change_at_once_even_with_one_disk_wiped)
{
    static const char *const moved[][3] = {{"x", "y", "z"}, {"z", "x", "y"}};
    group *all = group_start(group_new(3));
    assert_ok(member_put(all->members, 1, "kept"));
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < 3; i++) {
            member_stop(&all->members[i]);
        }
        for (size_t i = 0; i < 3; i++) {
            all->list[i].host = all->members[i].host->name = nacre_str_of(moved[round][i]);
        }
        if (round == 1) {
            sim_disk_wipe(all->members[0].disk);
        }
        group_wait(group_start(all), 3000);
        group_expect(all, 1, "kept", 3);
        assert_str(member_diagnose(all->members), "writable, survives 1 failure");
    }
    group_free(all);
}

TEST(a_standalone_server_grows_into_a_cluster_while_serving)
{
    group *all = group_start(group_new(1));
    member *a = &all->members[0];
    assert_ok(member_put(a, 1, "old"));
    group_wait(all, 5000);
    member_join(&all->members[1], a);
    assert_contains(member_diagnose(&all->members[1]), "not writable: waiting to join");
    assert_contains(member_diagnose(&all->members[1]), "only if it was started with --cluster-secret-file");
    member_join(&all->members[2], &all->members[1]);
    for (size_t i = 0; i < 20; i++) {
        assert_ok(member_put(a, 2, "meanwhile"));
        assert_int_equal(member_read(a), NACRE_READ_CURRENT);
        group_wait(all, 100);
    }
    group_expect(all, 1, "old", 3);
    assert_str(member_scan(&all->members[2], (nacre_scan){{MACHINE, TABLE_JOURNAL, 0, 0},
                                                          {MACHINE, TABLE_JOURNAL, 0, UINT64_MAX},
                                                          .count_max = 1,
                                                          .bytes_max = 100}),
               "old, of 21");

    member_kill(a);
    assert_ok(member_put(&all->members[2], 1, "without the first"));
    group_expect(group_start(all), 1, "without the first", 3);
    group_free(all);
}

TEST(a_member_with_a_longer_list_enlarges_the_cluster_and_replaces_nobody)
{
    group *all = group_start(group_new(5));
    member_kill(group_follower(all, 0));
    all->members[5].options.seed_count = 6;
    member_start(&all->members[5]);
    group_wait(all, 3000);
    group_expect(all, 1, "", 6);
    group_free(all);
}

TEST(a_peer_of_another_cluster_is_refused_by_name)
{
    group *all = group_start(group_new(3));
    member *stranger = &all->members[3];
    stranger->options.seed_count = 0;
    member_start(stranger);
    assert_ok(member_put(stranger, 1, "its own"));
    member_stop(stranger);
    stranger->options.seed_count = 1;
    member_start(stranger);
    group_wait(all, 1000);
    assert_contains(member_diagnose(stranger), "a:8848 is unreachable: no link to the peer port a:9849: it belongs to");
    member_kill(stranger);
    group_expect(all, 1, "", 3);
    group_free(all);
}

TEST(the_version_rises_only_when_every_member_supports_it)
{
    group *all = group_start(group_new(3));
    for (size_t i = 0; i < 3; i++) {
        member *one = &all->members[i];
        member_stop(one);
        group_wait(all, 1000);
        assert_int_equal(nacre_cluster_version(group_leader(all)->cluster), 1);
        one->options.links.version_max = 2;
        group_wait(group_start(all), 1000);
    }
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(nacre_cluster_version(all->members[i].cluster), 2);
    }

    member *old = &all->members[3];
    member_join(old, all->members);
    group_wait(all, 1000);
    assert_status(old->ending.status, NACRE_UNSUPPORTED);
    assert_contains(nacre_str_of(old->ending.message), "is of version 2");
    group_expect(all, 1, "", 3);
    group_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cluster_forms_only_once_all_listed_members_have_met),
        cmocka_unit_test(members_with_different_lists_do_not_form_and_say_so),
        cmocka_unit_test(a_list_may_name_a_member_twice_and_this_one_by_another_name),
        cmocka_unit_test(a_founder_that_missed_the_founding_takes_its_seat),
        cmocka_unit_test(a_member_that_cannot_store_its_cluster_stops),
        cmocka_unit_test(impossible_lists_are_refused),
        cmocka_unit_test(every_address_may_change_at_once_even_with_one_disk_wiped),
        cmocka_unit_test(a_standalone_server_grows_into_a_cluster_while_serving),
        cmocka_unit_test(a_member_with_a_longer_list_enlarges_the_cluster_and_replaces_nobody),
        cmocka_unit_test(a_peer_of_another_cluster_is_refused_by_name),
        cmocka_unit_test(the_version_rises_only_when_every_member_supports_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
