/* What the stored formats share. docs/storage.md describes each of them. */
#ifndef NACRE_STORAGE_FORMAT_H
#define NACRE_STORAGE_FORMAT_H

#include <nacre/buf.h>
#include <nacre/disk.h>

/* Returns from the calling function unless `call` succeeds. */
#define TRY(call)                     \
    do {                              \
        nacre_status tried_ = (call); \
        if (tried_ != NACRE_OK) {     \
            return tried_;            \
        }                             \
    } while (0)

enum {
    CHECKSUM_BYTES = 8,
    PREAMBLE_BYTES = 16,
    NAME_BYTES_MAX = 96,
};

typedef struct file_name {
    char text[NAME_BYTES_MAX];
} file_name;

file_name nacre_file_name(const char *pattern, ...) NACRE_PRINTF(1, 2);

/* Every format opens with a preamble, which no later version may change: eight letters, the version, and the
 * version's complement, so that a flipped bit is not taken for a newer release. */
typedef struct format {
    const char *magic;
    const char *title;
    uint32_t version;
} format;

void nacre_preamble_add(nacre_buf *buf, const format *kind);

/* Takes the preamble off `rest`, which comes from the file `name`. Fails with NACRE_CORRUPT or NACRE_UNSUPPORTED. */
nacre_status nacre_preamble_take(nacre_str *rest, const format *kind, const nacre_disk *disk, const char *name,
                                 nacre_error *error);

/* Each takes a field off `rest`. The caller has checked that it is there. */
static inline nacre_str take_bytes(nacre_str *rest, size_t size)
{
    nacre_str field = nacre_str_slice(*rest, 0, size);
    *rest = nacre_str_slice(*rest, size, rest->size);
    return field;
}

static inline uint64_t take_number(nacre_str *rest, size_t size)
{
    return nacre_get_be(take_bytes(rest, size).data, size);
}

/* Creates the file `name`, in place of any that an interrupted attempt left. */
nacre_status nacre_file_create(const nacre_disk *disk, const char *name, nacre_file **file, nacre_error *error);

/* Removes a file that nothing relies on, if the disk allows. */
void nacre_file_discard(const nacre_disk *disk, const char *name);

/* Gives a file that is complete and synced its final name, durably. */
nacre_status nacre_file_publish(const nacre_disk *disk, const char *from, const char *to, nacre_error *error);

#endif
