/* The rules that no planted fault is the first to break, shown to be able to fail. */
#include "testing.h"

#include "check/consensus.h"
#include "check/ledger.h"

enum {
    SIZE = 3
};

typedef struct group {
    sim_verdict verdict;
    sim_consensus consensus;
    sim_replica *replicas[SIZE];
    const sim_entry *founding;
} group;

static void store(group *three, size_t member, uint64_t term, const sim_entry *log)
{
    sim_consensus_writing(three->replicas[member], &(sim_hard_state){term, 0, log});
    sim_consensus_written(&three->consensus, three->replicas[member]);
}

static void lead(group *three, size_t member, uint64_t term, const sim_entry *log, uint64_t commit_index)
{
    sim_consensus_observe(&three->consensus, three->replicas[member], &(sim_hard_state){term, 0, log}, true,
                          commit_index);
}

static const sim_entry *append(group *three, const sim_entry *parent, uint64_t term)
{
    return sim_consensus_append(&three->consensus, 1, parent,
                                &(nacre_raft_entry){parent->index + 1, term, NACRE_RAFT_OPENING, NULL});
}

static int found(void **state)
{
    group *three = *state = NACRE_NEW(group);
    sim_consensus_open(&three->consensus, &three->verdict);
    nacre_raft_members members = {.count = SIZE};
    for (size_t i = 0; i < SIZE; i++) {
        members.items[i] = (nacre_raft_member){.id = i + 1, .voter = true};
    }
    nacre_raft_entry entry = {1, 1, NACRE_RAFT_MEMBERS, nacre_raft_members_encode(&members)};
    three->founding = sim_consensus_append(&three->consensus, 1, &three->consensus.tree.root, &entry);
    nacre_bytes_unref(entry.payload);
    for (unsigned i = 0; i < SIZE; i++) {
        three->replicas[i] =
            sim_consensus_enrol(&three->consensus, i + 1, i + 1, &(sim_hard_state){1, 0, three->founding});
    }
    lead(three, 0, 1, three->founding, 1);
    return three->verdict.broken;
}

static int dissolve(void **state)
{
    sim_consensus_close(&((group *)*state)->consensus);
    free(*state);
    return 0;
}

/* Entry 2 of term 2, committed on the first two members. */
static const sim_entry *commit_an_entry(group *three)
{
    const sim_entry *entry = append(three, three->founding, 2);
    store(three, 0, 2, entry);
    store(three, 1, 2, entry);
    lead(three, 0, 2, entry, 2);
    assert_false(three->verdict.broken);
    return entry;
}

static void a_term_has_one_leader(void **state)
{
    group *three = *state;
    lead(three, 1, 1, three->founding, 1);
    assert_string_equal(three->verdict.rule, "one-leader");
}

static void an_entry_has_one_past(void **state)
{
    group *three = *state;
    append(three, append(three, three->founding, 1), 3);
    const sim_entry *rival = append(three, three->founding, 2);
    assert_false(three->verdict.broken);
    append(three, rival, 3);
    assert_string_equal(three->verdict.rule, "log-matching");
}

static void a_leader_holds_what_is_committed(void **state)
{
    group *three = *state;
    commit_an_entry(three);
    lead(three, 2, 3, three->founding, 1);
    assert_string_equal(three->verdict.rule, "leader-completeness");
}

static void a_disk_keeps_what_is_committed(void **state)
{
    group *three = *state;
    commit_an_entry(three);
    store(three, 1, 2, three->founding);
    assert_string_equal(three->verdict.rule, "committed-entries");
}

static void follow(group *three, size_t member, uint64_t term, const sim_entry *log)
{
    sim_consensus_observe(&three->consensus, three->replicas[member], &(sim_hard_state){term, 0, log}, false, 1);
}

/* The third member holds entry 2 of term 1, which term 3 commits without it. */
static void replace_an_entry_in_term(group *three, uint64_t term)
{
    const sim_entry *old = append(three, three->founding, 1);
    const sim_entry *rival = append(three, three->founding, 2);
    const sim_entry *opening = append(three, old, 3);
    follow(three, 2, term, old);
    store(three, 2, term, old);
    store(three, 0, 3, opening);
    store(three, 1, 3, opening);
    lead(three, 0, 3, opening, 3);
    follow(three, 2, term, rival);
    follow(three, 2, 3, rival);
    store(three, 2, 3, rival);
}

static void a_deposed_leaders_truncation_may_reach_the_disk_late(void **state)
{
    group *three = *state;
    replace_an_entry_in_term(three, 2);
    assert_false(three->verdict.broken);
}

static void a_truncation_in_the_committing_term_may_not(void **state)
{
    group *three = *state;
    replace_an_entry_in_term(three, 3);
    assert_string_equal(three->verdict.rule, "committed-entries");
}

static void nothing_is_applied_before_its_commit(void **state)
{
    group *three = *state;
    sim_consensus_applied(&three->consensus, three->replicas[0], 2, 0);
    assert_string_equal(three->verdict.rule, "committed-entries");
}

TEST(an_answer_must_match_the_log)
{
    const char *const rules[] = {[SIM_DONE] = "acknowledged-write", [SIM_NOT_APPLIED] = "not-applied"};
    for (sim_outcome outcome = SIM_UNKNOWN; outcome <= SIM_NOT_APPLIED; outcome++) {
        sim_verdict verdict = {0};
        sim_ledger ledger = {.verdict = &verdict};
        sim_tag tag = sim_ledger_issue(&ledger, 0);
        sim_ledger_answered(&ledger, tag.number, outcome);
        sim_ledger_committed(&ledger, 2, nacre_str_of(tag.text), 1);
        assert_str(nacre_str_of(verdict.rule), rules[outcome] != NULL ? rules[outcome] : "");
        sim_ledger_free(&ledger);
    }
}

TEST(a_tag_is_found_behind_bytes_that_resemble_one)
{
    sim_verdict verdict = {0};
    sim_ledger ledger = {.verdict = &verdict};
    sim_tag tag = sim_ledger_issue(&ledger, 0);
    sim_ledger_committed(&ledger, 2, NACRE_STR("\x01_w.\x02_w.1.w_"), 7);
    assert_int_equal(sim_ledger_moment(&ledger, tag.number), 7);
    sim_ledger_free(&ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_term_has_one_leader, found, dissolve),
        cmocka_unit_test_setup_teardown(an_entry_has_one_past, found, dissolve),
        cmocka_unit_test_setup_teardown(a_leader_holds_what_is_committed, found, dissolve),
        cmocka_unit_test_setup_teardown(a_disk_keeps_what_is_committed, found, dissolve),
        cmocka_unit_test_setup_teardown(a_deposed_leaders_truncation_may_reach_the_disk_late, found, dissolve),
        cmocka_unit_test_setup_teardown(a_truncation_in_the_committing_term_may_not, found, dissolve),
        cmocka_unit_test_setup_teardown(nothing_is_applied_before_its_commit, found, dissolve),
        cmocka_unit_test(an_answer_must_match_the_log),
        cmocka_unit_test(a_tag_is_found_behind_bytes_that_resemble_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
