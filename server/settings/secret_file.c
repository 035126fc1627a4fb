#include "settings/secret_file.h"

#include "settings/text_file.h"

enum {
    SECRET_BYTES_ADVISED = 16
};

/* Like nacre_str_cut(), at the first line that starts with the mark. */
static bool cut_at_mark(nacre_str text, nacre_str *before, nacre_str *after)
{
    const nacre_str mark = NACRE_STR(SECRET_SPARE_MARK);
    for (nacre_str rest = text, line; text_next_line(&rest, &line);) {
        line = nacre_str_trim(line);
        if (line.size >= mark.size && nacre_str_equal_fold(nacre_str_slice(line, 0, mark.size), mark)) {
            size_t at = (size_t)(line.data - text.data);
            *before = nacre_str_trim(nacre_str_slice(text, 0, at));
            *after = nacre_str_trim(nacre_str_slice(text, at + mark.size, text.size));
            return true;
        }
    }
    *before = nacre_str_trim(text);
    *after = (nacre_str){0};
    return false;
}

nacre_status secret_file_read(nacre_arena *arena, const char *path, const char *where, nacre_cluster_secrets *secrets,
                              nacre_error *error)
{
    nacre_str text;
    if (text_file_read(arena, path, where, &text, error) != NACRE_OK) {
        return error->status;
    }
    nacre_str more;
    if (cut_at_mark(text, &secrets->proved, &text) &&
        (secrets->proved.size == 0 || text.size == 0 || cut_at_mark(text, &text, &more))) {
        return nacre_fail(error, NACRE_INVALID,
                          "%s: %s must hold one secret, and then at most one line \"" SECRET_SPARE_MARK " ANOTHER\"",
                          where, path);
    }
    secrets->spare = text;
    return secrets->proved.size > 0 ? NACRE_OK : nacre_fail(error, NACRE_INVALID, "%s: %s is empty", where, path);
}

bool secret_is_short(nacre_cluster_secrets secrets)
{
    return secrets.proved.size < SECRET_BYTES_ADVISED ||
           (secrets.spare.size > 0 && secrets.spare.size < SECRET_BYTES_ADVISED);
}
