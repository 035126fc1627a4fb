/* The real disk, in a scratch directory below the working directory. */
#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/magic.h>

#include <nacre/hash.h>
#include <nacre/memory.h>

#include "contract.h"
#include "host_disk.h"
#include "rig.h"

#define DATA "parent/data"
#define STORE "checkpoint.mdb"

enum {
    MAP_BYTES = 4 * 1024 * 1024,
    NOBODY = 65534, /* permissions do not bind root */
};

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static int open_disk(void **state)
{
    nacre_error error;
    *state = host_disk_open(DATA, MAP_BYTES, &error);
    return *state == NULL;
}

static int close_disk(void **state)
{
    host_disk_close(*state);
    return nftw("parent", remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void collect_name(void *argument, const char *name)
{
    nacre_buf_add(argument, name, strlen(name) + 1);
}

static uint64_t directory_digest(const nacre_disk *disk)
{
    nacre_error error;
    nacre_buf names = {0};
    nacre_buf content = {0};
    uint64_t digest = 0;
    assert_ok(disk->list(disk->context, collect_name, &names, &error));
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1) {
        read_file(disk, names.data + at, &content);
        digest += nacre_hash(nacre_hash(0, nacre_str_of(names.data + at)), nacre_buf_str(&content));
    }
    nacre_buf_free(&names);
    nacre_buf_free(&content);
    return digest;
}

static void the_directory_and_its_files_are_private(void **state)
{
    rig *test = rig_on(*state, 1);
    assert_ok(rig_start(test));
    const char *const paths[] = {DATA, DATA "/identity", DATA "/" STORE, DATA "/log-0000000001"};
    for (size_t i = 0; i < NACRE_COUNT(paths); i++) {
        struct stat facts;
        assert_int_equal(stat(paths[i], &facts), 0);
        assert_int_equal(facts.st_mode & 077, 0);
    }
    rig_free(test);
}

/* Opens the directory from another process. */
static void assert_open_fails(nacre_status expected, const char *part)
{
    pid_t child = fork();
    if (child == 0) {
        nacre_error error;
        if (expected == NACRE_DENIED && geteuid() == 0 && setuid(NOBODY) != 0) {
            _exit(2);
        }
        bool refused = host_disk_open(DATA, MAP_BYTES, &error) == NULL && error.status == expected;
        _exit(refused && strstr(error.message, part) != NULL ? 0 : 1);
    }
    int status = 1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(a_second_process_is_told_who_has_the_directory)
{
    char holder[64];
    (void)snprintf(holder, sizeof holder, DATA " is in use by process %d; stop it", (int)getpid());
    assert_open_fails(NACRE_LOCKED, holder);
    assert_int_equal(unlink(DATA "/lock"), 0);
    assert_open_fails(NACRE_LOCKED, "in use by another process");
}

TEST(an_unreadable_directory_is_refused)
{
    assert_int_equal(chmod(DATA, 0), 0);
    assert_open_fails(NACRE_DENIED, DATA ": Permission denied; let this user read and write it");
    assert_int_equal(chmod(DATA, 0700), 0);
}

static void a_path_that_is_no_directory_is_named(void **state)
{
    nacre_error error;
    replace_file(*state, "file", NACRE_STR("text"));
    assert_null(host_disk_open(DATA "/file", MAP_BYTES, &error));
    assert_contains(nacre_str_of(error.message), "cannot open " DATA "/file: Not a directory; move");
    assert_null(host_disk_open(DATA "/file/below", MAP_BYTES, &error));
    assert_contains(nacre_str_of(error.message), "cannot create " DATA "/file/below");
}

static nacre_status commit_letters(rig *test, uint64_t major, size_t size)
{
    uint8_t *letters = NULL;
    nacre_record record = {{.machine = 1, .major = major}, nacre_bytes_new(size, &letters)};
    memset(letters, 'a' + (int)(major % 26), size);
    nacre_status status = nacre_store_commit(test->store, &(nacre_checkpoint){0}, &record, 1, &test->error);
    nacre_bytes_unref(record.value);
    return status;
}

static void a_full_map_is_a_full_disk(void **state)
{
    rig *test = rig_on(*state, 1);
    assert_ok(rig_start(test));
    assert_status(commit_letters(test, 1, MAP_BYTES), NACRE_NO_SPACE);
    assert_contains(nacre_str_of(test->error.message), "raise --max-store-size");
    assert_ok(rig_commit(test, 0, 0, "2=b"));
    assert_records(test->store, "2=b");
    rig_free(test);
}

static void a_file_that_cannot_grow_is_a_full_disk(void **state)
{
    rig *test = rig_on(*state, 1);
    assert_ok(rig_start(test));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){RIG_SEGMENT_BYTES / 2, usual.rlim_max}), 0);
    fake_env_settle(&test->fake);
    nacre_status room = nacre_wal_room(test->wal, 1);
    nacre_status commit = commit_letters(test, 1, RIG_SEGMENT_BYTES);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_status(room, NACRE_NO_SPACE);
    assert_status(commit, NACRE_NO_SPACE);

    fake_env_wait(&test->fake, 500);
    assert_ok(nacre_wal_room(test->wal, 1));
    assert_ok(commit_letters(test, 1, RIG_SEGMENT_BYTES));
    rig_reboot(test);
    rig_free(test);
}

/* Commits that split, merge and free pages, with values that fit in a page and values that do not. */
static void churn(rig *test, nacre_random *random, size_t commits, size_t changes_max)
{
    static const char letters[9000];
    for (size_t commit = 0; commit < commits; commit++) {
        size_t count = nacre_random_between(random, 1, changes_max);
        uint64_t erased_in_8 = nacre_random_below(random, 8);
        nacre_record *changes = nacre_alloc(count * sizeof *changes);
        for (size_t i = 0; i < count; i++) {
            changes[i].key = (nacre_record_key){.machine = 1, .major = nacre_random_below(random, 2 * changes_max)};
            size_t size = nacre_random_below(random, nacre_random_chance(random, 1, 20) ? sizeof letters : 400);
            bool erased = nacre_random_chance(random, erased_in_8, 8);
            changes[i].value = erased ? NULL : nacre_bytes_copy(nacre_str_at(letters, size));
        }
        assert_ok(nacre_store_commit(test->store, &(nacre_checkpoint){0}, changes, count, &test->error));
        for (size_t i = 0; i < count; i++) {
            nacre_bytes_unref(changes[i].value);
        }
        free(changes);
    }
}

static void no_sound_store_is_taken_for_damaged(void **state)
{
    nacre_error error;
    host_disk_close(*state);
    *state = host_disk_open(DATA, 64 * MAP_BYTES, &error);
    rig *test = rig_on(*state, 1);
    nacre_random random = nacre_random_seeded(1);
    assert_ok(rig_start(test));
    for (size_t round = 0; round < 40; round++) {
        /* While a snapshot is open, freed pages pile up in a tree of their own. */
        bool pinned = round % 10 == 5;
        if (pinned) {
            (void)nacre_snapshot_open(test->store);
        }
        churn(test, &random, pinned ? 100 : 3, pinned ? 20 : 1 + round * round * 4);
        rig_reboot(test);
    }
    rig_free(test);
}

static rig *churned(const nacre_disk *disk, nacre_buf *sound)
{
    rig *test = rig_on(disk, 1);
    nacre_random random = nacre_random_seeded(2);
    assert_ok(rig_start(test));
    churn(test, &random, 6, 60);
    rig_stop(test);
    read_file(disk, STORE, sound);
    return test;
}

static void a_truncated_store_is_refused_and_left_alone(void **state)
{
    nacre_buf sound = {0};
    rig *test = churned(*state, &sound);
    for (size_t size = 0; size < sound.size / 2; size += 2048) {
        replace_file(test->disk, STORE, nacre_str_at(sound.data, size));
        uint64_t digest = directory_digest(test->disk);
        assert_refused(test, NACRE_CORRUPT, STORE " is damaged at offset", "cut short; restore");
        assert_true(directory_digest(test->disk) == digest);
    }
    nacre_buf_free(&sound);
    rig_free(test);
}

static uint64_t records_digest(nacre_store *store)
{
    nacre_error error;
    nacre_record_key key;
    uint64_t digest = 0;
    nacre_cursor *cursor = nacre_cursor_open(store, (nacre_record_key){0}, (nacre_record_key){.machine = 2}, false);
    for (nacre_str value; nacre_cursor_next(cursor, &key, &value);) {
        digest = nacre_hash(digest + key.major, value);
    }
    assert_ok(nacre_cursor_close(cursor, &error));
    return digest;
}

/* Most of a page's structure is at its start and its end. */
static size_t pick_offset(nacre_random *random, size_t size)
{
    size_t page = nacre_random_below(random, nacre_random_chance(random, 1, 5) ? 2 : size / 4096);
    size_t within = nacre_random_below(random, nacre_random_chance(random, 1, 4) ? 4096 : 152);
    return page * 4096 + (page < 2 || nacre_random_chance(random, 1, 2) ? within : 4095 - within);
}

static void a_garbled_store_is_refused_or_unharmed(void **state)
{
    nacre_buf bytes = {0};
    rig *test = churned(*state, &bytes);
    nacre_random random = nacre_random_seeded(3);
    /* With the last two commits alike, it makes no difference which of them a garbled counter selects. */
    assert_ok(rig_start(test));
    assert_ok(nacre_store_commit(test->store, &(nacre_checkpoint){0}, NULL, 0, &test->error));
    uint64_t expected = records_digest(test->store);
    rig_kill(test);
    read_file(test->disk, STORE, &bytes);

    size_t refusals = 0;
    for (size_t round = 0; round < 600; round++) {
        size_t offset = pick_offset(&random, bytes.size);
        char change = (char)(1 << nacre_random_below(&random, 8));
        bytes.data[offset] = (char)(bytes.data[offset] ^ change);
        replace_file(test->disk, STORE, nacre_buf_str(&bytes));
        bytes.data[offset] = (char)(bytes.data[offset] ^ change);
        if (rig_start(test) == NACRE_OK) {
            assert_true(records_digest(test->store) == expected);
            churn(test, &random, 3, 20);
            rig_reboot(test);
        } else {
            assert_status(test->error.status, NACRE_CORRUPT);
            refusals++;
        }
        rig_kill(test);
    }
    assert_true(refusals > 100);
    nacre_buf_free(&bytes);
    rig_free(test);
}

static int failing_descriptor = -1; /* set by the sync that fails */
static bool next_sync_fails;

/* Stands in for the C library's. As after a real failure, the pages stay in the cache and count as clean. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
int fdatasync(int descriptor)
{
    int result = (int)syscall(SYS_fdatasync, descriptor);
    if (next_sync_fails) {
        next_sync_fails = false;
        failing_descriptor = descriptor;
        errno = EIO;
        return -1;
    }
    return result;
}

static void what_a_sync_failed_to_write_leaves_the_cache(void **state)
{
    const nacre_disk *disk = *state;
    struct statfs facts;
    assert_int_equal(statfs(DATA, &facts), 0);
    if (facts.f_type != EXT4_SUPER_MAGIC && facts.f_type != XFS_SUPER_MAGIC && facts.f_type != BTRFS_SUPER_MAGIC) {
        skip(); /* others may have no cache apart from the file, or one that mincore() does not see */
    }
    nacre_error error;
    nacre_file *file = NULL;
    uint64_t size_bytes = 0;
    assert_ok(disk->open(disk->context, "log", NACRE_OPEN_CREATE, &file, &size_bytes, &error));
    assert_ok(disk->write(file, 0, NACRE_STR("batch"), &error));
    next_sync_fails = true;
    assert_status(disk->sync(file, &error), NACRE_IO);

    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, failing_descriptor, 0);
    unsigned char cached = 1;
    assert_int_equal(mincore(page, 1, &cached), 0);
    munmap(page, 1);
    disk->close(file);
    assert_int_equal(cached & 1, 0);
}

int main(void)
{
    char scratch[] = "disk-test-XXXXXX";
    if (mkdtemp(scratch) == NULL || chdir(scratch) != 0) {
        perror(scratch);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_directory_and_its_files_are_private, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(a_second_process_is_told_who_has_the_directory, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(an_unreadable_directory_is_refused, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(a_path_that_is_no_directory_is_named, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(a_full_map_is_a_full_disk, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(a_file_that_cannot_grow_is_a_full_disk, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(what_a_sync_failed_to_write_leaves_the_cache, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(no_sound_store_is_taken_for_damaged, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(a_truncated_store_is_refused_and_left_alone, open_disk, close_disk),
        cmocka_unit_test_setup_teardown(a_garbled_store_is_refused_or_unharmed, open_disk, close_disk),
    };
    int failures = run_disk_contract(open_disk, close_disk) + cmocka_run_group_tests(tests, NULL, NULL);
    return failures + (chdir("..") != 0 || rmdir(scratch) != 0);
}
