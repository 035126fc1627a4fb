#include "mutator.h"

#include <ctype.h>

#include <nacre/buf.h>
#include <nacre/random.h>

/* Weak, since the replay driver has none, and never mutates. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t size_max) __attribute__((weak));

enum {
    GROWTH_BYTES_MAX = 64
};

typedef struct span {
    size_t from;
    size_t to;
} span;

static int is_in_line(int c)
{
    return c != '\n';
}

static int is_in_word(int c)
{
    return strchr("\n &?,{}()[]", c) == NULL;
}

static int is_in_value(int c)
{
    return is_in_word(c) && strchr("=:\"/#~", c) == NULL;
}

/* A run of such bytes, at or after a random place; it may be empty. */
static span pick(nacre_str text, nacre_random *random, int (*belongs)(int))
{
    size_t at = nacre_random_below(random, text.size + 1);
    while (at < text.size && !belongs((unsigned char)text.data[at])) {
        at++;
    }
    span run = {at, at};
    while (run.from > 0 && belongs((unsigned char)text.data[run.from - 1])) {
        run.from--;
    }
    while (run.to < text.size && belongs((unsigned char)text.data[run.to])) {
        run.to++;
    }
    return run;
}

static void add_span(nacre_buf *out, nacre_str text, span run)
{
    nacre_buf_add_str(out, nacre_str_slice(text, run.from, run.to));
}

static void add_number(nacre_buf *out, nacre_random *random)
{
    static const unsigned edges[] = {8, 12, 16, 31, 32, 48, 62, 63};
    if (nacre_random_chance(random, 2, 3)) {
        nacre_buf_printf(out, "%d", (int)nacre_random_below(random, 18) - 1);
    } else {
        uint64_t edge = UINT64_C(1) << edges[nacre_random_below(random, NACRE_COUNT(edges))];
        nacre_buf_add_decimal(out, edge - nacre_random_below(random, 2));
    }
}

static void add_value(nacre_buf *out, nacre_str text, nacre_random *random)
{
    static const char *const odd[] = {"", "nan", "1e308", "null", "*", "%00", "\\x00", "\\xff", "<300*a>", "<3000*a>"};
    if (nacre_random_chance(random, 1, 2)) {
        nacre_buf_add_text(out, odd[nacre_random_below(random, NACRE_COUNT(odd))]);
    } else {
        add_span(out, text, pick(text, random, is_in_value));
    }
}

static void add_mutated(nacre_buf *out, nacre_str text, span run)
{
    size_t size = run.to - run.from;
    add_span(out, text, run);
    nacre_buf_reserve(out, GROWTH_BYTES_MAX);
    out->size = LLVMFuzzerMutate((uint8_t *)out->data, size, size + GROWTH_BYTES_MAX);
}

/* Returns what `out` is to replace. */
static span choose_edit(nacre_str text, nacre_random *random, nacre_buf *out)
{
    span line = pick(text, random, is_in_line);
    span word = pick(text, random, is_in_word);
    switch (nacre_random_below(random, 10)) {
    case 0: /* the shorter a script, the quicker */
        return (span){line.to, nacre_random_between(random, line.to, text.size)};
    case 1:
        return (span){line.from, NACRE_MIN(line.to + 1, text.size)};
    case 2:
        nacre_buf_add_char(out, '\n');
        add_span(out, text, pick(text, random, is_in_line));
        return (span){line.to, line.to};
    case 3:
        return word;
    case 4:
        add_span(out, text, (span){word.from - (word.from > 0), word.to});
        word = pick(text, random, is_in_word);
        return (span){word.to, word.to};
    case 5:
    case 6:
        add_number(out, random);
        return pick(text, random, isdigit);
    case 7:
        add_value(out, text, random);
        return pick(text, random, is_in_value);
    default:
        add_mutated(out, text, line);
        return line;
    }
}

size_t mutate_script(uint8_t *data, size_t size, size_t size_max, unsigned seed, bool one_line)
{
    nacre_random random = nacre_random_seeded(seed);
    nacre_str text = nacre_str_at(data, size);
    if (one_line) {
        span line = pick(text, &random, is_in_line);
        text = nacre_str_slice(text, line.from, line.to);
    }
    nacre_buf replacement = {0};
    span old = choose_edit(text, &random, &replacement);
    nacre_buf result = {0};
    add_span(&result, text, (span){0, old.from});
    nacre_buf_add_str(&result, nacre_buf_str(&replacement));
    add_span(&result, text, (span){old.to, text.size});
    if (result.size > 0 && result.size <= size_max) {
        size = result.size;
        memcpy(data, result.data, size);
    }
    nacre_buf_free(&replacement);
    nacre_buf_free(&result);
    return size;
}
