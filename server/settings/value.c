/* A setting's value, from text and back. */
#include <ctype.h>
#include <inttypes.h>

#include "settings/table.h"

typedef struct unit {
    const char *suffix;
    uint64_t factor;
} unit;

/* How a kind of number is written: largest unit first, and no suffix last. */
typedef struct notation {
    const char *example;
    unit units[12];
} notation;

static const notation notations[] = {
    [SETTING_NUMBER] = {"a whole number", {{"", 1}}},
    [SETTING_DURATION] = {"a time such as 500ms, 30s or 5m",
                          {{"d", 86400000}, {"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}, {"", 1}}},
    /* KB and the like are powers of two here, as in Spring's properties. */
    [SETTING_SIZE] = {"a size such as 512KiB or 10MiB",
                      {{"TiB", 1ULL << 40},
                       {"TB", 1ULL << 40},
                       {"GiB", 1 << 30},
                       {"GB", 1 << 30},
                       {"MiB", 1 << 20},
                       {"MB", 1 << 20},
                       {"KiB", 1 << 10},
                       {"KB", 1 << 10},
                       {"B", 1},
                       {"", 1}}},
};

/* A number that is too large becomes UINT64_MAX, which is outside every range. */
static bool parse_number(setting_kind kind, nacre_str text, uint64_t *value)
{
    size_t digits = 0;
    while (digits < text.size && isdigit((unsigned char)text.data[digits])) {
        digits++;
    }
    nacre_str suffix = nacre_str_trim(nacre_str_slice(text, digits, text.size));
    for (const unit *each = notations[kind].units; digits > 0 && each->suffix != NULL; each++) {
        if (nacre_str_equal_fold(suffix, nacre_str_of(each->suffix))) {
            if (!nacre_str_to_u64(nacre_str_slice(text, 0, digits), value) ||
                __builtin_mul_overflow(*value, each->factor, value)) {
                *value = UINT64_MAX;
            }
            return true;
        }
    }
    return false;
}

static void add_number(nacre_buf *out, setting_kind kind, uint64_t value)
{
    const unit *chosen = notations[kind].units;
    while (chosen->factor > 1 && (value == 0 || value % chosen->factor != 0)) {
        chosen++;
    }
    nacre_buf_printf(out, "%" PRIu64 "%s", value / chosen->factor, chosen->suffix);
}

/* Empty past the last word. */
static nacre_str word_at(const char *words, uint64_t position)
{
    nacre_str rest = nacre_str_of(words);
    nacre_str word;
    for (uint64_t i = 0; nacre_str_next(&rest, '|', &word); i++) {
        if (i == position) {
            return word;
        }
    }
    return (nacre_str){0};
}

static bool parse_choice(const char *words, nacre_str text, uint64_t *position)
{
    for (*position = 0; word_at(words, *position).size > 0; ++*position) {
        if (nacre_str_equal_fold(word_at(words, *position), text)) {
            return true;
        }
    }
    return false;
}

bool setting_parse_switch(nacre_str text, bool *value)
{
    uint64_t position;
    bool known = parse_choice("false|true|no|yes|off|on|0|1", text, &position);
    *value = known && position % 2 == 1;
    return known;
}

static nacre_status parse(const setting *row, nacre_str text, const char *where, uint64_t *value, nacre_error *error)
{
    if (row->kind == SETTING_SWITCH) {
        bool on;
        bool known = setting_parse_switch(text, &on);
        *value = on;
        return known ? NACRE_OK
                     : nacre_fail(error, NACRE_INVALID, "%s: \"%.*s\" is not true or false", where, NACRE_SHOW(text));
    }
    if (row->kind == SETTING_CHOICE) {
        return parse_choice(row->placeholder, text, value)
                   ? NACRE_OK
                   : nacre_fail(error, NACRE_INVALID, "%s: \"%.*s\" is not one of %s", where, NACRE_SHOW(text),
                                row->placeholder);
    }
    if (!parse_number(row->kind, text, value)) {
        return nacre_fail(error, NACRE_INVALID, "%s: \"%.*s\" is not %s", where, NACRE_SHOW(text),
                          notations[row->kind].example);
    }
    if (*value >= row->min && *value <= row->max) {
        return NACRE_OK;
    }
    nacre_buf range = {0};
    add_number(&range, row->kind, row->min);
    nacre_buf_add_text(&range, " and ");
    add_number(&range, row->kind, row->max);
    nacre_fail(error, NACRE_INVALID, "%s: \"%.*s\" is not between %.*s", where, NACRE_SHOW(text), NACRE_SHOW(range));
    nacre_buf_free(&range);
    return NACRE_INVALID;
}

static void store(void *field, size_t size, uint64_t value)
{
    switch (size) {
    case sizeof(bool):
        *(bool *)field = value != 0;
        break;
    case sizeof(uint16_t):
        *(uint16_t *)field = (uint16_t)value;
        break;
    case sizeof(uint32_t):
        *(uint32_t *)field = (uint32_t)value;
        break;
    default:
        *(uint64_t *)field = value;
    }
}

static uint64_t fetch(const void *field, size_t size)
{
    switch (size) {
    case sizeof(bool):
        return *(const bool *)field;
    case sizeof(uint16_t):
        return *(const uint16_t *)field;
    case sizeof(uint32_t):
        return *(const uint32_t *)field;
    default:
        return *(const uint64_t *)field;
    }
}

nacre_status setting_assign(settings *self, const setting *row, nacre_str text, settings_origin origin,
                            nacre_error *error)
{
    uint64_t value = 0;
    if (row->kind != SETTING_TEXT && parse(row, nacre_str_trim(text), origin.where, &value, error) != NACRE_OK) {
        return error->status;
    }
    settings_origin *current = &self->origins[row - setting_table];
    if (origin.source < current->source) {
        return NACRE_OK;
    }
    *current = origin;
    void *field = (char *)self + row->offset;
    if (row->kind == SETTING_TEXT) {
        *(nacre_str *)field = nacre_arena_copy(&self->arena, text);
    } else {
        store(field, row->size, value);
    }
    return NACRE_OK;
}

void setting_add_value(nacre_buf *out, const settings *self, const setting *row)
{
    const void *field = (const char *)self + row->offset;
    if (row->kind == SETTING_TEXT) {
        nacre_buf_add_str(out, *(const nacre_str *)field);
    } else if (row->kind == SETTING_SWITCH) {
        nacre_buf_add_text(out, fetch(field, row->size) ? "true" : "false");
    } else if (row->kind == SETTING_CHOICE) {
        nacre_buf_add_str(out, word_at(row->placeholder, fetch(field, row->size)));
    } else {
        add_number(out, row->kind, fetch(field, row->size));
    }
}
