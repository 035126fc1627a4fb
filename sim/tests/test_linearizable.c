#include "testing.h"

#include <nacre/random.h>

#include "check/linearizable.h"

enum {
    ACCESSES_MAX = 7,
    HISTORIES = 4000,
};

#define JUDGE(...) judge((sim_access[]){__VA_ARGS__}, NACRE_COUNT(((sim_access[]){__VA_ARGS__})))

static bool judge(const sim_access *history, size_t count)
{
    size_t culprit = 0;
    return sim_linearizable(history, count, &culprit);
}

TEST(a_read_may_be_old_only_while_the_write_is_out)
{
    assert_true(JUDGE({SIM_SET, 1, 0, 1, 4}, {SIM_SAW, SIM_ABSENT, 0, 2, 3}));
    assert_false(JUDGE({SIM_SET, 1, 0, 1, 2}, {SIM_SAW, SIM_ABSENT, 0, 3, 4}));
    assert_false(JUDGE({SIM_SET, 1, 0, 1, 9}, {SIM_SAW, 1, 0, 2, 3}, {SIM_SAW, SIM_ABSENT, 0, 4, 5}));
}

TEST(an_open_write_happens_at_any_later_time_but_only_once)
{
    assert_true(JUDGE({SIM_SET, 1, 0, 1, SIM_STILL_OPEN}, {SIM_SET, 2, 0, 2, 3}, {SIM_SAW, 1, 0, 4, 5}));
    assert_false(
        JUDGE({SIM_SET, 1, 0, 1, SIM_STILL_OPEN}, {SIM_SAW, 1, 0, 2, 3}, {SIM_SET, 2, 0, 4, 5}, {SIM_SAW, 1, 0, 6, 7}));
}

TEST(only_one_of_two_swaps_wins)
{
    assert_true(JUDGE({SIM_SET, 1, 0, 1, 2}, {SIM_SWAPPED, 2, 1, 3, 6}, {SIM_CLASHED, 3, 1, 4, 5}));
    assert_false(JUDGE({SIM_SET, 1, 0, 1, 2}, {SIM_SWAPPED, 2, 1, 3, 6}, {SIM_SWAPPED, 3, 1, 4, 5}));
}

/* Were each subset of the burst a state of the search, this would not end. */
TEST(a_burst_of_writes_that_nobody_saw_is_judged)
{
    enum {
        BURST = 80
    };
    sim_access history[BURST + 2];
    for (uint64_t i = 0; i < BURST; i++) {
        history[i] = (sim_access){SIM_SET, i + 1, 0, i + 1, 100 + i};
    }
    history[BURST] = (sim_access){SIM_SAW, 1, 0, 200, 201};
    history[BURST + 1] = (sim_access){SIM_SAW, 2, 0, 202, 203};
    assert_true(judge(history, BURST + 1));
    assert_false(judge(history, BURST + 2));
}

/* Tries every order of the accesses in `left`, a set of bits. */
static bool some_order_fits(const sim_access *history, size_t count, unsigned left, uint64_t value)
{
    uint64_t deadline = SIM_STILL_OPEN;
    for (size_t i = 0; i < count; i++) {
        deadline = (left >> i & 1) != 0 ? NACRE_MIN(deadline, history[i].ended) : deadline;
    }
    bool fits = deadline == SIM_STILL_OPEN;
    for (size_t i = 0; i < count && history[i].began < deadline && !fits; i++) {
        const sim_access *access = &history[i];
        bool matches = value == SIM_ABSENT || value == access->expected;
        const bool possible[] = {value == access->value, true, matches, !matches, true};
        const bool stores[] = {false, true, true, false, matches};
        fits = (left >> i & 1) != 0 && possible[access->kind] &&
               some_order_fits(history, count, left & ~(1U << i), stores[access->kind] ? access->value : value);
    }
    return fits;
}

TEST(the_search_agrees_with_trying_every_order)
{
    nacre_random random = nacre_random_seeded(1);
    size_t linearizable = 0;
    for (size_t round = 0; round < HISTORIES; round++) {
        sim_access history[ACCESSES_MAX];
        size_t count = nacre_random_between(&random, 1, ACCESSES_MAX);
        for (size_t i = 0; i < count; i++) {
            sim_access *access = &history[i];
            access->kind = (sim_access_kind)nacre_random_below(&random, SIM_TRIED + 1);
            access->value = nacre_random_below(&random, access->kind == SIM_SAW ? 4 : 6);
            access->expected = nacre_random_between(&random, 1, 2);
            access->began = 10 * i;
            access->ended = 10 * (i + nacre_random_below(&random, 4)) + 1 + i;
            if ((access->kind == SIM_SET || access->kind == SIM_TRIED) && nacre_random_chance(&random, 1, 3)) {
                access->ended = SIM_STILL_OPEN;
            }
        }
        bool expected = some_order_fits(history, count, (1U << count) - 1, SIM_ABSENT);
        assert_int_equal(judge(history, count), expected);
        linearizable += expected;
    }
    assert_in_range(linearizable, HISTORIES / 5, HISTORIES - HISTORIES / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_may_be_old_only_while_the_write_is_out),
        cmocka_unit_test(an_open_write_happens_at_any_later_time_but_only_once),
        cmocka_unit_test(only_one_of_two_swaps_wins),
        cmocka_unit_test(a_burst_of_writes_that_nobody_saw_is_judged),
        cmocka_unit_test(the_search_agrees_with_trying_every_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
