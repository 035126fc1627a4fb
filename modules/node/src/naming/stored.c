/* The records in memory. Applying an entry and loading a checkpoint both come through here, so they cannot differ. */
#include "stored.h"

#include <nacre/hash.h>

nacre_stored_service *nacre_store_service(nacre_naming *naming, const nacre_service_name *name)
{
    const nacre_service *service = nacre_registry_find(naming->registry, name);
    return service != NULL ? nacre_map_get(&naming->store.by_name, nacre_service_key_of(service)) : NULL;
}

nacre_stored_instance *nacre_store_instance(const nacre_stored_service *owner, const Nacre__Naming__Instance *at)
{
    nacre_buf key = {0};
    nacre_address_key(&key, nacre_from_wire(at->ip), (uint16_t)at->port);
    nacre_stored_instance *found = owner != NULL ? nacre_map_get(&owner->instances, nacre_buf_str(&key)) : NULL;
    nacre_buf_free(&key);
    return found;
}

static nacre_buf override_key(const Nacre__Naming__Override *at)
{
    nacre_buf key = {0};
    nacre_override_key(&key, nacre_from_wire(at->ip), (uint16_t)at->port, nacre_from_wire(at->cluster));
    return key;
}

nacre_stored_override *nacre_store_override(const nacre_stored_service *owner, const Nacre__Naming__Override *at)
{
    nacre_buf key = override_key(at);
    nacre_stored_override *found = owner != NULL ? nacre_map_get(&owner->overrides, nacre_buf_str(&key)) : NULL;
    nacre_buf_free(&key);
    return found;
}

/* Each of these three makes the registry refer to `record`, and returns where that is to be kept. */

static nacre_stored *install_service(nacre_naming *naming, nacre_stored_service *owner, nacre_record_key key,
                                     const Nacre__Naming__Record *record)
{
    if (owner == NULL) {
        nacre_service_name name = nacre_service_name_from_wire(record->service);
        owner = NACRE_NEW(nacre_stored_service);
        owner->stored.key = key;
        owner->service = nacre_registry_obtain(naming->registry, &name);
        owner->instances.seed = owner->overrides.seed = naming->node->hash_seed;
        nacre_map_put(&naming->store.by_name, nacre_service_key_of(owner->service), owner);
        nacre_map_put(&naming->store.by_number, nacre_map_key(&owner->stored.key.major), owner);
        nacre_naming_will_sweep(naming);
    }
    size_t count = record->settings->n_checkers;
    nacre_checker *checkers = nacre_resize((void *)owner->settings.checkers, count + 1, sizeof *checkers);
    for (size_t i = 0; i < count; i++) {
        checkers[i] = nacre_checker_from_wire(record->settings->checkers[i]);
    }
    owner->settings = nacre_service_settings_from_wire(record->settings);
    owner->settings.checkers = checkers;
    owner->settings.checker_count = count;
    nacre_service_set_settings(owner->service, &owner->settings);
    return &owner->stored;
}

static nacre_stored *install_instance(nacre_naming *naming, nacre_stored_service *owner,
                                      const Nacre__Naming__Record *record)
{
    nacre_stored_instance *kept = nacre_store_instance(owner, record->instance);
    if (kept == NULL) {
        kept = NACRE_NEW(nacre_stored_instance);
        kept->naming = naming;
        nacre_probes_start(kept);
    }
    nacre_instance instance = nacre_instance_from_wire(record->instance);
    nacre_claim_content content = {.kind = NACRE_CLAIM_PERSISTENT,
                                   .service = *nacre_service_name_of(owner->service),
                                   .instances = &instance,
                                   .instance_count = 1};
    nacre_buf packed = {0};
    nacre_claim_key(&packed, &content);
    size_t key_size = packed.size;
    nacre_claim_value(&packed, &content);
    kept->claim =
        nacre_registry_put(naming->registry, &naming->store.origin, kept->claim, nacre_str_at(packed.data, key_size),
                           nacre_str_at(packed.data + key_size, packed.size - key_size));
    nacre_map_put(&owner->instances, nacre_claim_address(kept->claim, 0), kept);
    nacre_buf_free(&kept->packed);
    kept->packed = packed;
    owner->stored.idle_since_ms = NACRE_NEVER;
    return &kept->stored;
}

static nacre_stored *install_override(nacre_stored_service *owner, const Nacre__Naming__Record *record)
{
    nacre_stored_override *kept = nacre_store_override(owner, record->override);
    if (kept == NULL) {
        kept = NACRE_NEW(nacre_stored_override);
        kept->key = override_key(record->override);
        nacre_map_put(&owner->overrides, nacre_buf_str(&kept->key), kept);
    }
    kept->override = nacre_override_from_wire(record->override);
    nacre_service_set_override(owner->service, nacre_buf_str(&kept->key), &kept->override);
    return &kept->stored;
}

static void release_record(nacre_naming *naming, nacre_stored *stored)
{
    naming->store.digest -= stored->digest;
    if (stored->record != NULL) {
        nacre_wire_free(stored->record);
    }
}

/* A service has one number, and a number one service. */
static bool describes(nacre_naming *naming, const Nacre__Naming__Record *record, const nacre_stored_service *owner)
{
    if (record->service == NULL || record->settings == NULL) {
        return false;
    }
    nacre_service_name name = nacre_service_name_from_wire(record->service);
    return nacre_store_service(naming, &name) == owner;
}

/* A service that ended and began again has a new number, and its old self must go first. */
static void make_way(nacre_naming *naming, nacre_record_key key, const Nacre__Naming__ServiceName *wire_name)
{
    nacre_service_name name = nacre_service_name_from_wire(wire_name);
    nacre_stored_service *namesake = nacre_store_service(naming, &name);
    nacre_stored_service *numbered = nacre_map_get(&naming->store.by_number, nacre_map_key(&key.major));
    if (namesake == numbered) {
        return;
    }
    if (namesake != NULL && namesake->stored.outdated) {
        nacre_store_erase(naming, &namesake->stored, NULL);
    }
    if (numbered != NULL && numbered->stored.outdated) {
        nacre_store_erase(naming, &numbered->stored, NULL);
    }
}

nacre_status nacre_store_adopt(nacre_naming *naming, nacre_record_key key, nacre_str value)
{
    Nacre__Naming__Record *record = nacre_wire_unpack(&nacre__naming__record__descriptor, value);
    if (record == NULL) {
        return NACRE_CORRUPT;
    }
    if (key.table == NACRE_TABLE_SERVICES && record->service != NULL) {
        make_way(naming, key, record->service);
    }
    nacre_stored_service *owner = nacre_map_get(&naming->store.by_number, nacre_map_key(&key.major));
    bool owned = owner != NULL && !owner->stored.outdated;
    nacre_stored *stored = NULL;
    if (key.table == NACRE_TABLE_SERVICES && describes(naming, record, owner)) {
        stored = install_service(naming, owner, key, record);
    } else if (key.table == NACRE_TABLE_INSTANCES && owned && record->instance != NULL) {
        stored = install_instance(naming, owner, record);
    } else if (key.table == NACRE_TABLE_OVERRIDES && owned && record->override != NULL) {
        stored = install_override(owner, record);
    } else {
        nacre_wire_free(record);
        return NACRE_CORRUPT;
    }
    release_record(naming, stored);
    uint64_t digest = nacre_hash(nacre_hash_u64(key.major, key.minor), value);
    *stored = (nacre_stored){.key = key, .record = record, .digest = digest, .idle_since_ms = NACRE_NEVER};
    naming->store.digest += digest;
    return NACRE_OK;
}

static void discard(nacre_naming *naming, nacre_stored *stored, nacre_changes *changes)
{
    if (changes != NULL) {
        nacre_changes_erase(changes, stored->key);
    }
    release_record(naming, stored);
    free(stored);
}

static void erase_instance(nacre_naming *naming, nacre_stored_service *owner, nacre_stored_instance *kept,
                           nacre_changes *changes)
{
    nacre_probes_stop(kept);
    nacre_map_remove(&owner->instances, nacre_claim_address(kept->claim, 0));
    nacre_registry_remove(naming->registry, kept->claim);
    nacre_buf_free(&kept->packed);
    discard(naming, &kept->stored, changes);
}

static void erase_override(nacre_naming *naming, nacre_stored_service *owner, nacre_stored_override *kept,
                           nacre_changes *changes)
{
    nacre_map_remove(&owner->overrides, nacre_buf_str(&kept->key));
    nacre_service_set_override(owner->service, nacre_buf_str(&kept->key), NULL);
    nacre_buf_free(&kept->key);
    discard(naming, &kept->stored, changes);
}

static void erase_service(nacre_naming *naming, nacre_stored_service *owner, nacre_changes *changes)
{
    NACRE_MAP_EACH (nacre_stored_instance, instance, &owner->instances) {
        erase_instance(naming, owner, instance, changes);
    }
    NACRE_MAP_EACH (nacre_stored_override, override, &owner->overrides) {
        erase_override(naming, owner, override, changes);
    }
    nacre_map_remove(&naming->store.by_name, nacre_service_key_of(owner->service));
    nacre_map_remove(&naming->store.by_number, nacre_map_key(&owner->stored.key.major));
    nacre_service_set_settings(owner->service, NULL);
    free((void *)owner->settings.checkers);
    discard(naming, &owner->stored, changes);
}

void nacre_store_erase(nacre_naming *naming, nacre_stored *stored, nacre_changes *changes)
{
    nacre_stored_service *owner = nacre_map_get(&naming->store.by_number, nacre_map_key(&stored->key.major));
    if (stored->key.table == NACRE_TABLE_INSTANCES) {
        erase_instance(naming, owner, NACRE_OWNER(stored, nacre_stored_instance, stored), changes);
    } else if (stored->key.table == NACRE_TABLE_OVERRIDES) {
        erase_override(naming, owner, NACRE_OWNER(stored, nacre_stored_override, stored), changes);
    } else {
        erase_service(naming, owner, changes);
    }
}

void nacre_store_release(nacre_naming *naming)
{
    NACRE_MAP_EACH (nacre_stored_service, owner, &naming->store.by_name) {
        erase_service(naming, owner, NULL);
    }
}

void nacre_store_outdate(nacre_naming *naming)
{
    NACRE_MAP_EACH (nacre_stored_service, owner, &naming->store.by_name) {
        owner->stored.outdated = true;
        NACRE_MAP_EACH (nacre_stored_instance, instance, &owner->instances) {
            instance->stored.outdated = true;
        }
        NACRE_MAP_EACH (nacre_stored_override, override, &owner->overrides) {
            override->stored.outdated = true;
        }
    }
}

void nacre_store_erase_outdated(nacre_naming *naming)
{
    NACRE_MAP_EACH (nacre_stored_service, owner, &naming->store.by_name) {
        NACRE_MAP_EACH (nacre_stored_instance, instance, &owner->instances) {
            if (instance->stored.outdated) {
                erase_instance(naming, owner, instance, NULL);
            }
        }
        NACRE_MAP_EACH (nacre_stored_override, override, &owner->overrides) {
            if (override->stored.outdated) {
                erase_override(naming, owner, override, NULL);
            }
        }
        if (owner->stored.outdated) {
            erase_service(naming, owner, NULL);
        }
    }
}
