/* One variant of a config, packed: most configs set few of their dozen attributes. */
#ifndef NACRE_CONFIG_VARIANT_H
#define NACRE_CONFIG_VARIANT_H

#include <nacre/config/value.h>

typedef struct nacre_variant {
    struct nacre_variant *next; /* in the order of slots */
    nacre_bytes *content;
    uint64_t created_ms;
    uint64_t modified_ms;
    uint32_t slot;
    uint32_t attribute_bytes;
    char md5[NACRE_MD5_DIGITS];
    uint8_t attributes[]; /* for each one that is set: its number, three bytes of size, and its text */
} nacre_variant;

/* Copies all of `config` but its key and id. */
nacre_variant *nacre_variant_new(const nacre_config *config, uint32_t slot);
void nacre_variant_free(nacre_variant *variant);

/* Leaves the key and the id empty. */
nacre_config nacre_variant_view(const nacre_variant *variant);

/* What it counts for against the limits on bytes, as a version or in history. */
uint32_t nacre_variant_cost(const nacre_variant *variant);

uint64_t nacre_variant_hash(const nacre_variant *variant, uint64_t seed);

#endif
