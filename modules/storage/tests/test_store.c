#include "rig.h"

#include <inttypes.h>

static nacre_record_key key_of(uint64_t major)
{
    return (nacre_record_key){.machine = 1, .major = major};
}

static void assert_range(rig *test, uint64_t first, uint64_t last, bool descending, const char *expected)
{
    nacre_buf seen = {0};
    nacre_cursor *cursor = nacre_cursor_open(test->store, key_of(first), key_of(last), descending);
    for (nacre_record_key key; nacre_cursor_next(cursor, &key, NULL);) {
        nacre_buf_printf(&seen, "%" PRIu64 ";", key.major);
    }
    assert_ok(nacre_cursor_close(cursor, &test->error));
    assert_str(nacre_buf_str(&seen), expected);
    nacre_buf_free(&seen);
}

static void read_snapshot(rig *test, nacre_snapshot *snapshot, nacre_buf *stream)
{
    bool last = false;
    assert_ok(nacre_snapshot_read(snapshot, SIZE_MAX, stream, &last, &test->error));
    assert_true(last);
    nacre_snapshot_close(snapshot);
}

/* Changes an item behind the store's back. */
static void tamper(rig *test, nacre_kv_change change)
{
    nacre_kv *kv = NULL;
    assert_ok(test->disk->kv_open(test->disk->context, "checkpoint.mdb", NACRE_OPEN_WRITE, &kv, &test->error));
    assert_ok(test->disk->kv_commit(kv, &change, 1, &test->error));
    test->disk->kv_close(kv);
}

TEST(a_commit_moves_the_records_and_the_checkpoint_together)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        rig *test = rig_new(seed);
        assert_ok(rig_commit(test, 1, 1, "1=a 2=b 3="));
        sim_disk_die_at(test->model, SIM_DISK_INSIDE_SYNC, seed % 3);
        nacre_status status = rig_commit(test, 2, 5, "1 2=c 2=d 9");
        rig_reboot(test);
        nacre_checkpoint checkpoint = nacre_store_checkpoint(test->store);
        assert_true(checkpoint.index == 2 || status != NACRE_OK);
        assert_int_equal(checkpoint.term, checkpoint.index == 2 ? 5 : 1);
        assert_str(checkpoint.membership, "members");
        assert_records(test->store, checkpoint.index == 2 ? "2=d 3=" : "1=a 2=b 3=");
        rig_free(test);
    }
}

TEST(a_commit_on_a_full_disk_changes_nothing)
{
    rig *test = rig_new(1);
    sim_disk_set_full(test->model, true);
    assert_status(rig_commit(test, 1, 1, "1=a"), NACRE_NO_SPACE);
    assert_int_equal(nacre_store_checkpoint(test->store).index, 0);
    assert_records(test->store, "");
    rig_free(test);
}

TEST(a_cursor_keeps_to_its_range)
{
    rig *test = rig_new(1);
    assert_ok(rig_commit(test, 1, 1, "300=a 2=b 256=c 4=d"));
    assert_range(test, 0, UINT64_MAX, false, "2;4;256;300;");
    assert_range(test, 0, UINT64_MAX, true, "300;256;4;2;");
    assert_range(test, 4, 256, false, "4;256;");
    assert_range(test, 3, 257, true, "256;4;");
    assert_range(test, 5, 255, false, "");
    assert_range(test, 0, 1, true, "");
    assert_range(test, 300, 2, false, "");
    rig_free(test);
}

TEST(keys_are_stored_in_the_order_in_which_they_compare)
{
    nacre_bytes *value = nacre_bytes_copy(NACRE_STR("v"));
    const nacre_record records[] = {
        {{1, 0, 0, UINT64_MAX}, value}, {{1, 0, 1, 255}, value}, {{1, 0, 1, 256}, value},
        {{1, 0, UINT64_MAX, 0}, value}, {{1, 200, 0, 0}, value}, {{200, 0, 0, 0}, value},
    };
    rig *test = rig_new(1);
    assert_ok(nacre_store_commit(test->store, &(nacre_checkpoint){0}, records, NACRE_COUNT(records), &test->error));
    nacre_cursor *cursor = nacre_cursor_open(test->store, records[0].key, records[5].key, false);
    for (size_t i = 0; i < NACRE_COUNT(records); i++) {
        nacre_record_key key;
        assert_true(nacre_cursor_next(cursor, &key, NULL));
        for (size_t j = 0; j < NACRE_COUNT(records); j++) {
            int order = nacre_record_key_compare(key, records[j].key);
            assert_true((order < 0) == (i < j) && (order > 0) == (i > j));
        }
    }
    assert_ok(nacre_cursor_close(cursor, &test->error));
    nacre_bytes_unref(value);
    rig_free(test);
}

TEST(a_damaged_record_is_never_served)
{
    rig *test = rig_new(1);
    assert_ok(rig_commit(test, 0, 0, "0=a"));
    static const char key_bytes[18] = {1};
    tamper(test, (nacre_kv_change){.key = nacre_str_at(key_bytes, sizeof key_bytes), .body = NACRE_STR("checksuma")});

    nacre_record_key key;
    nacre_str value;
    nacre_cursor *cursor = nacre_cursor_open(test->store, key_of(0), key_of(9), false);
    assert_false(nacre_cursor_next(cursor, &key, &value));
    assert_status(nacre_cursor_close(cursor, &test->error), NACRE_CORRUPT);

    nacre_buf stream = {0};
    bool last = false;
    nacre_snapshot *snapshot = nacre_snapshot_open(test->store);
    assert_status(nacre_snapshot_read(snapshot, 1000, &stream, &last, &test->error), NACRE_CORRUPT);
    nacre_buf_free(&stream);
    rig_kill(test);
    assert_refused(test, NACRE_CORRUPT, "data/checkpoint.mdb is damaged", "a record fails its checksum");
    rig_free(test);
}

TEST(a_store_without_its_header_is_not_taken_for_new)
{
    rig *test = rig_new(1);
    rig_kill(test);
    static const char zeros[18];
    nacre_str key = nacre_str_at(zeros, sizeof zeros);
    tamper(test, (nacre_kv_change){.key = key,
                                   .body = NACRE_STR("checksumNACRECKP\0\0\0\1\xFF\xFF\xFF\xFEindex...term....")});
    assert_refused(test, NACRE_CORRUPT, "checkpoint.mdb", "its header fails its checksum");
    tamper(test, (nacre_kv_change){.key = key, .erase = true});
    assert_refused(test, NACRE_CORRUPT, "checkpoint.mdb", "it is empty");
    rig_free(test);
}

TEST(a_snapshot_arrives_in_chunks_of_any_size)
{
    rig *sender = rig_new(1);
    assert_ok(rig_commit(sender, 7, 2, "1=a 2= 3=a-value-that-is-longer-than-most-chunks"));
    for (size_t chunk_bytes = 1; chunk_bytes < 250; chunk_bytes++) {
        rig *test = rig_new(chunk_bytes);
        assert_ok(rig_commit(test, 0, 0, "4=stale"));
        assert_ok(rig_send_snapshot(sender, test, chunk_bytes));
        assert_records(test->store, "4=stale");
        assert_ok(nacre_store_install(test->store, &test->error));
        assert_int_equal(nacre_store_checkpoint(test->store).index, 7);
        rig_reboot(test);
        assert_str(nacre_store_checkpoint(test->store).membership, "members");
        assert_records(test->store, "1=a 2= 3=a-value-that-is-longer-than-most-chunks");
        rig_free(test);
    }
    rig_free(sender);
}

TEST(a_snapshot_shows_the_moment_at_which_it_was_opened)
{
    rig *test = rig_new(1);
    assert_ok(rig_commit(test, 1, 1, "1=a"));
    nacre_snapshot *snapshot = nacre_snapshot_open(test->store);
    nacre_snapshot *overtaken = nacre_snapshot_open(test->store);
    assert_ok(rig_commit(test, 2, 1, "1=b 2=c"));
    assert_int_equal(nacre_snapshot_checkpoint(snapshot).index, 1);

    nacre_buf stream = {0};
    read_snapshot(test, snapshot, &stream);
    assert_ok(nacre_store_receive(test->store, true, nacre_buf_str(&stream), &test->error));
    assert_ok(nacre_store_install(test->store, &test->error));
    assert_records(test->store, "1=a");
    bool last = false;
    assert_status(nacre_snapshot_read(overtaken, 10, &stream, &last, &test->error), NACRE_CONFLICT);
    nacre_buf_free(&stream);
    rig_free(test);
}

static nacre_status receive_and_install(rig *test, nacre_str stream)
{
    nacre_status status = nacre_store_receive(test->store, true, stream, &test->error);
    return status != NACRE_OK ? status : nacre_store_install(test->store, &test->error);
}

TEST(a_damaged_or_partial_snapshot_is_never_installed)
{
    rig *test = rig_new(1);
    nacre_buf stream = {0};
    assert_ok(rig_commit(test, 1, 1, "1=a 2=b"));
    read_snapshot(test, nacre_snapshot_open(test->store), &stream);
    assert_ok(rig_commit(test, 2, 1, "1=kept 2"));
    uint64_t digest = sim_disk_digest(test->model);

    for (size_t at = 0; at < stream.size; at++) {
        assert_status(receive_and_install(test, nacre_str_at(stream.data, at)), NACRE_INVALID);
        for (int bit = 0; bit < 8; bit++) {
            stream.data[at] = (char)(stream.data[at] ^ 1 << bit);
            assert_status(receive_and_install(test, nacre_buf_str(&stream)), NACRE_INVALID);
            stream.data[at] = (char)(stream.data[at] ^ 1 << bit);
        }
    }
    assert_status(nacre_store_receive(test->store, false, nacre_buf_str(&stream), &test->error), NACRE_INVALID);
    assert_status(receive_and_install(test, NACRE_STR("NACRESNP\0\0\0\2\xFF\xFF\xFF\xFD")), NACRE_UNSUPPORTED);
    assert_ok(nacre_store_receive(test->store, true, nacre_buf_str(&stream), &test->error));
    assert_status(nacre_store_receive(test->store, false, NACRE_STR("more"), &test->error), NACRE_INVALID);
    assert_true(sim_disk_digest(test->model) == digest);

    /* An interrupted transfer is no obstacle to the next. */
    assert_ok(nacre_store_receive(test->store, true, nacre_str_at(stream.data, 100), &test->error));
    assert_ok(receive_and_install(test, nacre_buf_str(&stream)));
    assert_ok(nacre_store_receive(test->store, true, nacre_str_at(stream.data, 100), &test->error));
    rig_reboot(test);
    assert_records(test->store, "1=a 2=b");
    assert_int_equal(count_files(test->disk, "checkpoint.tmp"), 0);
    nacre_buf_free(&stream);
    rig_free(test);
}

TEST(a_power_loss_during_an_install_leaves_the_old_store_or_the_new)
{
    rig *sender = rig_new(1);
    assert_ok(rig_commit(sender, 7, 2, "1=new 2=new"));
    for (uint64_t seed = 0; seed < 200; seed++) {
        rig *test = rig_new(seed);
        assert_ok(rig_commit(test, 0, 0, "1=old"));
        sim_disk_die_at(test->model, SIM_DISK_ANY_CHANGE, seed % 8);
        bool installed = rig_send_snapshot(sender, test, 60) == NACRE_OK &&
                         nacre_store_install(test->store, &test->error) == NACRE_OK;
        rig_reboot(test);
        assert_records(test->store, installed || test->last_index == 7 ? "1=new 2=new" : "1=old");
        rig_free(test);
    }
    rig_free(sender);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_commit_moves_the_records_and_the_checkpoint_together),
        cmocka_unit_test(a_commit_on_a_full_disk_changes_nothing),
        cmocka_unit_test(a_cursor_keeps_to_its_range),
        cmocka_unit_test(keys_are_stored_in_the_order_in_which_they_compare),
        cmocka_unit_test(a_damaged_record_is_never_served),
        cmocka_unit_test(a_store_without_its_header_is_not_taken_for_new),
        cmocka_unit_test(a_snapshot_arrives_in_chunks_of_any_size),
        cmocka_unit_test(a_snapshot_shows_the_moment_at_which_it_was_opened),
        cmocka_unit_test(a_damaged_or_partial_snapshot_is_never_installed),
        cmocka_unit_test(a_power_loss_during_an_install_leaves_the_old_store_or_the_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
