/* The registry stays available under any fault, and so may be wrong meanwhile. This says since when it has no excuse.
 */
#include <nacre/distro.h>

#include "registry/model.h"

enum {
    LATENCY_MS_MAX = 50,
    DRIFT_PERCENT_MAX = 20,
};

uint64_t sim_calm_boot_of(const sim_member *member)
{
    return member->node != NULL ? nacre_distro_shard(nacre_node_distro(member->node), 0)->id.boot : 0;
}

void sim_calm_observe(sim_post *post)
{
    const sim_member *member = post->member;
    if (post->upsets == member->upsets && !member->stopping) {
        return;
    }
    uint64_t boot = sim_calm_boot_of(member);
    bool was_paused_or_leapt =
        boot != 0 && (boot == post->boot ? !member->stopping : member->upsets > post->upsets + 2);
    if (was_paused_or_leapt) {
        post->registry->disturbed_ms = member->world->now_ms;
    }
    post->ready = post->ready && boot == post->boot;
    post->boot = boot;
    post->upsets = member->upsets;
    post->upset_ms = member->world->now_ms;
}

static bool drifts(const sim_member *member)
{
    uint64_t rate_percent = member->clock.rate_percent;
    return rate_percent > 100 + DRIFT_PERCENT_MAX || rate_percent < 100 - DRIFT_PERCENT_MAX;
}

static bool is_unlisted(const sim_member *member)
{
    const sim_roster *roster = member->world->consensus.commit->roster;
    return roster != NULL && (member->watch.replica == NULL || !sim_roster_lists(roster, member->watch.replica->id));
}

void sim_calm_review(sim_registry *registry)
{
    sim_world *world = registry->world;
    bool disturbed = world->settings.latency_ms > LATENCY_MS_MAX;
    uint64_t upset_ms = 0;
    for (sim_post *post = registry->posts; post < registry->posts + SIM_MEMBERS_MAX; post++) {
        sim_calm_observe(post);
        const sim_member *member = post->member;
        disturbed |= member->node != NULL && (member->paused || member->leaving || drifts(member));
        registry->drifted_ms = drifts(member) ? world->now_ms : registry->drifted_ms;
        upset_ms = NACRE_MAX(upset_ms, post->upset_ms);
        post->unlisted_ms = is_unlisted(member) ? world->now_ms : post->unlisted_ms;
    }
    uint64_t disturbed_ms = disturbed ? world->now_ms : sim_net_healthy_since(world->net);
    registry->disturbed_ms = NACRE_MAX(registry->disturbed_ms, disturbed_ms);
    registry->upset_ms = upset_ms;
}

uint64_t sim_calm_agreed_ms(const sim_registry *registry)
{
    return NACRE_MAX(registry->disturbed_ms, registry->upset_ms) + SIM_AGREEMENT_MS;
}

bool sim_calm_has_witness(const sim_registry *registry, uint64_t since_ms)
{
    for (const sim_post *post = registry->posts; post < registry->posts + SIM_MEMBERS_MAX; post++) {
        /* Nobody waits for the shard of a newcomer that has not been admitted. */
        if (post->ready && NACRE_MAX(post->upset_ms, post->unlisted_ms) < since_ms) {
            return true;
        }
    }
    return false;
}

bool sim_calm_has_drift(const sim_registry *registry)
{
    const sim_world *world = registry->world;
    return registry->drifted_ms != 0 &&
           registry->drifted_ms + world->settings.node.naming.remove_after_ms > world->now_ms;
}
