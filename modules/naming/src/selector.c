/* Nacos's label expressions: terms such as `CONSUMER.label.zone = PROVIDER.label.zone`, joined by `&`. */
#include "private.h"

static bool read_side(nacre_str side, nacre_str prefix, nacre_str *label)
{
    nacre_str before;
    return nacre_str_cut(nacre_str_trim(side), prefix, &before, label) && before.size == 0 && label->size > 0;
}

static bool read_term(nacre_str term, nacre_str *label)
{
    nacre_str consumer;
    nacre_str provider;
    nacre_str other;
    return nacre_str_cut(term, NACRE_STR("="), &consumer, &provider) &&
           read_side(consumer, NACRE_STR("CONSUMER.label."), label) &&
           read_side(provider, NACRE_STR("PROVIDER.label."), &other) && nacre_str_equal(*label, other);
}

nacre_status nacre_selector_check(nacre_str selector, nacre_error *error)
{
    bool valid = !nacre_str_ends_with(selector, NACRE_STR("&"));
    for (nacre_str term, label; valid && nacre_str_next(&selector, '&', &term);) {
        valid = read_term(term, &label);
    }
    if (!valid) {
        return nacre_fail(error, NACRE_INVALID,
                          "the expression of 'selector' must be like CONSUMER.label.zone = PROVIDER.label.zone, with "
                          "one label on both sides; join several with &");
    }
    return NACRE_OK;
}

void nacre_selector_demands(nacre_buf *demands, nacre_str selector, nacre_str labels)
{
    size_t start = demands->size;
    for (nacre_str term, label, value; nacre_str_next(&selector, '&', &term);) {
        if (!read_term(term, &label) || !nacre_metadata_get(labels, label, &value) || value.size == 0) {
            demands->size = start;
            return;
        }
        nacre_metadata_add(demands, label, value);
    }
}
