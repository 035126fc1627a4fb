#include "rig.h"

#include <inttypes.h>

#include <nacre/memory.h>

static void on_written(void *context, uint64_t token)
{
    rig *test = context;
    assert_int_equal(token, test->written_token + 1);
    test->written_token = token;
}

static void on_room_changed(void *context)
{
    ((rig *)context)->room_events++;
}

static void on_closed(void *context, const nacre_error *error)
{
    rig *test = context;
    assert_false(test->closed);
    test->closed = true;
    test->closed_error = *error;
}

static const nacre_wal_events events = {on_written, on_room_changed, on_closed};

rig *rig_on(const nacre_disk *disk, uint64_t seed)
{
    rig *test = NACRE_NEW(rig);
    fake_env_open(&test->fake, seed);
    test->disk = disk;
    test->options = (nacre_wal_options){RIG_SEGMENT_BYTES, RIG_SEGMENT_BYTES};
    return test;
}

rig *rig_new(uint64_t seed)
{
    sim_disk *model = sim_disk_new("data", seed);
    rig *test = rig_on(sim_disk_interface(model), seed);
    test->model = model;
    assert_ok(rig_start(test));
    return test;
}

void rig_free(rig *test)
{
    rig_kill(test);
    sim_disk_free(test->model);
    fake_env_close(&test->fake);
    free(test);
}

nacre_status rig_start(rig *test)
{
    nacre_recovered *recovered = &test->recovered;
    nacre_status status = nacre_storage_inspect(test->disk, recovered, &test->error);
    if (status != NACRE_OK) {
        return status;
    }
    if (recovered->fresh) {
        nacre_buf_add_text(&recovered->identity, "node-1");
    }
    nacre_storage_host host = {&test->fake.env, test->disk, &events, test};
    status = nacre_storage_start(&host, &test->options, recovered, &test->wal, &test->store, &test->error);
    if (status == NACRE_OK) {
        test->term = recovered->term;
        test->vote = recovered->vote;
        test->last_index = nacre_store_checkpoint(test->store).index + recovered->entry_count;
        test->written_token = test->last_token;
        test->closed = false;
    }
    return status;
}

void rig_kill(rig *test)
{
    fake_env_discard_jobs(&test->fake);
    nacre_wal_free(test->wal);
    nacre_store_free(test->store);
    nacre_recovered_free(&test->recovered);
    test->wal = NULL;
    test->store = NULL;
}

void rig_stop(rig *test)
{
    nacre_wal_close(test->wal);
    fake_env_settle(&test->fake);
    assert_true(test->closed);
    assert_ok(test->closed_error.status);
    rig_kill(test);
}

void rig_reboot(rig *test)
{
    rig_kill(test);
    if (test->model != NULL) {
        sim_disk_lose_power(test->model);
    }
    if (rig_start(test) != NACRE_OK) {
        fail_msg("%s", test->error.message);
    }
}

void rig_submit(rig *test, nacre_wal_write write)
{
    write.token = ++test->last_token;
    write.term = test->term;
    write.vote = test->vote;
    nacre_wal_append(test->wal, &write);
    if (write.first_index != 0) {
        test->last_index = write.first_index - 1 + write.entry_count;
    } else if (write.reset_index != 0) {
        test->last_index = write.reset_index;
    }
}

void rig_append(rig *test, nacre_str payload)
{
    nacre_wal_entry entry = {.term = test->term, .type = 7, .payload = nacre_bytes_copy(payload)};
    rig_submit(test, (nacre_wal_write){.first_index = test->last_index + 1, .entries = &entry, .entry_count = 1});
    nacre_bytes_unref(entry.payload);
}

void rig_write(rig *test, const char *payload)
{
    rig_append(test, nacre_str_of(payload));
    fake_env_settle(&test->fake);
    assert_int_equal(test->written_token, test->last_token);
}

void rig_append_large(rig *test, size_t size)
{
    char *letters = memset(nacre_alloc(size + 1), 'x', size);
    rig_append(test, nacre_str_at(letters, size));
    free(letters);
}

nacre_status rig_commit(rig *test, uint64_t index, uint64_t term, const char *records)
{
    NACRE_ARRAY(nacre_record) changes = {0};
    nacre_str rest = nacre_str_of(records);
    for (nacre_str word; nacre_str_next(&rest, ' ', &word);) {
        nacre_record change = {.key.machine = 1};
        nacre_str major;
        nacre_str value;
        if (nacre_str_cut(word, NACRE_STR("="), &major, &value)) {
            change.value = nacre_bytes_copy(value);
        }
        assert_true(nacre_str_to_u64(major, &change.key.major));
        NACRE_APPEND(&changes, change);
    }
    nacre_checkpoint checkpoint = {index, term, NACRE_STR("members")};
    nacre_status status = nacre_store_commit(test->store, &checkpoint, changes.items, changes.count, &test->error);
    for (size_t i = 0; i < changes.count; i++) {
        nacre_bytes_unref(changes.items[i].value);
    }
    free(changes.items);
    return status;
}

void assert_entries(const rig *test, const char *expected)
{
    nacre_buf seen = {0};
    for (size_t i = 0; i < test->recovered.entry_count; i++) {
        nacre_str payload = nacre_bytes_str(test->recovered.entries[i].payload);
        nacre_buf_printf(&seen, "%s%.*s", i > 0 ? " " : "", NACRE_SHOW(payload));
    }
    assert_str(nacre_buf_str(&seen), expected);
    nacre_buf_free(&seen);
}

void assert_records(nacre_store *store, const char *expected)
{
    nacre_buf seen = {0};
    nacre_error error;
    nacre_record_key key;
    nacre_cursor *cursor = nacre_cursor_open(store, (nacre_record_key){0}, (nacre_record_key){.machine = 255}, false);
    for (nacre_str value; nacre_cursor_next(cursor, &key, &value);) {
        nacre_buf_printf(&seen, "%s%" PRIu64 "=%.*s", seen.size > 0 ? " " : "", key.major, NACRE_SHOW(value));
    }
    assert_ok(nacre_cursor_close(cursor, &error));
    assert_str(nacre_buf_str(&seen), expected);
    nacre_buf_free(&seen);
}

nacre_status rig_send_snapshot(rig *from, rig *to, size_t chunk_bytes)
{
    nacre_snapshot *snapshot = nacre_snapshot_open(from->store);
    nacre_buf chunk = {0};
    nacre_status status = NACRE_OK;
    for (bool first = true, last = false; !last && status == NACRE_OK; first = false) {
        chunk.size = 0;
        assert_ok(nacre_snapshot_read(snapshot, chunk_bytes, &chunk, &last, &from->error));
        assert_in_range(chunk.size, last ? 1 : chunk_bytes, chunk_bytes);
        status = nacre_store_receive(to->store, first, nacre_buf_str(&chunk), &to->error);
    }
    nacre_buf_free(&chunk);
    nacre_snapshot_close(snapshot);
    return status;
}

void assert_refused(rig *test, nacre_status status, const char *part, const char *other_part)
{
    uint64_t digest = test->model != NULL ? sim_disk_digest(test->model) : 0;
    assert_status(rig_start(test), status);
    assert_contains(nacre_str_of(test->error.message), part);
    assert_contains(nacre_str_of(test->error.message), other_part);
    assert_true(test->model == NULL || sim_disk_digest(test->model) == digest);
}

typedef struct file_count {
    nacre_str prefix;
    size_t count;
} file_count;

static void count_name(void *argument, const char *name)
{
    file_count *files = argument;
    files->count += nacre_str_starts_with(nacre_str_of(name), files->prefix);
}

size_t count_files(const nacre_disk *disk, const char *prefix)
{
    nacre_error error;
    file_count files = {.prefix = nacre_str_of(prefix)};
    assert_ok(disk->list(disk->context, count_name, &files, &error));
    return files.count;
}

void read_file(const nacre_disk *disk, const char *name, nacre_buf *content)
{
    nacre_error error;
    nacre_file *file = NULL;
    uint64_t size = 0;
    assert_ok(disk->open(disk->context, name, NACRE_OPEN_READ, &file, &size, &error));
    content->size = 0;
    assert_ok(disk->read(file, 0, nacre_buf_reserve(content, size), size, &error));
    content->size = size;
    disk->close(file);
}

static void write_file(const nacre_disk *disk, const char *name, nacre_open_mode mode, uint64_t offset, nacre_str bytes)
{
    nacre_error error;
    nacre_file *file = NULL;
    uint64_t size = 0;
    assert_ok(disk->open(disk->context, name, mode, &file, &size, &error));
    assert_ok(disk->write(file, offset, bytes, &error));
    assert_ok(disk->sync(file, &error));
    disk->close(file);
}

void replace_file(const nacre_disk *disk, const char *name, nacre_str content)
{
    nacre_error error;
    assert_ok(disk->remove(disk->context, name, &error));
    write_file(disk, name, NACRE_OPEN_CREATE, 0, content);
}

void patch_file(const nacre_disk *disk, const char *name, uint64_t offset, nacre_str bytes)
{
    write_file(disk, name, NACRE_OPEN_WRITE, offset, bytes);
}

void flip_bit(const nacre_disk *disk, const char *name, uint64_t offset)
{
    nacre_buf content = {0};
    read_file(disk, name, &content);
    assert_true(offset < content.size);
    char flipped = (char)(content.data[offset] ^ 1 << offset % 8);
    patch_file(disk, name, offset, nacre_str_at(&flipped, 1));
    nacre_buf_free(&content);
}
