/* Random writes, checkpoints and faults. After any crash the log must be as some write left it, and no earlier write
 * than the last one acknowledged. */
#include "rig.h"

#include <inttypes.h>

#include <nacre/memory.h>

enum {
    SEED_COUNT = 300,
    STEP_COUNT = 400,
    INDEX_MAX = 3 * STEP_COUNT,
    WRITES_OUT_MAX = 8,
};

/* The log as one write leaves it. An entry is known by its term and by the number that its payload starts with. */
typedef struct outcome {
    uint64_t term;
    uint64_t vote;
    uint64_t last_index;
    struct {
        uint32_t term;
        uint32_t number;
    } entries[INDEX_MAX + 1];
} outcome;

typedef struct trial {
    rig *test;
    uint64_t seed;
    nacre_random random;
    outcome outcomes[WRITES_OUT_MAX + 1]; /* by token, in a ring */
    uint64_t checkpoint_index;            /* entries up to here are not replaced */
    uint32_t last_number;
    uint64_t last_term;
} trial;

static outcome *outcome_of(trial *run, uint64_t token)
{
    return &run->outcomes[token % NACRE_COUNT(run->outcomes)];
}

static outcome *next_outcome(trial *run)
{
    outcome *next = outcome_of(run, run->test->last_token + 1);
    *next = *outcome_of(run, run->test->last_token);
    next->term = run->test->term;
    next->vote = run->test->vote;
    return next;
}

static void write_entries(trial *run)
{
    rig *test = run->test;
    nacre_wal_entry entries[3];
    nacre_wal_write write = {.first_index = test->last_index + 1, .entries = entries};
    if (nacre_random_chance(&run->random, 1, 6)) {
        test->term = ++run->last_term;
        test->vote = nacre_random_below(&run->random, 4);
        write.first_index = nacre_random_between(&run->random, run->checkpoint_index + 1, test->last_index + 1);
    }
    outcome *next = next_outcome(run);
    write.entry_count = nacre_random_below(&run->random, NACRE_COUNT(entries) + 1);
    for (size_t i = 0; i < write.entry_count; i++) {
        size_t size_max = nacre_random_chance(&run->random, 1, 40) ? 100000 : 3000;
        size_t size = nacre_random_between(&run->random, 4, size_max);
        uint8_t *payload = NULL;
        entries[i] = (nacre_wal_entry){.term = test->term, .payload = nacre_bytes_new(size, &payload)};
        nacre_put_be(memset(payload, 'x', size), ++run->last_number, 4);
        next->entries[write.first_index + i].term = (uint32_t)test->term;
        next->entries[write.first_index + i].number = run->last_number;
    }
    rig_submit(test, write);
    next->last_index = test->last_index;
    for (size_t i = 0; i < write.entry_count; i++) {
        nacre_bytes_unref(entries[i].payload);
    }
}

/* These return false if the process has to end. */
static bool take_checkpoint(trial *run)
{
    rig *test = run->test;
    if (test->written_token != test->last_token) {
        return true;
    }
    uint64_t index = nacre_random_between(&run->random, run->checkpoint_index, test->last_index);
    nacre_status status = rig_commit(test, index, outcome_of(run, test->last_token)->entries[index].term, "");
    if (status == NACRE_OK) {
        run->checkpoint_index = index;
        nacre_wal_compact(test->wal, index);
    }
    return status != NACRE_IO;
}

/* A checkpoint from a term that the log has never seen. */
static bool install_snapshot(trial *run)
{
    rig *test = run->test;
    uint64_t index = nacre_random_between(&run->random, run->checkpoint_index + 1, test->last_index + 3);
    uint64_t term = ++run->last_term;
    nacre_status status = rig_commit(test, index, term, "");
    if (status == NACRE_OK) {
        run->checkpoint_index = index;
        nacre_wal_compact(test->wal, index);
        outcome *next = next_outcome(run);
        next->last_index = index;
        next->entries[index].term = (uint32_t)term;
        rig_submit(test, (nacre_wal_write){.reset_index = index});
    }
    return status != NACRE_IO;
}

static bool run_job(trial *run)
{
    fake_env *fake = &run->test->fake;
    uint64_t now_ms = nacre_loop_now_ms(fake->env.loop) + nacre_random_below(&run->random, 120);
    nacre_loop_advance(fake->env.loop, (nacre_time){now_ms, now_ms});
    nacre_loop_finish(fake->env.loop);
    nacre_link *link = nacre_list_pop(&fake->jobs[NACRE_LANE_LOG]);
    if (link == NULL) {
        return true;
    }
    nacre_job *job = NACRE_OWNER(link, nacre_job, link);
    job->work(job);
    bool dead = sim_disk_dead(run->test->model);
    (dead ? job->discard : job->done)(job);
    return !dead && !run->test->closed;
}

static bool was_recovered(const rig *test, const outcome *candidate)
{
    nacre_checkpoint checkpoint = nacre_store_checkpoint(test->store);
    bool meets =
        candidate->last_index >= checkpoint.index && candidate->entries[checkpoint.index].term == checkpoint.term;
    bool same = test->term == candidate->term && test->vote == candidate->vote &&
                test->last_index == (meets ? candidate->last_index : checkpoint.index);
    for (size_t i = 0; same && i < test->recovered.entry_count; i++) {
        const nacre_wal_entry *entry = &test->recovered.entries[i];
        same = entry->term == candidate->entries[checkpoint.index + 1 + i].term &&
               nacre_get_be(nacre_bytes_str(entry->payload).data, 4) ==
                   candidate->entries[checkpoint.index + 1 + i].number;
    }
    return same;
}

static void arm(trial *run)
{
    uint64_t count = nacre_random_between(&run->random, 1, 12);
    uint64_t moment = nacre_random_below(&run->random, 4);
    if (moment <= SIM_DISK_INSIDE_SYNC) {
        sim_disk_die_at(run->test->model, (sim_disk_moment)moment, moment == SIM_DISK_AFTER_RENAME ? 1 : count);
    } else {
        sim_disk_fail_at(run->test->model, count);
    }
}

static void crash_and_check(trial *run)
{
    rig *test = run->test;
    uint64_t token = test->written_token;
    for (nacre_status status = NACRE_IO; status != NACRE_OK;) {
        rig_kill(test);
        (nacre_random_chance(&run->random, 1, 3) ? sim_disk_crash : sim_disk_lose_power)(test->model);
        if (nacre_random_chance(&run->random, 1, 2)) {
            arm(run);
        }
        status = rig_start(test);
        if (status != NACRE_OK && status != NACRE_IO) {
            fail_msg("seed %" PRIu64 ": %s", run->seed, test->error.message);
        }
    }
    while (!was_recovered(test, outcome_of(run, token))) {
        if (++token > test->last_token) {
            fail_msg("seed %" PRIu64 ": the log is not as any write since the last acknowledged left it", run->seed);
        }
    }
    nacre_checkpoint checkpoint = nacre_store_checkpoint(test->store);
    assert_true(checkpoint.index >= run->checkpoint_index);
    run->checkpoint_index = checkpoint.index;
    outcome *now = memmove(outcome_of(run, test->last_token), outcome_of(run, token), sizeof *now);
    now->last_index = test->last_index;
    now->entries[checkpoint.index].term = (uint32_t)checkpoint.term;
}

static bool take_step(trial *run)
{
    rig *test = run->test;
    uint64_t choice = nacre_random_below(&run->random, 100);
    if (choice < 50 || test->last_token - test->written_token == WRITES_OUT_MAX) {
        return run_job(run);
    }
    if (choice < 78) {
        write_entries(run);
    } else if (choice < 90) {
        return take_checkpoint(run);
    } else if (choice < 92) {
        return install_snapshot(run);
    } else if (choice < 95) {
        sim_disk_set_full(test->model, nacre_random_chance(&run->random, 1, 4));
    } else if (choice < 99) {
        arm(run);
    }
    return choice < 99;
}

TEST(no_acknowledged_write_is_lost)
{
    uint64_t torn_sectors = 0;
    uint64_t undone_changes = 0;
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        trial *run = NACRE_NEW(trial);
        run->test = rig_new(seed);
        run->seed = seed;
        run->random = nacre_random_seeded(~seed);
        for (size_t step = 0; step < STEP_COUNT; step++) {
            if (!take_step(run)) {
                crash_and_check(run);
            }
        }
        crash_and_check(run);

        /* On a sound disk, the log gets on with its work. */
        sim_disk_set_full(run->test->model, false);
        rig_reboot(run->test);
        rig_write(run->test, "last");

        sim_disk_counts counts = sim_disk_count(run->test->model);
        torn_sectors += NACRE_MIN(counts.sectors_lost, counts.sectors_garbled);
        undone_changes += counts.directory_changes_undone;
        rig_free(run->test);
        free(run);
    }
    assert_true(torn_sectors > SEED_COUNT && undone_changes > SEED_COUNT);
}

TEST(a_flipped_bit_is_reported_or_harmless)
{
    size_t refusals = 0;
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        rig *test = rig_new(seed);
        for (int i = 0; i < 20; i++) {
            rig_write(test, i < 19 ? "a" : "b");
        }
        assert_ok(rig_commit(test, 3, 0, "1=x 2=y"));
        rig_stop(test);
        assert_true(sim_disk_corrupt(test->model));
        if (rig_start(test) == NACRE_OK) {
            assert_entries(test, "a a a a a a a a a a a a a a a a b");
            assert_records(test->store, "1=x 2=y");
        } else {
            assert_refused(test, NACRE_CORRUPT, "is damaged", "restore");
            refusals++;
        }
        rig_free(test);
    }
    assert_true(refusals > SEED_COUNT / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_acknowledged_write_is_lost),
        cmocka_unit_test(a_flipped_bit_is_reported_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
