/* Reads every service on every member each second, and on one member as soon as it turns ready or acknowledges a
 * registration, and shows the lists to rules.c. */
#include <nacre/hash.h>

#include "registry/model.h"

enum {
    AUDIT_INTERVAL_MS = 1000
};

typedef struct reading {
    nacre_request request;
    sim_listing *listing;
    bool done;
} reading;

static void on_read(nacre_request *request, const nacre_reply *reply)
{
    reading *read = NACRE_OWNER(request, reading, request);
    read->done = reply->status == NACRE_OK;
    if (read->done) {
        sim_listing_of_view(read->listing, &reply->naming.list);
    }
}

/* Leaves the list in `post->listing`. False if the member gives none. */
static bool read_and_judge(sim_post *post, const sim_service *service)
{
    reading read = {.request = {.operation = &nacre_op_naming_query, .reply = on_read}, .listing = &post->listing};
    read.request.naming.service.name = service->name;
    nacre_node_submit(post->member->node, &read.request);
    for (size_t i = 0; read.done && i < service->instances.count; i++) {
        sim_rules_judge(post, service->instances.items[i], &post->listing);
    }
    return read.done;
}

static void glance(sim_input *input)
{
    sim_post *post = NACRE_OWNER(input, sim_post, glance);
    sim_calm_review(post->registry);
    NACRE_MAP_EACH (const sim_service, service, &post->registry->services) {
        if (post->glance_at == NULL || post->glance_at == service) {
            (void)read_and_judge(post, service);
        }
    }
}

void sim_audit_glance(sim_registry *registry, const sim_member *member, const sim_service *service)
{
    sim_post *post = &registry->posts[member->number - 1];
    post->glance_at = nacre_list_has(&member->inbox, &post->glance.link) ? NULL : service;
    sim_member_post(post->member, &post->glance);
}

/* ---- Rounds ---- */

static void tally(sim_post *post, sim_service *service)
{
    const sim_listing *listing = &post->listing;
    uint64_t digest = sim_listing_digest(listing);
    for (size_t i = 0; i < service->instances.count; i++) {
        sim_instance *instance = service->instances.items[i];
        const sim_host *host = sim_listing_find(listing, instance->port);
        instance->listed_by |= host != NULL ? post->member->bit : 0;
        instance->healthy_on |= host != NULL && host->healthy ? post->member->bit : 0;
    }
    for (size_t i = 0; i < service->subscribers.count; i++) {
        sim_rule_subscriber(post, service->subscribers.items[i], listing, digest);
    }
    if (service->digest != 0 && service->digest != digest) {
        service->disagreement += nacre_hash_u64(digest + service->digest, post->member->number);
    }
    service->digest = digest;
    post->host_count += listing->hosts.count;
    if (post->fault.status == NACRE_OK && !sim_rules_is_exact(service, listing)) {
        nacre_fail(&post->fault, NACRE_CONFLICT, "n%u lists %s in %.*s, which is not what the providers want",
                   post->member->number, sim_listing_describe(listing).text, NACRE_SHOW(service->name));
    }
}

/* Whatever keeps the registry from being settled, once every running member has answered. */
static void find_unrest(sim_registry *registry, nacre_error *unrest)
{
    unrest->status = NACRE_OK;
    SIM_EACH_MEMBER (member, registry->world, registry->audited) {
        const sim_post *post = &registry->posts[member->number - 1];
        if (post->fault.status != NACRE_OK) {
            *unrest = post->fault;
            return;
        }
    }
    NACRE_MAP_EACH (const sim_service, service, &registry->services) {
        if (service->disagreement != 0) {
            nacre_fail(unrest, NACRE_CONFLICT, "members list different instances in %.*s", NACRE_SHOW(service->name));
        }
    }
    for (size_t i = 0; i < registry->subscribers.count; i++) {
        const sim_subscriber *subscriber = registry->subscribers.items[i];
        if (sim_listing_digest(&subscriber->held) != subscriber->service->digest) {
            nacre_fail(unrest, NACRE_CONFLICT, "%s holds %s, which is not the last list", subscriber->client.name,
                       sim_listing_describe(&subscriber->held).text);
        }
    }
}

static void audit_member(sim_input *input)
{
    sim_post *post = NACRE_OWNER(input, sim_post, audit);
    sim_registry *registry = post->registry;
    sim_calm_review(registry);
    if (registry->round_ms != registry->world->now_ms) {
        return; /* it was paused before its turn came */
    }
    post->fault.status = NACRE_OK;
    post->host_count = 0;
    sim_shards_judge(registry, post->member, &post->fault);
    NACRE_MAP_EACH (sim_service, service, &registry->services) {
        if (!read_and_judge(post, service)) {
            nacre_fail(&registry->unrest, NACRE_UNAVAILABLE, "n%u does not list %.*s", post->member->number,
                       NACRE_SHOW(service->name));
            return;
        }
        tally(post, service);
    }
    registry->audited |= post->member->bit;
    if (registry->audited == registry->running) {
        NACRE_MAP_EACH (sim_service, service, &registry->services) {
            sim_rules_conclude(registry, service);
        }
        find_unrest(registry, &registry->unrest);
    }
}

void sim_audit_now(sim_registry *registry)
{
    registry->round_ms = registry->world->now_ms;
    registry->running = registry->audited = 0;
    nacre_fail(&registry->unrest, NACRE_UNAVAILABLE, "not every member answers for the registry");
    NACRE_MAP_EACH (sim_service, service, &registry->services) {
        service->digest = service->disagreement = 0;
        for (size_t i = 0; i < service->instances.count; i++) {
            service->instances.items[i]->listed_by = service->instances.items[i]->healthy_on = 0;
        }
    }
    sim_calm_review(registry);
    for (sim_post *post = registry->posts; post < registry->posts + SIM_MEMBERS_MAX; post++) {
        registry->running |= post->member->node != NULL ? post->member->bit : 0;
        if (!post->member->paused) {
            sim_member_post(post->member, &post->audit);
        }
    }
}

static void on_round(nacre_timer *timer)
{
    sim_registry *registry = NACRE_OWNER(timer, sim_registry, round);
    sim_audit_now(registry);
    nacre_timer_start(registry->world->loop, timer, AUDIT_INTERVAL_MS);
}

void sim_audit_observe(sim_registry *registry, sim_member *member)
{
    sim_post *post = &registry->posts[member->number - 1];
    sim_calm_observe(post);
    if (!post->ready && nacre_node_ready(member->node)) {
        post->ready = true;
        sim_audit_glance(registry, member, NULL);
    }
}

void sim_audit_open(sim_registry *registry)
{
    registry->round.fire = on_round;
    for (size_t i = 0; i < SIM_MEMBERS_MAX; i++) {
        registry->posts[i] = (sim_post){.registry = registry,
                                        .member = &registry->world->members[i],
                                        .audit.deliver = audit_member,
                                        .glance.deliver = glance};
    }
}

void sim_audit_start(sim_registry *registry)
{
    if (!nacre_timer_running(&registry->round)) {
        nacre_timer_start(registry->world->loop, &registry->round, AUDIT_INTERVAL_MS);
    }
}

bool sim_audit_settled(sim_registry *registry, nacre_error *why)
{
    if (!nacre_timer_running(&registry->round)) {
        return true;
    }
    if (registry->unrest.status != NACRE_OK) {
        *why = registry->unrest;
        return false;
    }
    sim_calm_review(registry);
    bool current = registry->round_ms > registry->upset_ms;
    NACRE_MAP_EACH (const sim_service, service, &registry->services) {
        current &= registry->round_ms > service->changed_ms;
    }
    if (!current) {
        nacre_fail(why, NACRE_UNAVAILABLE, "the registry has not been audited since the last change");
    }
    return current;
}
