#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <nacre/memory.h>

enum {
    BLOCK_BYTES = 4096,
    ZEROS_BYTES = 1024 * 1024,
};

struct nacre_file {
    const host_disk *disk;
    int descriptor;
    char name[];
};

static nacre_status file_open(void *context, const char *name, nacre_open_mode mode, nacre_file **file,
                              uint64_t *size_bytes, nacre_error *error)
{
    static const int flags[] = {
        [NACRE_OPEN_READ] = O_RDONLY,
        [NACRE_OPEN_WRITE] = O_RDWR,
        [NACRE_OPEN_CREATE] = O_RDWR | O_CREAT | O_EXCL,
    };
    const host_disk *disk = context;
    int descriptor = openat(disk->directory, name, flags[mode] | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        return host_disk_fail(disk, mode == NACRE_OPEN_CREATE ? "create" : "open", name, errno, error);
    }
    struct stat facts;
    if (fstat(descriptor, &facts) != 0) {
        int code = errno;
        close(descriptor);
        return host_disk_fail(disk, "open", name, code, error);
    }
    *size_bytes = (uint64_t)facts.st_size;
    *file = nacre_alloc(sizeof **file + strlen(name) + 1);
    (*file)->disk = disk;
    (*file)->descriptor = descriptor;
    memcpy((*file)->name, name, strlen(name) + 1);
    return NACRE_OK;
}

static void file_close(nacre_file *file)
{
    close(file->descriptor);
    free(file);
}

static nacre_status file_read(nacre_file *file, uint64_t offset, void *data, size_t size, nacre_error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pread(file->descriptor, (char *)data + done, size - done, (off_t)(offset + done)));
        if (count <= 0) {
            return host_disk_fail(file->disk, "read", file->name, count < 0 ? errno : ENODATA, error);
        }
        done += (size_t)count;
    }
    return NACRE_OK;
}

/* The log writes whole blocks, syncs them at once and reads them only at a start, so the kernel's cache would only add
 * work. Another file's write takes this way by chance, and loses nothing by it. Whatever stops this, a file system
 * without direct writes too, leaves the rest to a plain write. */
static size_t write_past_cache(const nacre_file *file, uint64_t offset, nacre_str data)
{
    if ((offset | data.size) % BLOCK_BYTES != 0 || fcntl(file->descriptor, F_SETFL, O_DIRECT) != 0) {
        return 0;
    }
    char *room = NULL;
    const char *aligned = data.data;
    if ((uintptr_t)aligned % BLOCK_BYTES != 0) {
        room = nacre_resize(NULL, data.size + BLOCK_BYTES, 1);
        aligned = memcpy(room + BLOCK_BYTES - (uintptr_t)room % BLOCK_BYTES, data.data, data.size);
    }
    ssize_t count = pwrite(file->descriptor, aligned, data.size, (off_t)offset);
    free(room);
    NACRE_ASSERT(fcntl(file->descriptor, F_SETFL, 0) == 0);
    return count > 0 ? (size_t)count : 0;
}

static nacre_status file_write(nacre_file *file, uint64_t offset, nacre_str data, nacre_error *error)
{
    for (size_t done = data.size > 0 ? write_past_cache(file, offset, data) : 0; done < data.size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(pwrite(file->descriptor, data.data + done, data.size - done, (off_t)(offset + done)));
        if (count < 0) {
            return host_disk_fail(file->disk, "write", file->name, errno, error);
        }
        done += (size_t)count;
    }
    return NACRE_OK;
}

/* Not fallocate(): the first write to each of its extents changes metadata, which every sync would then pay for. */
static nacre_status file_zero(nacre_file *file, uint64_t offset, uint64_t size, nacre_error *error)
{
    /* Never written, so it takes no memory; as a constant, it would lie in the binary. */
    static _Alignas(BLOCK_BYTES) char zeros[ZEROS_BYTES];
    nacre_status status = NACRE_OK;
    for (uint64_t done = 0; done < size && status == NACRE_OK; done += ZEROS_BYTES) {
        status = file_write(file, offset + done, nacre_str_at(zeros, NACRE_MIN(ZEROS_BYTES, size - done)), error);
    }
    return status;
}

static nacre_status file_sync(nacre_file *file, nacre_error *error)
{
    if (fdatasync(file->descriptor) == 0) {
        return NACRE_OK;
    }
    /* Linux keeps the pages that it failed to write, and counts them as clean. The next start would read them back,
     * sync nothing, and build on a batch that the disk does not have. */
    int code = errno;
    (void)posix_fadvise(file->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    return host_disk_fail(file->disk, "sync", file->name, code, error);
}

void host_disk_lend_files(nacre_disk *interface)
{
    interface->open = file_open;
    interface->close = file_close;
    interface->read = file_read;
    interface->write = file_write;
    interface->zero = file_zero;
    interface->sync = file_sync;
}
