/* The server's log: a line per message on standard error. */
#ifndef HOST_LOG_H
#define HOST_LOG_H

#include <nacre/buf.h>
#include <nacre/env.h>

typedef enum log_format {
    LOG_TEXT,
    LOG_JSON
} log_format;

/* Adds `text` with a backslash escape for whatever could start a line, steer a terminal or is not UTF-8. With
 * LOG_JSON the result is the inside of a JSON string. */
void log_escape(nacre_buf *out, log_format format, nacre_str text);

/* Adds one line, with its line feed. */
void log_render(nacre_buf *out, log_format format, uint64_t wall_ms, nacre_level level, nacre_str message);

void log_write(log_format format, nacre_level level, nacre_str message);

/* The last words of a command that failed: "nacre: MESSAGE", or a JSON line like any other. */
void log_failure(log_format format, const char *message);

#endif
