/* Key-value files on LMDB, with its default of a full sync at each commit and no writable map. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lmdb.h>

#include <nacre/buf.h>
#include <nacre/memory.h>

enum {
    READER_TABLE_BYTES = 8192, /* what LMDB needs for its default of 126 readers */
};

struct nacre_kv {
    const host_disk *disk;
    MDB_env *env;
    char name[];
};

struct nacre_kv_view {
    nacre_kv *kv;
    MDB_txn *transaction;
    MDB_cursor *cursor;
};

/* LMDB reports the short write that fills a disk as EIO. One more write at the end of the file gives the real reason,
 * and does no harm there. */
static int reason_for_short_write(const nacre_kv *kv)
{
    static const char zeros[4096];
    int descriptor = -1;
    struct stat facts;
    if (mdb_env_get_fd(kv->env, &descriptor) != 0 || fstat(descriptor, &facts) != 0) {
        return EIO;
    }
    return pwrite(descriptor, zeros, sizeof zeros, facts.st_size) < 0 ? errno : EIO;
}

/* `code` is LMDB's own if negative, else an errno. */
static nacre_status outcome(const nacre_kv *kv, const char *verb, int code, nacre_error *error)
{
    const nacre_disk *disk = &kv->disk->interface;
    switch (code) {
    case MDB_SUCCESS:
        return NACRE_OK;
    case MDB_MAP_FULL:
        return nacre_fail(error, NACRE_NO_SPACE, "%s/%s has reached its limit of %zu bytes; raise --max-store-size",
                          disk->path, kv->name, kv->disk->map_bytes);
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_INVALID:
        return nacre_disk_damaged(disk, kv->name, NACRE_NO_OFFSET, mdb_strerror(code), error);
    default:
        return code > 0
                   ? host_disk_fail(kv->disk, verb, kv->name, code, error)
                   : nacre_fail(error, NACRE_IO, "cannot %s %s/%s: %s", verb, disk->path, kv->name, mdb_strerror(code));
    }
}

/* LMDB would create a file that is missing, take an empty one for new, and follow a garbled one to a crash. */
static nacre_status vet_file(const nacre_disk *disk, const char *name, nacre_open_mode mode, nacre_error *error)
{
    nacre_file *file = NULL;
    uint64_t size_bytes = 0;
    nacre_status status = disk->open(disk->context, name, mode, &file, &size_bytes, error);
    if (status != NACRE_OK) {
        return status;
    }
    if (mode == NACRE_OPEN_READ) {
        status = host_disk_check_kv(disk, name, file, size_bytes, error);
    } else if (mode == NACRE_OPEN_WRITE) {
        status = disk->sync(file, error);
    }
    disk->close(file);
    return status;
}

/* LMDB maps its table of readers from a sparse file, and on a full disk the first touch would raise SIGBUS. */
static int allocate_reader_table(const char *path)
{
    nacre_buf table = {0};
    nacre_buf_printf(&table, "%s-lock", path);
    int descriptor = open(table.data, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int code = descriptor < 0 ? errno : posix_fallocate(descriptor, 0, READER_TABLE_BYTES);
    if (descriptor >= 0) {
        close(descriptor);
    }
    nacre_buf_free(&table);
    return code;
}

static int open_environment(nacre_kv *kv, const char *path, nacre_open_mode mode)
{
    /* The table of readers is what keeps commits off a view's pages. The other modes have only one of the two. */
    static const unsigned flags[] = {
        [NACRE_OPEN_READ] = MDB_NOLOCK | MDB_RDONLY,
        [NACRE_OPEN_WRITE] = 0,
        [NACRE_OPEN_CREATE] = MDB_NOLOCK,
    };
    int code = mode == NACRE_OPEN_WRITE ? allocate_reader_table(path) : 0;
    if (code == 0) {
        code = mdb_env_create(&kv->env);
    }
    if (code == 0) {
        code = mdb_env_set_mapsize(kv->env, kv->disk->map_bytes);
    }
    return code != 0 ? code : mdb_env_open(kv->env, path, flags[mode] | MDB_NOSUBDIR | MDB_NOTLS, 0600);
}

static void kv_close(nacre_kv *kv)
{
    mdb_env_close(kv->env);
    free(kv);
}

static nacre_status kv_open(void *context, const char *name, nacre_open_mode mode, nacre_kv **kv, nacre_error *error)
{
    const host_disk *disk = context;
    nacre_status status = vet_file(&disk->interface, name, mode, error);
    if (status != NACRE_OK) {
        return status;
    }
    nacre_kv *opened = nacre_alloc(sizeof *opened + strlen(name) + 1);
    opened->disk = disk;
    memcpy(opened->name, name, strlen(name) + 1);

    nacre_buf path = {0};
    nacre_buf_printf(&path, "%s/%s", disk->interface.path, name);
    status = outcome(opened, "open", open_environment(opened, path.data, mode), error);
    nacre_buf_free(&path);
    if (status == NACRE_OK) {
        *kv = opened;
    } else {
        kv_close(opened);
    }
    return status;
}

static MDB_val value_of(nacre_str text)
{
    return (MDB_val){text.size, (void *)text.data};
}

static int apply(MDB_txn *transaction, MDB_dbi table, const nacre_kv_change *change)
{
    MDB_val key = value_of(change->key);
    if (change->erase) {
        int code = mdb_del(transaction, table, &key, NULL);
        return code == MDB_NOTFOUND ? 0 : code;
    }
    MDB_val room = {.mv_size = change->head.size + change->body.size};
    int code = mdb_put(transaction, table, &key, &room, MDB_RESERVE);
    if (code == 0 && change->head.size > 0) {
        memcpy(room.mv_data, change->head.data, change->head.size);
    }
    if (code == 0 && change->body.size > 0) {
        memcpy((char *)room.mv_data + change->head.size, change->body.data, change->body.size);
    }
    return code;
}

static nacre_status kv_commit(nacre_kv *kv, const nacre_kv_change *changes, size_t count, nacre_error *error)
{
    MDB_txn *transaction = NULL;
    MDB_dbi table = 0;
    int code = mdb_txn_begin(kv->env, NULL, 0, &transaction);
    if (code == 0) {
        code = mdb_dbi_open(transaction, NULL, 0, &table);
    }
    for (size_t i = 0; i < count && code == 0; i++) {
        code = apply(transaction, table, &changes[i]);
    }
    if (code == 0) {
        code = mdb_txn_commit(transaction);
    } else {
        mdb_txn_abort(transaction);
    }
    return outcome(kv, "write", code == EIO ? reason_for_short_write(kv) : code, error);
}

static void view_close(nacre_kv_view *view)
{
    mdb_cursor_close(view->cursor);
    mdb_txn_abort(view->transaction);
    free(view);
}

static nacre_status view_open(nacre_kv *kv, nacre_kv_view **view, nacre_error *error)
{
    nacre_kv_view *opened = NACRE_NEW(nacre_kv_view);
    opened->kv = kv;
    MDB_dbi table = 0;
    int code = mdb_txn_begin(kv->env, NULL, MDB_RDONLY, &opened->transaction);
    if (code == 0) {
        code = mdb_dbi_open(opened->transaction, NULL, 0, &table);
    }
    if (code == 0) {
        code = mdb_cursor_open(opened->transaction, table, &opened->cursor);
    }
    if (code == 0) {
        *view = opened;
    } else {
        view_close(opened);
    }
    return outcome(kv, "read", code, error);
}

static nacre_status view_move(nacre_kv_view *view, nacre_kv_move move, nacre_str *key, nacre_str *value,
                              nacre_error *error)
{
    static const MDB_cursor_op operations[] = {
        [NACRE_KV_AT_OR_AFTER] = MDB_SET_RANGE,
        [NACRE_KV_AT_OR_BEFORE] = MDB_SET_RANGE,
        [NACRE_KV_NEXT] = MDB_NEXT,
        [NACRE_KV_PREVIOUS] = MDB_PREV,
    };
    MDB_val found_key = value_of(*key);
    MDB_val found_value = {0};
    int code = mdb_cursor_get(view->cursor, &found_key, &found_value, operations[move]);
    if (move == NACRE_KV_AT_OR_BEFORE) {
        if (code == MDB_NOTFOUND) {
            code = mdb_cursor_get(view->cursor, &found_key, &found_value, MDB_LAST);
        } else if (code == 0 && !nacre_str_equal(*key, nacre_str_at(found_key.mv_data, found_key.mv_size))) {
            code = mdb_cursor_get(view->cursor, &found_key, &found_value, MDB_PREV);
        }
    }
    if (code != 0) {
        return code == MDB_NOTFOUND ? NACRE_NOT_FOUND : outcome(view->kv, "read", code, error);
    }
    *key = nacre_str_at(found_key.mv_data, found_key.mv_size);
    *value = nacre_str_at(found_value.mv_data, found_value.mv_size);
    return NACRE_OK;
}

void host_disk_lend_kv(nacre_disk *interface)
{
    interface->kv_open = kv_open;
    interface->kv_close = kv_close;
    interface->kv_commit = kv_commit;
    interface->view_open = view_open;
    interface->view_close = view_close;
    interface->view_move = view_move;
}
