/* Handles that are safe to keep after their object has gone: an index and a generation. 0 is never a handle. */
#ifndef NACRE_SLOTS_H
#define NACRE_SLOTS_H

#include <nacre/check.h>

/* Only `count` is for callers. All zeros is empty. */
typedef struct nacre_slots {
    struct nacre_slot *items;
    size_t count;
    size_t used;
    size_t capacity;
    uint32_t first_free; /* index + 1 */
} nacre_slots;

/* Releases the table, not the values. */
void nacre_slots_free(nacre_slots *slots);

/* `value` is not NULL. */
uint64_t nacre_slots_add(nacre_slots *slots, void *value);

/* Both give NULL for a handle that was removed or never issued. */
void *nacre_slots_get(const nacre_slots *slots, uint64_t handle);
void *nacre_slots_remove(nacre_slots *slots, uint64_t handle);

/* The next value, or NULL. `*cursor` starts at 0 and survives any change. */
void *nacre_slots_next(const nacre_slots *slots, size_t *cursor);

#endif
