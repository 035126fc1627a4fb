/* Small text files as editors save them. */
#ifndef SETTINGS_TEXT_FILE_H
#define SETTINGS_TEXT_FILE_H

#include <nacre/arena.h>
#include <nacre/status.h>

/* Reads the file into `arena`, without its byte-order mark. `where` says who named the file. */
NACRE_MUST_CHECK nacre_status text_file_read(nacre_arena *arena, const char *path, const char *where, nacre_str *text,
                                             nacre_error *error);

/* The same for text that came from `path` in another way. `body` borrows from it. */
NACRE_MUST_CHECK nacre_status text_accept(nacre_str text, const char *path, const char *where, nacre_str *body,
                                          nacre_error *error);

/* Takes the next line off `rest`; LF, CRLF and CR all end one. False once `rest` is empty. */
bool text_next_line(nacre_str *rest, nacre_str *line);

#endif
