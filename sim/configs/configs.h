/* Model clients of configs, and the rules that a cluster must keep for them. */
#ifndef SIM_CONFIGS_H
#define SIM_CONFIGS_H

#include "world/part.h"

extern const sim_part sim_configs_part;
extern const sim_verb sim_config_verbs[];

#endif
