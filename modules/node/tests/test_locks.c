#include "rig.h"

static void note_done(rig_call *call, const nacre_reply *reply)
{
    call->seen[0] = reply->lock.done ? 'y' : 'n';
}

static bool ask(rig *r, size_t index, const nacre_operation *operation, const char *key, int64_t lease_ms)
{
    rig_call call = {.request = {.operation = operation, .lock = {nacre_str_of(key), lease_ms}}, .inspect = note_done};
    assert_ok(rig_run(r, index, &call));
    return call.seen[0] == 'y';
}

static bool acquire(rig *r, size_t index, int64_t lease_ms)
{
    return ask(r, index, &nacre_op_lock_acquire, "job", lease_ms);
}

TEST(a_lock_is_exclusive_across_members_and_anyone_may_release_it)
{
    rig *r = rig_open(3, NULL);
    assert_true(acquire(r, 0, 5000));
    assert_false(acquire(r, 0, 5000));
    assert_false(acquire(r, 1, 5000));
    assert_true(ask(r, 1, &nacre_op_lock_acquire, "another", 5000));
    assert_true(ask(r, 2, &nacre_op_lock_release, "job", 0));
    assert_false(ask(r, 2, &nacre_op_lock_release, "job", 0));
    assert_true(acquire(r, 1, 5000));
    rig_close(r);
}

TEST(a_lease_lasts_as_long_as_asked_within_the_default_and_the_cap)
{
    static const int64_t cases[][2] = {{700, 700}, {-1, 30000}, {INT64_MAX, 1800000}};
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        rig *r = rig_open(1, NULL);
        assert_true(acquire(r, 0, cases[i][0]));
        rig_wait(r, (uint64_t)cases[i][1]);
        assert_false(acquire(r, 0, 1));
        rig_wait(r, 2);
        assert_true(acquire(r, 0, 1));
        rig_close(r);
    }
}

TEST(neither_a_step_of_the_wall_clock_nor_a_restart_shortens_a_lease)
{
    rig *r = rig_open(1, NULL);
    nacre_loop *loop = r->fake.env.loop;
    assert_true(acquire(r, 0, 10000));
    nacre_loop_advance(loop, (nacre_time){nacre_loop_now_ms(loop), nacre_loop_wall_ms(loop) + 3600000});
    rig_wait(r, 3000);
    rig_kill(r, 0);
    rig_start(r, 0);
    rig_await_ready(r, 0);
    rig_wait(r, 6900);
    assert_false(acquire(r, 0, 1));
    rig_wait(r, 3200);
    assert_true(acquire(r, 0, 1));
    rig_close(r);
}

TEST(a_key_that_is_empty_or_too_long_is_refused)
{
    rig *r = rig_open(1, NULL);
    static const char zeros[1025] = {0};
    rig_call call = {.request.operation = &nacre_op_lock_acquire};
    assert_status(rig_run(r, 0, &call), NACRE_INVALID);
    call.request.lock.key = nacre_str_at(zeros, 1025);
    assert_status(rig_run(r, 0, &call), NACRE_INVALID);
    call.request.lock.key.size--;
    assert_ok(rig_run(r, 0, &call));
    rig_close(r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_is_exclusive_across_members_and_anyone_may_release_it),
        cmocka_unit_test(a_lease_lasts_as_long_as_asked_within_the_default_and_the_cap),
        cmocka_unit_test(neither_a_step_of_the_wall_clock_nor_a_restart_shortens_a_lease),
        cmocka_unit_test(a_key_that_is_empty_or_too_long_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
