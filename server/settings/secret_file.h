/* The file that holds the cluster secret, and during a rotation a spare one. */
#ifndef SETTINGS_SECRET_FILE_H
#define SETTINGS_SECRET_FILE_H

#include <nacre/arena.h>
#include <nacre/cluster.h>

/* Starts the line at which the spare secret begins. A secret may span lines, as base64 wraps them. */
#define SECRET_SPARE_MARK "accept:"
#define SECRET_SHORT_WARNING "the cluster secret is short enough to be guessed; use at least 16 characters"

/* Reads into `arena`. White space around a secret does not count. */
NACRE_MUST_CHECK nacre_status secret_file_read(nacre_arena *arena, const char *path, const char *where,
                                               nacre_cluster_secrets *secrets, nacre_error *error);

bool secret_is_short(nacre_cluster_secrets secrets);

#endif
