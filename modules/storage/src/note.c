#include <nacre/note.h>

#include <nacre/hash.h>

#include "format.h"

static const format note_format = {"NACRENOT", "note", 1};

static nacre_status write_draft(const nacre_disk *disk, const char *name, nacre_str content, nacre_error *error)
{
    if (content.size > NACRE_NOTE_BYTES_MAX) {
        return nacre_fail(error, NACRE_TOO_LARGE, "%s/%s would exceed %d bytes", disk->path, name,
                          NACRE_NOTE_BYTES_MAX);
    }
    nacre_file *file = NULL;
    TRY(nacre_file_create(disk, name, &file, error));

    nacre_buf bytes = {0};
    nacre_preamble_add(&bytes, &note_format);
    nacre_buf_add_be(&bytes, nacre_hash(0, content), CHECKSUM_BYTES);
    nacre_buf_add_str(&bytes, content);
    nacre_status status = disk->write(file, 0, nacre_buf_str(&bytes), error);
    if (status == NACRE_OK) {
        status = disk->sync(file, error);
    }
    nacre_buf_free(&bytes);
    disk->close(file);
    return status;
}

nacre_status nacre_note_write(const nacre_disk *disk, const char *name, nacre_str content, nacre_error *error)
{
    file_name draft = nacre_file_name("%s.tmp", name);
    TRY(write_draft(disk, draft.text, content, error));
    return nacre_file_publish(disk, draft.text, name, error);
}

static nacre_status decode(const nacre_disk *disk, const char *name, nacre_str rest, nacre_buf *content,
                           nacre_error *error)
{
    TRY(nacre_preamble_take(&rest, &note_format, disk, name, error));
    if (rest.size < CHECKSUM_BYTES) {
        return nacre_disk_damaged(disk, name, PREAMBLE_BYTES, "it is cut short", error);
    }
    uint64_t checksum = take_number(&rest, CHECKSUM_BYTES);
    if (checksum != nacre_hash(0, rest)) {
        return nacre_disk_damaged(disk, name, PREAMBLE_BYTES, "its checksum does not match", error);
    }
    nacre_buf_add_str(content, rest);
    return NACRE_OK;
}

nacre_status nacre_note_read(const nacre_disk *disk, const char *name, nacre_buf *content, nacre_error *error)
{
    nacre_file *file = NULL;
    uint64_t size_bytes = 0;
    TRY(disk->open(disk->context, name, NACRE_OPEN_READ, &file, &size_bytes, error));

    /* One byte more than any note has is enough to fail the checksum. */
    size_t size = NACRE_MIN(size_bytes, PREAMBLE_BYTES + CHECKSUM_BYTES + NACRE_NOTE_BYTES_MAX + 1);
    nacre_buf bytes = {0};
    nacre_status status = disk->read(file, 0, nacre_buf_reserve(&bytes, size), size, error);
    if (status == NACRE_OK) {
        status = decode(disk, name, nacre_str_at(bytes.data, size), content, error);
    }
    nacre_buf_free(&bytes);
    disk->close(file);
    return status;
}
