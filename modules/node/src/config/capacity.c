/* Usage and quotas of a namespace or a group. */
#include "configs.h"

static nacre_status check_scope(nacre_node *node, nacre_request *request, nacre_error *error)
{
    (void)node;
    return nacre_config_check_scope(&request->config.capacity->scope, error);
}

static bool permits(const nacre_node *node, const nacre_request *request)
{
    const nacre_config_scope *scope = &request->config.capacity->scope;
    return nacre_may(node, request, scope->group.size > 0 ? NACRE_STR("") : nacre_config_space(scope->space),
                     nacre_str_or(scope->group, NACRE_STR("*")), NACRE_STR("*"));
}

static void run_get(nacre_node *node, nacre_request *request)
{
    const nacre_config_settings *settings = &node->configs->settings;
    const nacre_config_scope *scope = &request->config.capacity->scope;
    const uint64_t defaults[NACRE_QUOTA_KINDS] = {
        [NACRE_QUOTA_COUNT] = scope->group.size > 0 ? settings->group_quota : settings->space_quota,
        [NACRE_QUOTA_SIZE] = settings->size_quota_bytes,
        [NACRE_QUOTA_AGGREGATE_COUNT] = 10000,
        [NACRE_QUOTA_AGGREGATE_SIZE] = 1024,
    };
    nacre_config_capacity capacity = nacre_config_store_capacity(node->configs->store, scope);
    for (size_t kind = 0; kind < NACRE_QUOTA_KINDS; kind++) {
        capacity.quotas[kind] = capacity.quotas[kind] > 0 ? capacity.quotas[kind] : defaults[kind];
    }
    nacre_request_reply(node, request,
                        &(nacre_reply){.config = {.capacity = &capacity, .cluster_quota = settings->cluster_quota}});
}

const nacre_operation nacre_op_config_capacity_get = {.name = "config.capacity_get",
                                                      .permits = permits,
                                                      .access = NACRE_ACCESS_READ,
                                                      .check = check_scope,
                                                      .run = run_get};

static void run_set(nacre_node *node, nacre_request *request)
{
    Nacre__Config__Capacity capacity = nacre_capacity_to_wire(request->config.capacity);
    Nacre__Config__Entry entry = NACRE__CONFIG__ENTRY__INIT;
    entry.action_case = NACRE__CONFIG__ENTRY__ACTION_CAPACITY;
    entry.capacity = &capacity;
    nacre_configs_propose(node, request, &entry);
}

nacre_status nacre_apply_capacity(const nacre_config_step *step, const Nacre__Config__Capacity *wire)
{
    nacre_config_capacity capacity = nacre_capacity_from_wire(wire);
    nacre_error error;
    if (nacre_config_check_scope(&capacity.scope, &error) != NACRE_OK) {
        return NACRE_CORRUPT;
    }
    nacre_config_store_set_capacity(step->store, &step->write, &capacity);
    if (step->request != NULL) {
        nacre_request_reply(step->node, step->request, NULL);
    }
    return NACRE_OK;
}

const nacre_operation nacre_op_config_capacity_set = {
    .name = "config.capacity_set", .check = check_scope, .run = run_set};
