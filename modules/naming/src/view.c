/* From claims to what a consumer sees: overrides, filters, the selector, then the protection threshold. */
#include <nacre/arena.h>

#include "private.h"

/* Per service. Subscribers rarely use more than a few cluster filters. */
#define CACHED_VIEWS_MAX 16

/* A view outlives this many sweeps without being used, which covers the 10 s between a 1.x SDK's polls. */
#define IDLE_SWEEPS_MAX 3

typedef struct cached_view {
    nacre_view view;
    nacre_link link;
    nacre_selection selection;
    nacre_buf demands; /* the metadata that the selector asks for */
    bool whole;        /* it covers every address, so it can be used again */
    uint8_t idle_sweeps;
    NACRE_ARRAY(nacre_instance) hosts;
    nacre_arena merged; /* metadata that an override has changed */
    char clusters[];
} cached_view;

static void drop_view(nacre_service *service, nacre_link *link)
{
    cached_view *cached = NACRE_OWNER(link, cached_view, link);
    nacre_list_remove(&service->views, link);
    nacre_bytes_unref(cached->view.encoded);
    nacre_arena_free(&cached->merged);
    nacre_buf_free(&cached->demands);
    free(cached->hosts.items);
    free(cached);
}

void nacre_service_drop_views(nacre_service *service)
{
    NACRE_LIST_EACH (link, &service->views) {
        drop_view(service, link);
    }
}

void nacre_service_age_views(nacre_service *service)
{
    NACRE_LIST_EACH (link, &service->views) {
        if (NACRE_OWNER(link, cached_view, link)->idle_sweeps++ == IDLE_SWEEPS_MAX) {
            drop_view(service, link);
        }
    }
}

static cached_view *add_view(nacre_service *service, nacre_str clusters, nacre_selection selection)
{
    size_t kept = 0;
    NACRE_LIST_EACH (link, &service->views) {
        if (!NACRE_OWNER(link, cached_view, link)->whole || ++kept >= CACHED_VIEWS_MAX) {
            drop_view(service, link);
        }
    }
    cached_view *cached = nacre_alloc(sizeof *cached + clusters.size);
    if (clusters.size > 0) {
        memcpy(cached->clusters, clusters.data, clusters.size);
    }
    cached->view = (nacre_view){.service = service->name, .clusters = nacre_str_at(cached->clusters, clusters.size)};
    cached->selection = selection;
    nacre_list_prepend(&service->views, &cached->link);
    return cached;
}

static bool is_listed(nacre_str clusters, nacre_str cluster)
{
    if (nacre_str_trim(clusters).size == 0) {
        return true;
    }
    for (nacre_str listed; nacre_str_next(&clusters, ',', &listed);) {
        if (nacre_str_equal(listed, cluster)) {
            return true;
        }
    }
    return false;
}

static void apply_override(cached_view *cached, nacre_instance *host, const nacre_override *override)
{
    host->weight = override->sets_weight ? override->weight : host->weight;
    host->enabled = override->sets_enabled ? override->enabled : host->enabled;
    if (override->metadata.size > 0) {
        nacre_buf merged = {0};
        nacre_metadata_subtract(&merged, host->metadata, override->metadata);
        nacre_buf_add_str(&merged, override->metadata);
        host->metadata = nacre_arena_copy(&cached->merged, nacre_buf_str(&merged));
        nacre_buf_free(&merged);
    }
}

static void add_host(nacre_service *service, cached_view *cached, nacre_instance host)
{
    if (!is_listed(cached->view.clusters, host.cluster)) {
        return;
    }
    const nacre_override *override = nacre_service_override_of(service, &host);
    if (override != NULL) {
        apply_override(cached, &host, override);
    }
    if (cached->selection == NACRE_SELECT_ALL ||
        (host.enabled && (host.healthy || cached->selection != NACRE_SELECT_HEALTHY))) {
        NACRE_APPEND(&cached->hosts, host);
        cached->view.hosts = cached->hosts.items;
        cached->view.host_count = cached->hosts.count;
    }
}

static void add_chain(nacre_service *service, cached_view *cached, const copy *first)
{
    verdict judged = nacre_chain_judge(first);
    nacre_map seen = {.seed = service->addresses.seed};
    for (const copy *held = first; held != NULL; held = held->next) {
        bool may_repeat = first->next != NULL && held->claim->kind != NACRE_CLAIM_PERSISTENT;
        if (nacre_copy_shown(&judged, held) &&
            (!may_repeat || nacre_map_put(&seen, held->packed, (void *)held) == NULL)) {
            add_host(service, cached, nacre_copy_instance(held));
        }
    }
    nacre_map_free(&seen);
}

static bool meets(const nacre_instance *host, nacre_str demands)
{
    for (nacre_str label, wanted, value; nacre_metadata_next(&demands, &label, &wanted);) {
        if (!nacre_metadata_get(host->metadata, label, &value) || !nacre_str_equal(value, wanted)) {
            return false;
        }
    }
    return true;
}

/* A selector states a preference: where no host meets it, all stay. */
static void select_hosts(cached_view *cached)
{
    size_t count = 0;
    for (size_t i = 0; i < cached->hosts.count; i++) {
        if (meets(&cached->hosts.items[i], nacre_buf_str(&cached->demands))) {
            cached->hosts.items[count++] = cached->hosts.items[i];
        }
    }
    if (count > 0) {
        cached->view.host_count = cached->hosts.count = count;
    }
}

/* Better to send consumers to hosts that may be down than to crush the few that are up. */
static void protect(cached_view *cached, double threshold)
{
    size_t healthy = 0;
    for (size_t i = 0; i < cached->hosts.count; i++) {
        healthy += cached->hosts.items[i].healthy;
    }
    cached->view.protecting = cached->hosts.count > 0 && (double)healthy / (double)cached->hosts.count <= threshold;
    for (size_t i = 0; cached->view.protecting && i < cached->hosts.count; i++) {
        cached->hosts.items[i].healthy = true;
    }
}

nacre_view *nacre_service_view(nacre_service *service, nacre_str clusters, nacre_selection selection)
{
    return nacre_service_view_for(service, clusters, selection, (nacre_str){0});
}

nacre_view *nacre_service_view_for(nacre_service *service, nacre_str clusters, nacre_selection selection,
                                   nacre_str labels)
{
    const nacre_service_settings *settings = nacre_service_settings_of(service);
    nacre_buf demands = {0};
    nacre_selector_demands(&demands, settings->selector, labels);
    NACRE_LIST_EACH (link, &service->views) {
        cached_view *cached = NACRE_OWNER(link, cached_view, link);
        if (cached->whole && cached->selection == selection && nacre_str_equal(cached->view.clusters, clusters) &&
            nacre_str_equal(nacre_buf_str(&cached->demands), nacre_buf_str(&demands))) {
            nacre_buf_free(&demands);
            cached->idle_sweeps = 0;
            return &cached->view;
        }
    }
    cached_view *cached = add_view(service, clusters, selection);
    cached->demands = demands;
    cached->whole = true;
    NACRE_MAP_EACH (const copy, first, &service->addresses) {
        add_chain(service, cached, first);
    }
    if (demands.size > 0) {
        select_hosts(cached);
    }
    if (settings->protects && selection != NACRE_SELECT_ALL) {
        protect(cached, settings->threshold);
    }
    return &cached->view;
}

nacre_view *nacre_service_view_at(nacre_service *service, const nacre_instance *instance)
{
    nacre_buf *address = &service->registry->key;
    address->size = 0;
    nacre_address_key(address, instance->ip, instance->port);
    const copy *first = nacre_map_get(&service->addresses, nacre_buf_str(address));
    cached_view *cached = add_view(service, instance->cluster, NACRE_SELECT_ALL);
    add_chain(service, cached, first);
    return &cached->view;
}
