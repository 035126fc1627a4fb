/* The registry's entries: their names, settings and lifetimes. */
#include "private.h"

nacre_service *nacre_registry_find(nacre_registry *registry, const nacre_service_name *name)
{
    registry->key.size = 0;
    nacre_service_key(&registry->key, name);
    return nacre_map_get(&registry->services, nacre_buf_str(&registry->key));
}

nacre_service *nacre_registry_obtain(nacre_registry *registry, const nacre_service_name *name)
{
    nacre_service *service = nacre_registry_find(registry, name);
    if (service != NULL) {
        return service;
    }
    nacre_str key = nacre_buf_str(&registry->key);
    service = nacre_alloc(sizeof *service + key.size);
    service->registry = registry;
    service->addresses.seed = registry->services.seed;
    service->overrides.seed = registry->services.seed;
    service->empty_since_ms = UINT64_MAX;
    service->changed = true;
    service->key_size = (uint32_t)key.size;
    memcpy(service->key, key.data, key.size);
    bool whole = nacre_service_key_read(nacre_service_key_of(service), &service->name);
    NACRE_ASSERT(whole);
    nacre_map_put(&registry->services, nacre_service_key_of(service), service);
    nacre_order_add(registry, service);
    nacre_tails_add(registry, &service->name);
    return service;
}

static void free_service(nacre_service *service)
{
    nacre_service_drop_views(service);
    nacre_map_free(&service->addresses);
    nacre_map_free(&service->overrides);
    free(service);
}

void nacre_registry_free(nacre_registry *registry)
{
    /* A batch's copies lie in several chains, so no claim is released until all chains have been walked. */
    NACRE_ARRAY(held_claim *) claims = {0};
    NACRE_MAP_EACH (nacre_service, service, &registry->services) {
        NACRE_MAP_EACH (const copy, first, &service->addresses) {
            for (const copy *held = first; held != NULL; held = held->next) {
                if (held == copies_of(held->claim)) {
                    NACRE_APPEND(&claims, NACRE_OWNER(held->claim, held_claim, claim));
                }
            }
        }
        free_service(service);
    }
    for (size_t i = 0; i < claims.count; i++) {
        free(claims.items[i]);
    }
    free(claims.items);
    nacre_map_free(&registry->services);
    nacre_tails_free(registry);
    nacre_buf_free(&registry->key);
    nacre_buf_free(&registry->showings);
    free(registry);
}

nacre_service *nacre_registry_next(const nacre_registry *registry, uint32_t *cursor)
{
    return nacre_map_next(&registry->services, cursor);
}

static bool is_in_use(const nacre_service *service)
{
    return service->implied || service->addresses.count > 0 || service->overrides.count > 0 ||
           service->settings != NULL || service->audience != NULL;
}

size_t nacre_registry_sweep(nacre_registry *registry, uint64_t now_ms, uint64_t empty_ms)
{
    NACRE_MAP_EACH (nacre_service, service, &registry->services) {
        nacre_service_age_views(service);
        if (service->ephemeral_count == 0) {
            service->empty_since_ms = NACRE_MIN(service->empty_since_ms, now_ms);
            nacre_service_imply(service, service->implied && now_ms - service->empty_since_ms < empty_ms);
        }
        if (!is_in_use(service)) {
            nacre_map_remove(&registry->services, nacre_service_key_of(service));
            nacre_order_remove(registry, service);
            nacre_tails_remove(registry, &service->name);
            free_service(service);
        }
    }
    return registry->services.count;
}

const nacre_service_name *nacre_service_name_of(const nacre_service *service)
{
    return &service->name;
}

nacre_str nacre_service_key_of(const nacre_service *service)
{
    return nacre_str_at(service->key, service->key_size);
}

nacre_service_kind nacre_service_kind_of(const nacre_service *service)
{
    nacre_service_kind declared = nacre_service_settings_of(service)->declared;
    return declared == NACRE_SERVICE_ABSENT && service->implied ? NACRE_SERVICE_EPHEMERAL : declared;
}

bool nacre_service_has_ephemeral(const nacre_service *service)
{
    return service->ephemeral_count > 0;
}

void nacre_service_forget(nacre_service *service)
{
    nacre_service_imply(service, service->ephemeral_count > 0);
}

void **nacre_service_audience(nacre_service *service)
{
    return &service->audience;
}

size_t nacre_service_size(const nacre_service *service)
{
    return service->addresses.count;
}

void nacre_service_announce(nacre_service *service)
{
    nacre_service_drop_views(service);
    service->changed = true;
    service->registry->events->changed(service->registry->context, service);
}

static void report_presence(nacre_service *service)
{
    if (service->registry->events->presence != NULL) {
        service->registry->events->presence(service->registry->context, service);
    }
}

void nacre_service_imply(nacre_service *service, bool implied)
{
    if (service->implied != implied) {
        service->implied = implied;
        report_presence(service);
    }
}

void nacre_service_set_settings(nacre_service *service, const nacre_service_settings *settings)
{
    service->settings = settings;
    report_presence(service);
    nacre_service_announce(service);
}

void nacre_service_set_override(nacre_service *service, nacre_str key, const nacre_override *override)
{
    if (override != NULL) {
        nacre_map_put(&service->overrides, key, (void *) override);
    } else {
        nacre_map_remove(&service->overrides, key);
    }
    nacre_service_announce(service);
}

const nacre_service_settings *nacre_service_settings_of(const nacre_service *service)
{
    static const nacre_service_settings unset = {0};
    return service->settings != NULL ? service->settings : &unset;
}

const nacre_override *nacre_service_override_of(nacre_service *service, const nacre_instance *instance)
{
    if (service->overrides.count == 0) {
        return NULL;
    }
    nacre_buf *key = &service->registry->key;
    key->size = 0;
    nacre_override_key(key, instance->ip, instance->port, instance->cluster);
    return nacre_map_get(&service->overrides, nacre_buf_str(key));
}

nacre_checker nacre_service_checker(const nacre_service_settings *settings, nacre_str cluster)
{
    for (size_t i = 0; i < settings->checker_count; i++) {
        if (nacre_str_equal(settings->checkers[i].cluster, cluster)) {
            return settings->checkers[i];
        }
    }
    return (nacre_checker){.cluster = cluster, .expected_status = 200, .port = 80, .use_instance_port = true};
}

uint64_t nacre_service_reference(nacre_service *service, uint64_t clock_ms, bool *repeated)
{
    /* Before it had an entry, the service may have been sent as empty within this very millisecond. */
    uint64_t last_ms = service->reference_ms != 0 ? service->reference_ms : clock_ms;
    *repeated = service->changed && last_ms >= clock_ms + NACRE_REFERENCE_LEAD_MS;
    if (!*repeated) {
        service->reference_ms = NACRE_MAX(clock_ms, last_ms + service->changed);
        service->changed = false;
    }
    return service->reference_ms;
}
