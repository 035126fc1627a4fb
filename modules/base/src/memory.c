#include <nacre/memory.h>

static void *enough(void *memory)
{
    if (memory == NULL) {
        nacre_panic("out of memory", __FILE__, __LINE__);
    }
    return memory;
}

void *nacre_alloc(size_t size_bytes)
{
    return enough(calloc(1, NACRE_MAX(size_bytes, 1)));
}

void *nacre_resize(void *items, size_t count, size_t item_bytes)
{
    size_t size_bytes = 0;
    bool overflows = __builtin_mul_overflow(count, item_bytes, &size_bytes);
    NACRE_ASSERT(!overflows);
    return enough(realloc(items, NACRE_MAX(size_bytes, 1)));
}

void *nacre_reserve(void *items, size_t *capacity, size_t count, size_t item_bytes)
{
    if (count <= *capacity) {
        return items;
    }
    *capacity = NACRE_MAX(count, *capacity * 2);
    return nacre_resize(items, *capacity, item_bytes);
}
