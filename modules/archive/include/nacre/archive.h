/* Nacos's exports of configs: a ZIP with an entry GROUP/DATA_ID for each, and a file of metadata. Both directions work
 * in memory and share nothing, so they may run on any thread. */
#ifndef NACRE_ARCHIVE_H
#define NACRE_ARCHIVE_H

#include <nacre/arena.h>
#include <nacre/buf.h>
#include <nacre/status.h>

enum {
    NACRE_ARCHIVE_ITEMS_MAX = 100000,
    NACRE_ARCHIVE_UNPACKED_BYTES_MAX = 256 * 1024 * 1024,
    NACRE_ARCHIVE_YAML_DEPTH_MAX = 16,
};

typedef enum nacre_archive_layout {
    NACRE_LAYOUT_OLD, /* .meta.yml, which holds only the applications' names */
    NACRE_LAYOUT_V2,  /* .metadata.yml */
    NACRE_LAYOUT_V3,  /* the same with tags, which Nacos 2 cannot read */
} nacre_archive_layout;

typedef struct nacre_archive_item {
    nacre_str group;
    nacre_str data_id;
    nacre_str content;
    nacre_str type;
    nacre_str app_name;
    nacre_str description;
    nacre_str labels;
    nacre_str data_key;
} nacre_archive_item;

/* An entry that is no config, or metadata without its entry. */
typedef struct nacre_archive_stray {
    nacre_str name;
    const char *reason;
} nacre_archive_stray;

/* All zeros is empty. Text is as the archive has it: it need not be UTF-8, nor a legal name. */
typedef struct nacre_archive {
    nacre_archive_item *items; /* in the order of their entries */
    size_t item_count;
    nacre_archive_stray *strays;
    size_t stray_count;
    nacre_arena memory;
} nacre_archive;

/* Reads any layout, or none, also after macOS or Windows has repacked it. Fails with NACRE_CORRUPT if any entry is
 * unreadable, NACRE_ILLEGAL for bad metadata, and NACRE_TOO_LARGE, before unpacking, past a limit. Free `archive`
 * whatever the result. */
NACRE_MUST_CHECK nacre_status nacre_archive_read(nacre_str zip, nacre_archive *archive, nacre_error *error);
void nacre_archive_free(nacre_archive *archive);

/* Appends a ZIP to `zip`. Every text is UTF-8, and no two items have the same name. Fails only for lack of memory. */
NACRE_MUST_CHECK nacre_status nacre_archive_write(const nacre_archive_item *items, size_t count,
                                                  nacre_archive_layout layout, uint64_t wall_ms, nacre_buf *zip,
                                                  nacre_error *error);

#endif
