/* Access tokens: JSON Web Tokens signed with an HMAC, as Nacos issues them. */
#ifndef NACRE_AUTH_TOKEN_H
#define NACRE_AUTH_TOKEN_H

#include <nacre/arena.h>

enum {
    NACRE_TOKEN_BYTES_MAX = 4096
};

typedef struct nacre_token_claims {
    nacre_str user;
    uint64_t user_id; /* tells a user from an earlier one of that name; 0 in Nacos's tokens */
    uint64_t expires_s;
} nacre_token_claims;

/* With HS256. `user` is UTF-8, and the numbers are below 2^63. */
nacre_str nacre_token_sign(nacre_arena *arena, nacre_str key, const nacre_token_claims *claims);

/* True if `key` signed it, with HS256, HS384 or HS512. Nothing of a token is decoded before that is certain, and what
 * its header says of the algorithm is never believed. The caller judges `expires_s`. */
NACRE_MUST_CHECK bool nacre_token_verify(nacre_arena *arena, nacre_str key, nacre_str token,
                                         nacre_token_claims *claims);

#endif
