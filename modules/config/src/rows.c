#include "rows.h"

#include <string.h>

#include <nacre/memory.h>

static nacre_row *row_at(const nacre_rows *rows, size_t position)
{
    return (nacre_row *)(void *)(rows->data + position * rows->row_bytes);
}

/* The position of the first row or hole whose id is not below `id`. */
static size_t lower_bound(const nacre_rows *rows, uint64_t id)
{
    size_t low = rows->first;
    size_t high = rows->used;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_at(rows, middle)->id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static size_t skip_holes(const nacre_rows *rows, size_t position)
{
    while (position < rows->used && row_at(rows, position)->item == NULL) {
        position++;
    }
    return position;
}

static nacre_row *row_from(const nacre_rows *rows, size_t position)
{
    position = skip_holes(rows, position);
    return position < rows->used ? row_at(rows, position) : NULL;
}

static void close_holes(nacre_rows *rows)
{
    size_t kept = 0;
    for (const nacre_row *row = row_from(rows, rows->first); row != NULL; row = nacre_rows_next(rows, row)) {
        memmove(row_at(rows, kept++), row, rows->row_bytes);
    }
    NACRE_ASSERT(kept == rows->count);
    rows->first = 0;
    rows->used = kept;
    rows->capacity = 2 * kept + 1;
    rows->data = nacre_resize(rows->data, rows->capacity, rows->row_bytes);
}

static int by_id(const void *a, const void *b)
{
    uint64_t left = ((const nacre_row *)a)->id;
    uint64_t right = ((const nacre_row *)b)->id;
    return (left > right) - (left < right);
}

void nacre_rows_free(nacre_rows *rows)
{
    free(rows->data);
    *rows = (nacre_rows){.row_bytes = rows->row_bytes};
}

void *nacre_rows_append(nacre_rows *rows, nacre_row start)
{
    NACRE_ASSERT(start.item != NULL);
    rows->data = nacre_reserve(rows->data, &rows->capacity, rows->used + 1, rows->row_bytes);
    nacre_row *row = row_at(rows, rows->used++);
    memset(row, 0, rows->row_bytes);
    *row = start;
    rows->count++;
    return row;
}

void nacre_rows_sort(nacre_rows *rows)
{
    NACRE_ASSERT(rows->count == rows->used);
    if (rows->used > 1) {
        qsort(rows->data, rows->used, rows->row_bytes, by_id);
    }
}

void nacre_rows_drop(nacre_rows *rows, nacre_row *row)
{
    NACRE_ASSERT(row->item != NULL);
    row->item = NULL;
    rows->count--;
    rows->first = skip_holes(rows, rows->first);
    if (rows->used - rows->count > rows->count / 4) {
        close_holes(rows);
    }
}

void *nacre_rows_find(const nacre_rows *rows, uint64_t id)
{
    size_t position = lower_bound(rows, id);
    nacre_row *row = position < rows->used ? row_at(rows, position) : NULL;
    return row != NULL && row->id == id && row->item != NULL ? row : NULL;
}

void *nacre_rows_after(const nacre_rows *rows, uint64_t id)
{
    return id < UINT64_MAX ? row_from(rows, lower_bound(rows, id + 1)) : NULL;
}

void *nacre_rows_next(const nacre_rows *rows, const nacre_row *row)
{
    return row_from(rows, (size_t)((const char *)row - rows->data) / rows->row_bytes + 1);
}
