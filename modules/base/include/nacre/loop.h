/* Time as data: the timers and the end-of-turn work of one single-threaded program.
 *
 * The host, real or simulated, repeats a turn:
 *
 *     nacre_loop_advance(loop, now);         time arrives as an argument
 *     ...                                    inputs: bytes received, jobs completed
 *     deadline = nacre_loop_finish(loop);    timers fire, output is flushed, the next deadline leaves
 */
#ifndef NACRE_LOOP_H
#define NACRE_LOOP_H

#include <nacre/list.h>

#define NACRE_NEVER UINT64_MAX

typedef struct nacre_time {
    uint64_t monotonic_ms; /* never goes back; every timer and deadline is on this scale */
    uint64_t wall_ms;      /* since 1970; may step either way */
} nacre_time;

typedef struct nacre_loop nacre_loop;

/* Embed a timer, zeroed but for `fire`, and find its owner with NACRE_OWNER. Stop it before freeing the owner. */
typedef struct nacre_timer {
    void (*fire)(struct nacre_timer *timer);
    size_t position; /* private */
} nacre_timer;

/* Work for the end of the turn, embedded like a timer. Urgent tasks run before the others. */
typedef struct nacre_task {
    void (*run)(struct nacre_task *task);
    bool urgent;
    nacre_link link; /* private */
} nacre_task;

nacre_loop *nacre_loop_new(nacre_time now);
void nacre_loop_free(nacre_loop *loop);

/* May be called several times in a turn. */
void nacre_loop_advance(nacre_loop *loop, nacre_time now);

/* Fires due timers, in order of deadline and then of starting, and runs tasks until none is left. A timer started
 * meanwhile waits for the next turn, as do those past a fixed cap. Returns the next deadline, or NACRE_NEVER; one that
 * is not after now asks for another turn at once. */
uint64_t nacre_loop_finish(nacre_loop *loop);

uint64_t nacre_loop_now_ms(const nacre_loop *loop);
uint64_t nacre_loop_wall_ms(const nacre_loop *loop);

/* Both move a timer that is running. A deadline of NACRE_NEVER stops it. A delay of 0 slices long work over turns. */
void nacre_timer_start(nacre_loop *loop, nacre_timer *timer, uint64_t delay_ms);
void nacre_timer_start_at(nacre_loop *loop, nacre_timer *timer, uint64_t deadline_ms);
void nacre_timer_stop(nacre_loop *loop, nacre_timer *timer);

static inline bool nacre_timer_running(const nacre_timer *timer)
{
    return timer->position != 0;
}

/* Runs `task` once at the end of this turn, however often it is deferred before then. */
void nacre_task_defer(nacre_loop *loop, nacre_task *task);
void nacre_task_cancel(nacre_loop *loop, nacre_task *task);

#endif
