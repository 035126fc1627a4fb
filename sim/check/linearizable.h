/* Whether the history of one config could have come from a single copy (Herlihy and Wing's linearizability). */
#ifndef SIM_LINEARIZABLE_H
#define SIM_LINEARIZABLE_H

#include <nacre/check.h>

#define SIM_ABSENT 0              /* the value of a config that does not exist, as at first */
#define SIM_STILL_OPEN UINT64_MAX /* the end of a write that may take effect at any later time, or never */

typedef enum sim_access_kind {
    SIM_SAW,     /* a read gave `value` */
    SIM_SET,     /* a publish, or with SIM_ABSENT a removal */
    SIM_SWAPPED, /* a compare-and-set stored `value`, so it found `expected` or nothing */
    SIM_CLASHED, /* a compare-and-set found something other than `expected` */
    SIM_TRIED,   /* a compare-and-set did one or the other */
} sim_access_kind;

/* Times are on any scale on which no two are equal. */
typedef struct sim_access {
    sim_access_kind kind;
    uint64_t value;
    uint64_t expected;
    uint64_t began;
    uint64_t ended;
} sim_access;

/* `history` is in the order of `began`. If the answer is no, `*culprit` is the position of the access that stopped the
 * order which came furthest. */
NACRE_MUST_CHECK bool sim_linearizable(const sim_access *history, size_t count, size_t *culprit);

#endif
