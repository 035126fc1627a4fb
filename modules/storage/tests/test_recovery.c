/* What a start makes of a directory that is torn, damaged, incomplete or newer. */
#include "rig.h"
#include "segment.h"

#define FIRST "log-0000000001"
#define SECOND "log-0000000002"
#define THIRD "log-0000000003"

/* The first segment holds its header, its opening batch, and then a batch per write. */
enum {
    BATCH_A = 2 * BLOCK_BYTES,
    BATCH_B = 3 * BLOCK_BYTES,
    ENTRY_BATCH_BYTES = BATCH_HEADER_BYTES + 22, /* without the payload */
};

static rig *with_a_and(const char *payload)
{
    rig *test = rig_new(1);
    rig_write(test, "a");
    rig_write(test, payload);
    return test;
}

/* Two segments with entries, and a spare. */
static rig *with_three_segments(void)
{
    rig *test = rig_new(1);
    while (count_files(test->disk, "log-") < 3) {
        rig_write(test, "a");
    }
    rig_stop(test);
    return test;
}

static void remove_file(const rig *test, const char *name)
{
    nacre_error error;
    assert_ok(test->disk->remove(test->disk->context, name, &error));
}

TEST(the_last_batch_cut_at_any_byte_is_dropped_once)
{
    char payload[BLOCK_BYTES + 100] = {0};
    char rest[sizeof payload + ENTRY_BATCH_BYTES];
    const size_t batch_bytes = ENTRY_BATCH_BYTES + sizeof payload - 1;
    memset(payload, 'b', sizeof payload - 1);
    rig *test = with_a_and(payload);
    rig_kill(test);
    sim_disk *whole = sim_disk_new("whole", 1);
    sim_disk_copy(whole, test->model);

    for (size_t cut = 0; cut < batch_bytes; cut++) {
        sim_disk_copy(test->model, whole);
        memset(rest, cut % 2 == 0 ? 0 : 0xAA, sizeof rest);
        patch_file(test->disk, FIRST, BATCH_B + cut, nacre_str_at(rest, batch_bytes - cut));
        rig_reboot(test);
        assert_entries(test, "a");
        if (cut >= BATCH_HEADER_BYTES) {
            assert_contains(nacre_buf_str(&test->fake.log), FIRST " ends in a half-written batch at offset 12288");
        }
        test->fake.log.size = 0;
        rig_write(test, "c");
        rig_reboot(test);
        assert_entries(test, "a c");
        assert_str(nacre_buf_str(&test->fake.log), "");
        rig_kill(test);
    }
    sim_disk_copy(test->model, whole);
    rig_reboot(test);
    assert_int_equal(test->last_index, 2);
    sim_disk_free(whole);
    rig_free(test);
}

TEST(damage_to_any_byte_in_mid_log_is_reported)
{
    rig *test = with_a_and("b");
    rig_kill(test);
    for (size_t at = 0; at < ENTRY_BATCH_BYTES + 1; at++) {
        flip_bit(test->disk, FIRST, BATCH_A + at);
        assert_refused(test, NACRE_CORRUPT, "data/" FIRST " is damaged at offset 8192", "restore the data directory");
        flip_bit(test->disk, FIRST, BATCH_A + at);
    }
    static const char blank[BLOCK_BYTES];
    patch_file(test->disk, FIRST, BATCH_A, nacre_str_at(blank, sizeof blank));
    assert_refused(test, NACRE_CORRUPT, "offset 8192", "later batches exist");
    rig_free(test);
}

TEST(a_seal_keeps_acknowledged_data_from_passing_for_torn)
{
    for (int sealed_by = 0; sealed_by < 3; sealed_by++) {
        rig *test = with_a_and("b");
        if (sealed_by == 0) {
            fake_env_wait(&test->fake, 100);
        } else if (sealed_by == 1) {
            rig_stop(test);
        } else {
            rig_reboot(test);
            fake_env_settle(&test->fake);
        }
        rig_kill(test);
        flip_bit(test->disk, FIRST, BATCH_B + ENTRY_BATCH_BYTES);
        assert_refused(test, NACRE_CORRUPT, "offset 12288", "later batches exist");
        rig_free(test);
    }
}

TEST(damage_at_the_end_of_an_earlier_segment_is_reported)
{
    rig *test = with_three_segments();
    flip_bit(test->disk, FIRST, RIG_SEGMENT_BYTES - 2 * BLOCK_BYTES);
    assert_refused(test, NACRE_CORRUPT, FIRST " is damaged at offset 57344", "later batches exist");
    rig_free(test);
}

TEST(a_batch_in_the_wrong_place_does_not_count)
{
    rig *test = with_a_and("b");
    rig_kill(test);
    nacre_buf content = {0};
    read_file(test->disk, FIRST, &content);
    patch_file(test->disk, FIRST, BATCH_B + BLOCK_BYTES, nacre_str_at(content.data + BATCH_A, 2 * BLOCK_BYTES));
    rig_reboot(test);
    assert_entries(test, "a b");
    nacre_buf_free(&content);
    rig_free(test);
}

TEST(damage_to_any_byte_of_a_header_is_reported)
{
    const struct {
        const char *name;
        size_t size;
    } files[] = {{FIRST, 48}, {SECOND, 48}, {"identity", 30}};
    rig *test = with_a_and("b");
    rig_stop(test);
    nacre_buf content = {0};
    for (size_t i = 0; i < NACRE_COUNT(files); i++) {
        read_file(test->disk, files[i].name, &content);
        for (size_t at = 0; at < files[i].size; at++) {
            flip_bit(test->disk, files[i].name, at);
            assert_refused(test, NACRE_CORRUPT, files[i].name, "is damaged");
            replace_file(test->disk, files[i].name, nacre_str_at(content.data, at));
            assert_refused(test, NACRE_CORRUPT, files[i].name, "is damaged");
            replace_file(test->disk, files[i].name, nacre_buf_str(&content));
        }
    }
    read_file(test->disk, FIRST, &content);
    replace_file(test->disk, SECOND, nacre_buf_str(&content));
    assert_refused(test, NACRE_CORRUPT, SECOND, "another name");
    replace_file(test->disk, FIRST, nacre_str_at(content.data, BATCH_B));
    assert_refused(test, NACRE_CORRUPT, FIRST " is damaged at offset 12288", "cut short");
    nacre_buf_free(&content);
    rig_free(test);
}

TEST(a_newer_format_is_refused_by_name)
{
    rig *test = with_a_and("b");
    rig_stop(test);
    const nacre_str version_2 = NACRE_STR("\0\0\0\2\xFF\xFF\xFF\xFD");
    patch_file(test->disk, SECOND, 8, version_2);
    assert_refused(test, NACRE_UNSUPPORTED, SECOND " has log format 2", "run the newer release");

    nacre_kv *kv = NULL;
    static const char zeros[18];
    nacre_kv_change header = {nacre_str_at(zeros, sizeof zeros), NACRE_STR("checksumNACRECKP"), version_2, false};
    assert_ok(test->disk->kv_open(test->disk->context, "checkpoint.mdb", NACRE_OPEN_WRITE, &kv, &test->error));
    assert_ok(test->disk->kv_commit(kv, &header, 1, &test->error));
    test->disk->kv_close(kv);
    assert_refused(test, NACRE_UNSUPPORTED, "checkpoint.mdb has checkpoint format 2", "reads up to format 1");

    patch_file(test->disk, "identity", 8, version_2);
    assert_refused(test, NACRE_UNSUPPORTED, "identity has note format 2", "run the newer release");
    rig_free(test);
}

TEST(a_missing_file_is_damage)
{
    const struct {
        const char *removed[3];
        const char *blamed;
    } cases[] = {
        {{"identity"}, "identity is damaged"},
        {{"checkpoint.mdb"}, "checkpoint.mdb is damaged"},
        {{FIRST}, SECOND " is damaged"},
        {{SECOND}, SECOND " is damaged"},
        {{FIRST, SECOND}, THIRD " is damaged"},
        {{SECOND, THIRD}, SECOND " is damaged"},
        {{FIRST, SECOND, THIRD}, "log-* is damaged"},
    };
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        rig *test = with_three_segments();
        for (size_t j = 0; j < NACRE_COUNT(cases[i].removed) && cases[i].removed[j] != NULL; j++) {
            remove_file(test, cases[i].removed[j]);
        }
        assert_refused(test, NACRE_CORRUPT, cases[i].blamed, "is missing");
        rig_free(test);
    }
}

TEST(a_missing_spare_and_strange_files_do_no_harm)
{
    rig *test = with_three_segments();
    uint64_t last_index = test->last_index;
    remove_file(test, THIRD);
    replace_file(test->disk, "log-7", NACRE_STR("?"));
    replace_file(test->disk, FIRST ".bak", NACRE_STR("?"));
    rig_reboot(test);
    assert_int_equal(test->last_index, last_index);
    rig_free(test);
}

TEST(nothing_is_repaired_in_a_directory_that_is_refused)
{
    rig *test = with_a_and("b");
    rig_kill(test);
    flip_bit(test->disk, FIRST, BATCH_B);
    replace_file(test->disk, "checkpoint.tmp", NACRE_STR("left over"));
    uint64_t digest = sim_disk_digest(test->model);
    assert_ok(nacre_storage_inspect(test->disk, &test->recovered, &test->error));
    rig_kill(test);
    assert_true(sim_disk_digest(test->model) == digest);
    assert_ok(rig_start(test));
    assert_int_equal(count_files(test->disk, "checkpoint.tmp"), 0);
    rig_free(test);
}

TEST(a_log_that_lacks_the_checkpoint_loses_its_entries_and_keeps_its_vote)
{
    for (uint64_t index = 1; index <= 4; index++) {
        rig *test = rig_new(1);
        test->term = 1;
        test->vote = 3;
        rig_write(test, "a");
        rig_write(test, "b");
        rig_write(test, "c");
        assert_ok(rig_commit(test, index, 2, ""));
        rig_reboot(test);
        assert_entries(test, "");
        assert_int_equal(test->vote, 3);
        rig_write(test, "d");
        rig_reboot(test);
        assert_entries(test, "d");

        assert_ok(rig_commit(test, 0, 0, ""));
        rig_kill(test);
        assert_refused(test, NACRE_CORRUPT, FIRST, "the checkpoint is older than the log");
        rig_free(test);
    }
}

TEST(what_was_recovered_from_the_cache_is_synced_before_use)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        rig *test = rig_new(seed);
        fake_env_settle(&test->fake);
        sim_disk_die_at(test->model, SIM_DISK_INSIDE_SYNC, 1);
        rig_append(test, NACRE_STR("a"));
        fake_env_settle(&test->fake);
        rig_kill(test);
        sim_disk_crash(test->model);
        assert_ok(rig_start(test));
        assert_entries(test, "a");
        rig_reboot(test);
        assert_entries(test, "a");
        rig_free(test);
    }
}

/* Writes a batch whose checksums are right, whatever it says. */
static void forge_batch(rig *test, uint64_t number, uint64_t offset, uint64_t sequence, const log_record *record,
                        nacre_str more)
{
    const nacre_disk *disk = test->disk;
    segment target;
    uint64_t size = 0;
    nacre_buf batch = {0};
    assert_ok(nacre_segment_open(disk, number, &target, &test->error));
    nacre_segment_close(disk, &target);
    assert_ok(disk->open(disk->context, nacre_segment_name(number).text, NACRE_OPEN_WRITE, &target.file, &size,
                         &test->error));
    nacre_batch_begin(&batch);
    nacre_batch_add(&batch, record);
    nacre_buf_add_str(&batch, more);
    assert_ok(nacre_batch_write(disk, &target, offset, sequence, &batch, &test->error));
    nacre_segment_close(disk, &target);
    nacre_buf_free(&batch);
}

TEST(an_intact_batch_that_makes_no_sense_is_reported)
{
    const struct {
        uint64_t sequence;
        log_record record;
        nacre_str more;
        const char *cause;
    } cases[] = {
        {4, {.type = RECORD_VOTE}, {0}, "a batch is out of sequence"},
        {3, {.type = RECORD_ENTRY, .index = 3}, {0}, "an entry is out of order"},
        {3, {.type = RECORD_TRUNCATE, .index = 2}, {0}, "a truncation is out of range"},
        {3, {.type = RECORD_START}, {0}, "a record is out of place"},
        {3, {.type = RECORD_END}, NACRE_STR("\6"), "a record is out of place"},
        {3, {.type = RECORD_VOTE}, NACRE_STR("\7"), "a record is malformed"},
        {3, {.type = RECORD_VOTE}, NACRE_STR("\2short"), "a record is malformed"},
        {3, {.type = RECORD_VOTE}, NACRE_STR("\5term....index...tsize"), "a record is malformed"},
    };
    rig *test = with_a_and("b");
    rig_kill(test);
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        forge_batch(test, 1, BATCH_B, cases[i].sequence, &cases[i].record, cases[i].more);
        assert_refused(test, NACRE_CORRUPT, "offset 12288", cases[i].cause);
    }
    forge_batch(test, 1, BATCH_B, 3, &(log_record){.type = RECORD_END}, (nacre_str){0});
    forge_batch(test, 2, BLOCK_BYTES, 4, &(log_record){.type = RECORD_START, .index = 2}, (nacre_str){0});
    assert_refused(test, NACRE_CORRUPT, SECOND, "does not continue the segment before it");

    for (uint64_t block = 3; block < RIG_SEGMENT_BYTES / BLOCK_BYTES; block++) {
        forge_batch(test, 1, block * BLOCK_BYTES, block, &(log_record){.type = RECORD_VOTE}, (nacre_str){0});
    }
    assert_refused(test, NACRE_CORRUPT, FIRST, "it has no end record");
    rig_free(test);
}

TEST(an_interrupted_creation_starts_over)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        sim_disk *model = sim_disk_new("data", seed);
        rig *test = rig_on(sim_disk_interface(model), seed);
        test->model = model;
        for (uint64_t count = 1 + seed % 16; count < 30; count += 1 + seed % 7) {
            sim_disk_die_at(model, SIM_DISK_ANY_CHANGE, count);
            nacre_status status = rig_start(test);
            assert_status(status, sim_disk_dead(model) ? NACRE_IO : NACRE_OK);
            rig_kill(test);
            (count % 2 == 0 ? sim_disk_crash : sim_disk_lose_power)(model);
        }
        rig_reboot(test);
        assert_str(nacre_buf_str(&test->recovered.identity), "node-1");
        rig_free(test);
    }
}

TEST(setting_aside_keeps_the_files_and_leaves_a_fresh_directory)
{
    rig *test = with_three_segments();
    for (uint64_t round = 1; round <= 2; round++) {
        uint64_t number = 0;
        assert_ok(nacre_storage_set_aside(test->disk, &number, &test->error));
        assert_int_equal(number, round);
        rig_reboot(test);
        assert_true(test->recovered.fresh);
        rig_kill(test);
    }
    assert_int_equal(count_files(test->disk, "aside-1."), 5);
    assert_int_equal(count_files(test->disk, "aside-2."), 3);
    rig_free(test);
}

TEST(setting_aside_never_leaves_a_part_that_passes_for_the_whole)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        rig *test = with_three_segments();
        sim_disk *model = sim_disk_new("data", seed);
        sim_disk_copy(model, test->model);
        uint64_t number = 0;
        sim_disk_die_at(model, SIM_DISK_ANY_CHANGE, 1 + seed % 7);
        assert_status(nacre_storage_set_aside(sim_disk_interface(model), &number, &test->error), NACRE_IO);
        sim_disk_lose_power(model);
        nacre_recovered found;
        nacre_status status = nacre_storage_inspect(sim_disk_interface(model), &found, &test->error);
        assert_true(status == NACRE_CORRUPT || found.fresh || found.entry_count == test->last_index);
        nacre_recovered_free(&found);
        sim_disk_free(model);
        rig_free(test);
    }
}

TEST(a_note_is_replaced_as_a_whole)
{
    nacre_error error;
    nacre_buf content = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        sim_disk *model = sim_disk_new("data", seed);
        const nacre_disk *disk = sim_disk_interface(model);
        assert_status(nacre_note_read(disk, "note", &content, &error), NACRE_NOT_FOUND);
        assert_ok(nacre_note_write(disk, "note", NACRE_STR("old"), &error));
        sim_disk_die_at(model, SIM_DISK_ANY_CHANGE, seed % 6);
        nacre_status status = nacre_note_write(disk, "note", NACRE_STR("new"), &error);
        sim_disk_lose_power(model);
        content.size = 0;
        assert_ok(nacre_note_read(disk, "note", &content, &error));
        if (status == NACRE_OK || !nacre_str_is(nacre_buf_str(&content), "old")) {
            assert_str(nacre_buf_str(&content), "new");
        }
        assert_status(nacre_note_write(disk, "note", nacre_str_at("", NACRE_NOTE_BYTES_MAX + 1), &error),
                      NACRE_TOO_LARGE);
        sim_disk_free(model);
    }
    nacre_buf_free(&content);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_batch_cut_at_any_byte_is_dropped_once),
        cmocka_unit_test(damage_to_any_byte_in_mid_log_is_reported),
        cmocka_unit_test(a_seal_keeps_acknowledged_data_from_passing_for_torn),
        cmocka_unit_test(damage_at_the_end_of_an_earlier_segment_is_reported),
        cmocka_unit_test(a_batch_in_the_wrong_place_does_not_count),
        cmocka_unit_test(damage_to_any_byte_of_a_header_is_reported),
        cmocka_unit_test(a_newer_format_is_refused_by_name),
        cmocka_unit_test(a_missing_file_is_damage),
        cmocka_unit_test(a_missing_spare_and_strange_files_do_no_harm),
        cmocka_unit_test(nothing_is_repaired_in_a_directory_that_is_refused),
        cmocka_unit_test(a_log_that_lacks_the_checkpoint_loses_its_entries_and_keeps_its_vote),
        cmocka_unit_test(what_was_recovered_from_the_cache_is_synced_before_use),
        cmocka_unit_test(an_intact_batch_that_makes_no_sense_is_reported),
        cmocka_unit_test(an_interrupted_creation_starts_over),
        cmocka_unit_test(setting_aside_keeps_the_files_and_leaves_a_fresh_directory),
        cmocka_unit_test(setting_aside_never_leaves_a_part_that_passes_for_the_whole),
        cmocka_unit_test(a_note_is_replaced_as_a_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
