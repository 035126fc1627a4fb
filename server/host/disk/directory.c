#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <nacre/memory.h>

#define LOCK_FILE "lock"

nacre_status host_disk_fail(const host_disk *disk, const char *verb, const char *name, int code, nacre_error *error)
{
    nacre_status status = NACRE_IO;
    const char *remedy = "check the disk and the system's log";
    switch (code) {
    case ENOENT:
        status = NACRE_NOT_FOUND;
        remedy = "check that nothing has moved the data directory";
        break;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        status = NACRE_NO_SPACE;
        remedy = "make room on that disk";
        break;
    case EACCES:
    case EPERM:
    case EROFS:
        status = NACRE_DENIED;
        remedy = "let this user read and write it, or pass another --data-dir";
        break;
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
        remedy = "move what is in the way, or pass another --data-dir";
        break;
    case EMFILE:
    case ENFILE:
        remedy = "raise the limit on open files";
        break;
    case ENOMEM:
        remedy = "raise the limit on address space, or lower --max-store-size";
        break;
    default:
        break;
    }
    char reason[128];
    return nacre_fail(error, status, "cannot %s %s%s%s: %s; %s", verb, disk->interface.path, name != NULL ? "/" : "",
                      name != NULL ? name : "", strerror_r(code, reason, sizeof reason), remedy);
}

static nacre_status list(void *context, void (*visit)(void *argument, const char *name), void *argument,
                         nacre_error *error)
{
    host_disk *disk = context;
    rewinddir(disk->listing);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(disk->listing);
        if (entry == NULL) {
            return errno == 0 ? NACRE_OK : host_disk_fail(disk, "list", NULL, errno, error);
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            visit(argument, entry->d_name);
        }
    }
}

static nacre_status rename_file(void *context, const char *from, const char *to, nacre_error *error)
{
    host_disk *disk = context;
    return renameat(disk->directory, from, disk->directory, to) == 0
               ? NACRE_OK
               : host_disk_fail(disk, "rename", from, errno, error);
}

static nacre_status remove_file(void *context, const char *name, nacre_error *error)
{
    host_disk *disk = context;
    return unlinkat(disk->directory, name, 0) == 0 || errno == ENOENT
               ? NACRE_OK
               : host_disk_fail(disk, "remove", name, errno, error);
}

static nacre_status sync_directory(void *context, nacre_error *error)
{
    host_disk *disk = context;
    return fsync(disk->directory) == 0 ? NACRE_OK : host_disk_fail(disk, "sync", NULL, errno, error);
}

/* Like `mkdir -p`, and durable. Returns 0 or an errno. */
static int make_directory(const char *path)
{
    nacre_str copy = nacre_str_clone(nacre_str_of(path));
    const char *parent = dirname((char *)copy.data);
    int code = mkdir(path, 0700) == 0 ? 0 : errno;
    if (code == ENOENT && strcmp(parent, path) != 0 && (code = make_directory(parent)) == 0) {
        code = mkdir(path, 0700) == 0 ? 0 : errno;
    }
    if (code == 0) {
        int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        code = descriptor >= 0 && fsync(descriptor) == 0 ? 0 : errno;
        if (descriptor >= 0) {
            close(descriptor);
        }
    }
    nacre_str_free(copy);
    return code == EEXIST ? 0 : code;
}

static nacre_status in_use(const host_disk *disk, nacre_error *error)
{
    /* The kernel gives no id for a holder in another container. */
    struct flock holder = {.l_type = F_WRLCK};
    char who[32] = "another process";
    if (fcntl(disk->lock, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK && holder.l_pid > 0) {
        (void)snprintf(who, sizeof who, "process %d", (int)holder.l_pid);
    }
    return nacre_fail(error, NACRE_LOCKED, "%s is in use by %s; stop it or pass another --data-dir",
                      disk->interface.path, who);
}

/* Nacos's default is ./data too. Beside its files a new server would look as if it had lost them. */
static bool belongs_to_nacos(const host_disk *disk)
{
    return faccessat(disk->directory, LOCK_FILE, F_OK, 0) != 0 &&
           (faccessat(disk->directory, "derby-data", F_OK, 0) == 0 ||
            faccessat(disk->directory, "protocol/raft", F_OK, 0) == 0);
}

static nacre_status open_and_lock(host_disk *disk, nacre_error *error)
{
    int code = make_directory(disk->interface.path);
    if (code != 0) {
        return host_disk_fail(disk, "create", NULL, code, error);
    }
    disk->listing = opendir(disk->interface.path);
    if (disk->listing == NULL) {
        return host_disk_fail(disk, "open", NULL, errno, error);
    }
    disk->directory = dirfd(disk->listing);
    if (faccessat(disk->directory, ".", W_OK, AT_EACCESS) != 0) {
        return host_disk_fail(disk, "write in", NULL, errno, error);
    }
    if (belongs_to_nacos(disk)) {
        return nacre_fail(error, NACRE_UNSUPPORTED,
                          "%s holds the data of Nacos, which Nacre does not read; pass another --data-dir, then "
                          "publish the configs to Nacre",
                          disk->interface.path);
    }
    disk->lock = openat(disk->directory, LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (disk->lock < 0) {
        return host_disk_fail(disk, "open", LOCK_FILE, errno, error);
    }
    /* The file's lock names its holder without a byte being written. The directory's holds even if somebody deletes
     * the file, as people do when told that something is locked. */
    if (fcntl(disk->lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0 ||
        flock(disk->directory, LOCK_EX | LOCK_NB) != 0) {
        return errno == EAGAIN || errno == EACCES ? in_use(disk, error)
                                                  : host_disk_fail(disk, "lock", NULL, errno, error);
    }
    return NACRE_OK;
}

nacre_disk *host_disk_open(const char *path, uint64_t map_bytes, nacre_error *error)
{
    host_disk *disk = NACRE_NEW(host_disk);
    disk->lock = -1;
    disk->map_bytes = NACRE_MIN(map_bytes, SIZE_MAX / 4);
    disk->interface = (nacre_disk){
        .path = nacre_str_clone(nacre_str_of(path)).data,
        .context = disk,
        .list = list,
        .rename = rename_file,
        .remove = remove_file,
        .sync_directory = sync_directory,
    };
    host_disk_lend_files(&disk->interface);
    host_disk_lend_kv(&disk->interface);
    if (open_and_lock(disk, error) != NACRE_OK) {
        host_disk_close(&disk->interface);
        return NULL;
    }
    return &disk->interface;
}

void host_disk_close(nacre_disk *disk)
{
    if (disk == NULL) {
        return;
    }
    host_disk *host = disk->context;
    if (host->listing != NULL) {
        closedir(host->listing);
    }
    if (host->lock >= 0) {
        close(host->lock);
    }
    nacre_str_free(nacre_str_of(disk->path));
    free(host);
}
