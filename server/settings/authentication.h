/* What follows from the settings of authentication. */
#ifndef SETTINGS_AUTHENTICATION_H
#define SETTINGS_AUTHENTICATION_H

#include "settings/settings.h"

/* --auth turns the other two switches on, unless a source at least as strong has set them. Call it again after reading
 * another source. Returns whether any switch is on. */
bool authentication_resolve(settings *self);

/* Takes Nacos's token.secret.key, in base64, so that the tokens which Nacos issued stay valid. `where` names it. */
NACRE_MUST_CHECK nacre_status authentication_take_key(settings *self, nacre_str encoded, const char *where,
                                                      nacre_error *error);

/* Refuses a server.identity.value that Nacos has published. */
NACRE_MUST_CHECK nacre_status authentication_check_identity(nacre_str value, const char *where, nacre_error *error);

#endif
