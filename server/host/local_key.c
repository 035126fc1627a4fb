#include "host/local_key.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "settings/text_file.h"

static const char *path_in(nacre_arena *arena, const char *data_dir)
{
    return nacre_arena_printf(arena, "%s/local-key", data_dir).data;
}

nacre_str local_key_make(nacre_arena *arena, const nacre_env *env)
{
    uint64_t halves[2];
    env->entropy(env->context, halves, sizeof halves);
    return nacre_arena_printf(arena, "%016" PRIx64 "%016" PRIx64, halves[0], halves[1]);
}

nacre_status local_key_read(nacre_arena *arena, const char *data_dir, local_key *found, nacre_error *error)
{
    nacre_str text;
    nacre_error cause = {.message = "its local-key is incomplete"};
    if (text_file_read(arena, path_in(arena, data_dir), "--data-dir", &text, &cause) != NACRE_OK ||
        !text_next_line(&text, &found->url) || !text_next_line(&text, &found->key)) {
        return nacre_fail(error, NACRE_UNAVAILABLE,
                          "%s; run this as the server's user, while it serves that directory with authentication on",
                          cause.message);
    }
    found->url = nacre_arena_copy(arena, found->url);
    return NACRE_OK;
}

void local_key_remove(const char *data_dir)
{
    nacre_arena arena = {0};
    unlink(path_in(&arena, data_dir));
    nacre_arena_free(&arena);
}

nacre_status local_key_write(const char *data_dir, const local_key *made, nacre_error *error)
{
    nacre_arena arena = {0};
    const char *path = path_in(&arena, data_dir);
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 && dprintf(file, "%.*s\n%.*s\n", NACRE_SHOW(made->url), NACRE_SHOW(made->key)) > 0;
    nacre_status status =
        written ? NACRE_OK : nacre_fail(error, NACRE_IO, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) {
        close(file);
    }
    nacre_arena_free(&arena);
    return status;
}
