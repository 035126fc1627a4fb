#include "settings/text_file.h"

#include <errno.h>
#include <stdio.h>

#include <nacre/buf.h>

enum {
    FILE_BYTES_MAX = 1024 * 1024
};

nacre_status text_accept(nacre_str text, const char *path, const char *where, nacre_str *body, nacre_error *error)
{
    nacre_str mark = NACRE_STR("\xef\xbb\xbf");
    *body = nacre_str_slice(text, nacre_str_starts_with(text, mark) ? mark.size : 0, text.size);
    if (text.size > FILE_BYTES_MAX) {
        return nacre_fail(error, NACRE_INVALID, "%s: %s is larger than 1 MiB; is it the right file?", where, path);
    }
    if (nacre_str_starts_with(text, NACRE_STR("\xff\xfe")) || nacre_str_starts_with(text, NACRE_STR("\xfe\xff"))) {
        return nacre_fail(error, NACRE_INVALID, "%s: %s is saved as UTF-16; save it as UTF-8", where, path);
    }
    if (memchr(text.data, '\0', text.size) != NULL) {
        return nacre_fail(error, NACRE_INVALID, "%s: %s holds a NUL byte; it must be UTF-8 text", where, path);
    }
    return NACRE_OK;
}

nacre_status text_file_read(nacre_arena *arena, const char *path, const char *where, nacre_str *text,
                            nacre_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return nacre_fail(error, NACRE_INVALID, "%s: cannot read %s: %s", where, path, strerror(errno));
    }
    nacre_buf content = {0};
    char *room = nacre_buf_reserve(&content, FILE_BYTES_MAX + 1);
    content.size = fread(room, 1, FILE_BYTES_MAX + 1, file);
    nacre_status status = ferror(file)
                              ? nacre_fail(error, NACRE_INVALID, "%s: cannot read %s: %s", where, path, strerror(errno))
                              : text_accept(nacre_arena_copy(arena, nacre_buf_str(&content)), path, where, text, error);
    (void)fclose(file);
    nacre_buf_free(&content);
    return status;
}

bool text_next_line(nacre_str *rest, nacre_str *line)
{
    if (rest->size == 0) {
        return false;
    }
    size_t end = 0;
    while (end < rest->size && rest->data[end] != '\n' && rest->data[end] != '\r') {
        end++;
    }
    *line = nacre_str_slice(*rest, 0, end);
    nacre_str ending = nacre_str_slice(*rest, end, rest->size);
    size_t ending_size = nacre_str_starts_with(ending, NACRE_STR("\r\n")) ? 2 : NACRE_MIN(ending.size, 1);
    *rest = nacre_str_slice(ending, ending_size, ending.size);
    return true;
}
