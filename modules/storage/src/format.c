#include "format.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MAGIC_BYTES = 8
};

file_name nacre_file_name(const char *pattern, ...)
{
    file_name name;
    va_list arguments;
    va_start(arguments, pattern);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrongly reported when several files are checked at once */
    int size = vsnprintf(name.text, sizeof name.text, pattern, arguments);
    va_end(arguments);
    NACRE_ASSERT(size > 0 && (size_t)size < sizeof name.text);
    return name;
}

nacre_status nacre_disk_damaged(const nacre_disk *disk, const char *name, uint64_t offset, const char *cause,
                                nacre_error *error)
{
    char place[32] = "";
    if (offset != NACRE_NO_OFFSET) {
        (void)snprintf(place, sizeof place, " at offset %" PRIu64, offset);
    }
    return nacre_fail(
        error, NACRE_CORRUPT,
        "%s/%s is damaged%s: %s; restore the data directory from a backup, or move it away to start empty", disk->path,
        name, place, cause);
}

void nacre_preamble_add(nacre_buf *buf, const format *kind)
{
    nacre_buf_add(buf, kind->magic, MAGIC_BYTES);
    nacre_buf_add_be(buf, kind->version, 4);
    nacre_buf_add_be(buf, ~kind->version, 4);
}

nacre_status nacre_preamble_take(nacre_str *rest, const format *kind, const nacre_disk *disk, const char *name,
                                 nacre_error *error)
{
    if (rest->size < PREAMBLE_BYTES || !nacre_str_is(take_bytes(rest, MAGIC_BYTES), kind->magic)) {
        return nacre_disk_damaged(disk, name, NACRE_NO_OFFSET, "its header is missing", error);
    }
    uint64_t version = take_number(rest, 4);
    if (version == 0 || (version ^ take_number(rest, 4)) != UINT32_MAX) {
        return nacre_disk_damaged(disk, name, NACRE_NO_OFFSET, "its format version is garbled", error);
    }
    if (version > kind->version) {
        return nacre_fail(error, NACRE_UNSUPPORTED,
                          "%s/%s has %s format %" PRIu64 ", and Nacre %s reads up to format %" PRIu32
                          "; run the newer release that wrote it",
                          disk->path, name, kind->title, version, nacre_version(), kind->version);
    }
    return NACRE_OK;
}

nacre_status nacre_file_create(const nacre_disk *disk, const char *name, nacre_file **file, nacre_error *error)
{
    uint64_t size_bytes = 0;
    TRY(disk->remove(disk->context, name, error));
    return disk->open(disk->context, name, NACRE_OPEN_CREATE, file, &size_bytes, error);
}

void nacre_file_discard(const nacre_disk *disk, const char *name)
{
    nacre_error ignored;
    (void)disk->remove(disk->context, name, &ignored);
}

nacre_status nacre_file_publish(const nacre_disk *disk, const char *from, const char *to, nacre_error *error)
{
    TRY(disk->rename(disk->context, from, to, error));
    return NACRE_MUTANT("no-directory-sync") ? NACRE_OK : disk->sync_directory(disk->context, error);
}
