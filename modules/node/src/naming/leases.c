/* The leases that this member holds. Beats stay here; only a change of health and the end are replicated. */
#include "state.h"

enum {
    /* A timer this late means that the process was paused, and could not have heard a beat. */
    PAUSE_MS_MIN = 1000,
    RIVAL_WAIT_MS = 500,
};

typedef struct lease {
    nacre_naming *naming;
    nacre_claim *claim;
    nacre_timer timer; /* a beat does not move it: it fires at the old deadline and then finds out */
    uint64_t due_ms;
    uint64_t renewed_ms;
    size_t silent_rival_count; /* when last compared */
    bool reprieved;            /* the timer is waiting for one more beat, after a pause */
    nacre_link link;
} lease;

static nacre_lease_terms terms_of(const nacre_naming *naming, const nacre_claim *claim)
{
    const nacre_naming_settings *settings = &naming->settings;
    nacre_lease_terms terms = {nacre_node_switch(naming->node, NACRE_SWITCH_BEAT_INTERVAL_MS),
                               settings->unhealthy_after_ms, settings->remove_after_ms};
    nacre_instance instance = nacre_claim_instance(claim, 0);
    const nacre_override *override = nacre_service_override_of(claim->service, &instance);
    terms = nacre_lease_terms_from(terms, instance.metadata);
    return override != NULL ? nacre_lease_terms_from(terms, override->metadata) : terms;
}

static uint64_t removal_ms(const lease *held, nacre_lease_terms terms)
{
    return held->naming->settings.expire_instances ? held->renewed_ms + terms.remove_after_ms : NACRE_NEVER;
}

static void schedule(lease *held)
{
    nacre_lease_terms terms = terms_of(held->naming, held->claim);
    held->reprieved = false;
    held->due_ms = removal_ms(held, terms);
    if (nacre_claim_instance(held->claim, 0).healthy) {
        held->due_ms = NACRE_MIN(held->due_ms, held->renewed_ms + terms.unhealthy_after_ms);
    }
    nacre_timer_start_at(held->naming->loop, &held->timer, held->due_ms);
}

static void rewrite(lease *held, const nacre_service_name *name, const nacre_instance *instance, uint64_t stamp)
{
    nacre_claim_content content = {
        .kind = NACRE_CLAIM_LEASE, .service = *name, .instances = instance, .instance_count = 1, .stamp = stamp};
    nacre_claim *claim = nacre_shards_put(held->naming, &content);
    if (claim != NULL) {
        held->claim = claim;
        claim->user = held;
    }
    schedule(held);
}

static void free_lease(lease *held)
{
    nacre_timer_stop(held->naming->loop, &held->timer);
    nacre_list_remove(&held->naming->leases, &held->link);
    held->naming->lease_count--;
    free(held);
}

void nacre_lease_drop(nacre_naming *naming, const nacre_claim *claim)
{
    free_lease(claim->user);
    nacre_shards_remove(naming, claim);
}

static void look_again_at(lease *held, uint64_t due_ms)
{
    held->due_ms = due_ms;
    nacre_timer_start_at(held->naming->loop, &held->timer, due_ms);
}

/* While another live member holds a healthy copy, the beats may be going there. Marked unhealthy, this copy would hide
 * that one as soon as its member stopped. So it goes, or waits if this member is responsible: one copy must stay. */
static void on_overdue(lease *held, nacre_instance instance, nacre_lease_terms terms)
{
    nacre_naming *naming = held->naming;
    const nacre_service_name *name = nacre_service_name_of(held->claim->service);
    uint64_t now_ms = nacre_loop_now_ms(naming->loop);
    bool rivalled = nacre_naming_standing(naming, name, &instance).live_rival_count > 0;
    if (rivalled && nacre_shards_responsible(naming, &instance) != naming->shards.self) {
        NACRE_MARK("naming.lease.handed_over");
        nacre_lease_drop(naming, held->claim);
    } else if (rivalled && now_ms < held->renewed_ms + 2 * terms.unhealthy_after_ms) {
        look_again_at(held, NACRE_MIN(now_ms + RIVAL_WAIT_MS, removal_ms(held, terms)));
    } else {
        instance.healthy = false;
        rewrite(held, name, &instance, held->claim->stamp);
    }
}

static void on_due(nacre_timer *timer)
{
    lease *held = NACRE_OWNER(timer, lease, timer);
    nacre_naming *naming = held->naming;
    if (naming->shards.frozen) {
        return;
    }
    uint64_t now_ms = nacre_loop_now_ms(naming->loop);
    if (!nacre_node_switch(naming->node, NACRE_SWITCH_HEALTH_CHECKS)) {
        /* A little ahead, or a lease whose terms are 0 would be due in every turn. */
        held->renewed_ms = now_ms + PAUSE_MS_MIN;
    }
    const nacre_claim *claim = held->claim;
    const nacre_service_name *name = nacre_service_name_of(claim->service);
    nacre_instance instance = nacre_claim_instance(claim, 0);
    nacre_lease_terms terms = terms_of(naming, claim);
    held->reprieved = !held->reprieved && now_ms >= held->due_ms + PAUSE_MS_MIN;
    if (held->reprieved) {
        NACRE_MARK("naming.lease.forgives_pause");
        look_again_at(held, now_ms + terms.beat_interval_ms + PAUSE_MS_MIN);
    } else if (now_ms >= removal_ms(held, terms)) {
        /* This says only that no beat came here. It must not touch another live member's lease. */
        nacre_marker_leave(naming, name, &instance, claim->stamp,
                           NACRE_MUTANT("removes-foreign-records") ? claim->stamp : 0);
        nacre_lease_drop(naming, claim);
    } else if (!instance.healthy || now_ms < held->renewed_ms + terms.unhealthy_after_ms) {
        schedule(held);
    } else {
        on_overdue(held, instance, terms);
    }
}

/* Starts the lease's term anew, with this content. `own` is the claim that this member has there, if any. */
static void grant(nacre_naming *naming, const nacre_claim *own, const nacre_service_name *name,
                  const nacre_instance *instance, uint64_t stamp)
{
    NACRE_ASSERT(!naming->shards.frozen);
    lease *held = own != NULL ? own->user : NACRE_NEW(lease);
    if (own == NULL) {
        *held = (lease){.naming = naming, .timer.fire = on_due};
        nacre_list_append(&naming->leases, &held->link);
        naming->lease_count++;
    }
    held->renewed_ms = nacre_loop_now_ms(naming->loop);
    rewrite(held, name, instance, stamp);
}

void nacre_lease_register(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *instance,
                          uint64_t stamp)
{
    nacre_standing standing = nacre_naming_standing(naming, name, instance);
    if (stamp > standing.deregistered_stamp && (standing.own_lease == NULL || stamp >= standing.own_lease->stamp)) {
        grant(naming, standing.own_lease, name, instance, stamp);
    }
}

void nacre_lease_deregister(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at,
                            uint64_t stamp)
{
    const nacre_claim *own = nacre_naming_standing(naming, name, at).own_lease;
    nacre_marker_leave(naming, name, at, 0, stamp);
    if (own != NULL && own->stamp <= stamp) {
        nacre_lease_drop(naming, own);
    }
}

bool nacre_lease_beat(nacre_naming *naming, const nacre_service_name *name, const nacre_instance *at,
                      uint64_t *interval_ms)
{
    nacre_standing standing = nacre_naming_standing(naming, name, at);
    /* If a newer registration has ended, this lease may have outdated fields, which beats would keep for good. Told
     * that it is unknown, the client sends its current ones. */
    if (standing.lease == NULL || standing.lease->stamp < standing.removed_stamp) {
        return false;
    }
    *interval_ms = terms_of(naming, standing.lease).beat_interval_ms;
    nacre_instance instance = nacre_claim_instance(standing.lease, 0);
    if (standing.lease == standing.own_lease && instance.healthy) {
        ((lease *)standing.lease->user)->renewed_ms = nacre_loop_now_ms(naming->loop);
    } else {
        instance.healthy = true;
        grant(naming, standing.own_lease, name, &instance, standing.lease->stamp);
    }
    return true;
}

void nacre_lease_adopt(nacre_naming *naming, const nacre_standing *standing)
{
    const nacre_claim *orphan = standing->lease;
    nacre_instance instance = nacre_claim_instance(orphan, 0);
    grant(naming, standing->own_lease, nacre_service_name_of(orphan->service), &instance, orphan->stamp);
}

void nacre_lease_compare(nacre_naming *naming, const nacre_standing *standing)
{
    const nacre_claim *own = standing->own_lease;
    lease *held = own->user;
    bool rival_fell_silent = standing->silent_rival_count > held->silent_rival_count;
    held->silent_rival_count = standing->silent_rival_count;
    if (rival_fell_silent) {
        NACRE_MARK("naming.lease.taken_back");
        nacre_instance instance = nacre_claim_instance(own, 0);
        instance.healthy = true;
        grant(naming, own, nacre_service_name_of(own->service), &instance, own->stamp);
    }
}

void nacre_leases_free(nacre_naming *naming)
{
    NACRE_LIST_EACH (link, &naming->leases) {
        free_lease(NACRE_OWNER(link, lease, link));
    }
}
