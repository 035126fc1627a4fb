/* Which configs a request is about, for its user's grants. */
#include "configs.h"

bool nacre_config_may(const nacre_node *node, const nacre_request *request, const nacre_config_key *key)
{
    return nacre_may(node, request, nacre_config_space(key->space), key->group, key->data_id);
}

nacre_want nacre_config_want_to_read(const nacre_config_key *key)
{
    return (nacre_want){NACRE_REALM_CONFIG, false, nacre_config_space(key->space), key->group, key->data_id, false};
}

bool nacre_config_permits_key(const nacre_node *node, const nacre_request *request)
{
    return nacre_config_may(node, request, &request->config.value.key);
}

bool nacre_config_permits_space(const nacre_node *node, const nacre_request *request)
{
    return nacre_may_all(node, request, nacre_config_space(request->config.value.key.space));
}

bool nacre_config_permits_filter(const nacre_node *node, const nacre_request *request)
{
    return nacre_may_some(node, request, nacre_config_space(request->config.filter->key.space));
}

bool nacre_config_permits_listens(const nacre_node *node, const nacre_request *request)
{
    for (size_t i = 0; i < request->config.listen_count; i++) {
        if (!nacre_config_may(node, request, &request->config.listens[i].key)) {
            return false;
        }
    }
    return true;
}

/* An id that this member does not know may be one that it has yet to hear of, so that makes it catch up first. */
bool nacre_config_permits_ids(const nacre_node *node, const nacre_request *request)
{
    for (size_t i = 0; i < request->config.id_count; i++) {
        nacre_config config;
        if (nacre_config_store_by_id(node->configs->store, request->config.ids[i], &config)
                ? !nacre_config_may(node, request, &config.key)
                : request->node.refresh != NACRE_REFRESH_DONE) {
            return false;
        }
    }
    return true;
}
