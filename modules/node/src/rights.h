/* Asking what a request's or a session's user may do. Whatever came without credentials may do everything. */
#ifndef NACRE_NODE_RIGHTS_H
#define NACRE_NODE_RIGHTS_H

#include "feeds.h"
#include "requests.h"

/* These three take the realm and the action from the request's permission. */
bool nacre_may(const nacre_node *node, const nacre_request *request, nacre_str space, nacre_str group, nacre_str name);
bool nacre_may_some(const nacre_node *node, const nacre_request *request, nacre_str space);
bool nacre_may_all(const nacre_node *node, const nacre_request *request, nacre_str space);

/* For an operation that shows nothing, or sifts what it shows. */
nacre_permits nacre_permits_any_user;

/* `user_id` is a request's `node.user_id`. */
bool nacre_user_may(const nacre_node *node, uint64_t user_id, const nacre_want *want);

/* True if any user who has read over this connection may. */
bool nacre_session_may(const nacre_session_state *session, const nacre_want *want);

/* The rest is for the core. */

/* Proves the request's user, and goes on with nacre_request_validate(). */
void nacre_gate_identify(nacre_node *node, nacre_request *request);

/* Checks the user's permission, and goes on with nacre_request_start(). */
void nacre_gate_authorize(nacre_node *node, nacre_request *request);

/* Replaces the reply to a read that was allowed when it began, and no longer is. */
void nacre_gate_reconsider(const nacre_node *node, const nacre_request *request, nacre_reply *reply);

#endif
