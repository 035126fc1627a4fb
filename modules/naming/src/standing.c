/* Which of an address's copies are shown. Nothing here depends on the order of a chain. */
#include "private.h"

static bool is_marker(const nacre_claim *claim)
{
    return claim->kind == NACRE_CLAIM_MARKER;
}

/* Its client may well be gone, or registered elsewhere by now. */
static bool is_doubtful(const nacre_claim *claim)
{
    return !is_marker(claim) && (claim->origin->silent || claim->lingering);
}

/* A doubtful copy yields to a higher rank. Two doubtful copies with one stamp, as a second crash leaves an adopted
 * lease, must not hide each other. */
static uint64_t rank_of(const nacre_claim *claim)
{
    return claim->stamp * 2 + !is_doubtful(claim);
}

static bool is_deregistered(const verdict *judged, const nacre_claim *claim)
{
    return claim->kind == NACRE_CLAIM_LEASE && claim->stamp <= judged->deregistered_stamp;
}

static bool is_hidden(const verdict *judged, const nacre_claim *claim)
{
    if (is_deregistered(judged, claim)) {
        return true;
    }
    /* A shard's claims stood side by side while it was live, and its silence says nothing new about them. */
    bool leads_own_shard = claim->origin == judged->top_origin && !claim->lingering;
    return is_doubtful(claim) && (leads_own_shard ? judged->other_rank : judged->top_rank) > rank_of(claim);
}

static bool supersedes(const copy *lease, const copy *other)
{
    if (lease->claim->stamp != other->claim->stamp) {
        return lease->claim->stamp > other->claim->stamp;
    }
    /* Two members can give one stamp to different registrations. Health is compared last, or beats would flip them. */
    int order = nacre_str_compare(lease->packed, other->packed);
    return order != 0 ? order > 0 : lease->claim->origin->own;
}

static void note_rank(verdict *judged, const nacre_claim *claim)
{
    uint64_t rank = rank_of(claim);
    if (claim->origin != judged->top_origin) {
        judged->other_rank = NACRE_MAX(judged->other_rank, NACRE_MIN(rank, judged->top_rank));
    }
    if (rank > judged->top_rank) {
        judged->top_rank = rank;
        judged->top_origin = claim->origin;
    }
}

verdict nacre_chain_judge(const copy *first)
{
    verdict judged = {0};
    for (const copy *held = first; held != NULL; held = held->next) {
        note_rank(&judged, held->claim);
        if (is_marker(held->claim)) {
            judged.deregistered_stamp = NACRE_MAX(judged.deregistered_stamp, held->claim->deregistered_stamp);
        }
    }
    for (const copy *held = first; held != NULL; held = held->next) {
        if (held->claim->kind == NACRE_CLAIM_LEASE && !is_hidden(&judged, held->claim) &&
            (judged.lease == NULL || supersedes(held, judged.lease))) {
            judged.lease = held;
        }
    }
    return judged;
}

bool nacre_copy_shown(const verdict *judged, const copy *held)
{
    if (held->claim->kind == NACRE_CLAIM_LEASE) {
        return held == judged->lease;
    }
    return !is_marker(held->claim) && !is_hidden(judged, held->claim);
}

static uint64_t exposed_stamp(const copy *first, const verdict *judged)
{
    uint64_t live_stamp = 0;
    uint64_t silent_marker_stamp = 0;
    for (const copy *held = first; held != NULL; held = held->next) {
        const nacre_claim *claim = held->claim;
        if (!claim->origin->silent && !claim->lingering) {
            live_stamp = NACRE_MAX(live_stamp, claim->stamp);
            live_stamp = NACRE_MAX(live_stamp, is_marker(claim) ? claim->deregistered_stamp : 0);
        } else if (is_marker(claim)) {
            silent_marker_stamp = NACRE_MAX(silent_marker_stamp, claim->stamp);
        }
    }
    uint64_t exposed = 0;
    for (const copy *held = first; held != NULL; held = held->next) {
        const nacre_claim *claim = held->claim;
        bool marked = claim->stamp <= silent_marker_stamp || is_deregistered(judged, claim);
        if (is_doubtful(claim) && claim->stamp > live_stamp && marked && is_hidden(judged, claim)) {
            exposed = NACRE_MAX(exposed, claim->stamp);
        }
    }
    return exposed;
}

size_t nacre_service_count(const nacre_service *service)
{
    size_t count = 0;
    NACRE_MAP_EACH (const copy, first, &service->addresses) {
        verdict judged = nacre_chain_judge(first);
        for (const copy *held = first; held != NULL; held = held->next) {
            count += nacre_copy_shown(&judged, held);
        }
    }
    return count;
}

static void count_rivals(nacre_standing *standing, const copy *first)
{
    for (const copy *held = first; held != NULL; held = held->next) {
        const nacre_claim *claim = held->claim;
        if (claim->kind == NACRE_CLAIM_LEASE && !claim->origin->own && is_healthy(held) &&
            claim->stamp >= standing->own_lease->stamp) {
            standing->live_rival_count += !claim->origin->silent;
            standing->silent_rival_count += claim->origin->silent;
        }
    }
}

static void visit_chain(const copy *first, nacre_registration_visit *visit, void *context)
{
    verdict judged = nacre_chain_judge(first);
    for (const copy *held = first; held != NULL; held = held->next) {
        if (nacre_copy_shown(&judged, held)) {
            nacre_instance instance = nacre_copy_instance(held);
            visit(context, held->claim, &instance);
        }
    }
}

void nacre_service_visit(const nacre_service *service, nacre_str address, nacre_registration_visit *visit,
                         void *context)
{
    if (address.size > 0) {
        visit_chain(nacre_map_get(&service->addresses, address), visit, context);
        return;
    }
    NACRE_MAP_EACH (const copy, first, &service->addresses) {
        visit_chain(first, visit, context);
    }
}

nacre_standing nacre_service_standing(const nacre_service *service, nacre_str address)
{
    const copy *first = service != NULL ? nacre_map_get(&service->addresses, address) : NULL;
    verdict judged = nacre_chain_judge(first);
    nacre_standing standing = {
        .lease = judged.lease != NULL ? judged.lease->claim : NULL,
        .newest_stamp = NACRE_MAX(judged.top_rank / 2, judged.deregistered_stamp),
        .deregistered_stamp = judged.deregistered_stamp,
        .exposed_stamp = exposed_stamp(first, &judged),
    };
    for (const copy *held = first; held != NULL; held = held->next) {
        const nacre_claim *claim = held->claim;
        if (is_marker(claim)) {
            standing.removed_stamp = NACRE_MAX(standing.removed_stamp, claim->stamp);
        } else if (claim->kind == NACRE_CLAIM_LEASE) {
            if (claim->origin->own) {
                standing.own_lease = claim;
            }
            if (!claim->origin->silent && is_healthy(held)) {
                standing.beating_stamp = NACRE_MAX(standing.beating_stamp, claim->stamp);
            }
        }
    }
    if (standing.own_lease != NULL) {
        count_rivals(&standing, first);
    }
    return standing;
}
