/* The log while it runs. */
#include "rig.h"

static uint64_t syncs(const rig *test)
{
    return sim_disk_count(test->model).syncs;
}

static rig *settled(void)
{
    rig *test = rig_new(1);
    fake_env_settle(&test->fake);
    return test;
}

/* Runs the end of a turn, and the job that it submitted. False if there was none. */
static bool step(rig *test)
{
    nacre_loop_finish(test->fake.env.loop);
    nacre_link *link = nacre_list_pop(&test->fake.jobs[NACRE_LANE_LOG]);
    if (link != NULL) {
        assert_null(test->fake.jobs[NACRE_LANE_LOG].first);
        nacre_job *job = NACRE_OWNER(link, nacre_job, link);
        job->work(job);
        job->done(job);
    }
    return link != NULL;
}

TEST(writes_during_a_sync_share_the_next_one)
{
    rig *test = settled();
    uint64_t before = syncs(test);
    test->fake.stalled[NACRE_LANE_LOG] = true;
    for (int i = 0; i < 20; i++) {
        rig_append(test, NACRE_STR("a"));
        fake_env_settle(&test->fake);
    }
    assert_int_equal(test->written_token, 0);
    assert_true(step(test));
    assert_int_equal(test->written_token, 1);
    assert_true(step(test));
    assert_int_equal(test->written_token, 20);
    assert_int_equal(syncs(test) - before, 2);
    rig_free(test);
}

TEST(a_quiet_log_is_sealed_once_and_then_keeps_no_timer)
{
    rig *test = settled();
    rig_write(test, "a");
    uint64_t before = syncs(test);
    fake_env_wait(&test->fake, 99);
    assert_int_equal(syncs(test), before);
    fake_env_wait(&test->fake, 1);
    assert_int_equal(syncs(test), before + 1);
    assert_true(fake_env_settle(&test->fake) == NACRE_NEVER);
    rig_stop(test);
    assert_int_equal(syncs(test), before + 1);
    rig_free(test);
}

TEST(votes_truncations_and_resets_are_recovered)
{
    rig *test = settled();
    test->term = 1;
    rig_write(test, "a");
    rig_write(test, "b");
    rig_write(test, "c");
    test->term = 2;
    test->vote = 5;
    test->last_index = 1;
    rig_write(test, "d");
    rig_reboot(test);
    assert_entries(test, "a d");
    assert_int_equal(test->recovered.entries[0].term, 1);
    assert_int_equal(test->recovered.entries[1].term, 2);
    assert_int_equal(test->recovered.entries[1].type, 7);

    rig_submit(test, (nacre_wal_write){.first_index = 2});
    rig_stop(test);
    rig_reboot(test);
    assert_entries(test, "a");

    assert_ok(rig_commit(test, 50, 2, ""));
    rig_submit(test, (nacre_wal_write){.reset_index = 50});
    rig_write(test, "e");
    rig_reboot(test);
    assert_entries(test, "e");
    assert_int_equal(test->last_index, 51);
    assert_int_equal(test->term, 2);
    assert_int_equal(test->vote, 5);
    rig_free(test);
}

TEST(segments_double_up_to_the_limit)
{
    sim_disk *model = sim_disk_new("data", 1);
    rig *test = rig_on(sim_disk_interface(model), 1);
    test->model = model;
    test->options = nacre_wal_defaults();
    test->options.segment_bytes_max = 2 * test->options.segment_bytes_min;
    assert_ok(rig_start(test));
    while (count_files(test->disk, "log-") < 3) {
        rig_write(test, "a");
    }
    const char *const names[] = {"log-0000000001", "log-0000000002", "log-0000000003"};
    nacre_buf content = {0};
    for (size_t i = 0; i < NACRE_COUNT(names); i++) {
        read_file(test->disk, names[i], &content);
        assert_int_equal(content.size, i == 0 ? 256 * 1024 : 512 * 1024);
    }
    nacre_buf_free(&content);
    rig_free(test);
}

TEST(compaction_keeps_the_vote_and_the_checkpoints_own_entry)
{
    rig *test = settled();
    test->term = 4;
    test->vote = 2;
    while (count_files(test->disk, "log-") < 3) {
        rig_write(test, "a");
    }
    /* The last entry opened the second segment. */
    assert_ok(rig_commit(test, test->last_index - 1, 4, ""));
    nacre_wal_compact(test->wal, test->last_index - 1);
    fake_env_settle(&test->fake);
    assert_int_equal(count_files(test->disk, "log-"), 3);

    assert_ok(rig_commit(test, test->last_index, 4, ""));
    nacre_wal_compact(test->wal, test->last_index);
    rig_write(test, "b");
    assert_int_equal(count_files(test->disk, "log-"), 2);
    rig_reboot(test);
    assert_entries(test, "b");
    assert_int_equal(test->vote, 2);
    rig_free(test);
}

TEST(a_segment_that_cannot_be_removed_is_tried_again)
{
    rig *test = settled();
    while (count_files(test->disk, "log-") < 3) {
        rig_write(test, "a");
    }
    assert_ok(rig_commit(test, test->last_index, 0, ""));
    sim_disk_fail_at(test->model, 1);
    nacre_wal_compact(test->wal, test->last_index);
    fake_env_wait(&test->fake, 500);
    assert_contains(nacre_buf_str(&test->fake.log), "an old segment of the log stays for now");
    assert_int_equal(count_files(test->disk, "log-"), 2);
    assert_false(test->closed);
    rig_free(test);
}

TEST(room_for_a_large_entry_is_made_while_small_ones_commit)
{
    const size_t size = 32 * 1024 * 1024;
    rig *test = settled();
    uint64_t events = test->room_events;
    assert_status(nacre_wal_room(test->wal, size), NACRE_BUSY);
    for (int i = 0; i < 10; i++) {
        assert_ok(nacre_wal_room(test->wal, 1));
        rig_append(test, NACRE_STR("a"));
        assert_true(step(test) && step(test));
        assert_int_equal(test->written_token, test->last_token);
    }
    assert_int_equal(test->room_events, events);
    fake_env_settle(&test->fake);
    assert_int_equal(test->room_events, events + 1);
    assert_ok(nacre_wal_room(test->wal, size));

    sim_disk_set_full(test->model, true);
    rig_append_large(test, size);
    rig_write(test, "b");
    rig_reboot(test);
    assert_int_equal(test->recovered.entry_count, 12);
    assert_int_equal(nacre_bytes_str(test->recovered.entries[10].payload).size, size);
    rig_free(test);
}

TEST(a_large_entry_that_does_not_fit_leaves_small_ones_alone)
{
    rig *test = settled();
    sim_disk_set_full(test->model, true);
    assert_status(nacre_wal_room(test->wal, 1000000), NACRE_BUSY);
    fake_env_settle(&test->fake);
    assert_status(nacre_wal_room(test->wal, 1000000), NACRE_NO_SPACE);
    assert_ok(nacre_wal_room(test->wal, 1));
    assert_false(nacre_wal_full(test->wal));
    fake_env_wait(&test->fake, 500);
    assert_true(fake_env_settle(&test->fake) == NACRE_NEVER);
    rig_free(test);
}

TEST(a_full_disk_refuses_ahead_of_time_and_resumes_alone)
{
    rig *test = settled();
    sim_disk_set_full(test->model, true);
    while (nacre_wal_room(test->wal, 1) == NACRE_OK) {
        rig_write(test, "a");
    }
    assert_true(nacre_wal_full(test->wal));
    assert_contains(nacre_buf_str(&test->fake.log), "writes are refused until the log can grow");

    /* It starts, and can still vote. */
    uint64_t last_index = test->last_index;
    rig_reboot(test);
    assert_int_equal(test->last_index, last_index);
    test->term = 2;
    rig_write(test, "new-term");
    fake_env_wait(&test->fake, 5000);
    assert_status(nacre_wal_room(test->wal, 1), NACRE_NO_SPACE);

    uint64_t events = test->room_events;
    sim_disk_set_full(test->model, false);
    fake_env_wait(&test->fake, 500);
    assert_int_equal(test->room_events, events + 1);
    assert_false(nacre_wal_full(test->wal));
    assert_ok(nacre_wal_room(test->wal, 1));
    assert_int_equal(count_files(test->disk, "log.tmp"), 0);
    rig_free(test);
}

TEST(a_small_segment_stands_in_for_one_that_does_not_fit)
{
    rig *test = settled();
    rig_kill(test);
    sim_disk_wipe(test->model);
    test->options.segment_bytes_max *= 2;
    assert_ok(rig_start(test));
    sim_disk_set_full(test->model, true);
    assert_true(step(test));
    assert_false(nacre_wal_full(test->wal));
    sim_disk_set_full(test->model, false);
    fake_env_settle(&test->fake);

    nacre_buf content = {0};
    read_file(test->disk, "log-0000000002", &content);
    assert_int_equal(content.size, RIG_SEGMENT_BYTES);
    nacre_buf_free(&content);
    rig_free(test);
}

TEST(a_write_without_room_waits_and_does_not_hold_up_the_close)
{
    rig *test = settled();
    sim_disk_set_full(test->model, true);
    rig_append_large(test, 200000);
    rig_append(test, NACRE_STR("behind"));
    fake_env_wait(&test->fake, 2000);
    assert_int_equal(test->written_token, 0);
    sim_disk_set_full(test->model, false);
    fake_env_wait(&test->fake, 500);
    assert_int_equal(test->written_token, 2);

    sim_disk_set_full(test->model, true);
    rig_append_large(test, 900000);
    rig_stop(test);
    assert_int_equal(test->written_token, 2);
    rig_reboot(test);
    assert_int_equal(test->last_index, 2);
    rig_free(test);
}

TEST(a_failed_write_or_sync_is_never_acknowledged)
{
    for (uint64_t count = 1; count <= 2; count++) {
        rig *test = settled();
        sim_disk_fail_at(test->model, count);
        rig_append(test, NACRE_STR("a"));
        fake_env_settle(&test->fake);
        assert_true(test->closed);
        assert_status(test->closed_error.status, NACRE_IO);
        assert_contains(nacre_str_of(test->closed_error.message), "data/log-0000000001");

        uint64_t before = syncs(test);
        rig_append(test, NACRE_STR("b"));
        fake_env_wait(&test->fake, 1000);
        assert_int_equal(test->written_token, 0);
        assert_int_equal(syncs(test), before);
        rig_free(test);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_during_a_sync_share_the_next_one),
        cmocka_unit_test(a_quiet_log_is_sealed_once_and_then_keeps_no_timer),
        cmocka_unit_test(votes_truncations_and_resets_are_recovered),
        cmocka_unit_test(segments_double_up_to_the_limit),
        cmocka_unit_test(compaction_keeps_the_vote_and_the_checkpoints_own_entry),
        cmocka_unit_test(a_segment_that_cannot_be_removed_is_tried_again),
        cmocka_unit_test(room_for_a_large_entry_is_made_while_small_ones_commit),
        cmocka_unit_test(a_large_entry_that_does_not_fit_leaves_small_ones_alone),
        cmocka_unit_test(a_full_disk_refuses_ahead_of_time_and_resumes_alone),
        cmocka_unit_test(a_small_segment_stands_in_for_one_that_does_not_fit),
        cmocka_unit_test(a_write_without_room_waits_and_does_not_hold_up_the_close),
        cmocka_unit_test(a_failed_write_or_sync_is_never_acknowledged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
