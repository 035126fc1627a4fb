/* Rate and connection rules, as a part of the node: where they are kept (rules.c) and what they count (points.c). */
#ifndef NACRE_NODE_LIMITS_PART_H
#define NACRE_NODE_LIMITS_PART_H

#include <nacre/node.h>

/* Whether an authorised request may run. If not, it has been left waiting for its refusal. */
bool nacre_limits_admit(nacre_node *node, nacre_request *request);

bool nacre_limits_admit_push(nacre_node *node, nacre_str client, const nacre_config_key *key);

/* Refuses a long poll that got no seat. */
void nacre_limits_refuse_poll(nacre_node *node, nacre_request *request, const nacre_error *refusal);

#endif
