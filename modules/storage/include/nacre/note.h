/* A small file with a version and a checksum, replaced as a whole. Both calls block. */
#ifndef NACRE_NOTE_H
#define NACRE_NOTE_H

#include <nacre/buf.h>
#include <nacre/disk.h>

enum {
    NACRE_NOTE_BYTES_MAX = 16 * 1024 * 1024
};

/* Adds the content to `content`. Fails with NACRE_NOT_FOUND, NACRE_CORRUPT, NACRE_UNSUPPORTED or as the disk does. */
NACRE_MUST_CHECK nacre_status nacre_note_read(const nacre_disk *disk, const char *name, nacre_buf *content,
                                              nacre_error *error);

/* Durable on success. After a failure or a crash the note has the old content or the new. `name` is short. */
NACRE_MUST_CHECK nacre_status nacre_note_write(const nacre_disk *disk, const char *name, nacre_str content,
                                               nacre_error *error);

#endif
