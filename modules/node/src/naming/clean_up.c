/* Ends stored services that stay empty, and overrides whose instance stays away. Every member keeps the time, so that
 * a change of leader does not restart it, and the leader proposes. */
#include "stored.h"

enum {
    PROPOSALS_PER_PASS_MAX = 1000
};

typedef struct pass {
    nacre_naming *naming;
    size_t proposals_left;
} pass;

static bool has_been_idle(const pass *now, nacre_stored *stored, bool idle, uint64_t duration_ms)
{
    uint64_t now_ms = nacre_loop_now_ms(now->naming->loop);
    stored->idle_since_ms = idle ? NACRE_MIN(stored->idle_since_ms, now_ms) : NACRE_NEVER;
    return idle && now_ms - stored->idle_since_ms >= duration_ms;
}

static void propose_expiry(pass *now, const nacre_stored_service *owner, const nacre_stored *stored)
{
    if (now->proposals_left == 0) {
        return;
    }
    now->proposals_left--;
    Nacre__Naming__Entry entry = NACRE__NAMING__ENTRY__INIT;
    entry.action = stored == &owner->stored ? NACRE__NAMING__ENTRY__ACTION__EXPIRE_SERVICE
                                            : NACRE__NAMING__ENTRY__ACTION__EXPIRE_OVERRIDE;
    entry.service = owner->stored.record->service;
    entry.override = stored->record->override;
    entry.seen_index = stored->record->written_index;
    nacre_request_propose_removal(now->naming->node, NULL, NACRE_MACHINE_NAMING, &entry.base);
}

static void review_service(pass *now, nacre_stored_service *owner)
{
    const nacre_naming_settings *settings = &now->naming->settings;
    NACRE_MAP_EACH (nacre_stored_override, kept, &owner->overrides) {
        nacre_instance at = {.ip = kept->override.ip, .port = kept->override.port, .cluster = kept->override.cluster};
        bool orphaned = nacre_service_view_at(owner->service, &at)->host_count == 0;
        if (has_been_idle(now, &kept->stored, orphaned, settings->orphan_settings_ms)) {
            propose_expiry(now, owner, &kept->stored);
        }
    }
    bool declared = owner->settings.declared != NACRE_SERVICE_ABSENT;
    bool idle = declared ? owner->instances.count == 0 && !nacre_service_has_ephemeral(owner->service)
                         : nacre_service_kind_of(owner->service) == NACRE_SERVICE_ABSENT;
    if (has_been_idle(now, &owner->stored, idle,
                      declared ? settings->empty_service_ms : settings->orphan_settings_ms) &&
        (declared || owner->overrides.count == 0)) {
        propose_expiry(now, owner, &owner->stored);
    }
}

void nacre_store_clean_up(nacre_naming *naming)
{
    if (!nacre_node_ready(naming->node)) {
        return;
    }
    nacre_cluster_state cluster = nacre_cluster_inspect(naming->node->cluster);
    pass now = {.naming = naming, .proposals_left = cluster.leader == cluster.self ? PROPOSALS_PER_PASS_MAX : 0};
    NACRE_MAP_EACH (nacre_stored_service, owner, &naming->store.by_name) {
        review_service(&now, owner);
    }
}
