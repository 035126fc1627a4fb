/* A model operator, who sends what SDKs never do: namespaces, gray releases, quotas, imports, searches and history. */
#ifndef SIM_RECORDS_H
#define SIM_RECORDS_H

#include "world/part.h"

extern const sim_part sim_records_part;
extern const sim_verb sim_record_verbs[];

#endif
