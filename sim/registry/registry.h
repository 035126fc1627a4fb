/* Providers and subscribers that behave as the SDKs do, and the rules that the registry must keep for them. */
#ifndef SIM_REGISTRY_H
#define SIM_REGISTRY_H

#include "world/part.h"

extern const sim_part sim_registry_part;
extern const sim_verb sim_registry_verbs[];

#endif
