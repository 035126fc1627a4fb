#include "script.h"

#include <ctype.h>

#include "fuzz.h"

enum {
    STEPS_MAX = 200,
    REPEAT_BYTES_MAX = 48 * 1024,
    DEPTH_MAX = 32,
    WIDTH_BYTES_MAX = 8,
    LONG_TEXT = 255,
};

typedef enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED = 1,
    WIRE_SIZED = 2,
} wire_type;

script script_open(const uint8_t *data, size_t size)
{
    return (script){.rest = nacre_str_at(data, size), .steps_left = STEPS_MAX, .repeat_bytes_left = REPEAT_BYTES_MAX};
}

void script_close(script *self)
{
    for (size_t i = 0; i < self->blocks.count; i++) {
        free(self->blocks.items[i]);
    }
    free(self->blocks.items);
}

nacre_str script_keep(script *self, nacre_buf *buf)
{
    nacre_str kept = nacre_str_at(nacre_resize(buf->data, buf->size, 1), buf->size);
    NACRE_APPEND(&self->blocks, (char *)kept.data);
    *buf = (nacre_buf){0};
    return kept;
}

static bool skip(nacre_str *rest, char wanted)
{
    return rest->size > 0 && rest->data[0] == wanted && fuzz_take(rest, 1).size > 0;
}

static nacre_str take_while(nacre_str *rest, int (*belongs)(int))
{
    size_t size = 0;
    while (size < rest->size && belongs((unsigned char)rest->data[size])) {
        size++;
    }
    return fuzz_take(rest, size);
}

/* It wraps. */
static uint64_t take_decimal(nacre_str *rest)
{
    uint64_t value = 0;
    for (nacre_str digits = take_while(rest, isdigit); digits.size > 0;) {
        value = value * 10 + (uint64_t)(fuzz_byte(&digits) - '0');
    }
    return value;
}

static nacre_str repeat(script *self, nacre_str line)
{
    nacre_buf out = {0};
    while (line.size > 0) {
        nacre_str plain;
        bool opened = nacre_str_cut(line, NACRE_STR("<"), &plain, &line);
        nacre_buf_add_str(&out, plain);
        nacre_str after = line;
        nacre_str text;
        uint64_t count = take_decimal(&after);
        if (skip(&after, '*') && nacre_str_cut(after, NACRE_STR(">"), &text, &after)) {
            for (; count > 0 && text.size > 0 && text.size <= self->repeat_bytes_left; count--) {
                self->repeat_bytes_left -= text.size;
                nacre_buf_add_str(&out, text);
            }
            line = after;
        } else if (opened) {
            nacre_buf_add_char(&out, '<');
        }
    }
    return script_keep(self, &out);
}

bool script_next(script *self, nacre_str *verb, nacre_str *line)
{
    if (self->steps_left == 0 || !nacre_str_next(&self->rest, '\n', line)) {
        return false;
    }
    self->steps_left--;
    *line = repeat(self, *line);
    *verb = script_word(line);
    return true;
}

void script_set(script *self, const char *name, uint64_t value)
{
    size_t i = 0;
    while (self->names[i].name != NULL && strcmp(self->names[i].name, name) != 0) {
        i++;
        NACRE_ASSERT(i < SCRIPT_NAMES_MAX);
    }
    self->names[i].name = name;
    self->names[i].value = value;
}

nacre_str script_word(nacre_str *line)
{
    nacre_str word;
    take_while(line, isblank);
    nacre_str_cut(*line, NACRE_STR(" "), &word, line);
    return word;
}

uint64_t script_number(const script *self, nacre_str *line)
{
    uint64_t value = 0;
    take_while(line, isblank);
    if (skip(line, '$')) {
        nacre_str name = take_while(line, isalpha);
        for (size_t i = 0; i < SCRIPT_NAMES_MAX && self->names[i].name != NULL; i++) {
            value = nacre_str_is(name, self->names[i].name) ? self->names[i].value : value;
        }
        skip(line, '+');
    }
    return skip(line, '-') ? value - take_decimal(line) : value + take_decimal(line);
}

static char take_escape(nacre_str *rest)
{
    char letter = (char)fuzz_byte(rest);
    if (letter == 'x') {
        char digits[] = {(char)fuzz_byte(rest), '\0', '\0'};
        digits[1] = (char)fuzz_byte(rest);
        return (char)strtol(digits, NULL, 16);
    }
    return (char)(letter == 'n' ? '\n' : '\r');
}

/* Other escapes than ours stay, since they may be JSON's. */
static void add_text(nacre_buf *out, nacre_str text)
{
    while (text.size > 0) {
        nacre_str plain;
        bool escaped = nacre_str_cut(text, NACRE_STR("\\"), &plain, &text);
        nacre_buf_add_str(out, plain);
        if (text.size > 0 && (text.data[0] == 'n' || text.data[0] == 'r' || text.data[0] == 'x')) {
            nacre_buf_add_char(out, take_escape(&text));
        } else if (escaped) {
            nacre_buf_add_char(out, '\\');
            nacre_buf_add_str(out, fuzz_take(&text, 1));
        }
    }
}

nacre_str script_text(script *self, nacre_str text)
{
    nacre_buf out = {0};
    add_text(&out, text);
    return script_keep(self, &out);
}

static void add_varint(nacre_buf *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        nacre_buf_add_be(out, value | 0x80, 1);
    }
    nacre_buf_add_be(out, value, 1);
}

static void add_le(nacre_buf *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        nacre_buf_add_be(out, value >> (8 * i), 1);
    }
}

static uint64_t take_double_bits(nacre_str *rest)
{
    char digits[32] = "";
    nacre_str start = nacre_str_slice(*rest, 0, NACRE_MIN(rest->size, sizeof digits - 1));
    for (size_t i = 0; i < start.size; i++) {
        digits[i] = start.data[i];
    }
    char *end = NULL;
    double value = strtod(digits, &end);
    fuzz_take(rest, (size_t)(end - digits));
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void add_items(const script *self, nacre_str *rest, nacre_buf *out, size_t depth);

/* Text or items, after their size. */
static void add_group(const script *self, nacre_str *rest, nacre_buf *out, size_t depth, uint64_t field, char opening)
{
    nacre_buf inner = {0};
    if (opening == '"') {
        nacre_str text;
        nacre_str_cut(*rest, NACRE_STR("\""), &text, rest);
        add_text(&inner, text);
    } else if (depth < DEPTH_MAX) {
        add_items(self, rest, &inner, depth + 1);
    }
    if (opening == '(') {
        nacre_buf_add_be(out, NACRE_MIN(inner.size, LONG_TEXT), 1);
    }
    if (opening == '[' || (opening == '(' && inner.size >= LONG_TEXT)) {
        nacre_buf_add_be(out, inner.size, 4);
    } else if (opening != '(' && field != 0) {
        add_varint(out, field << 3 | WIRE_SIZED);
        add_varint(out, inner.size);
    }
    nacre_buf_add_str(out, nacre_buf_str(&inner));
    nacre_buf_free(&inner);
}

static void add_items(const script *self, nacre_str *rest, nacre_buf *out, size_t depth)
{
    while (rest->size > 0) {
        uint64_t number = take_decimal(rest);
        char sign = (char)fuzz_byte(rest);
        switch (sign) {
        case ':':
            add_varint(out, number << 3 | WIRE_VARINT);
            add_varint(out, script_number(self, rest));
            break;
        case '#':
        case '~':
            add_varint(out, number << 3 | WIRE_FIXED);
            add_le(out, sign == '#' ? script_number(self, rest) : take_double_bits(rest), 8);
            break;
        case '/':
            nacre_buf_add_be(out, script_number(self, rest), NACRE_MIN(number, WIDTH_BYTES_MAX));
            break;
        case '\\':
            add_le(out, script_number(self, rest), NACRE_MIN(number, WIDTH_BYTES_MAX));
            break;
        case '"':
        case '{':
        case '(':
        case '[':
            add_group(self, rest, out, depth, number, sign);
            break;
        case '}':
        case ')':
        case ']':
            return;
        default:
            break;
        }
    }
}

nacre_str script_bytes(script *self, nacre_str notation)
{
    nacre_buf out = {0};
    add_items(self, &notation, &out, 0);
    return script_keep(self, &out);
}
