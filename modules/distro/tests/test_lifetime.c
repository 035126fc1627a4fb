#include "world.h"

/* Three members, of which the first has written a = 1. */
static world *open_three(void)
{
    world *w = world_open(3, nacre_distro_defaults(), 1);
    world_set(w, 0, "a", "1");
    world_run(w, 1000);
    return w;
}

static void assert_expires_after(world *w, size_t index, uint64_t duration_ms)
{
    world_run(w, duration_ms - 1500);
    assert_str(world_get(w, index, "a"), "1");
    world_run(w, 3000);
    assert_str(world_get(w, index, "a"), "absent");
}

TEST(a_dead_writer_turns_silent_and_then_expires_although_survivors_relay_it)
{
    world *w = open_three();
    world_kill(w, 0);
    world_run(w, 1900);
    assert_int_equal(w->members[1].silence_events, 0);
    world_run(w, 1200);
    assert_int_equal(w->members[1].silence_events, 1);
    assert_expires_after(w, 1, 177000);
    assert_null(nacre_distro_shard(w->members[2].distro, 2));
    world_close(w);
}

TEST(a_goodbye_freezes_the_shard_which_lingers)
{
    world *w = open_three();
    nacre_distro_leave(w->members[0].distro, w->now_ms);
    world_set(w, 0, "a", NULL);
    world_run(w, 10);
    assert_true(world_copy(w, 1, 0)->silent);
    world_kill(w, 0);
    assert_expires_after(w, 1, 30000);
    world_close(w);
}

TEST(a_restarted_member_gets_its_old_shard_which_lingers)
{
    world *w = open_three();
    world_kill(w, 0);
    world_run(w, 500);
    world_start(w, 0);
    assert_int_equal(nacre_distro_started(w->members[0].distro), NACRE_DISTRO_SYNCING);
    world_run(w, 10);
    assert_int_equal(nacre_distro_started(w->members[0].distro), NACRE_DISTRO_SYNCED);
    assert_false(world_copy(w, 1, 0)->silent);
    assert_expires_after(w, 0, 30000);
    assert_str(world_get(w, 2, "a"), "absent");
    world_close(w);
}

TEST(a_member_that_reaches_nobody_starts_alone_after_a_bounded_wait)
{
    world *w = open_three();
    world_kill(w, 1);
    world_isolate(w, 1, true);
    world_start(w, 1);
    world_run(w, 2999);
    assert_int_equal(nacre_distro_started(w->members[1].distro), NACRE_DISTRO_SYNCING);
    world_run(w, 1);
    assert_int_equal(nacre_distro_started(w->members[1].distro), NACRE_DISTRO_ALONE);
    world_isolate(w, 1, false);
    nacre_distro_greet(w->members[1].distro, 3, w->now_ms);
    world_run(w, 10);
    assert_str(world_get(w, 1, "a"), "1");
    world_close(w);
}

TEST(time_spent_paused_does_not_count_against_others)
{
    world *w = open_three();
    w->members[1].paused = true;
    world_run(w, 170000);
    w->members[1].paused = false;
    world_run(w, 20000);
    assert_int_equal(w->members[1].silence_events, 0);
    assert_false(world_copy(w, 0, 1)->silent);
    world_close(w);
}

TEST(a_member_that_slept_through_an_expiry_does_not_bring_the_shard_back)
{
    world *w = open_three();
    world_kill(w, 0);
    world_run(w, 2000);
    w->members[1].paused = true;
    world_run(w, 600000);
    w->members[1].paused = false;
    for (int step = 0; step < 30; step++) {
        world_run(w, 100);
        assert_str(world_get(w, 2, "a"), "absent");
    }
    assert_str(world_get(w, 1, "a"), "absent");
    world_close(w);
}

TEST(an_expired_shard_returns_on_a_higher_pulse)
{
    world *w = open_three();
    world_isolate(w, 0, true);
    assert_expires_after(w, 1, 180000);
    world_isolate(w, 0, false);
    world_run(w, 1100);
    assert_str(world_get(w, 1, "a"), "1");
    world_close(w);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dead_writer_turns_silent_and_then_expires_although_survivors_relay_it),
        cmocka_unit_test(a_goodbye_freezes_the_shard_which_lingers),
        cmocka_unit_test(a_restarted_member_gets_its_old_shard_which_lingers),
        cmocka_unit_test(a_member_that_reaches_nobody_starts_alone_after_a_bounded_wait),
        cmocka_unit_test(time_spent_paused_does_not_count_against_others),
        cmocka_unit_test(a_member_that_slept_through_an_expiry_does_not_bring_the_shard_back),
        cmocka_unit_test(an_expired_shard_returns_on_a_higher_pulse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
