/* The one list of settings, behind flags, variables, the properties file and the help. */
#ifndef SETTINGS_TABLE_H
#define SETTINGS_TABLE_H

#include "settings/settings.h"

typedef enum setting_kind {
    SETTING_TEXT,
    SETTING_SWITCH,
    SETTING_CHOICE, /* one of the words in `placeholder`, stored as its position */
    SETTING_NUMBER,
    SETTING_DURATION, /* in milliseconds */
    SETTING_SIZE,     /* in bytes */
} setting_kind;

/* The setting "data-dir" is the flag --data-dir, the variable NACRE_DATA_DIR and the property nacre.data-dir. */
typedef struct setting {
    const char *section; /* of the help; set on its first row */
    const char *name;
    setting_kind kind;
    size_t offset; /* and size, of its field in `settings` */
    size_t size;
    const char *placeholder;
    const char *help;
    uint64_t min;
    uint64_t max;
    const char *nacos_keys[2]; /* the first wins */
} setting;

extern const setting setting_table[];
extern const size_t setting_count;

/* NULL if there is none. */
const setting *setting_find(nacre_str name);

/* Adds the name of the setting's variable. */
void setting_add_variable(nacre_buf *out, const setting *row);

/* Checks `text`, and stores it unless a stronger source has set the value. */
NACRE_MUST_CHECK nacre_status setting_assign(settings *self, const setting *row, nacre_str text, settings_origin origin,
                                             nacre_error *error);

/* Adds the value in a form that setting_assign() takes. */
void setting_add_value(nacre_buf *out, const settings *self, const setting *row);

/* true, yes, on, 1 and their opposites, in any letter case. */
NACRE_MUST_CHECK bool setting_parse_switch(nacre_str text, bool *value);

#endif
