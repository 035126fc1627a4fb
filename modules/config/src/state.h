/* The inside of a store, shared by its files. */
#ifndef NACRE_CONFIG_STATE_H
#define NACRE_CONFIG_STATE_H

#include <nacre/config/store.h>
#include <nacre/map.h>

#include "rows.h"
#include "variant.h"

/* A key that has a version or some history. */
typedef struct nacre_item {
    uint64_t id;
    nacre_variant *variants;
    uint64_t oldest_change_id; /* both 0 without history */
    uint64_t newest_change_id;
    uint32_t change_count;
    uint16_t name_size;
    char name[];
} nacre_item;

/* All that memory holds of an entry of history: enough to trim it without reading the disk, as apply must. */
typedef struct nacre_change_row {
    nacre_row row;
    uint64_t next_id; /* of the same item, or 0 */
    uint64_t time_ms;
    uint32_t size_bytes;
    uint32_t slot;
} nacre_change_row;

struct nacre_config_store {
    nacre_map names;    /* of nacre_item */
    nacre_rows items;   /* of nacre_row */
    nacre_rows changes; /* of nacre_change_row */
    nacre_map accounts;
    uint64_t last_id; /* configs, changes and quotas share one sequence */
    uint64_t config_count;
    uint64_t versions_bytes;
    uint64_t history_bytes;
    uint64_t digest; /* the sum of a hash for each record, so that keeping it costs nothing per read */
};

static inline nacre_config_key item_key(const nacre_item *item)
{
    return nacre_config_key_of(nacre_str_at(item->name, item->name_size));
}

/* items.c */
uint64_t nacre_store_next_id(nacre_config_store *store, const nacre_config_journal *journal);
nacre_item *nacre_item_named(const nacre_config_store *store, const nacre_config_key *key);
nacre_item *nacre_item_numbered(const nacre_config_store *store, uint64_t id);
nacre_item *nacre_item_add(nacre_config_store *store, uint64_t id, const nacre_config_key *key);
void nacre_item_drop_if_empty(nacre_config_store *store, const nacre_config_journal *journal, nacre_item *item);
void nacre_item_attach(nacre_config_store *store, nacre_item *item, nacre_variant *variant);
void nacre_item_detach(nacre_config_store *store, nacre_item *item, nacre_variant *variant);
nacre_config nacre_item_view(const nacre_item *item, const nacre_variant *variant);
/* The variant with the gray rule of `named`. `item` may be NULL. */
nacre_variant *nacre_item_variant(const nacre_item *item, const nacre_config *named);

/* history.c. Recording may drop `item`, if that has no version and the limits leave it no history. */
void nacre_history_record(nacre_config_store *store, const nacre_config_write *write, nacre_item *item,
                          nacre_config_action action, const nacre_variant *variant);
nacre_status nacre_history_load(nacre_config_store *store, const nacre_config_record *record);

/* accounts.c */
void nacre_accounts_count(nacre_config_store *store, const nacre_config_key *key, bool added);
nacre_config_refusal nacre_accounts_admit(const nacre_config_store *store, const nacre_config_limits *limits,
                                          const nacre_config *config, bool creates);
nacre_status nacre_accounts_load(nacre_config_store *store, const nacre_config_record *record);
void nacre_accounts_free(nacre_config_store *store);

#endif
