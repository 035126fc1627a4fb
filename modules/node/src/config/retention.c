/* Trimming history by age. Writes keep it within its caps; only time passing needs an entry of its own. */
#include "configs.h"

enum {
    FIRST_REVIEW_MS = 10 * 1000,
    REVIEW_MS = 10 * 60 * 1000,
    DROPS_PER_ENTRY_MAX = 2048,
    DAY_MS = 24 * 60 * 60 * 1000,
};

static void review(nacre_timer *timer)
{
    nacre_configs *configs = NACRE_OWNER(timer, nacre_configs, trim_wait);
    nacre_node *node = configs->node;
    nacre_timer_start(node->loop, timer, REVIEW_MS);
    nacre_cluster_state cluster = nacre_cluster_inspect(node->cluster);
    if (node->stopping || cluster.leader != cluster.self) {
        return;
    }
    uint64_t now_ms = nacre_loop_wall_ms(node->loop);
    uint64_t days = configs->settings.history_days;
    Nacre__Config__Trim trim = NACRE__CONFIG__TRIM__INIT;
    trim.before_ms = days <= now_ms / DAY_MS ? now_ms - days * DAY_MS : 0;
    trim.count_max = DROPS_PER_ENTRY_MAX;
    nacre_config_write dry_run = {.limits = nacre_configs_limits(configs)};
    if (nacre_config_store_trim(configs->store, &dry_run, trim.before_ms, 0)) {
        Nacre__Config__Entry entry = NACRE__CONFIG__ENTRY__INIT;
        entry.action_case = NACRE__CONFIG__ENTRY__ACTION_TRIM;
        entry.trim = &trim;
        nacre_configs_propose(node, NULL, &entry);
    }
}

void nacre_retention_start(nacre_node *node)
{
    node->configs->trim_wait.fire = review;
    nacre_timer_start(node->loop, &node->configs->trim_wait, FIRST_REVIEW_MS);
}

nacre_status nacre_apply_trim(const nacre_config_step *step, const Nacre__Config__Trim *trim)
{
    nacre_timer *timer = &step->node->configs->trim_wait;
    if (nacre_config_store_trim(step->store, &step->write, trim->before_ms, trim->count_max) &&
        nacre_timer_running(timer)) {
        nacre_timer_start(step->node->loop, timer, 0);
    }
    return NACRE_OK;
}
