/* Which copies of an address are shown. */
#include <nacre/random.h>

#include "bench.h"

static void live_connections_are_all_shown_and_equal_ones_once(void **state)
{
    bench *b = *state;
    nacre_claim *first = connection(b, OWN, 10, host(81, 1));
    connection(b, B, 20, host(81, 1));
    connection(b, C, 30, host(81, 2));
    assert_str(shown(b), "81=1 81=2");
    nacre_registry_remove(b->registry, first);
    assert_str(shown(b), "81=1 81=2");
}

static void a_silent_copy_stays_until_a_newer_claim_hides_it(void **state)
{
    bench *b = *state;
    connection(b, B, 20, host(81, 1));
    silence(b, B, true);
    mark(b, C, 81, 19, 0);
    assert_str(shown(b), "81=1");
    nacre_claim *moved = connection(b, OWN, 30, host(81, 2));
    assert_str(shown(b), "81=2");
    mark(b, OWN, 81, 30, 0);
    nacre_registry_remove(b->registry, moved);
    assert_str(shown(b), "");
    silence(b, B, false);
    assert_str(shown(b), "81=1");
}

static void a_shard_does_not_hide_its_own_copies_by_falling_silent(void **state)
{
    bench *b = *state;
    connection(b, B, 10, host(81, 1));
    connection(b, B, 20, host(81, 2));
    mark(b, B, 81, 30, 0);
    b->change_count = 0;
    silence(b, B, true);
    assert_str(shown(b), "81=1 81=2");
    assert_int_equal(b->change_count, 0);
}

static void a_lingering_copy_yields_within_its_shard(void **state)
{
    bench *b = *state;
    nacre_instance old = host(81, 1);
    put(b, OWN, NULL,
        (nacre_claim_content){.kind = NACRE_CLAIM_CONNECTION, .instances = &old, .stamp = 10, .lingering = true});
    assert_str(shown(b), "81=1");
    connection(b, OWN, 20, host(81, 2));
    assert_str(shown(b), "81=2");
}

static void the_newest_lease_wins_and_then_a_healthy_one(void **state)
{
    bench *b = *state;
    nacre_instance stale = host(81, 2);
    stale.healthy = false;
    lease(b, OWN, 10, host(81, 1));
    lease(b, B, 20, stale);
    assert_str(shown(b), "81=2!");
    nacre_claim *beating = lease(b, C, 20, host(81, 2));
    assert_str(shown(b), "81=2");
    assert_ptr_equal(standing_of(b, 81).lease, beating);
    assert_int_equal(standing_of(b, 81).own_lease->stamp, 10);
}

static void two_silent_copies_of_one_lease_do_not_hide_each_other(void **state)
{
    bench *b = *state;
    lease(b, B, 10, host(81, 1));
    lease(b, C, 10, host(81, 1));
    silence(b, B, true);
    silence(b, C, true);
    assert_str(shown(b), "81=1");
    assert_true(standing_of(b, 81).lease->origin->silent);
}

static void an_expiry_never_hides_a_live_lease(void **state)
{
    bench *b = *state;
    lease(b, B, 10, host(81, 1));
    mark(b, OWN, 81, 10, 0);
    assert_str(shown(b), "81=1");
    assert_int_equal(standing_of(b, 81).beating_stamp, 10);
    silence(b, B, true);
    assert_str(shown(b), "");
    assert_null(standing_of(b, 81).lease);
}

static void a_deregistration_hides_older_leases_and_no_connection(void **state)
{
    bench *b = *state;
    lease(b, B, 10, host(81, 1));
    connection(b, C, 11, host(81, 2));
    silence(b, C, true);
    mark(b, OWN, 81, 0, 20);
    assert_str(shown(b), "81=2");
    lease(b, D, 21, host(81, 3));
    assert_str(shown(b), "81=3");
}

static void a_copy_is_exposed_while_only_a_silent_marker_hides_it(void **state)
{
    bench *b = *state;
    connection(b, B, 10, host(81, 1));
    lease(b, B, 11, host(82, 1));
    mark(b, C, 81, 20, 0);
    mark(b, C, 82, 0, 20);
    silence(b, B, true);
    assert_int_equal(standing_of(b, 81).exposed_stamp + standing_of(b, 82).exposed_stamp, 0);
    b->contest_count = 0;
    silence(b, C, true);
    assert_int_equal(b->contest_count, 2);
    assert_int_equal(standing_of(b, 81).exposed_stamp, 10);
    assert_int_equal(standing_of(b, 82).exposed_stamp, 11);
    mark(b, OWN, 81, 10, 0);
    assert_int_equal(standing_of(b, 81).exposed_stamp, 0);
}

typedef struct drawn {
    size_t shard;
    nacre_instance instance;
    nacre_claim_content content;
    nacre_claim *claim;
} drawn;

static drawn draw(nacre_random *random)
{
    static const nacre_claim_kind kinds[] = {NACRE_CLAIM_CONNECTION, NACRE_CLAIM_LEASE, NACRE_CLAIM_MARKER};
    drawn made = {.shard = nacre_random_below(random, SHARD_COUNT), .instance = host(81, 1)};
    made.instance.port += (uint16_t)nacre_random_below(random, 2);
    made.instance.weight += (double)nacre_random_below(random, 2);
    made.instance.healthy = nacre_random_chance(random, 1, 2);
    made.content.kind = kinds[nacre_random_below(random, NACRE_COUNT(kinds))];
    made.content.stamp = nacre_random_between(random, 1, 4);
    made.content.deregistered_stamp = nacre_random_below(random, 3);
    made.content.lingering = nacre_random_chance(random, 1, 4) && made.content.kind == NACRE_CLAIM_CONNECTION;
    return made;
}

/* Also checks that no change of the view goes unannounced. */
static void toggle(bench *b, drawn *each)
{
    nacre_str before = shown(b);
    b->change_count = 0;
    if (each->claim != NULL) {
        nacre_registry_remove(b->registry, each->claim);
        each->claim = NULL;
    } else {
        each->content.instances = &each->instance;
        each->claim = put(b, each->shard, NULL, each->content);
    }
    assert_true(b->change_count > 0 || nacre_str_equal(shown(b), before));
}

static void the_order_of_arrival_never_shows(void **state)
{
    bench *b = *state;
    nacre_random random = nacre_random_seeded(1);
    for (size_t trial = 0; trial < 1000; trial++) {
        drawn claims[7];
        for (size_t i = 0; i < NACRE_COUNT(claims); i++) {
            claims[i] = draw(&random);
            toggle(b, &claims[i]);
        }
        for (size_t shard = B; shard < SHARD_COUNT; shard++) {
            silence(b, shard, nacre_random_chance(&random, 1, 2));
        }
        nacre_str expected = shown(b);
        for (size_t i = 0; i < NACRE_COUNT(claims); i++) {
            drawn *moved = &claims[nacre_random_below(&random, NACRE_COUNT(claims))];
            toggle(b, moved);
            toggle(b, moved);
            assert_true(nacre_str_equal(shown(b), expected));
        }
        for (size_t i = 0; i < NACRE_COUNT(claims); i++) {
            toggle(b, &claims[i]);
        }
        assert_int_equal(nacre_service_size(service_of(b)), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(live_connections_are_all_shown_and_equal_ones_once),
        BENCH_TEST(a_silent_copy_stays_until_a_newer_claim_hides_it),
        BENCH_TEST(a_shard_does_not_hide_its_own_copies_by_falling_silent),
        BENCH_TEST(a_lingering_copy_yields_within_its_shard),
        BENCH_TEST(the_newest_lease_wins_and_then_a_healthy_one),
        BENCH_TEST(two_silent_copies_of_one_lease_do_not_hide_each_other),
        BENCH_TEST(an_expiry_never_hides_a_live_lease),
        BENCH_TEST(a_deregistration_hides_older_leases_and_no_connection),
        BENCH_TEST(a_copy_is_exposed_while_only_a_silent_marker_hides_it),
        BENCH_TEST(the_order_of_arrival_never_shows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
