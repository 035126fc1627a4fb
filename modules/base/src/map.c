/* Entries lie in insertion order, with holes where some were removed. An open-addressed index of twice their capacity
 * follows them in the same allocation. The index keeps pointing at holes until the next rebuild closes them. */
#include <nacre/map.h>

#include <nacre/hash.h>
#include <nacre/memory.h>

typedef struct nacre_map_entry {
    const char *key;
    void *value; /* NULL in a hole */
    uint32_t key_size;
    uint32_t hash;
} entry;

/* A cell holds an entry's position + 1, or 0. */
static uint32_t *cells(const nacre_map *map)
{
    return (uint32_t *)(void *)(map->entries + map->capacity);
}

static uint32_t hash_of(const nacre_map *map, nacre_str key)
{
    return (uint32_t)nacre_hash(map->seed, key);
}

static entry *find(const nacre_map *map, nacre_str key, uint32_t hash)
{
    if (map->count == 0) {
        return NULL;
    }
    uint32_t mask = map->capacity * 2 - 1;
    for (uint32_t at = hash & mask; cells(map)[at] != 0; at = (at + 1) & mask) {
        entry *found = &map->entries[cells(map)[at] - 1];
        if (found->hash == hash && found->value != NULL &&
            nacre_str_equal(nacre_str_at(found->key, found->key_size), key)) {
            return found;
        }
    }
    return NULL;
}

static void append(nacre_map *map, entry added)
{
    uint32_t mask = map->capacity * 2 - 1;
    uint32_t at = added.hash & mask;
    /* A hole's cell is reused, or adding and removing one key over and over would grow one long run of cells. */
    while (cells(map)[at] != 0 && map->entries[cells(map)[at] - 1].value != NULL) {
        at = (at + 1) & mask;
    }
    map->entries[map->used] = added;
    cells(map)[at] = ++map->used;
    map->count++;
}

static void rebuild(nacre_map *map)
{
    NACRE_ASSERT(map->count < UINT32_MAX / 8);
    nacre_map old = *map;
    *map = (nacre_map){.seed = old.seed, .capacity = 2};
    while (map->capacity <= old.count + old.count / 2) {
        map->capacity *= 2;
    }
    map->entries = nacre_alloc((size_t)map->capacity * (sizeof(entry) + 2 * sizeof(uint32_t)));
    for (uint32_t i = 0; i < old.used; i++) {
        if (old.entries[i].value != NULL) {
            append(map, old.entries[i]);
        }
    }
    free(old.entries);
}

void nacre_map_free(nacre_map *map)
{
    free(map->entries);
    *map = (nacre_map){.seed = map->seed};
}

void *nacre_map_get(const nacre_map *map, nacre_str key)
{
    const entry *found = map->count > 0 ? find(map, key, hash_of(map, key)) : NULL;
    return found != NULL ? found->value : NULL;
}

void *nacre_map_put(nacre_map *map, nacre_str key, void *value)
{
    NACRE_ASSERT(value != NULL && key.size <= UINT32_MAX);
    entry added = {.key = key.data, .value = value, .key_size = (uint32_t)key.size, .hash = hash_of(map, key)};
    entry *found = find(map, key, added.hash);
    if (found != NULL) {
        void *replaced = found->value;
        *found = added;
        return replaced;
    }
    if (map->used == map->capacity) {
        rebuild(map);
    }
    append(map, added);
    return NULL;
}

void *nacre_map_remove(nacre_map *map, nacre_str key)
{
    entry *found = find(map, key, hash_of(map, key));
    if (found == NULL) {
        return NULL;
    }
    void *removed = found->value;
    found->value = NULL;
    if (--map->count == 0) {
        nacre_map_free(map);
    }
    return removed;
}

void *nacre_map_next(const nacre_map *map, uint32_t *cursor)
{
    while (*cursor < map->used) {
        void *value = map->entries[(*cursor)++].value;
        if (value != NULL) {
            return value;
        }
    }
    return NULL;
}
