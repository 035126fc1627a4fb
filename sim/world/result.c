#include "world/result.h"

#include <string.h>

void sim_tally_fault(sim_tally *tally, const char *kind, uint64_t count)
{
    size_t at = 0;
    while (at < tally->fault_kind_count && strcmp(tally->faults[at].kind, kind) < 0) {
        at++;
    }
    if (at == tally->fault_kind_count || strcmp(tally->faults[at].kind, kind) != 0) {
        NACRE_ASSERT(tally->fault_kind_count < SIM_FAULT_KINDS_MAX);
        memmove(&tally->faults[at + 1], &tally->faults[at], (tally->fault_kind_count++ - at) * sizeof *tally->faults);
        tally->faults[at].kind = kind;
        tally->faults[at].count = 0;
    }
    tally->faults[at].count += count;
}

void sim_tally_add(sim_tally *sum, const sim_tally *more)
{
    sum->events += more->events;
    sum->operations += more->operations;
    sum->simulated_ms += more->simulated_ms;
    for (size_t i = 0; i < more->fault_kind_count; i++) {
        sim_tally_fault(sum, more->faults[i].kind, more->faults[i].count);
    }
}
