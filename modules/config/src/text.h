#ifndef NACRE_CONFIG_TEXT_H
#define NACRE_CONFIG_TEXT_H

#include <nacre/str.h>

/* Whether `wanted` is among the items of `list`, which has commas between them. Blanks around an item do not count. */
static inline bool list_has(nacre_str list, nacre_str wanted)
{
    nacre_str item;
    while (wanted.size > 0 && nacre_str_next(&list, ',', &item)) {
        if (nacre_str_equal(nacre_str_trim(item), wanted)) {
            return true;
        }
    }
    return false;
}

#endif
