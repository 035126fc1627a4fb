/* The coverage marks of the modules. Their counters belong to the process, and each run starts them at 0. */
#ifndef SIM_MARKS_H
#define SIM_MARKS_H

#include <nacre/str.h>

size_t sim_mark_count(void);
nacre_mark *sim_mark_at(size_t position);

/* NULL if there is none. */
const nacre_mark *sim_mark_find(nacre_str name);

#endif
