/* Which configs a search, an export or a fuzzy watch means. */
#ifndef NACRE_CONFIG_FILTER_H
#define NACRE_CONFIG_FILTER_H

#include <nacre/config/value.h>

/* An empty field matches everything, except the namespace, which is always exact. */
typedef struct nacre_config_filter {
    nacre_config_key key;
    bool wildcards; /* in the group and the data id, `*` stands for any text */
    nacre_str app_name;
    nacre_str labels;  /* any of these, with commas between */
    nacre_str types;   /* likewise */
    nacre_str content; /* a pattern for all of it, in which `*` stands for any text */
} nacre_config_filter;

/* Bounds the fields, and with them the cost of a match. */
NACRE_MUST_CHECK nacre_status nacre_config_check_filter(const nacre_config_filter *filter, nacre_error *error);

/* Looks only at the filter's key. */
bool nacre_config_key_matches(const nacre_config_filter *filter, const nacre_config_key *key);
bool nacre_config_matches(const nacre_config_filter *filter, const nacre_config *config);

#endif
