/* Going through the services that exist, in the order of their names, a slice in each turn. */
#ifndef NACRE_NODE_NAMING_WALK_H
#define NACRE_NODE_NAMING_WALK_H

#include "state.h"

/* Where the next slice begins. All zeros is the start; free `texts` when done. */
typedef struct nacre_service_cursor {
    nacre_service_name next;
    nacre_buf texts;
} nacre_service_cursor;

/* Returns how many instances it has looked at. It may not add or remove entries. */
typedef size_t nacre_service_step(void *context, nacre_service *service);

bool nacre_service_matches(const nacre_service_filter *filter, const nacre_service_name *name);

/* Takes `step` on each match in the next slice. True if that was the last. */
bool nacre_services_walk(nacre_naming *naming, const nacre_service_filter *filter, nacre_service_cursor *cursor,
                         nacre_service_step *step, void *context);

#endif
