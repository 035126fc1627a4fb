/* Model clients that compete for locks. */
#ifndef SIM_LOCKS_H
#define SIM_LOCKS_H

#include "world/part.h"

extern const sim_part sim_locks_part;
extern const sim_verb sim_lock_verbs[];

#endif
