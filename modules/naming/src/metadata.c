/* A pair is two texts, each after its length. */
#include <nacre/instance.h>

#include "packing.h"

void nacre_metadata_add(nacre_buf *metadata, nacre_str key, nacre_str value)
{
    pack_text(metadata, key);
    pack_text(metadata, value);
}

bool nacre_metadata_next(nacre_str *rest, nacre_str *key, nacre_str *value)
{
    return unpack_text(rest, key) && unpack_text(rest, value);
}

bool nacre_metadata_get(nacre_str metadata, nacre_str key, nacre_str *value)
{
    for (nacre_str found; nacre_metadata_next(&metadata, &found, value);) {
        if (nacre_str_equal(found, key)) {
            return true;
        }
    }
    *value = (nacre_str){0};
    return false;
}

void nacre_metadata_subtract(nacre_buf *result, nacre_str metadata, nacre_str other)
{
    for (nacre_str key, value, unused; nacre_metadata_next(&metadata, &key, &value);) {
        if (!nacre_metadata_get(other, key, &unused)) {
            nacre_metadata_add(result, key, value);
        }
    }
}
