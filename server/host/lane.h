/* A queue of blocking jobs with threads of its own, which start when they are first needed. */
#ifndef HOST_LANE_H
#define HOST_LANE_H

#include <uv.h>

#include <nacre/env.h>

typedef struct lane lane;

/* `name` shows in the process list. With one thread, jobs run and complete in the order submitted. */
lane *lane_new(uv_loop_t *uv, nacre_loop *loop, const char *name, size_t threads_max);

/* Waits for the jobs that are running, then discards every job. The memory goes when `uv` next runs. */
void lane_close(lane *self);

void lane_submit(lane *self, nacre_job *job);

/* Takes back a job of this lane that no thread has begun, and says whether it did. */
bool lane_withdraw(lane *self, nacre_job *job);

#endif
