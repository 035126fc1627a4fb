/* The rule that a config's history lists its committed publishes, newest first, with none left out between. A member
 * reads history partly from its checkpoint and partly from memory, which no state digest covers. */
#ifndef SIM_JOURNAL_H
#define SIM_JOURNAL_H

#include "wire/promise.h"

/* All zeros at first. */
typedef NACRE_ARRAY(sim_tag) sim_journal;

/* `began` is the tick of the request if the read was confirmed, else 0. */
void sim_journal_check(const sim_journal *journal, const sim_promise *promise, uint64_t began,
                       const nacre_config_reply *page);

#endif
