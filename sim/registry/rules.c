/* What a member's list must and must not hold, given what the providers know. Each rule states its own condition;
 * "calm" is defined in model.h. */
#include <inttypes.h>

#include "registry/model.h"

enum {
    /* For a change to leave the member that made it. */
    ESCAPE_MS = 200,
    /* Members notice a timeout at different times, and tell each other at their next gossip. */
    DISAGREEING_ROUNDS_MAX = 2,
};

static bool has_been(uint64_t since_ms, uint64_t duration_ms, uint64_t now_ms)
{
    return since_ms != NACRE_NEVER && since_ms + duration_ms <= now_ms;
}

/* How much of a member's timeout can be relied on, since its clock may be fast. */
static uint64_t surely(uint64_t timeout_ms)
{
    return timeout_ms * 3 / 4;
}

static const nacre_naming_settings *settings_of(const sim_registry *registry)
{
    return &registry->world->settings.node.naming;
}

static bool is_leased(const sim_instance *instance)
{
    const sim_client *client = &instance->provider->client;
    return !sim_client_has_session(client) && client->dialect != SIM_PERSISTENT;
}

static bool is_beating(const sim_registry *registry, const sim_instance *instance)
{
    return is_leased(instance) && instance->renewed_ms != NACRE_NEVER &&
           !has_been(instance->renewed_ms, surely(settings_of(registry)->unhealthy_after_ms), registry->world->now_ms);
}

static void accuse(const sim_member *member, const char *rule, const sim_instance *instance, const sim_listing *listing,
                   const char *fault)
{
    sim_breach(member->world->verdict, rule, instance->service->about, "n%u lists %s in %.*s: %uv%" PRIu64 " of %s %s",
               member->number, sim_listing_describe(listing).text, NACRE_SHOW(instance->service->name), instance->port,
               instance->version, instance->provider->client.name, fault);
}

/* NULL if there is none. */
static const char *defect_of(const sim_host *host, uint64_t version_min)
{
    if (host == NULL) {
        return "is missing";
    }
    if (!host->healthy) {
        return "is unhealthy";
    }
    return host->version < version_min ? "has lost an update" : NULL;
}

/* ---- One list ---- */

/* Members may stop, crash and start: an instance that all have shown stays in every list, for as long as its provider
 * needs to come back. That takes healthy links, and one member that has run throughout. */
void sim_rule_continuity(const sim_member *member, const sim_instance *instance, const sim_listing *listing)
{
    const sim_registry *registry = instance->provider->client.registry;
    const char *defect = defect_of(sim_listing_find(listing, instance->port), 0);
    if (defect != NULL && registry->world->now_ms < instance->assured_until_ms &&
        registry->disturbed_ms < instance->assured_ms && sim_calm_has_witness(registry, instance->assured_ms)) {
        accuse(member, "continuity", instance, listing, defect);
    }
}

/* A lease starts when its owner takes it. By that member's clock, which may be fast or leap, a slow answer can come a
 * whole timeout later. */
static bool may_have_lapsed(const sim_registry *registry, const sim_instance *instance)
{
    if (!is_beating(registry, instance)) {
        return true;
    }
    SIM_EACH_MEMBER (member, registry->world, sim_world_members(registry->world)) {
        uint64_t ticked_ms = (registry->world->now_ms - instance->renewed_ms) * member->clock.rate_percent_max / 100;
        if (ticked_ms + sim_member_leaps_ms(member, instance->renewed_ms) >=
            surely(settings_of(registry)->unhealthy_after_ms)) {
            return true;
        }
    }
    return false;
}

/* Under any fault, a member shows what it has just acknowledged, and what its own sockets hold. */
static bool must_show_own(const sim_post *post, const sim_instance *instance)
{
    const sim_client *client = &instance->provider->client;
    if (instance->registered_ms == NACRE_NEVER || client->member != post->member) {
        return false;
    }
    return client->dialect == SIM_TYPED_2X ||
           (client->dialect == SIM_TYPED_1X && !instance->has_left &&
            instance->registered_ms == post->member->world->now_ms && !may_have_lapsed(post->registry, instance));
}

/* In calm, every member shows every live instance. */
static bool must_show(const sim_registry *registry, const sim_instance *instance)
{
    uint64_t now_ms = registry->world->now_ms;
    uint64_t agreed_ms = sim_calm_agreed_ms(registry);
    if (sim_client_has_session(&instance->provider->client)) {
        return agreed_ms <= now_ms && has_been(instance->registered_ms, SIM_SPREAD_MS, now_ms) &&
               sim_client_is_attached(&instance->provider->client);
    }
    return is_beating(registry, instance) && agreed_ms <= instance->renewed_ms &&
           has_been(instance->renewed_ms, SIM_SPREAD_MS, now_ms);
}

/* An instance that ends in calm goes at once. One that ends during a fault may stay until a shard expires, as may one
 * whose marker was dropped for lack of room; `settle` waits for those. */
static bool must_hide(const sim_registry *registry, const sim_instance *instance)
{
    return instance->ended_by_ms >= NACRE_MAX(sim_calm_agreed_ms(registry), registry->shed_ms + SIM_AGREEMENT_MS) &&
           has_been(instance->ended_ms, SIM_SPREAD_MS, registry->world->now_ms) &&
           settings_of(registry)->marker_bytes_max == nacre_naming_default_settings().marker_bytes_max;
}

static uint64_t version_owed(const sim_instance *instance)
{
    return sim_client_has_session(&instance->provider->client) ? instance->version : instance->version_min;
}

void sim_rules_judge(const sim_post *post, const sim_instance *instance, const sim_listing *listing)
{
    const sim_host *host = sim_listing_find(listing, instance->port);
    const char *defect = defect_of(host, version_owed(instance));
    if (instance->provider->client.dialect == SIM_PERSISTENT) {
        if (host != NULL && !host->healthy && !instance->has_left) {
            accuse(post->member, "probe", instance, listing, "is unhealthy, though it has answered every probe");
        }
    } else if (defect != NULL && must_show_own(post, instance)) {
        accuse(post->member, "own-instance", instance, listing, defect);
    } else if (defect != NULL && must_show(post->registry, instance)) {
        accuse(post->member, "live-instance", instance, listing, defect);
    } else if (host != NULL && must_hide(post->registry, instance)) {
        accuse(post->member, "ghost", instance, listing, "should be gone");
    } else {
        sim_rule_continuity(post->member, instance, listing);
    }
}

bool sim_rules_is_exact(const sim_service *service, const sim_listing *listing)
{
    size_t expected = 0;
    for (size_t i = 0; i < service->instances.count; i++) {
        const sim_instance *instance = service->instances.items[i];
        const sim_host *host = sim_listing_find(listing, instance->port);
        if (instance->outdated || (host != NULL) != instance->wanted ||
            (host != NULL && (host->healthy == instance->provider->dead || host->version < version_owed(instance)))) {
            return false;
        }
        expected += instance->wanted;
    }
    return expected == listing->hosts.count;
}

/* A subscriber may be behind its member at one audit, but not in the same way at two. */
void sim_rule_subscriber(const sim_post *post, sim_subscriber *subscriber, const sim_listing *listing, uint64_t digest)
{
    sim_world *world = post->member->world;
    if (!subscriber->subscribed || subscriber->client.member != post->member ||
        !sim_client_is_attached(&subscriber->client)) {
        return;
    }
    bool behind = digest != sim_listing_digest(&subscriber->held);
    if (behind && subscriber->owed_digest == digest && has_been(subscriber->owed_ms, SIM_SPREAD_MS, world->now_ms) &&
        post->upset_ms < subscriber->owed_ms && !post->member->stopping) {
        sim_breach(world->verdict, "subscriber", subscriber->service->about,
                   "%s holds %s, and n%u has had %s for a second without pushing it", subscriber->client.name,
                   sim_listing_describe(&subscriber->held).text, post->member->number,
                   sim_listing_describe(listing).text);
    }
    if (!behind || subscriber->owed_digest != digest) {
        subscriber->owed_digest = behind ? digest : 0;
        subscriber->owed_ms = world->now_ms;
    }
}

/* ---- A whole round ---- */

/* However the links are cut, the member that took a beat keeps the lease. Only a deregistration may take it away. */
static void judge_lease(const sim_registry *registry, const sim_instance *instance)
{
    if (instance->listed_by == 0 && is_beating(registry, instance) && !instance->has_left &&
        registry->upset_ms < instance->renewed_ms && instance->provider->answered_ms < registry->round_ms &&
        !sim_calm_has_drift(registry)) {
        sim_breach(registry->world->verdict, "lease", instance->service->about,
                   "no member lists %u of %s, whose beat was taken %" PRIu64 " ms ago", instance->port,
                   instance->provider->client.name, registry->world->now_ms - instance->renewed_ms);
    }
}

static void assure(const sim_registry *registry, sim_instance *instance)
{
    uint64_t now_ms = registry->world->now_ms;
    bool connected = sim_client_has_session(&instance->provider->client);
    uint64_t since_ms = connected ? instance->registered_ms : instance->renewed_ms;
    /* The newest stamp wins, and clocks differ: only an update made in calm is sure to last. */
    if (instance->registered_ms >= sim_calm_agreed_ms(registry) &&
        has_been(instance->registered_ms, SIM_SPREAD_MS, now_ms) && is_leased(instance)) {
        instance->version_min = instance->version;
    }
    bool undisturbed =
        connected ? sim_client_is_attached(&instance->provider->client) && !instance->provider->client.member->stopping
                  : is_leased(instance) && registry->upset_ms < since_ms;
    if (undisturbed && instance->healthy_on == registry->audited && has_been(since_ms, ESCAPE_MS, now_ms) &&
        has_been(registry->disturbed_ms, SIM_AGREEMENT_MS, connected ? now_ms : since_ms)) {
        instance->assured_ms = now_ms;
        instance->assured_until_ms = connected ? now_ms + surely(settings_of(registry)->linger_ms)
                                               : since_ms + surely(settings_of(registry)->unhealthy_after_ms);
    }
}

/* All members agree within 5 s of the last fault. Persistent instances need a majority for that. */
static void judge_agreement(const sim_registry *registry, sim_service *service)
{
    bool same_as_before = service->disagreement != 0 && service->disagreement == service->last_disagreement;
    service->disagreeing_rounds = same_as_before ? service->disagreeing_rounds + 1 : 0;
    service->last_disagreement = service->disagreement;
    if (service->disagreeing_rounds >= DISAGREEING_ROUNDS_MAX && !service->persistent &&
        sim_calm_agreed_ms(registry) <= registry->world->now_ms &&
        has_been(service->changed_ms, (uint64_t)(DISAGREEING_ROUNDS_MAX + 1) * SIM_SPREAD_MS,
                 registry->world->now_ms)) {
        sim_breach(registry->world->verdict, "agreement", service->about,
                   "all has been calm for 5 s, and members still list different instances in %.*s",
                   NACRE_SHOW(service->name));
    }
}

void sim_rules_conclude(const sim_registry *registry, sim_service *service)
{
    judge_agreement(registry, service);
    for (size_t i = 0; i < service->instances.count; i++) {
        sim_instance *instance = service->instances.items[i];
        if (service->persistent) {
            sim_probes_conclude(registry, instance);
        } else {
            judge_lease(registry, instance);
            assure(registry, instance);
        }
    }
}
