/* What the config part keeps for one connection. */
#ifndef NACRE_NODE_CONFIG_CLIENT_H
#define NACRE_NODE_CONFIG_CLIENT_H

#include "configs.h"

typedef struct nacre_config_client {
    nacre_config_audience audience; /* owns the tag */
    nacre_map subscriptions;        /* by the config's name */
    nacre_map watches;              /* by pattern */
} nacre_config_client;

/* The request's session, with its config client made. NULL if there is none, and then the request has been failed. */
nacre_session_state *nacre_config_session_of(nacre_node *node, nacre_request *request);
void nacre_config_session_closed(nacre_node *node, nacre_session_state *session);

void nacre_listens_end(nacre_node *node, nacre_config_client *client);
void nacre_watches_end(nacre_node *node, nacre_config_client *client);

#endif
