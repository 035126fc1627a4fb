/* The settings of limits that need more than their row: lists of addresses, and Nacos's rule files. */
#ifndef SETTINGS_LIMITS_H
#define SETTINGS_LIMITS_H

#include "settings/settings.h"

NACRE_MUST_CHECK nacre_status limits_check_ranges(const settings *self, nacre_error *error);

/* Reads the files under `rules_dir`, if that is set, into `node.limits`. */
NACRE_MUST_CHECK nacre_status limits_read_rules(settings *self, nacre_error *error);

#endif
