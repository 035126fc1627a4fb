/* Who registers and subscribes to what, across all members. Every member holds all leases and persistent instances, so
 * the one that is asked finds those itself (census.c). Connections and UDP subscribers are known only where they are,
 * so each member answers for its own (census_answer.c). */
#ifndef NACRE_NODE_NAMING_CENSUS_H
#define NACRE_NODE_NAMING_CENSUS_H

#include "state.h"

/* Appends the id of a client that is an address. */
void nacre_census_address_id(nacre_buf *id, const nacre_census_row *row);

/* Whether `row` has the address that `query` asks for. */
bool nacre_census_address_matches(const nacre_census_query *query, const nacre_census_row *row);

#endif
