/* Loads settings as `nacre serve` does, from strings. */
#ifndef SERVER_TESTS_LOADING_H
#define SERVER_TESTS_LOADING_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "settings/settings.h"
#include "testing.h"

/* `flags` and `variables` are split at spaces. The word FILE in `flags` names a file that holds `file`. */
typedef struct invocation {
    const char *flags;
    const char *variables;
    const char *file;
} invocation;

typedef struct loaded {
    settings settings;
    nacre_status status;
    nacre_error error;
    int file;
} loaded;

static inline char **split_words(nacre_arena *arena, const char *text, char *path)
{
    nacre_str rest = nacre_str_of(text);
    char **words = nacre_arena_alloc(arena, (rest.size + 1) * sizeof *words);
    nacre_str word;
    for (size_t i = 0; nacre_str_next(&rest, ' ', &word); i++) {
        words[i] = nacre_str_is(word, "FILE") ? path : (char *)nacre_arena_copy(arena, word).data;
    }
    return words;
}

static inline loaded load(invocation call)
{
    loaded result = {.settings = settings_defaults(), .file = memfd_create("settings", 0)};
    nacre_str content = nacre_str_of(call.file != NULL ? call.file : "");
    assert_int_equal(write(result.file, content.data, content.size), content.size);
    nacre_arena *arena = &result.settings.arena;
    char *path = (char *)nacre_arena_printf(arena, "/dev/fd/%d", result.file).data;
    char **flags = split_words(arena, call.flags, path);
    result.status = settings_load(&result.settings, flags, split_words(arena, call.variables, path), &result.error);
    return result;
}

static inline void unload(loaded *result)
{
    settings_free(&result->settings);
    close(result->file);
}

#endif
