/* Figures 7 and 8 of "In Search of an Understandable Consensus Algorithm" (Ongaro and Ousterhout). */
#include <nacre/hash.h>

#include "group.h"

/* One digit for each entry's term. Member 1 is the figure's leader, and 2 to 7 are (a) to (f). */
static const char *const figure_7[] = {
    NULL, "1114455666", "111445566", "1114", "11144556666", "111445566677", "1114444", "11122233333",
};

static test_group *start_figure_7(void)
{
    test_group *group = group_new(7, 7);
    for (uint64_t id = 1; id <= 7; id++) {
        test_disk *disk = &group->hosts[id].disk;
        disk->term = 7;
        for (size_t i = 0; figure_7[id][i] != '\0'; i++) {
            NACRE_APPEND(&disk->log, (nacre_raft_entry){.index = i + 1, .term = (uint64_t)(figure_7[id][i] - '0')});
        }
        group_start(group, id);
    }
    return group;
}

static void assert_terms(const test_group *group, uint64_t id, const char *expected)
{
    const test_entries *log = &group->hosts[id].disk.log;
    char terms[16] = "";
    assert_true(log->count < sizeof terms);
    for (size_t i = 0; i < log->count; i++) {
        terms[i] = (char)('0' + log->items[i].term);
    }
    assert_string_equal(terms, expected);
}

TEST(figure_7_every_log_becomes_the_leaders)
{
    test_group *group = start_figure_7();
    group_campaign(group, 1);
    group_settle(group);
    for (uint64_t id = 1; id <= 7; id++) {
        assert_terms(group, id, "11144556668");
        assert_int_equal(group->hosts[id].applied_index, 11);
        /* (c) and (d) have newer logs than the candidate. */
        assert_int_equal(group->hosts[id].disk.vote, id == 4 || id == 5 ? 0 : 1);
    }
    group_free(group);
}

TEST(figure_7_only_a_log_as_new_as_a_majoritys_wins)
{
    for (uint64_t id = 1; id <= 7; id++) {
        test_group *group = start_figure_7();
        group_campaign(group, id);
        group_settle(group);
        assert_int_equal(group_leader(group), id == 3 || id == 6 || id == 7 ? 0 : id);
        group_free(group);
    }
}

static void persist_all(test_group *group, uint64_t id)
{
    while (group->hosts[id].writing) {
        group_persist(group, id);
    }
}

/* One round trip. */
static void exchange(test_group *group, uint64_t from, uint64_t to)
{
    persist_all(group, from);
    group_pass(group, from, to);
    persist_all(group, to);
    group_pass(group, to, from);
}

static void try_election(test_group *group, uint64_t id, uint64_t first_voter, uint64_t second_voter)
{
    group_lose_all(group);
    group_campaign(group, id);
    exchange(group, id, first_voter);
    exchange(group, id, second_voter);
    persist_all(group, id);
}

/* Steps (a) to (c): S1 leads term 4, and has copied its entry of term 2 to a majority. */
static test_group *start_figure_8(void)
{
    test_group *group = group_new(5, 8);
    group->options.message_entries_max = 1;
    group->options.inflight_messages_max = 1;
    group_form(group);
    group_crash(group, 1, 0);
    group_start(group, 1);

    try_election(group, 1, 2, 3);
    group_pass(group, 1, 2);
    persist_all(group, 2);
    group_crash(group, 1, 0);

    try_election(group, 5, 3, 4);
    try_election(group, 5, 3, 4);
    assert_int_equal(group_leader(group), 5);
    group_crash(group, 5, 0);

    group_start(group, 1);
    try_election(group, 1, 2, 3);
    try_election(group, 1, 2, 3);
    exchange(group, 1, 2);
    while (group_progress(group, 1, 3).match_index < 2) {
        exchange(group, 1, 3);
    }
    assert_terms(group, 1, "124");
    assert_terms(group, 2, "124");
    assert_terms(group, 3, "12");
    assert_terms(group, 4, "1");
    assert_terms(group, 5, "13");
    assert_true(group_state(group, 1).commit_index < 2);
    return group;
}

TEST(figure_8d_an_older_entry_on_a_majority_is_replaced)
{
    test_group *group = start_figure_8();
    group_crash(group, 1, 0);
    group_start(group, 5);
    try_election(group, 5, 3, 4);
    try_election(group, 5, 3, 4);
    group_start(group, 1);
    group_run(group, 300);
    for (uint64_t id = 1; id <= 5; id++) {
        assert_terms(group, id, "135");
        assert_int_equal(group->hosts[id].applied_index, 3);
    }
    group_free(group);
}

TEST(figure_8e_an_entry_of_the_leaders_term_commits_both)
{
    test_group *group = start_figure_8();
    exchange(group, 1, 3);
    assert_int_equal(group_state(group, 1).commit_index, 3);
    group_crash(group, 1, 0);
    group_start(group, 5);
    try_election(group, 5, 3, 4);
    try_election(group, 5, 3, 4);
    assert_int_equal(group_leader(group), 0);
    group_run(group, 3000);
    assert_int_equal(nacre_raft_term_at(group->hosts[5].raft, 2), 2);
    group_free(group);
}

TEST(figure_8_a_checkpoint_waits_for_the_term_that_committed_it)
{
    /* S2 holds an entry of term 2 that the leader of term 3 would replace, and that the leader of term 4 commits. */
    test_group *group = group_new(5, 9);
    test_disk *disk = &group->hosts[2].disk;
    disk->term = 3;
    NACRE_APPEND(&disk->log, (nacre_raft_entry){.index = 1, .term = 2});
    group_start(group, 2);
    raft_message append = message_of(NACRE_RAFT_APPEND, 4);
    append.index = append.commit = 1;
    append.log_term = 2;
    NACRE_APPEND(&group->history, (test_commit){2, nacre_hash(2, (nacre_str){0})});
    assert_ok(group_forge(group, 1, 2, &append));
    assert_int_equal(group->hosts[2].applied_index, 1);
    assert_false(nacre_raft_may_checkpoint(group->hosts[2].raft, 1));
    group_persist(group, 2);
    assert_true(nacre_raft_may_checkpoint(group->hosts[2].raft, 1));
    group_free(group);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figure_7_every_log_becomes_the_leaders),
        cmocka_unit_test(figure_7_only_a_log_as_new_as_a_majoritys_wins),
        cmocka_unit_test(figure_8d_an_older_entry_on_a_majority_is_replaced),
        cmocka_unit_test(figure_8e_an_entry_of_the_leaders_term_commits_both),
        cmocka_unit_test(figure_8_a_checkpoint_waits_for_the_term_that_committed_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
