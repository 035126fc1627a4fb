/* The known name that a mistyped one most likely meant. */
#ifndef SETTINGS_SUGGESTION_H
#define SETTINGS_SUGGESTION_H

#include <nacre/str.h>

/* Set `typed`, consider every known name, then read `best`. */
typedef struct suggestion {
    nacre_str typed;
    const char *best; /* NULL if none is close */
    size_t distance;
} suggestion;

/* Letter case does not count, and '_' and '.' are as good as '-'. */
void suggestion_consider(suggestion *self, const char *name);

#endif
