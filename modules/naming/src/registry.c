/* Files claims under their services and addresses, and notices when that changes what is shown. */
#include <nacre/hash.h>

#include "private.h"

/* A longer chain is taken to have changed, so that the work for one claim stays bounded. */
#define COMPARED_COPIES_MAX 8

nacre_registry *nacre_registry_new(uint64_t seed, const nacre_registry_events *events, void *context)
{
    nacre_registry *registry = NACRE_NEW(nacre_registry);
    *registry = (nacre_registry){.events = events, .context = context, .services.seed = seed};
    return registry;
}

/* What some addresses show, in short. */
typedef struct outline {
    uint64_t digest;
    bool partial;
} outline;

static void outline_chain(outline *shown, const copy *first)
{
    size_t length = 0;
    for (const copy *held = first; held != NULL; held = held->next) {
        if (++length > COMPARED_COPIES_MAX) {
            shown->partial = true;
            return;
        }
    }
    verdict judged = nacre_chain_judge(first);
    for (const copy *held = first; held != NULL; held = held->next) {
        if (nacre_copy_shown(&judged, held)) {
            shown->digest += nacre_hash(held->claim->kind == NACRE_CLAIM_PERSISTENT, held->packed);
        }
    }
}

static void outline_claim(outline *shown, const nacre_claim *claim)
{
    for (size_t i = 0; claim != NULL && i < claim->instance_count; i++) {
        outline_chain(shown, nacre_map_get(&claim->service->addresses, nacre_claim_address(claim, i)));
    }
}

static bool differ(outline before, outline after)
{
    return before.partial || after.partial || before.digest != after.digest;
}

static bool is_ephemeral(const nacre_claim *claim)
{
    return claim->kind == NACRE_CLAIM_CONNECTION || claim->kind == NACRE_CLAIM_LEASE;
}

static void link_claim(nacre_claim *claim)
{
    nacre_service *service = claim->service;
    for (copy *held = copies_of(claim); held < copies_of(claim) + claim->instance_count; held++) {
        held->next = nacre_map_put(&service->addresses, nacre_copy_address(held), held);
        if (held->next != NULL) {
            held->next->previous = held;
        }
    }
    claim->origin->claim_count++;
    if (is_ephemeral(claim)) {
        service->ephemeral_count += claim->instance_count;
        nacre_service_imply(service, true);
        service->empty_since_ms = UINT64_MAX;
    }
}

static void unlink_claim(nacre_claim *claim)
{
    nacre_service *service = claim->service;
    for (copy *held = copies_of(claim); held < copies_of(claim) + claim->instance_count; held++) {
        if (held->next != NULL) {
            held->next->previous = held->previous;
        }
        if (held->previous != NULL) {
            held->previous->next = held->next;
        } else if (held->next != NULL) {
            nacre_map_put(&service->addresses, nacre_copy_address(held->next), held->next);
        } else {
            nacre_map_remove(&service->addresses, nacre_copy_address(held));
        }
    }
    claim->origin->claim_count--;
    service->ephemeral_count -= is_ephemeral(claim) ? claim->instance_count : 0;
}

static void report_contest(nacre_service *service, const copy *first)
{
    if (first != NULL && (first->next != NULL || first->claim->origin->silent)) {
        service->registry->events->contested(service->registry->context, service, nacre_copy_address(first));
    }
}

static void report_contests(const nacre_claim *claim)
{
    for (size_t i = 0; claim != NULL && i < claim->instance_count; i++) {
        report_contest(claim->service, nacre_map_get(&claim->service->addresses, nacre_claim_address(claim, i)));
    }
}

/* Either claim may be NULL. A new stamp, an adoption or a marker often changes nothing that is worth a push. */
static void exchange(nacre_service *service, nacre_claim *old, nacre_claim *claim)
{
    outline before = {0};
    outline_claim(&before, old);
    outline_claim(&before, claim);
    nacre_service_drop_views(service);
    if (claim != NULL) {
        link_claim(claim);
    }
    if (old != NULL) {
        unlink_claim(old);
    }
    outline after = {0};
    outline_claim(&after, old);
    outline_claim(&after, claim);
    if (differ(before, after)) {
        nacre_service_announce(service);
    }
    report_contests(old);
    report_contests(claim);
    free(old);
}

nacre_claim *nacre_registry_put(nacre_registry *registry, nacre_origin *origin, nacre_claim *old, nacre_str key,
                                nacre_str value)
{
    nacre_service_name name;
    nacre_claim *claim = nacre_claim_read(key, value, &name);
    if (claim == NULL) {
        if (old != NULL) {
            nacre_registry_remove(registry, old);
        }
        return NULL;
    }
    claim->origin = origin;
    claim->service = old != NULL ? old->service : nacre_registry_obtain(registry, &name);
    claim->user = old != NULL ? old->user : NULL;
    exchange(claim->service, old, claim);
    return claim;
}

void nacre_registry_remove(nacre_registry *registry, nacre_claim *claim)
{
    NACRE_ASSERT(claim->service->registry == registry);
    exchange(claim->service, claim, NULL);
}

static bool has_copy_from(const copy *first, const nacre_origin *origin)
{
    while (first != NULL && first->claim->origin != origin) {
        first = first->next;
    }
    return first != NULL;
}

void nacre_registry_review(nacre_registry *registry, nacre_origin *origin, bool silent)
{
    bool was_silent = origin->silent;
    NACRE_MAP_EACH (nacre_service, service, &registry->services) {
        outline before = {0};
        outline after = {0};
        NACRE_MAP_EACH (const copy, first, &service->addresses) {
            if (has_copy_from(first, origin)) {
                origin->silent = was_silent;
                outline_chain(&before, first);
                origin->silent = silent;
                outline_chain(&after, first);
                report_contest(service, first);
            }
        }
        if (was_silent != silent && differ(before, after)) {
            nacre_service_announce(service);
        }
    }
    origin->silent = silent;
}
