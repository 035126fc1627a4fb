#include <nacre/loop.h>

#include <nacre/memory.h>

/* So that a burst of expiries cannot keep input, and with it Raft's heartbeats, waiting. */
enum {
    TIMERS_PER_TURN_MAX = 1024
};

typedef struct alarm {
    uint64_t deadline_ms;
    uint64_t sequence;
    nacre_timer *timer;
} alarm;

struct nacre_loop {
    nacre_time now;
    NACRE_ARRAY(alarm) heap; /* a timer's position is its index here + 1 */
    uint64_t sequence;
    nacre_list tasks[2]; /* by urgency */
};

nacre_loop *nacre_loop_new(nacre_time now)
{
    nacre_loop *loop = NACRE_NEW(nacre_loop);
    loop->now = now;
    return loop;
}

void nacre_loop_free(nacre_loop *loop)
{
    if (loop != NULL) {
        free(loop->heap.items);
        free(loop);
    }
}

void nacre_loop_advance(nacre_loop *loop, nacre_time now)
{
    NACRE_ASSERT(now.monotonic_ms >= loop->now.monotonic_ms);
    loop->now = now;
}

uint64_t nacre_loop_now_ms(const nacre_loop *loop)
{
    return loop->now.monotonic_ms;
}

uint64_t nacre_loop_wall_ms(const nacre_loop *loop)
{
    return loop->now.wall_ms;
}

static bool earlier(const alarm *a, const alarm *b)
{
    return a->deadline_ms != b->deadline_ms ? a->deadline_ms < b->deadline_ms : a->sequence < b->sequence;
}

static void place(nacre_loop *loop, size_t index, alarm placed)
{
    loop->heap.items[index] = placed;
    placed.timer->position = index + 1;
}

/* Fills the vacancy at `index` with `moved`, keeping the heap in order. */
static void settle(nacre_loop *loop, size_t index, alarm moved)
{
    const alarm *heap = loop->heap.items;
    while (index > 0 && earlier(&moved, &heap[(index - 1) / 2])) {
        place(loop, index, heap[(index - 1) / 2]);
        index = (index - 1) / 2;
    }
    for (size_t child = 2 * index + 1; child < loop->heap.count; child = 2 * index + 1) {
        child += child + 1 < loop->heap.count && earlier(&heap[child + 1], &heap[child]);
        if (!earlier(&heap[child], &moved)) {
            break;
        }
        place(loop, index, heap[child]);
        index = child;
    }
    place(loop, index, moved);
}

void nacre_timer_start(nacre_loop *loop, nacre_timer *timer, uint64_t delay_ms)
{
    uint64_t now_ms = loop->now.monotonic_ms;
    nacre_timer_start_at(loop, timer, now_ms + NACRE_MIN(delay_ms, NACRE_NEVER - now_ms));
}

void nacre_timer_start_at(nacre_loop *loop, nacre_timer *timer, uint64_t deadline_ms)
{
    NACRE_ASSERT(timer->fire != NULL);
    if (deadline_ms == NACRE_NEVER) {
        nacre_timer_stop(loop, timer);
        return;
    }
    /* A deadline in the past would overtake timers that have been due for longer. */
    alarm started = {NACRE_MAX(deadline_ms, loop->now.monotonic_ms), loop->sequence++, timer};
    if (!nacre_timer_running(timer)) {
        NACRE_APPEND(&loop->heap, started);
        timer->position = loop->heap.count;
    }
    settle(loop, timer->position - 1, started);
}

void nacre_timer_stop(nacre_loop *loop, nacre_timer *timer)
{
    if (!nacre_timer_running(timer)) {
        return;
    }
    size_t index = timer->position - 1;
    NACRE_ASSERT(index < loop->heap.count && loop->heap.items[index].timer == timer);
    timer->position = 0;
    if (index < --loop->heap.count) {
        settle(loop, index, loop->heap.items[loop->heap.count]);
    }
}

void nacre_task_defer(nacre_loop *loop, nacre_task *task)
{
    NACRE_ASSERT(task->run != NULL);
    if (!nacre_list_has(&loop->tasks[task->urgent], &task->link)) {
        nacre_list_append(&loop->tasks[task->urgent], &task->link);
    }
}

void nacre_task_cancel(nacre_loop *loop, nacre_task *task)
{
    if (nacre_list_has(&loop->tasks[task->urgent], &task->link)) {
        nacre_list_remove(&loop->tasks[task->urgent], &task->link);
    }
}

static void fire_timers(nacre_loop *loop)
{
    uint64_t started_before = loop->sequence;
    for (size_t fired = 0; fired < TIMERS_PER_TURN_MAX && loop->heap.count > 0; fired++) {
        alarm first = loop->heap.items[0];
        if (first.deadline_ms > loop->now.monotonic_ms || first.sequence >= started_before) {
            break;
        }
        nacre_timer_stop(loop, first.timer);
        first.timer->fire(first.timer);
    }
}

uint64_t nacre_loop_finish(nacre_loop *loop)
{
    fire_timers(loop);
    for (;;) {
        nacre_link *link = nacre_list_pop(&loop->tasks[loop->tasks[true].first != NULL]);
        if (link == NULL) {
            return loop->heap.count > 0 ? loop->heap.items[0].deadline_ms : NACRE_NEVER;
        }
        nacre_task *task = NACRE_OWNER(link, nacre_task, link);
        task->run(task);
    }
}
