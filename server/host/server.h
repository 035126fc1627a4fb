/* A node and its API on the real host, from the start until a signal or a fatal error. */
#ifndef HOST_SERVER_H
#define HOST_SERVER_H

#include "settings/placement.h"

/* NACRE_OK after a drain that SIGTERM or SIGINT asked for. */
NACRE_MUST_CHECK nacre_status server_run(const settings *given, const placement *place, nacre_error *error);

#endif
