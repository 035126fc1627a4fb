#include "client.h"

nacre_session_state *nacre_config_session_of(nacre_node *node, nacre_request *request)
{
    nacre_session_state *session = nacre_session_find(node, request->session);
    if (session == NULL) {
        nacre_request_fail(node, request, NACRE_UNAVAILABLE, "the connection is not registered; connect again");
    } else if (session->config == NULL) {
        session->config = NACRE_NEW(nacre_config_client);
        session->config->audience.ip = session->client.ip;
        session->config->subscriptions.seed = node->hash_seed;
    }
    return session;
}

void nacre_config_session_closed(nacre_node *node, nacre_session_state *session)
{
    nacre_surveys_forget(node, session);
    nacre_config_client *client = session->config;
    if (client != NULL) {
        nacre_listens_end(node, client);
        nacre_watches_end(node, client);
        nacre_str_free(client->audience.tag);
        free(client);
    }
}
