#include "fake_env.h"
#include "testing.h"

typedef struct probe {
    nacre_timer timer;
    nacre_task task;
    fake_env *fake;
    char name;
    uint64_t due_ms;
    size_t fired;
} probe;

static void count_firing(nacre_timer *timer)
{
    probe *self = NACRE_OWNER(timer, probe, timer);
    assert_int_equal(nacre_loop_now_ms(self->fake->env.loop), self->due_ms);
    self->due_ms = 0;
    self->fired++;
}

static void fire_and_restart(nacre_timer *timer)
{
    probe *self = NACRE_OWNER(timer, probe, timer);
    nacre_buf_add_char(&self->fake->log, self->name);
    nacre_timer_start(self->fake->env.loop, timer, 0);
}

static void run_named(nacre_task *task)
{
    probe *self = NACRE_OWNER(task, probe, task);
    nacre_buf_add_char(&self->fake->log, self->name);
}

TEST(timers_fire_exactly_at_their_last_deadline)
{
    fake_env fake;
    fake_env_open(&fake, 1);
    probe probes[50];
    for (size_t i = 0; i < NACRE_COUNT(probes); i++) {
        probes[i] = (probe){.timer.fire = count_firing, .fake = &fake};
    }
    for (int step = 0; step < 5000; step++) {
        probe *chosen = &probes[nacre_random_below(&fake.random, NACRE_COUNT(probes))];
        uint64_t delay_ms = nacre_random_below(&fake.random, 200);
        nacre_timer_start(fake.env.loop, &chosen->timer, delay_ms < 150 ? delay_ms : NACRE_NEVER);
        chosen->due_ms = delay_ms < 150 ? nacre_loop_now_ms(fake.env.loop) + delay_ms : 0;
        fake_env_wait(&fake, nacre_random_below(&fake.random, 3));
    }
    fake_env_wait(&fake, 200);
    for (size_t i = 0; i < NACRE_COUNT(probes); i++) {
        assert_true(probes[i].fired > 0 && probes[i].due_ms == 0);
    }
    assert_true(nacre_loop_finish(fake.env.loop) == NACRE_NEVER);
    fake_env_close(&fake);
}

TEST(a_turn_runs_due_timers_once_then_urgent_tasks_then_the_rest)
{
    fake_env fake;
    fake_env_open(&fake, 1);
    nacre_loop *loop = fake.env.loop;
    probe probes[5];
    for (size_t i = 0; i < NACRE_COUNT(probes); i++) {
        probes[i] = (probe){.timer.fire = fire_and_restart,
                            .task = {.run = run_named, .urgent = i == 3},
                            .fake = &fake,
                            .name = "abcde"[i]};
    }
    for (size_t i = 0; i < 6; i++) {
        nacre_task_defer(loop, &probes[2 + i % 3].task);
    }
    nacre_task_cancel(loop, &probes[4].task);
    nacre_timer_start(loop, &probes[0].timer, 0);
    nacre_timer_start_at(loop, &probes[1].timer, 0);
    assert_int_equal(nacre_loop_finish(loop), nacre_loop_now_ms(loop));
    assert_str(nacre_buf_str(&fake.log), "abdc");
    fake_env_close(&fake);
}

TEST(the_log_drops_lines_below_its_level)
{
    fake_env fake;
    fake_env_open(&fake, 1);
    nacre_log(&fake.env, NACRE_DEBUG, "hidden");
    nacre_log(&fake.env, NACRE_INFO, "shown %d", 1);
    assert_str(nacre_buf_str(&fake.log), "shown 1\n");
    fake_env_close(&fake);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timers_fire_exactly_at_their_last_deadline),
        cmocka_unit_test(a_turn_runs_due_timers_once_then_urgent_tasks_then_the_rest),
        cmocka_unit_test(the_log_drops_lines_below_its_level),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
