#include "host/lane.h"

#include <pthread.h>

#include <nacre/memory.h>

#include "host/clock.h"

struct lane {
    nacre_loop *loop;
    const char *name;
    uv_async_t wake;
    uv_thread_t *threads;
    size_t thread_count;
    size_t threads_max;
    size_t jobs_out; /* submitted, and not yet done */

    uv_mutex_t mutex; /* guards the rest */
    uv_cond_t submitted;
    nacre_list waiting;
    nacre_list finished;
    bool closing;
};

static nacre_job *pop_job(nacre_list *jobs)
{
    nacre_link *link = nacre_list_pop(jobs);
    return link != NULL ? NACRE_OWNER(link, nacre_job, link) : NULL;
}

/* NULL once the lane closes. */
static nacre_job *await_job(lane *self)
{
    uv_mutex_lock(&self->mutex);
    while (!self->closing && self->waiting.first == NULL) {
        uv_cond_wait(&self->submitted, &self->mutex);
    }
    nacre_job *job = self->closing ? NULL : pop_job(&self->waiting);
    uv_mutex_unlock(&self->mutex);
    return job;
}

static void run_thread(void *argument)
{
    lane *self = argument;
    pthread_setname_np(pthread_self(), self->name);
    for (nacre_job *job; (job = await_job(self)) != NULL;) {
        job->work(job);
        uv_mutex_lock(&self->mutex);
        nacre_list_append(&self->finished, &job->link);
        uv_mutex_unlock(&self->mutex);
        uv_async_send(&self->wake);
    }
}

static void complete_jobs(uv_async_t *wake)
{
    lane *self = wake->data;
    uv_mutex_lock(&self->mutex);
    nacre_list finished = self->finished;
    self->finished = (nacre_list){0};
    uv_mutex_unlock(&self->mutex);

    nacre_loop_advance(self->loop, clock_now());
    for (nacre_job *job; (job = pop_job(&finished)) != NULL;) {
        self->jobs_out--;
        job->done(job);
    }
}

lane *lane_new(uv_loop_t *uv, nacre_loop *loop, const char *name, size_t threads_max)
{
    lane *self = NACRE_NEW(lane);
    self->loop = loop;
    self->name = name;
    self->threads = nacre_resize(NULL, threads_max, sizeof *self->threads);
    self->threads_max = threads_max;
    NACRE_ASSERT(uv_mutex_init(&self->mutex) == 0);
    NACRE_ASSERT(uv_cond_init(&self->submitted) == 0);
    NACRE_ASSERT(uv_async_init(uv, &self->wake, complete_jobs) == 0);
    self->wake.data = self;
    return self;
}

static void free_lane(uv_handle_t *wake)
{
    lane *self = wake->data;
    uv_cond_destroy(&self->submitted);
    uv_mutex_destroy(&self->mutex);
    free(self->threads);
    free(self);
}

void lane_close(lane *self)
{
    uv_mutex_lock(&self->mutex);
    self->closing = true;
    uv_cond_broadcast(&self->submitted);
    uv_mutex_unlock(&self->mutex);
    for (size_t i = 0; i < self->thread_count; i++) {
        uv_thread_join(&self->threads[i]);
    }
    for (nacre_job *job; (job = pop_job(&self->finished)) != NULL || (job = pop_job(&self->waiting)) != NULL;) {
        job->discard(job);
    }
    uv_close((uv_handle_t *)&self->wake, free_lane);
}

void lane_submit(lane *self, nacre_job *job)
{
    NACRE_ASSERT(!self->closing);

    job->link = (nacre_link){0};
    uv_mutex_lock(&self->mutex);
    nacre_list_append(&self->waiting, &job->link);
    uv_mutex_unlock(&self->mutex);
    uv_cond_signal(&self->submitted);

    self->jobs_out++;
    if (self->thread_count < NACRE_MIN(self->jobs_out, self->threads_max)) {
        /* Having no room for a thread is like having no memory. */
        NACRE_ASSERT(uv_thread_create(&self->threads[self->thread_count], run_thread, self) == 0);
        self->thread_count++;
    }
}

bool lane_withdraw(lane *self, nacre_job *job)
{
    uv_mutex_lock(&self->mutex);
    const nacre_link *link = self->waiting.first;
    while (link != NULL && link != &job->link) {
        link = link->next;
    }
    if (link != NULL) {
        nacre_list_remove(&self->waiting, &job->link);
        self->jobs_out--;
    }
    uv_mutex_unlock(&self->mutex);
    return link != NULL;
}
