#include "host/log.h"

#include <stdio.h>
#include <time.h>

#include "host/clock.h"

static bool is_invisible(uint32_t code_point)
{
    bool control = code_point < 0x20 || (code_point >= 0x7f && code_point <= 0x9f);
    bool separates_or_reorders =
        (code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
    return control || separates_or_reorders;
}

void log_escape(nacre_buf *out, log_format format, nacre_str text)
{
    while (text.size > 0) {
        const char *start = text.data;
        uint32_t code_point;
        if (!nacre_utf8_next(&text, &code_point)) {
            nacre_buf_printf(out, format == LOG_JSON ? "\\\\x%02x" : "\\x%02x", (unsigned char)*start);
            text = nacre_str_slice(text, 1, text.size);
        } else if (code_point == '\n') {
            nacre_buf_add_text(out, "\\n");
        } else if (code_point == '\\' || (code_point == '"' && format == LOG_JSON)) {
            nacre_buf_printf(out, "\\%c", (char)code_point);
        } else if (is_invisible(code_point)) {
            nacre_buf_printf(out, "\\u%04x", (unsigned)code_point);
        } else {
            nacre_buf_add(out, start, (size_t)(text.data - start));
        }
    }
}

static void add_time(nacre_buf *out, uint64_t wall_ms)
{
    time_t seconds = (time_t)(wall_ms / 1000);
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    nacre_buf_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%03uZ", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                     utc.tm_hour, utc.tm_min, utc.tm_sec, (unsigned)(wall_ms % 1000));
}

void log_render(nacre_buf *out, log_format format, uint64_t wall_ms, nacre_level level, nacre_str message)
{
    static const char *const levels[] = {"debug", "info", "warn", "error"};
    if (format == LOG_JSON) {
        nacre_buf_add_text(out, "{\"time\":\"");
        add_time(out, wall_ms);
        nacre_buf_printf(out, "\",\"level\":\"%s\",\"message\":\"", levels[level]);
        log_escape(out, format, message);
        nacre_buf_add_text(out, "\"}\n");
    } else {
        add_time(out, wall_ms);
        nacre_buf_printf(out, " %-5s ", levels[level]);
        log_escape(out, format, message);
        nacre_buf_add_char(out, '\n');
    }
}

/* Standard error is unbuffered, so this is one write. A log that nobody takes is no reason to stop serving. */
static void emit(nacre_buf *line)
{
    (void)fwrite(line->data, 1, line->size, stderr);
    nacre_buf_free(line);
}

void log_write(log_format format, nacre_level level, nacre_str message)
{
    nacre_buf line = {0};
    log_render(&line, format, clock_now().wall_ms, level, message);
    emit(&line);
}

void log_failure(log_format format, const char *message)
{
    if (format == LOG_JSON) {
        log_write(format, NACRE_ERROR, nacre_str_of(message));
        return;
    }
    nacre_buf line = {0};
    nacre_buf_add_text(&line, "nacre: ");
    log_escape(&line, format, nacre_str_of(message));
    nacre_buf_add_char(&line, '\n');
    emit(&line);
}
