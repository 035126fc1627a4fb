#include "world/part.h"

#include "configs/configs.h"
#include "locks/locks.h"
#include "records/records.h"
#include "registry/registry.h"
#include "steps/steps.h"

const sim_part *const sim_parts[] = {
    /* One to a line, in an order that stays: a part's place chooses its random stream. */
    &sim_cluster_part, &sim_configs_part, &sim_records_part, &sim_locks_part, &sim_registry_part, NULL,
};

const sim_verb *const sim_verbs[] = {
    /* `nacre-sim steps` lists them in this order. */
    sim_control_verbs,
    sim_health_verbs,
    sim_cluster_verbs,
    sim_process_verbs,
    sim_network_verbs,
    sim_disk_verbs,
    sim_config_verbs,
    sim_record_verbs,
    sim_lock_verbs,
    sim_registry_verbs,
    NULL,
};

_Static_assert(NACRE_COUNT(sim_parts) <= SIM_PARTS_MAX + 1, "raise SIM_PARTS_MAX");

void *sim_part_state(const sim_world *world, const sim_part *part)
{
    size_t at = 0;
    while (sim_parts[at] != part) {
        NACRE_ASSERT(sim_parts[at] != NULL);
        at++;
    }
    return world->parts[at];
}
