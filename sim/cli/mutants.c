/* nacre-sim mutants: plants each known fault in turn, and tries seeds until a checker objects. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/cli.h"

enum {
    SEEDS_MAX = 20000
};

/* Every name that a module gives to NACRE_MUTANT. */
static const char *const MUTANTS[] = {
    /* Elections */
    "commit-older-term",
    "prevote-forgets-vote",
    "vote-before-durable",
    "vote-despite-failed-save",
    "snapshot-clears-vote",
    /* Replication */
    "commit-past-sent",
    "ack-unmatched",
    "ack-old-term-write",
    "trust-overwritten-write",
    "lone-voter-skips-sync",
    "read-before-term-commit",
    "old-heartbeat-confirms-read",
    "change-before-term-commit",
    "overlapping-changes",
    "inflight-survives-reset",
    "append-from-compacted",
    "snapshot-blocks-next",
    /* Storage */
    "applied-index-apart",
    "no-directory-sync",
    "torn-tail-is-corruption",
    /* Configs */
    "blind-forward-retry",
    "listen-after-compare",
    "push-forgets-change",
    /* Locks */
    "expiry-ends-later-grant",
    /* The registry */
    "replica-keeps-revision",
    "removes-foreign-records",
    "late-delta-overwrites",
    "relay-refreshes-pulse",
    "serves-before-sync",
};

typedef struct hunt {
    bool caught;
    uint64_t seed;
    sim_verdict verdict;
} hunt;

bool sim_mutant_exists(const char *name)
{
    for (size_t i = 0; i < NACRE_COUNT(MUTANTS); i++) {
        if (strcmp(name, MUTANTS[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* A module's own assert says nothing about the checkers. */
static bool on_failure(void *context, uint64_t seed, const sim_verdict *verdict)
{
    hunt *self = context;
    if (strcmp(verdict->rule, "assert") != 0 && strcmp(verdict->rule, "crash") != 0 &&
        (!self->caught || seed < self->seed)) {
        *self = (hunt){true, seed, *verdict};
    }
    return !self->caught;
}

/* The lowest seed that fails with the fault, and passes without it. */
static hunt find_seed(const char *mutant, uint64_t first, uint64_t last, unsigned jobs)
{
    for (;;) {
        hunt found = {0};
        sim_batch_run(&(sim_batch){
            .first = first, .last = last, .jobs = jobs, .mutant = mutant, .failed = on_failure, .context = &found});
        if (!found.caught ||
            sim_batch_run(&(sim_batch){.first = found.seed, .last = found.seed, .jobs = 1}).failures == 0) {
            return found;
        }
        if (found.seed == last) {
            return (hunt){0};
        }
        first = found.seed + 1;
    }
}

int sim_command_mutants(const sim_options *options)
{
    uint64_t first = options->has_seeds ? options->first : 1;
    uint64_t last = options->has_seeds ? options->last : SEEDS_MAX;
    nacre_buf json = {0};
    int status = SIM_EXIT_HELD;
    for (size_t i = 0; i < NACRE_COUNT(MUTANTS); i++) {
        const char *name = MUTANTS[i];
        if (options->mutant != NULL && strcmp(options->mutant, name) != 0) {
            continue;
        }
        hunt found = find_seed(name, first, last, options->jobs);
        uint64_t tried = (found.caught ? found.seed : last) - first + 1;
        nacre_buf_printf(&json, "%s{\"name\": \"%s\", \"seeds_tried\": %" PRIu64, json.size > 0 ? ", " : "", name,
                         tried);
        if (found.caught) {
            printf("%-28s caught by %-24s on seed %" PRIu64 "\n", name, found.verdict.rule, found.seed);
            nacre_buf_printf(&json, ", \"seed\": %" PRIu64 ", \"checker\": \"%s\"}", found.seed, found.verdict.rule);
        } else {
            printf("%-28s ESCAPED %" PRIu64 " seeds\n", name, tried);
            nacre_buf_add_text(&json, ", \"seed\": null, \"checker\": null}");
            status = SIM_EXIT_BROKEN;
        }
    }
    if (options->json) {
        printf("{\"mutants\": [%.*s]}\n", NACRE_SHOW(nacre_buf_str(&json)));
    }
    nacre_buf_free(&json);
    return status;
}
