#include <nacre/slots.h>

#include <nacre/memory.h>

typedef struct nacre_slot {
    void *value;
    uint32_t generation;
    uint32_t next_free;
} slot;

void nacre_slots_free(nacre_slots *slots)
{
    free(slots->items);
    *slots = (nacre_slots){0};
}

uint64_t nacre_slots_add(nacre_slots *slots, void *value)
{
    NACRE_ASSERT(value != NULL);
    if (slots->first_free == 0) {
        NACRE_ASSERT(slots->used < UINT32_MAX);
        slots->items = nacre_reserve(slots->items, &slots->capacity, slots->used + 1, sizeof(slot));
        slots->items[slots->used++] = (slot){0};
        slots->first_free = (uint32_t)slots->used;
    }
    uint32_t number = slots->first_free;
    slot *taken = &slots->items[number - 1];
    slots->first_free = taken->next_free;
    slots->count++;
    taken->value = value;
    return (uint64_t)taken->generation << 32 | number;
}

void *nacre_slots_get(const nacre_slots *slots, uint64_t handle)
{
    uint32_t number = (uint32_t)handle;
    if (number == 0 || number > slots->used || slots->items[number - 1].generation != handle >> 32) {
        return NULL;
    }
    return slots->items[number - 1].value;
}

void *nacre_slots_remove(nacre_slots *slots, uint64_t handle)
{
    void *value = nacre_slots_get(slots, handle);
    if (value != NULL) {
        uint32_t number = (uint32_t)handle;
        slot *freed = &slots->items[number - 1];
        *freed = (slot){.generation = freed->generation + 1, .next_free = slots->first_free};
        slots->first_free = number;
        slots->count--;
    }
    return value;
}

void *nacre_slots_next(const nacre_slots *slots, size_t *cursor)
{
    while (*cursor < slots->used) {
        void *value = slots->items[(*cursor)++].value;
        if (value != NULL) {
            return value;
        }
    }
    return NULL;
}
