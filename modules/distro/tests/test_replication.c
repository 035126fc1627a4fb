#include <stdio.h>

#include "core.h"
#include "world.h"

static void set_numbered(world *w, size_t index, unsigned number, const char *value)
{
    char key[16];
    (void)snprintf(key, sizeof key, "key-%u", number);
    world_set(w, index, key, value);
}

TEST(a_change_reaches_every_member_within_the_delta_delay)
{
    world *w = world_open(3, nacre_distro_defaults(), 1);
    world_set(w, 0, "a", "1");
    assert_str(world_get(w, 0, "a"), "1");
    world_run(w, 10);
    assert_str(world_get(w, 1, "a"), "1");
    world_set(w, 0, "a", "1");
    world_set(w, 0, "never set", NULL);
    assert_int_equal(world_copy(w, 0, 0)->cursor, 1);
    world_set(w, 0, "a", NULL);
    nacre_distro_flush(w->members[0].distro);
    world_run(w, 1);
    assert_str(world_get(w, 2, "a"), "absent");
    world_close(w);
}

TEST(a_cut_link_is_routed_around)
{
    for (int both_ways = 0; both_ways < 2; both_ways++) {
        world *w = world_open(3, nacre_distro_defaults(), 2);
        w->cut[0][1] = true;
        w->cut[1][0] = both_ways;
        world_set(w, 0, "a", "1");
        world_run(w, 1100);
        assert_str(world_get(w, 1, "a"), "1");
        world_run(w, 10000);
        assert_int_equal(w->members[1].silence_events, 0);
        world_close(w);
    }
}

TEST(a_peer_that_cannot_hear_pulls_does_not_keep_the_others_from_being_asked)
{
    world *w = world_open(3, nacre_distro_defaults(), 3);
    world_isolate(w, 1, true);
    world_set(w, 0, "a", "1");
    world_run(w, 100);
    world_isolate(w, 1, false);
    w->cut[1][0] = true;
    world_run(w, 3000);
    assert_str(world_get(w, 1, "a"), "1");
    world_close(w);
}

TEST(a_replica_from_before_the_oldest_marker_gets_the_whole_shard_in_chunks)
{
    nacre_distro_options options = nacre_distro_defaults();
    options.removals_max = 2;
    options.chunk_bytes_max = 200;
    world *w = world_open(2, options, 4);
    for (unsigned i = 0; i < 100; i++) {
        set_numbered(w, 0, i, "first");
    }
    world_run(w, 200);
    assert_int_equal(w->members[1].seen.count, 100);
    world_isolate(w, 1, true);
    for (unsigned i = 0; i < 50; i++) {
        set_numbered(w, 0, i, NULL);
    }
    world_run(w, 100);
    world_isolate(w, 1, false);
    for (int step = 0; step < 2000; step++) {
        world_run(w, 1);
        assert_true(w->members[1].seen.count == 100 || w->members[1].seen.count == 50);
    }
    assert_int_equal(w->members[1].seen.count, 50);
    assert_in_range(w->largest_bytes, 100, 300);
    world_close(w);
}

TEST(a_copy_that_differs_at_the_same_cursor_is_fetched_again)
{
    world *w = world_open(2, nacre_distro_defaults(), 5);
    world_set(w, 0, "a", "right");
    world_run(w, 100);
    nacre_shard_set(&w->members[1].distro->replicas.items[1]->shard, 1, NACRE_STR("a"), &NACRE_STR("wrong"));
    world_run(w, 1100);
    assert_str(world_get(w, 1, "a"), "right");
    world_close(w);
}

TEST(idle_traffic_does_not_grow_with_records)
{
    world *w = world_open(3, nacre_distro_defaults(), 6);
    for (unsigned i = 0; i < 2000; i++) {
        set_numbered(w, i % 3, i, "a value of some thirty bytes..");
    }
    world_run(w, 1000);
    w->sent_bytes = 0;
    world_run(w, 10000);
    assert_in_range(w->sent_bytes, 1, 10 * 6 * 150);
    world_close(w);
}

TEST(a_lone_member_keeps_no_markers_and_has_no_deadline)
{
    world *w = world_open(1, nacre_distro_defaults(), 7);
    assert_int_equal(nacre_distro_started(w->members[0].distro), NACRE_DISTRO_ALONE);
    for (unsigned i = 0; i < 1000; i++) {
        set_numbered(w, 0, i, "v");
        set_numbered(w, 0, i, NULL);
    }
    const nacre_shard *shard = &nacre_distro_own(w->members[0].distro)->shard;
    assert_int_equal(shard->records.count, 0);
    assert_in_range(shard->order.count, 0, 4);
    assert_int_equal(nacre_distro_deadline(w->members[0].distro), NACRE_NEVER);
    world_close(w);
}

TEST(damaged_messages_are_refused_or_harmless)
{
    world *w = world_open(2, nacre_distro_defaults(), 8);
    nacre_distro *receiver = w->members[1].distro;
    assert_status(nacre_distro_receive(receiver, 1, NACRE_STR(""), w->now_ms), NACRE_INVALID);
    assert_status(nacre_distro_receive(receiver, 1, NACRE_STR("\x1a\x00"), w->now_ms), NACRE_INVALID);
    world_set(w, 0, "a", "1");
    world_set(w, 0, "b", "2");
    nacre_distro_flush(w->members[0].distro);
    nacre_str good = w->packets.items[w->packets.count - 1].bytes;
    size_t refused = 0;
    for (size_t bit = 0; bit < good.size * 8; bit++) {
        nacre_str bad = nacre_str_clone(good);
        ((uint8_t *)bad.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        refused += nacre_distro_receive(receiver, 1, bad, w->now_ms) == NACRE_INVALID;
        nacre_str_free(bad);
    }
    assert_in_range(refused, 1, good.size * 8 - 1);
    world_close(w);
}

/* Under loss, repeats, reordering and cuts, a copy is at every moment the writer's shard at the copy's cursor. */
static void run_seed(uint64_t seed)
{
    enum {
        STEPS = 400
    };
    nacre_random random = nacre_random_seeded(seed);
    nacre_distro_options options = nacre_distro_defaults();
    options.removals_max = nacre_random_below(&random, 8);
    options.chunk_bytes_max = nacre_random_between(&random, 1, 300);
    world *w = world_open(4, options, seed);
    w->loss_percent = (unsigned)nacre_random_below(&random, 30);
    w->repeat_percent = (unsigned)nacre_random_below(&random, 30);
    w->delay_ms_max = nacre_random_between(&random, 1, 300);
    uint64_t digests[2][STEPS + 1] = {0};
    for (int step = 0; step < STEPS; step++) {
        static const char *const values[] = {NULL, "", "one", "two"};
        size_t writer = nacre_random_below(&random, 2);
        unsigned key = (unsigned)nacre_random_below(&random, 25);
        set_numbered(w, writer, key, values[nacre_random_below(&random, NACRE_COUNT(values))]);
        digests[writer][world_copy(w, writer, writer)->cursor] = world_copy(w, writer, writer)->digest;
        if (nacre_random_chance(&random, 1, 10)) {
            uint64_t link = nacre_random_below(&random, 16);
            w->cut[link / 4][link % 4] ^= true;
        }
        world_run(w, nacre_random_below(&random, 150));
        for (size_t i = 0; i < 8; i++) {
            const nacre_shard_info *copy = world_copy(w, i / 2, i % 2);
            assert_true(copy->digest == digests[i % 2][copy->cursor]);
        }
    }
    memset(w->cut, 0, sizeof w->cut);
    w->loss_percent = 0;
    w->delay_ms_max = 2;
    world_run(w, 4000);
    for (size_t i = 0; i < 8; i++) {
        assert_int_equal(world_copy(w, i / 2, i % 2)->cursor, world_copy(w, i % 2, i % 2)->cursor);
        assert_int_equal(w->members[i / 2].seen.count,
                         world_copy(w, 0, 0)->record_count + world_copy(w, 1, 1)->record_count);
    }
    world_close(w);
}

TEST(copies_are_exact_at_every_moment_and_converge)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        run_seed(seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_reaches_every_member_within_the_delta_delay),
        cmocka_unit_test(a_cut_link_is_routed_around),
        cmocka_unit_test(a_peer_that_cannot_hear_pulls_does_not_keep_the_others_from_being_asked),
        cmocka_unit_test(a_replica_from_before_the_oldest_marker_gets_the_whole_shard_in_chunks),
        cmocka_unit_test(a_copy_that_differs_at_the_same_cursor_is_fetched_again),
        cmocka_unit_test(idle_traffic_does_not_grow_with_records),
        cmocka_unit_test(a_lone_member_keeps_no_markers_and_has_no_deadline),
        cmocka_unit_test(damaged_messages_are_refused_or_harmless),
        cmocka_unit_test(copies_are_exact_at_every_moment_and_converge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
