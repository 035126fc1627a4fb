#include <stdarg.h>
#include <stdio.h>

#include "draft/draft.h"

enum {
    LINE_BYTES_MAX = 512
};

static uint64_t draw_by_magnitude(sim_draft *draft, uint64_t low, uint64_t high)
{
    uint64_t doublings = 0;
    while ((low + 1) << (doublings + 1) <= high) {
        doublings++;
    }
    uint64_t ceiling = high >> nacre_random_below(&draft->random, NACRE_MAX(doublings, 1));
    return nacre_random_between(&draft->random, ceiling / 4 > low ? ceiling / 2 : low, ceiling);
}

static void add_choice(sim_draft *draft, nacre_str choices)
{
    nacre_str first;
    nacre_str last;
    uint64_t low = 0;
    uint64_t high = 0;
    if (nacre_str_cut(choices, NACRE_STR("-"), &first, &last) && nacre_str_to_u64(first, &low) &&
        nacre_str_to_u64(last, &high)) {
        nacre_buf_add_decimal(draft->text, draw_by_magnitude(draft, low, high));
        return;
    }
    unsigned count = 1;
    for (size_t i = 0; i < choices.size; i++) {
        count += choices.data[i] == '|';
    }
    for (unsigned left = sim_draw(draft, 1, count); left > 0; left--) {
        (void)nacre_str_cut(choices, NACRE_STR("|"), &first, &choices);
    }
    nacre_buf_add_str(draft->text, first);
}

static void add_line(sim_draft *draft, const char *format, va_list arguments) NACRE_PRINTF(2, 0);

static void add_line(sim_draft *draft, const char *format, va_list arguments)
{
    char line[LINE_BYTES_MAX];
    int size = vsnprintf(line, sizeof line, format, arguments);
    NACRE_ASSERT(size > 0 && (size_t)size < sizeof line);
    nacre_str rest = nacre_str_at(line, (size_t)size);
    nacre_str part;
    while (nacre_str_cut(rest, NACRE_STR("{"), &part, &rest)) {
        nacre_buf_add_str(draft->text, part);
        (void)nacre_str_cut(rest, NACRE_STR("}"), &part, &rest);
        add_choice(draft, part);
    }
    nacre_buf_add_str(draft->text, part);
    nacre_buf_add_char(draft->text, '\n');
}

void sim_draft_step(sim_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_line(draft, format, arguments);
    va_end(arguments);
}
