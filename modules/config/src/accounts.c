/* Usage and quotas. A namespace or a group has an account while it holds a config or has been given a quota. */
#include <nacre/hash.h>
#include <nacre/memory.h>

#include "state.h"

typedef struct account {
    uint64_t id;
    uint64_t usage;
    uint64_t quotas[NACRE_QUOTA_KINDS];
    uint16_t name_size;
    char name[];
} account;

static nacre_str name_of(const nacre_config_scope *scope, nacre_config_name *room)
{
    return nacre_config_name_of(&(nacre_config_key){.space = scope->space, .group = scope->group}, room);
}

static account *find(const nacre_config_store *store, const nacre_config_scope *scope)
{
    nacre_config_name room;
    return nacre_map_get(&store->accounts, name_of(scope, &room));
}

static account *open_account(nacre_config_store *store, const nacre_config_scope *scope)
{
    account *opened = find(store, scope);
    if (opened == NULL) {
        nacre_config_name room;
        nacre_str name = name_of(scope, &room);
        opened = nacre_alloc(sizeof *opened + name.size);
        opened->name_size = (uint16_t)name.size;
        memcpy(opened->name, name.data, name.size);
        nacre_map_put(&store->accounts, nacre_str_at(opened->name, name.size), opened);
    }
    return opened;
}

static uint64_t hash_of(const account *hashed)
{
    uint64_t hash = nacre_hash(hashed->id, nacre_str_at(hashed->name, hashed->name_size));
    for (size_t kind = 0; kind < NACRE_QUOTA_KINDS; kind++) {
        hash = nacre_hash_u64(hash, hashed->quotas[kind]);
    }
    return hashed->id != 0 ? hash : 0;
}

static void count(nacre_config_store *store, const nacre_config_scope *scope, bool added)
{
    account *counted = open_account(store, scope);
    NACRE_ASSERT(added || counted->usage > 0);
    counted->usage = added ? counted->usage + 1 : counted->usage - 1;
    if (counted->usage == 0 && counted->id == 0) {
        nacre_map_remove(&store->accounts, nacre_str_at(counted->name, counted->name_size));
        free(counted);
    }
}

void nacre_accounts_count(nacre_config_store *store, const nacre_config_key *key, bool added)
{
    store->config_count = added ? store->config_count + 1 : store->config_count - 1;
    count(store, &(nacre_config_scope){.space = key->space}, added);
    if (nacre_config_space(key->space).size == 0) {
        count(store, &(nacre_config_scope){.group = key->group}, added);
    }
}

nacre_config_capacity nacre_config_store_capacity(const nacre_config_store *store, const nacre_config_scope *scope)
{
    nacre_config_capacity capacity = {.scope = *scope, .cluster_usage = store->config_count};
    const account *found = find(store, scope);
    if (found != NULL) {
        memcpy(capacity.quotas, found->quotas, sizeof capacity.quotas);
        capacity.id = found->id;
        capacity.usage = found->usage;
    }
    return capacity;
}

/* A default of 0 is no limit. */
static nacre_config_refusal admit_to(const nacre_config_store *store, const nacre_config_scope *scope,
                                     uint64_t default_count, uint64_t default_bytes, const nacre_config *config,
                                     bool creates)
{
    nacre_config_capacity capacity = nacre_config_store_capacity(store, scope);
    const uint64_t *own = capacity.quotas;
    uint64_t count_max = own[NACRE_QUOTA_COUNT] > 0 ? own[NACRE_QUOTA_COUNT] : default_count;
    uint64_t bytes_max = own[NACRE_QUOTA_SIZE] > 0 ? own[NACRE_QUOTA_SIZE] : default_bytes;
    if (bytes_max > 0 && config->content.size > bytes_max) {
        return NACRE_REFUSAL_SIZE_QUOTA;
    }
    if (creates && count_max > 0 && capacity.usage >= count_max) {
        return scope->group.size > 0 ? NACRE_REFUSAL_GROUP_QUOTA : NACRE_REFUSAL_SPACE_QUOTA;
    }
    return NACRE_REFUSAL_NONE;
}

nacre_config_refusal nacre_accounts_admit(const nacre_config_store *store, const nacre_config_limits *limits,
                                          const nacre_config *config, bool creates)
{
    if (!limits->enforce_capacity) {
        return NACRE_REFUSAL_NONE;
    }
    if (creates && store->config_count >= limits->cluster_quota) {
        return NACRE_REFUSAL_CLUSTER_QUOTA;
    }
    nacre_config_scope space = {.space = config->key.space};
    if (nacre_config_space(config->key.space).size > 0) {
        return admit_to(store, &space, limits->space_quota, limits->size_quota_bytes, config, creates);
    }
    /* The default namespace is limited group by group, and as a whole only by a quota that an operator gave it. */
    nacre_config_scope group = {.group = config->key.group};
    nacre_config_refusal refusal =
        admit_to(store, &group, limits->group_quota, limits->size_quota_bytes, config, creates);
    return refusal != NACRE_REFUSAL_NONE ? refusal : admit_to(store, &space, 0, 0, config, creates);
}

static void set_quotas(nacre_config_store *store, account *changed, uint64_t id, const uint64_t *quotas)
{
    store->digest -= hash_of(changed);
    changed->id = id;
    for (size_t kind = 0; kind < NACRE_QUOTA_KINDS; kind++) {
        if (quotas[kind] != NACRE_QUOTA_UNCHANGED) {
            changed->quotas[kind] = quotas[kind];
        }
    }
    store->digest += hash_of(changed);
}

void nacre_config_store_set_capacity(nacre_config_store *store, const nacre_config_write *write,
                                     const nacre_config_capacity *capacity)
{
    const nacre_config_journal *journal = &write->journal;
    account *changed = open_account(store, &capacity->scope);
    set_quotas(store, changed, changed->id != 0 ? changed->id : nacre_store_next_id(store, journal), capacity->quotas);
    journal->put(journal->context, &(nacre_config_record){
                                       .table = NACRE_CONFIG_QUOTAS,
                                       .major = changed->id,
                                       .capacity = nacre_config_store_capacity(store, &capacity->scope),
                                   });
}

nacre_status nacre_accounts_load(nacre_config_store *store, const nacre_config_record *record)
{
    nacre_error error;
    if (record->major == 0 || nacre_config_check_scope(&record->capacity.scope, &error) != NACRE_OK) {
        return NACRE_CORRUPT;
    }
    set_quotas(store, open_account(store, &record->capacity.scope), record->major, record->capacity.quotas);
    return NACRE_OK;
}

void nacre_accounts_free(nacre_config_store *store)
{
    NACRE_MAP_EACH (account, each, &store->accounts) {
        free(each);
    }
    nacre_map_free(&store->accounts);
}
