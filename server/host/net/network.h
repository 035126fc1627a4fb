/* A nacre_net over libuv, and the listeners that feed it. */
#ifndef HOST_NETWORK_H
#define HOST_NETWORK_H

#include "host/host.h"
#include "host/ip.h"

typedef struct network network;

/* In the order in which they are turned away as the process runs out of descriptors. */
typedef enum network_party {
    NETWORK_CLIENT,
    NETWORK_PROBE,
    NETWORK_PEER,
} network_party;

typedef struct network_options {
    ip_address datagram_source; /* ports are ignored, and a wildcard leaves the choice to the kernel */
    ip_address peer_source;
    size_t files_max; /* of the whole process; sockets leave some of them to the data directory */
    void *context;
    nacre_stream *(*accepted)(void *context, network_party party, const nacre_accepted *accepted);
    void (*datagram)(void *context, nacre_address from, nacre_str data);
    nacre_str probe_denied; /* ranges of addresses; it outlives the network */
} network_options;

network *network_new(host *owner, const network_options *options);

/* Closes every socket without an event, and frees the network. After host_discard_jobs(). */
void network_close(network *self);

const nacre_net *network_interface(const network *self);

/* Returns 0 or libuv's error. */
NACRE_MUST_CHECK int network_listen(network *self, const ip_address *address, network_party party);

#endif
