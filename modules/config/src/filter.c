#include <nacre/config/filter.h>

#include "text.h"

enum {
    PATTERN_UNITS_MAX = 1024
};

static bool field_matches(nacre_str pattern, nacre_str text, bool wildcards)
{
    return pattern.size == 0 || (wildcards ? nacre_str_glob(pattern, text) : nacre_str_equal(pattern, text));
}

static bool lists_meet(nacre_str wanted, nacre_str present)
{
    nacre_str item;
    while (nacre_str_next(&present, ',', &item)) {
        if (list_has(wanted, nacre_str_trim(item))) {
            return true;
        }
    }
    return wanted.size == 0;
}

nacre_status nacre_config_check_filter(const nacre_config_filter *filter, nacre_error *error)
{
    const struct {
        const char *name;
        nacre_str text;
    } fields[] = {
        {"dataId", filter->key.data_id}, {"group", filter->key.group}, {"appName", filter->app_name},
        {"config_tags", filter->labels}, {"types", filter->types},     {"the content pattern", filter->content},
    };
    for (size_t i = 0; i < NACRE_COUNT(fields); i++) {
        if (nacre_config_check_text(fields[i].name, fields[i].text, PATTERN_UNITS_MAX, error) != NACRE_OK) {
            return error->status;
        }
    }
    return nacre_config_check_space(filter->key.space, error);
}

bool nacre_config_key_matches(const nacre_config_filter *filter, const nacre_config_key *key)
{
    return nacre_str_equal(nacre_config_space(filter->key.space), nacre_config_space(key->space)) &&
           field_matches(filter->key.group, key->group, filter->wildcards) &&
           field_matches(filter->key.data_id, key->data_id, filter->wildcards);
}

bool nacre_config_matches(const nacre_config_filter *filter, const nacre_config *config)
{
    return nacre_config_key_matches(filter, &config->key) && field_matches(filter->app_name, config->app_name, false) &&
           lists_meet(filter->labels, config->labels) && lists_meet(filter->types, config->type) &&
           field_matches(filter->content, config->content, true);
}
