/* What members store, with true checksums whatever it holds: a checkpoint's items, as a file or a snapshot, and
 * entries. */
#ifndef FUZZ_ITEMS_H
#define FUZZ_ITEMS_H

#include <nacre/disk.h>

#include "script.h"

/* All zeros is empty; free(items) releases it. */
typedef struct item_list {
    nacre_kv_change *items;
    size_t count;
    size_t capacity;
    uint64_t index; /* of the header */
} item_list;

/* `header INDEX TERM MEMBERS`, which starts anew, or `item MACHINE TABLE MAJOR MINOR VALUE`. False for any other step.
 */
bool items_step(item_list *list, script *text, nacre_str verb, nacre_str line);

/* Replaces the checkpoint's file. */
void items_write(const item_list *list, const nacre_disk *disk);
nacre_str items_as_snapshot(const item_list *list, script *text);

/* From `MACHINE PAYLOAD`: a log entry for that machine, which no member waits for. */
nacre_str items_command(script *text, nacre_str line);

#endif
