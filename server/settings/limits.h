/* The settings of limits that need more than their row: lists of addresses, and Nacos's rule files. */
#ifndef SETTINGS_LIMITS_H
#define SETTINGS_LIMITS_H

#include "settings/settings.h"

/* Checks the lists, and reads the files under `rules_dir` into `node.limits`. */
NACRE_MUST_CHECK nacre_status limits_resolve(settings *self, nacre_error *error);

#endif
