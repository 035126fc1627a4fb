#include "draft/draft.h"

#include <inttypes.h>

#include <nacre/hash.h>

/* Small limits make common what would be rare: full windows, constant snapshots, a new segment every few writes. */
static const struct {
    unsigned percent; /* of the seeds */
    const char *settings;
} VARIATIONS[] = {
    {50, "latency={1-20}ms"},
    {50, "disk={1-20}ms"},
    {10, "window={200-4000}"},
    {15, "reads={strict|strict|local}"},
    {2, "secret=yes"},
    {40, "election-min={200|250|300}ms election-max={350|450|600}ms"},
    {50, "message-entries={1|1|1|2|3}"},
    {15, "message-bytes={50-1000}"},
    {30, "inflight-messages={1-4}"},
    {30, "inflight-bytes={50-2000}"},
    {30, "write-bytes={1-500}"},
    {20, "apply-entries={1-3}"},
    {50, "retained-bytes={1-4000} chunk-bytes={500-20000} snapshot-timeout={600-3000}ms"},
    {10, "retained-bytes={1-1000} log-bytes={2000-8000} snapshot-timeout={600-3000}ms"},
    {30, "segment-bytes={32768|65536}"},
    {40, "checkpoint={100-5000}ms"},
    {10, "checkpoint-bytes={200-1000} unsaved-bytes={1000-8000}"},
    {5, "proposals={2-4} waiting-reads={2-4}"},
    {20, "learner-expiry={2-10}s"},
    {5, "queue-bytes={30000-60000}"},
    {30, "cut-off-move={1-4}s"},
    {10, "session-idle={1-5}s"},
};

static sim_draft stream(sim_draft draft, uint64_t seed, uint64_t number)
{
    draft.random = nacre_random_seeded(nacre_hash_u64(seed, number));
    return draft;
}

static void draft_settings(sim_draft *draft)
{
    for (size_t i = 0; i < NACRE_COUNT(VARIATIONS); i++) {
        if (nacre_random_chance(&draft->random, VARIATIONS[i].percent, 100)) {
            sim_draft_step(draft, "set %s", VARIATIONS[i].settings);
        }
    }
}

static void draft_cluster(sim_draft *draft)
{
    if (draft->size == 1 && !sim_one_in(draft, 3)) {
        sim_draft_step(draft, "standalone");
    } else {
        sim_draft_step(draft, "cluster %u{||| forming}", draft->size);
    }
}

static void draft_ending(sim_draft *draft)
{
    sim_draft_step(draft, "repair majority");
    sim_draft_step(draft, "expect progress within 30s");
    sim_draft_step(draft, "repair all");
    sim_draft_step(draft, "wait until 30s and 200 operations");
    sim_draft_step(draft, "quiet");
    sim_draft_step(draft, "settle");
    sim_draft_step(draft, "expect progress via all within 30s");
}

void sim_draft_plan(uint64_t seed, nacre_buf *text)
{
    static const unsigned SIZES[] = {1, 3, 3, 3, 3, 3, 4, 4, 5, 5};
    sim_draft draft = stream((sim_draft){.text = text}, seed, 0);
    draft.size = SIZES[sim_draw(&draft, 0, NACRE_COUNT(SIZES) - 1)];
    sim_draft drafts[SIM_PARTS_MAX];
    sim_draft_step(&draft, "seed %" PRIu64, seed);
    draft_settings(&draft);
    for (size_t i = 0; sim_parts[i] != NULL; i++) {
        drafts[i] = stream(draft, seed, 2 + i);
        if (sim_parts[i]->draft_settings != NULL) {
            sim_parts[i]->draft_settings(&drafts[i]);
        }
    }
    draft_cluster(&draft);
    for (size_t i = 0; sim_parts[i] != NULL; i++) {
        if (sim_parts[i]->draft_clients != NULL) {
            sim_parts[i]->draft_clients(&drafts[i]);
        }
    }
    sim_storm storm = sim_storm_begin(stream(draft, seed, 1));
    for (unsigned elapsed_ms = 0; elapsed_ms < SIM_STORM_MS; elapsed_ms += sim_storm_strike(&storm)) {
        for (size_t i = 0; sim_parts[i] != NULL; i++) {
            if (sim_parts[i]->draft_interlude != NULL && sim_one_in(&drafts[i], 8)) {
                sim_parts[i]->draft_interlude(&drafts[i]);
            }
        }
    }
    sim_storm_end(&storm);
    draft_ending(&draft);
}
