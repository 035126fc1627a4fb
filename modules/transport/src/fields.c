#include "fields.h"

static bool is_control(char c)
{
    return (uint8_t)c < ' ' || c == 0x7f;
}

bool nacre_field_is_token(nacre_str name)
{
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-';
        if (!plain && (c == '\0' || strchr("!#$%&'*+.^_`|~", c) == NULL)) {
            return false;
        }
    }
    return name.size > 0;
}

void nacre_field_add_value(nacre_buf *out, nacre_str value)
{
    size_t start = out->size;
    char *to = nacre_buf_reserve(out, value.size);
    for (size_t i = 0; i < value.size; i++) {
        bool blank = is_control(value.data[i]) || value.data[i] == ' ';
        if (!blank || out->size > start) {
            to[out->size++ - start] = (char)(blank ? ' ' : value.data[i]);
        }
    }
    while (out->size > start && out->data[out->size - 1] == ' ') {
        out->size--;
    }
}

void nacre_field_add_line(nacre_buf *out, nacre_header header)
{
    if (nacre_field_is_token(header.name)) {
        nacre_buf_add_str(out, header.name);
        nacre_buf_add_text(out, ": ");
        nacre_field_add_value(out, header.value);
        nacre_buf_add_text(out, "\r\n");
    }
}

void nacre_field_add_escaped(nacre_buf *out, nacre_str text, const char *reserved)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (is_control(c) || (uint8_t)c > 0x7f || strchr(reserved, c) != NULL) {
            nacre_buf_printf(out, "%%%02X", (unsigned)(uint8_t)c);
        } else {
            nacre_buf_add_char(out, c);
        }
    }
}

void nacre_field_add_address(nacre_buf *out, nacre_address address)
{
    bool bracketed = address.host.size > 0 && memchr(address.host.data, ':', address.host.size) != NULL;
    nacre_buf_add_text(out, bracketed ? "[" : "");
    nacre_field_add_escaped(out, address.host, " ");
    nacre_buf_add_text(out, bracketed ? "]:" : ":");
    nacre_buf_add_decimal(out, address.port);
}
