/* The commands of nacre-sim. Each returns the exit status. */
#ifndef SIM_CLI_H
#define SIM_CLI_H

#include "cli/batch.h"

enum {
    SIM_EXIT_HELD = 0,
    SIM_EXIT_BROKEN = 1,
    SIM_EXIT_MISUSED = 2,
};

typedef struct sim_options {
    const char *program;
    bool has_seeds;
    uint64_t first;
    uint64_t last;
    unsigned jobs;
    const char *scenario;
    const char *mutant;
    bool json;
    bool trace;
} sim_options;

/* Prints the message, and returns SIM_EXIT_MISUSED. */
int sim_misused(const char *format, ...) NACRE_PRINTF(1, 2);

int sim_command_run(const sim_options *options);
int sim_command_mutants(const sim_options *options);

bool sim_mutant_exists(const char *name);

/* ---- report.c ---- */

/* Prints every line. */
extern sim_tracer sim_full_tracer;

/* Runs the seed of `batch` again, and prints the last events that bear on how it failed. */
void sim_report_events(sim_batch batch, uint64_t seed, const sim_verdict *verdict);
void sim_report_verdict(const sim_options *options, uint64_t seed, const sim_verdict *verdict);

#endif
