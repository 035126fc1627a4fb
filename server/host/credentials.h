/* The certificates and the cluster secret of a running server, which follow their files. */
#ifndef HOST_CREDENTIALS_H
#define HOST_CREDENTIALS_H

#include "host/tls/layer.h"
#include "settings/settings.h"

typedef struct credentials credentials;

/* Blocks, to give `layer` its contexts; that is NULL for a server without TLS. The arguments outlive the result, which
 * is NULL, with NACRE_INVALID in `error`, if a file is of no use. */
credentials *credentials_load(const nacre_env *env, const settings *given, tls_layer *layer, nacre_error *error);

/* From now on, takes each change of the files that leaves them usable. */
void credentials_follow(credentials *self, nacre_cluster *cluster);

/* Reads the files again at once, changed or not. */
void credentials_reload(credentials *self);

/* After host_discard_jobs(). Takes NULL. */
void credentials_free(credentials *self);

#endif
