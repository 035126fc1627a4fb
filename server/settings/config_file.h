/* What the keys of a properties file mean: Nacre's own, and those of Nacos's application.properties. */
#ifndef SETTINGS_CONFIG_FILE_H
#define SETTINGS_CONFIG_FILE_H

#include "settings/settings.h"

/* `text` is the content of `self->config_file`. */
NACRE_MUST_CHECK nacre_status config_file_apply(settings *self, nacre_str text, char *const *variables,
                                                nacre_error *error);

#endif
