/* Allocation. Running out of memory aborts: stated limits, not failing calls, keep memory bounded. Release with free().
 */
#ifndef NACRE_MEMORY_H
#define NACRE_MEMORY_H

#include <stdlib.h>

#include <nacre/check.h>

/* Zeroed. */
void *nacre_alloc(size_t size_bytes) __attribute__((malloc, returns_nonnull));
#define NACRE_NEW(type) ((type *)nacre_alloc(sizeof(type)))

/* Resizes `items`, which may be NULL, to hold `count` items. New room is not zeroed. */
void *nacre_resize(void *items, size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* Returns `items` with room for at least `count`, doubling `*capacity` as needed. */
void *nacre_reserve(void *items, size_t *capacity, size_t count, size_t item_bytes);

/* A growing array. All zeros is empty; free(array.items) releases it. */
#define NACRE_ARRAY(type)                                             \
    struct {                                                          \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
        size_t count;                                                 \
        size_t capacity;                                              \
    }

/* Appends a value, which may be a compound literal. Evaluates `array` several times. */
#define NACRE_APPEND(array, ...)                                                                           \
    do {                                                                                                   \
        (array)->items =                                                                                   \
            nacre_reserve((array)->items, &(array)->capacity, (array)->count + 1, sizeof *(array)->items); \
        (array)->items[(array)->count] = __VA_ARGS__;                                                      \
        (array)->count++;                                                                                  \
    } while (0)

#endif
