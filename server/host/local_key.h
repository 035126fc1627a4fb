/* A file in the data directory that says where the running server listens, with a key that is new at each start.
 * Whoever can read it has the data anyway, and may reset the administrator's password. */
#ifndef HOST_LOCAL_KEY_H
#define HOST_LOCAL_KEY_H

#include <nacre/arena.h>
#include <nacre/env.h>
#include <nacre/status.h>

typedef struct local_key {
    nacre_str url;
    nacre_str key;
} local_key;

/* The texts go into `arena`. */
nacre_str local_key_make(nacre_arena *arena, const nacre_env *env);
NACRE_MUST_CHECK nacre_status local_key_read(nacre_arena *arena, const char *data_dir, local_key *found,
                                             nacre_error *error);

NACRE_MUST_CHECK nacre_status local_key_write(const char *data_dir, const local_key *made, nacre_error *error);
void local_key_remove(const char *data_dir);

#endif
