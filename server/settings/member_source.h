/* Gets the list of members from whichever setting names one. */
#ifndef SETTINGS_MEMBER_SOURCE_H
#define SETTINGS_MEMBER_SOURCE_H

#include "settings/members.h"
#include "settings/settings.h"

/* Blocks. `members` is empty for a standalone server; with `*join` they are those of a running cluster. */
NACRE_MUST_CHECK nacre_status member_source_read(settings *given, member_list *members, bool *join, nacre_error *error);

#endif
