/* Operators' writes. They are checked here, and decided by the machine. */
#include "stored.h"

void nacre_store_propose(nacre_naming *naming, nacre_request *request, Nacre__Naming__Entry__Action action)
{
    const nacre_naming_request *asked = &request->naming;
    const nacre_service *service = nacre_registry_find(naming->registry, &asked->service);
    Nacre__Naming__ServiceName name = nacre_service_name_to_wire(&asked->service);
    Nacre__Naming__Instance instance = nacre_instance_to_wire(&asked->instance);
    Nacre__Naming__Override override = nacre_override_to_wire(&asked->override);
    Nacre__Naming__Settings settings = nacre_service_settings_to_wire(&asked->settings);
    Nacre__Naming__Checker checker = nacre_checker_to_wire(&asked->checker);
    Nacre__Naming__Entry entry = NACRE__NAMING__ENTRY__INIT;
    entry.action = action;
    entry.service = &name;
    entry.implied = service != NULL && nacre_service_kind_of(service) != nacre_service_settings_of(service)->declared;
    switch (action) {
    case NACRE__NAMING__ENTRY__ACTION__PUT_OVERRIDE:
    case NACRE__NAMING__ENTRY__ACTION__PATCH_OVERRIDE:
        entry.override = &override;
        break;
    case NACRE__NAMING__ENTRY__ACTION__CREATE_SERVICE:
    case NACRE__NAMING__ENTRY__ACTION__UPDATE_SERVICE:
        entry.settings = &settings;
        break;
    case NACRE__NAMING__ENTRY__ACTION__SET_CHECKER:
        entry.checker = &checker;
        break;
    case NACRE__NAMING__ENTRY__ACTION__DELETE_SERVICE:
        break;
    default:
        entry.instance = &instance;
    }
    nacre_request_propose(naming->node, request, NACRE_MACHINE_NAMING, &entry.base);
}

static nacre_instance address_of(const nacre_override *override)
{
    return (nacre_instance){.ip = override->ip, .port = override->port, .cluster = override->cluster};
}

static nacre_status check_override(nacre_node *node, nacre_request *request, nacre_error *error)
{
    nacre_override *override = &request->naming.override;
    override->cluster = nacre_cluster_name_complete(override->cluster);
    nacre_instance at = address_of(override);
    if (override->sets_weight && !(override->weight >= 0 && override->weight <= NACRE_WEIGHT_MAX)) {
        return nacre_fail(error, NACRE_INVALID, "'weight' must be from 0 to %d", NACRE_WEIGHT_MAX);
    }
    bool valid = nacre_naming_check_service(node, request, error) == NACRE_OK &&
                 nacre_instance_check_address(&at, error) == NACRE_OK &&
                 nacre_metadata_check(override->metadata, error) == NACRE_OK;
    return valid ? NACRE_OK : error->status;
}

static void run_put_override(nacre_node *node, nacre_request *request)
{
    nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__PUT_OVERRIDE);
}

const nacre_operation nacre_op_naming_put_override = {
    .name = "naming.put_override", .check = check_override, .run = run_put_override};

static void run_patch_override(nacre_node *node, nacre_request *request)
{
    nacre_instance at = address_of(&request->naming.override);
    if (nacre_naming_find_instance(node->naming, request, &at) != NULL) {
        nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__PATCH_OVERRIDE);
    }
}

/* It reads first, or a member that is behind would not find a persistent instance. */
const nacre_operation nacre_op_naming_patch_override = {
    .name = "naming.patch_override", .access = NACRE_ACCESS_READ, .check = check_override, .run = run_patch_override};

static void run_set_health(nacre_node *node, nacre_request *request)
{
    nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__SET_HEALTH);
}

const nacre_operation nacre_op_naming_set_health = {
    .name = "naming.set_health", .check = nacre_naming_check_address, .run = run_set_health};

static nacre_status check_settings(nacre_node *node, nacre_request *request, nacre_error *error)
{
    nacre_status status = nacre_naming_check_service(node, request, error);
    return status != NACRE_OK ? status : nacre_service_settings_check(&request->naming.settings, error);
}

static void run_create_service(nacre_node *node, nacre_request *request)
{
    if (request->naming.settings.declared != NACRE_SERVICE_EPHEMERAL) {
        request->naming.settings.declared = NACRE_SERVICE_PERSISTENT;
    }
    nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__CREATE_SERVICE);
}

const nacre_operation nacre_op_naming_create_service = {
    .name = "naming.create_service", .check = check_settings, .run = run_create_service};

static void run_update_service(nacre_node *node, nacre_request *request)
{
    nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__UPDATE_SERVICE);
}

const nacre_operation nacre_op_naming_update_service = {
    .name = "naming.update_service", .check = check_settings, .run = run_update_service};

static void run_delete_service(nacre_node *node, nacre_request *request)
{
    const nacre_service_name *name = &request->naming.service;
    const nacre_service *service = nacre_registry_find(node->naming->registry, name);
    if (service != NULL && nacre_service_has_ephemeral(service) && nacre_service_count(service) > 0) {
        nacre_request_fail(node, request, NACRE_NOT_EMPTY, "service %.*s@@%.*s has instances; deregister them first",
                           NACRE_SHOW(name->group), NACRE_SHOW(name->name));
    } else {
        nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__DELETE_SERVICE);
    }
}

const nacre_operation nacre_op_naming_delete_service = {
    .name = "naming.delete_service", .check = nacre_naming_check_service, .run = run_delete_service};

static nacre_status check_checker(nacre_node *node, nacre_request *request, nacre_error *error)
{
    nacre_checker *checker = &request->naming.checker;
    checker->cluster = nacre_cluster_name_complete(checker->cluster);
    nacre_status status = nacre_naming_check_service(node, request, error);
    return status != NACRE_OK ? status : nacre_checker_check(checker, error);
}

static void run_set_checker(nacre_node *node, nacre_request *request)
{
    nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__SET_CHECKER);
}

const nacre_operation nacre_op_naming_set_checker = {
    .name = "naming.set_checker", .check = check_checker, .run = run_set_checker};
