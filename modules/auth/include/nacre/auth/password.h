/* Passwords in bcrypt, as Nacos stores them. Hashing and verifying are slow on purpose: call them off the loop. */
#ifndef NACRE_AUTH_PASSWORD_H
#define NACRE_AUTH_PASSWORD_H

#include <nacre/status.h>
#include <nacre/str.h>

enum {
    NACRE_PASSWORD_BYTES_MAX = 72, /* bcrypt would ignore the rest */
    NACRE_PASSWORD_SALT_BYTES = 16,
    NACRE_PASSWORD_COST_MIN = 4,
    NACRE_PASSWORD_COST_MAX = 14,
};

typedef struct nacre_password_hash {
    char text[61]; /* ends in a NUL */
} nacre_password_hash;

/* Whether these may be stored. Neither message quotes its input. */
NACRE_MUST_CHECK nacre_status nacre_password_check(nacre_str password, nacre_error *error);
NACRE_MUST_CHECK nacre_status nacre_password_check_hash(nacre_str hash, nacre_error *error);

/* `password` has been checked. The work doubles with each step of `cost`; Nacos uses 10. */
nacre_password_hash nacre_password_make(nacre_str password, unsigned cost,
                                        const uint8_t salt[NACRE_PASSWORD_SALT_BYTES]);

/* Takes any bytes for either. */
NACRE_MUST_CHECK bool nacre_password_verify(nacre_str password, nacre_str hash);

#endif
