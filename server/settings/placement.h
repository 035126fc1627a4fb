/* Where this process stands: the members, which of them it is, where it listens, and the secret. */
#ifndef SETTINGS_PLACEMENT_H
#define SETTINGS_PLACEMENT_H

#include "host/ip.h"
#include "settings/members.h"
#include "settings/settings.h"

/* Texts borrow the settings. */
typedef struct placement {
    member_list members; /* none for a standalone server */
    bool join;
    nacre_address self;
    nacre_cluster_secrets secrets;
    ip_address bind; /* with the main port */
    bool has_peer_port;
    ip_address peer_bind;
} placement;

/* Blocks, to read files and look names up. NACRE_UNAVAILABLE if a name server or an address server is at fault; any
 * other failure is the settings'. */
NACRE_MUST_CHECK nacre_status placement_find(settings *given, placement *found, nacre_error *error);

#endif
