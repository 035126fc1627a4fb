#include "settings/suggestion.h"

#include <ctype.h>

enum {
    NAME_BYTES_MAX = 40
};

static bool alike(char typed, char known)
{
    return tolower((unsigned char)typed) == known || (known == '-' && (typed == '_' || typed == '.'));
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t count_edits(nacre_str typed, nacre_str known)
{
    size_t edits[NAME_BYTES_MAX + 1][NAME_BYTES_MAX + 1] = {{0}};
    for (size_t i = 0; i <= typed.size; i++) {
        for (size_t j = 0; j <= known.size; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t least = NACRE_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            least = NACRE_MIN(least, edits[i - 1][j - 1] + !alike(typed.data[i - 1], known.data[j - 1]));
            if (i > 1 && j > 1 && alike(typed.data[i - 1], known.data[j - 2]) &&
                alike(typed.data[i - 2], known.data[j - 1])) {
                least = NACRE_MIN(least, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = least;
        }
    }
    return edits[typed.size][known.size];
}

void suggestion_consider(suggestion *self, const char *name)
{
    nacre_str known = nacre_str_of(name);
    if (self->typed.size > NAME_BYTES_MAX || known.size > NAME_BYTES_MAX) {
        return;
    }
    size_t distance = count_edits(self->typed, known);
    bool shortened = self->typed.size >= 3 && distance + self->typed.size == known.size;
    if ((distance <= known.size / 3 || shortened) && (self->best == NULL || distance < self->distance)) {
        self->best = name;
        self->distance = distance;
    }
}
