/* Going through every config a slice at a time, so that a large store never holds up the loop. */
#ifndef NACRE_NODE_CONFIG_WALK_H
#define NACRE_NODE_CONFIG_WALK_H

#include <nacre/config/filter.h>
#include <nacre/config/store.h>

typedef void nacre_walk_visit(void *context, const nacre_config *config);

/* Visits the matches in the next slice, and returns true if it was the last. `*cursor` starts at 0, and survives writes
 * and snapshots: a config that exists throughout is visited exactly once. */
bool nacre_config_walk(const nacre_config_store *store, const nacre_config_filter *filter, uint64_t *cursor,
                       nacre_walk_visit *visit, void *context);

#endif
