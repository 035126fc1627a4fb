#include "items.h"

#include <nacre/hash.h>

#include "storage/src/store_internal.h"

static void add_item(item_list *list, script *text, nacre_record_key place, nacre_str value)
{
    nacre_buf key = {0};
    nacre_buf_add_be(&key, place.machine, 1);
    nacre_buf_add_be(&key, place.table, 1);
    nacre_buf_add_be(&key, place.major, 8);
    nacre_buf_add_be(&key, place.minor, 8);
    nacre_buf stored = {0};
    nacre_buf_add_be(&stored, nacre_hash(nacre_hash(0, nacre_buf_str(&key)), value), CHECKSUM_BYTES);
    nacre_buf_add_str(&stored, value);
    NACRE_APPEND(list, (nacre_kv_change){.key = script_keep(text, &key), .body = script_keep(text, &stored)});
}

static void add_header(item_list *list, script *text, nacre_str line)
{
    nacre_buf value = {0};
    list->count = 0;
    list->index = script_number(text, &line);
    nacre_preamble_add(&value, &(format){.magic = "NACRECKP", .version = 1});
    nacre_buf_add_be(&value, list->index, 8);
    nacre_buf_add_be(&value, script_number(text, &line), 8);
    nacre_buf_add_str(&value, script_bytes(text, line));
    add_item(list, text, (nacre_record_key){0}, script_keep(text, &value));
}

bool items_step(item_list *list, script *text, nacre_str verb, nacre_str line)
{
    if (nacre_str_is(verb, "header")) {
        add_header(list, text, line);
    } else if (nacre_str_is(verb, "item")) {
        nacre_record_key key = {.machine = (uint8_t)script_number(text, &line)};
        key.table = (uint8_t)script_number(text, &line);
        key.major = script_number(text, &line);
        key.minor = script_number(text, &line);
        /* Machines name a record after the entry that made it, and trust that none is named after an entry to come. */
        key.major = NACRE_MIN(key.major, list->index);
        add_item(list, text, key, script_bytes(text, line));
    } else {
        return false;
    }
    return true;
}

void items_write(const item_list *list, const nacre_disk *disk)
{
    nacre_error error;
    nacre_kv *kv = NULL;
    nacre_file_discard(disk, STORE_FILE);
    NACRE_ASSERT(disk->kv_open(disk->context, STORE_FILE, NACRE_OPEN_CREATE, &kv, &error) == NACRE_OK);
    NACRE_ASSERT(list->count == 0 || disk->kv_commit(kv, list->items, list->count, &error) == NACRE_OK);
    disk->kv_close(kv);
}

nacre_str items_as_snapshot(const item_list *list, script *text)
{
    nacre_buf stream = {0};
    uint64_t checksum = 0;
    nacre_preamble_add(&stream, &(format){.magic = "NACRESNP", .version = 1});
    for (size_t i = 0; i < list->count; i++) {
        const nacre_kv_change *item = &list->items[i];
        nacre_buf_add_be(&stream, item->body.size, 4);
        nacre_buf_add_str(&stream, item->key);
        nacre_buf_add_str(&stream, item->body);
        checksum = nacre_hash(checksum, nacre_str_slice(item->body, 0, CHECKSUM_BYTES));
    }
    nacre_buf_add_be(&stream, 0, 4);
    nacre_buf_add_be(&stream, checksum, CHECKSUM_BYTES);
    return script_keep(text, &stream);
}

nacre_str items_command(script *text, nacre_str line)
{
    static const char proposer[16];
    nacre_buf entry = {0};
    nacre_buf_add_be(&entry, 1, 1);
    nacre_buf_add_be(&entry, script_number(text, &line), 1);
    nacre_buf_add(&entry, proposer, sizeof proposer);
    nacre_buf_add_str(&entry, script_bytes(text, line));
    return script_keep(text, &entry);
}
