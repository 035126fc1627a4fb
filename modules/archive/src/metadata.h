/* The two files that describe an archive's configs. */
#ifndef NACRE_ARCHIVE_METADATA_H
#define NACRE_ARCHIVE_METADATA_H

#include <nacre/archive.h>
#include <nacre/map.h>
#include <nacre/memory.h>

#define OLD_METADATA ".meta.yml"
#define METADATA ".metadata.yml"

typedef NACRE_ARRAY(nacre_archive_item) nacre_item_list;

/* Adds an item, without content, for each config that `yaml` describes. Their text goes into `memory`. */
NACRE_MUST_CHECK nacre_status nacre_metadata_read(nacre_str yaml, nacre_arena *memory, nacre_item_list *items,
                                                  nacre_error *error);
NACRE_MUST_CHECK bool nacre_metadata_write(const nacre_archive_item *items, size_t count, bool with_labels,
                                           nacre_buf *yaml);

/* Sets the `app_name` of each item that `text` names, borrowing from it. */
NACRE_MUST_CHECK nacre_status nacre_old_metadata_read(nacre_str text, nacre_archive_item *items, size_t count,
                                                      nacre_error *error);
void nacre_old_metadata_write(const nacre_archive_item *items, size_t count, nacre_buf *text);

#endif
