/* A nacre_env for tests: time moves and jobs run only when the test says so. */
#ifndef NACRE_FAKE_ENV_H
#define NACRE_FAKE_ENV_H

#include <nacre/buf.h>
#include <nacre/env.h>
#include <nacre/random.h>

typedef struct fake_env {
    nacre_env env;
    nacre_random random;
    nacre_buf log; /* a line per message */
    nacre_list jobs[NACRE_LANE_COUNT];
    bool stalled[NACRE_LANE_COUNT]; /* a stalled lane keeps its jobs */
} fake_env;

static inline void fake_env_log(void *context, nacre_level level, nacre_str message)
{
    (void)level;
    nacre_buf_printf(&((fake_env *)context)->log, "%.*s\n", NACRE_SHOW(message));
}

static inline void fake_env_submit(void *context, nacre_lane lane, nacre_job *job)
{
    nacre_list_append(&((fake_env *)context)->jobs[lane], &job->link);
}

static inline void fake_env_entropy(void *context, void *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)data)[i] = (uint8_t)nacre_random_next(&((fake_env *)context)->random);
    }
}

static inline void fake_env_open(fake_env *fake, uint64_t seed)
{
    *fake = (fake_env){.random = nacre_random_seeded(seed)};
    fake->env = (nacre_env){
        .loop = nacre_loop_new((nacre_time){.monotonic_ms = 1000, .wall_ms = 1700000000000}),
        .log_level = NACRE_INFO,
        .context = fake,
        .log = fake_env_log,
        .submit = fake_env_submit,
        .entropy = fake_env_entropy,
    };
}

/* Call before freeing what submitted them. */
static inline void fake_env_discard_jobs(fake_env *fake)
{
    for (size_t lane = 0; lane < NACRE_LANE_COUNT; lane++) {
        for (nacre_link *link; (link = nacre_list_pop(&fake->jobs[lane])) != NULL;) {
            nacre_job *job = NACRE_OWNER(link, nacre_job, link);
            job->discard(job);
        }
    }
}

static inline void fake_env_close(fake_env *fake)
{
    nacre_loop_free(fake->env.loop);
    nacre_buf_free(&fake->log);
}

/* Runs turns and jobs until nothing is left to do at this instant. Returns the next deadline. */
static inline uint64_t fake_env_settle(fake_env *fake)
{
    for (;;) {
        uint64_t deadline_ms = nacre_loop_finish(fake->env.loop);
        bool idle = deadline_ms > nacre_loop_now_ms(fake->env.loop);
        for (size_t lane = 0; lane < NACRE_LANE_COUNT; lane++) {
            nacre_link *link = fake->stalled[lane] ? NULL : nacre_list_pop(&fake->jobs[lane]);
            if (link != NULL) {
                nacre_job *job = NACRE_OWNER(link, nacre_job, link);
                job->work(job);
                job->done(job);
                idle = false;
            }
        }
        if (idle) {
            return deadline_ms;
        }
    }
}

/* Lets `duration_ms` pass, stopping at each deadline on the way. */
static inline void fake_env_wait(fake_env *fake, uint64_t duration_ms)
{
    nacre_loop *loop = fake->env.loop;
    for (uint64_t deadline_ms = fake_env_settle(fake); duration_ms > 0; deadline_ms = fake_env_settle(fake)) {
        uint64_t step_ms = NACRE_MIN(duration_ms, deadline_ms - nacre_loop_now_ms(loop));
        nacre_loop_advance(loop, (nacre_time){nacre_loop_now_ms(loop) + step_ms, nacre_loop_wall_ms(loop) + step_ms});
        duration_ms -= step_ms;
    }
}

#endif
