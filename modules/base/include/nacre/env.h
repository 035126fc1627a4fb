/* What a host lends to the modules that it runs: time, a log, threads and entropy. */
#ifndef NACRE_ENV_H
#define NACRE_ENV_H

#include <nacre/loop.h>
#include <nacre/str.h>

typedef enum nacre_level {
    NACRE_DEBUG,
    NACRE_INFO,
    NACRE_WARN,
    NACRE_ERROR
} nacre_level;

/* The log and store lanes each run one job at a time, and complete them in the order submitted. */
typedef enum nacre_lane {
    NACRE_LANE_LOG,
    NACRE_LANE_STORE,
    NACRE_LANE_POOL,
    NACRE_LANE_COUNT
} nacre_lane;

/* Blocking work, embedded in a struct that holds its inputs and results. Submitters bound how many they have out. */
typedef struct nacre_job {
    /* Runs off the loop. It touches only the job, immutable bytes, and what belongs to its lane. */
    void (*work)(struct nacre_job *job);
    /* Runs on the loop afterwards, in a later turn. */
    void (*done)(struct nacre_job *job);
    /* Runs in place of `done` when the host stops first, whether or not `work` ran, and before the submitter is
     * freed. It only releases the job. */
    void (*discard)(struct nacre_job *job);
    nacre_link link; /* the host's */
} nacre_job;

/* How busy the whole machine is. It is only shown to operators, and decides nothing. */
typedef struct nacre_system_load {
    double load; /* the load average over a minute */
    double cpu;  /* the share in use since the last reading, from 0 to 1 */
    double mem;  /* the share in use, from 0 to 1 */
} nacre_system_load;

/* Outlives the modules that it is given to. */
typedef struct nacre_env {
    nacre_loop *loop;
    nacre_level log_level;
    void *context;
    /* `message` may hold any bytes, since it quotes clients; the host escapes it. */
    void (*log)(void *context, nacre_level level, nacre_str message);
    void (*submit)(void *context, nacre_lane lane, nacre_job *job);
    /* Unpredictable on a real host, seeded in the simulator. Slow: seed a nacre_random from it for frequent draws. */
    void (*entropy)(void *context, void *data, size_t size);
    /* Optional: asks the host to change `log_level`. */
    void (*set_log_level)(void *context, nacre_level level);
    /* Optional. */
    nacre_system_load (*system_load)(void *context);
} nacre_env;

/* On the loop only. */
void nacre_log(const nacre_env *env, nacre_level level, const char *format, ...) NACRE_PRINTF(3, 4);
void nacre_log_set_level(const nacre_env *env, nacre_level level);
uint64_t nacre_entropy_u64(const nacre_env *env);
/* All zeros on a host that does not tell. */
nacre_system_load nacre_load_of(const nacre_env *env);

#endif
