/* An array of rows in the order of their ids. Since ids only grow, adding is appending. A row that is dropped leaves a
 * hole, and the holes are closed once there is one for every four rows. */
#ifndef NACRE_CONFIG_ROWS_H
#define NACRE_CONFIG_ROWS_H

#include <nacre/check.h>

/* The start of every row. A pointer to one lasts until the next append or drop. */
typedef struct nacre_row {
    uint64_t id;
    struct nacre_item *item; /* NULL in a hole */
} nacre_row;

/* Set `row_bytes` and leave the rest zero. */
typedef struct nacre_rows {
    size_t row_bytes;
    char *data;
    size_t first; /* everything before it is a hole */
    size_t used;
    size_t capacity;
    size_t count;
} nacre_rows;

void nacre_rows_free(nacre_rows *rows);

/* Returns the row, zeroed past `start`. After appending out of order, sort before anything else. */
void *nacre_rows_append(nacre_rows *rows, nacre_row start);
void nacre_rows_sort(nacre_rows *rows);
void nacre_rows_drop(nacre_rows *rows, nacre_row *row);

/* Each gives NULL if there is no such row. */
void *nacre_rows_find(const nacre_rows *rows, uint64_t id);
void *nacre_rows_after(const nacre_rows *rows, uint64_t id);
void *nacre_rows_next(const nacre_rows *rows, const nacre_row *row);

#endif
