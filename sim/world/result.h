/* What a run leaves behind. A forked process fills it in shared memory, so it points only to string literals. */
#ifndef SIM_RESULT_H
#define SIM_RESULT_H

#include "check/verdict.h"

enum {
    SIM_FAULT_KINDS_MAX = 48
};

typedef struct sim_tally {
    uint64_t events;
    uint64_t operations;
    uint64_t simulated_ms;
    size_t fault_kind_count;
    struct {
        const char *kind;
        uint64_t count;
    } faults[SIM_FAULT_KINDS_MAX];
} sim_tally;

typedef struct sim_result {
    sim_verdict verdict;
    uint64_t trace_hash;
    sim_tally tally;
} sim_result;

void sim_tally_fault(sim_tally *tally, const char *kind, uint64_t count);
void sim_tally_add(sim_tally *sum, const sim_tally *more);

#endif
