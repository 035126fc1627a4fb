/* A hash map from borrowed keys to pointers. It iterates in insertion order, so the seed never shows. */
#ifndef NACRE_MAP_H
#define NACRE_MAP_H

#include <nacre/str.h>

/* Only `count` is for callers. All zeros is an empty map with seed 0; where clients choose the keys, set a random seed.
 */
typedef struct nacre_map {
    struct nacre_map_entry *entries;
    uint64_t seed;
    uint32_t count;
    uint32_t used;
    uint32_t capacity;
} nacre_map;

/* Releases the table, not the keys or values, and leaves the map empty with its seed. */
void nacre_map_free(nacre_map *map);

/* NULL if absent. */
void *nacre_map_get(const nacre_map *map, nacre_str key);

/* Returns the value that `value` replaces, or NULL. The map borrows `key`, which usually lies inside `value`, until
 * the entry is removed or replaced. `value` is not NULL. */
void *nacre_map_put(nacre_map *map, nacre_str key, void *value);

/* Returns the removed value, or NULL. */
void *nacre_map_remove(nacre_map *map, nacre_str key);

/* The next value, or NULL. `*cursor` starts at 0; it survives removals, but not the insertion of a new key. */
void *nacre_map_next(const nacre_map *map, uint32_t *cursor);

/* Declares `type *value` and visits each. The body may remove entries; `break` and `continue` work as usual. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a declarator */
#define NACRE_MAP_EACH(type, value, map)                                                \
    for (uint32_t value##_cursor = 0, value##_once = 1; value##_once; value##_once = 0) \
        for (type * value; (value = nacre_map_next(map, &value##_cursor)) != NULL;)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An integer as a key. The map borrows the integer itself. */
static inline nacre_str nacre_map_key(const uint64_t *number)
{
    return nacre_str_at(number, sizeof *number);
}

#endif
