#include "lmdb_file.h"

#include <lmdb.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <nacre/hash.h>
#include <nacre/memory.h>

#include "host/disk/internal.h"

static void use(MDB_env *env)
{
    MDB_txn *transaction = NULL;
    MDB_dbi table = 0;
    MDB_cursor *cursor = NULL;
    MDB_stat counts;
    NACRE_ASSERT(mdb_txn_begin(env, NULL, 0, &transaction) == 0 && mdb_dbi_open(transaction, NULL, 0, &table) == 0);
    NACRE_ASSERT(mdb_stat(transaction, table, &counts) == 0 && mdb_cursor_open(transaction, table, &cursor) == 0);
    size_t count = 0;
    for (MDB_val key, value; mdb_cursor_get(cursor, &key, &value, MDB_NEXT) == 0; count++) {
        /* Hashing touches each byte. */
        nacre_hash(nacre_hash(0, nacre_str_at(key.mv_data, key.mv_size)), nacre_str_at(value.mv_data, value.mv_size));
    }
    NACRE_ASSERT(count == counts.ms_entries);
    mdb_cursor_close(cursor);
    MDB_val added = {3, "key"};
    if (mdb_put(transaction, table, &added, &added, 0) == 0) {
        (void)mdb_txn_commit(transaction);
    } else {
        mdb_txn_abort(transaction);
    }
}

static void map(nacre_str content)
{
    int copy = memfd_create(LMDB_FILE, 0);
    NACRE_ASSERT(copy >= 0 && write(copy, content.data, content.size) == (ssize_t)content.size);
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", copy);
    MDB_env *env = NULL;
    NACRE_ASSERT(mdb_env_create(&env) == 0 && mdb_env_set_mapsize(env, (size_t)1 << 20) == 0);
    NACRE_ASSERT(mdb_env_open(env, path, MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600) == 0);
    use(env);
    mdb_env_close(env);
    close(copy);
}

void lmdb_file_check(const nacre_disk *disk)
{
    nacre_error error = {0};
    nacre_file *file = NULL;
    uint64_t size = 0;
    if (disk->open(disk->context, LMDB_FILE, NACRE_OPEN_READ, &file, &size, &error) != NACRE_OK) {
        return;
    }
    if (host_disk_check_kv(disk, LMDB_FILE, file, size, &error) == NACRE_OK) {
        char *content = nacre_alloc(size);
        NACRE_ASSERT(disk->read(file, 0, content, size, &error) == NACRE_OK);
        map(nacre_str_at(content, size));
        free(content);
    } else {
        NACRE_ASSERT(error.status == NACRE_CORRUPT);
    }
    disk->close(file);
}
