/* The operations of providers. Each goes one of three ways: to the connection's claim, to a lease, or into the log. */
#include "stored.h"

static nacre_status check_ephemeral(nacre_node *node, const nacre_request *request, nacre_error *error)
{
    const nacre_service_name *name = &request->naming.service;
    if (nacre_naming_kind(node->naming, name) == NACRE_SERVICE_PERSISTENT) {
        return nacre_fail(error, NACRE_ILLEGAL, "service %.*s@@%.*s is persistent, and takes no ephemeral instance",
                          NACRE_SHOW(name->group), NACRE_SHOW(name->name));
    }
    return NACRE_OK;
}

static nacre_status check_registration(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (nacre_naming_check_address(node, request, error) != NACRE_OK ||
        nacre_instance_check(&request->naming.instance, node->naming->settings.metadata_length_max, error) !=
            NACRE_OK) {
        return error->status;
    }
    return request->naming.instance.ephemeral ? check_ephemeral(node, request, error) : NACRE_OK;
}

/* NULL, and the request has failed, if the session's claims cannot change. */
static nacre_session_state *writable_session(nacre_node *node, nacre_request *request)
{
    nacre_session_state *session = nacre_session_find(node, request->session);
    if (session == NULL) {
        nacre_request_fail(node, request, NACRE_ILLEGAL, "this needs an open gRPC connection");
    } else if (node->naming->shards.frozen) {
        nacre_request_fail(node, request, NACRE_UNAVAILABLE,
                           "not applied: this member is stopping; ask another member");
        session = NULL;
    }
    return session;
}

static void register_on_connection(nacre_node *node, nacre_request *request, const nacre_instance *instances,
                                   size_t count)
{
    nacre_session_state *session = writable_session(node, request);
    if (session == NULL) {
        return;
    }
    if (nacre_connection_register(node->naming, session, &request->naming.service, instances, count)) {
        nacre_request_reply(node, request, NULL);
    } else {
        nacre_request_fail(node, request, NACRE_TOO_MANY, "one connection may register at most %zu instances",
                           node->naming->settings.instances_max);
    }
}

static void run_register(nacre_node *node, nacre_request *request)
{
    if (!request->naming.instance.ephemeral) {
        nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__REGISTER);
    } else if (request->session == 0) {
        nacre_forward_register(node->naming, request);
    } else {
        register_on_connection(node, request, &request->naming.instance, 1);
    }
}

const nacre_operation nacre_op_naming_register = {
    .name = "naming.register",
    .permits = nacre_naming_permits_service,
    .check = check_registration,
    .run = run_register,
    .answered = nacre_forward_answered,
    .release = nacre_forward_release,
};

static nacre_status check_batch(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (request->naming.batch_count > NACRE_NAMING_BATCH_MAX) {
        return nacre_fail(error, NACRE_INVALID, "a batch may hold at most %d instances", NACRE_NAMING_BATCH_MAX);
    }
    nacre_status status = nacre_naming_check_service(node, request, error);
    size_t text_bytes = 0;
    for (size_t i = 0; status == NACRE_OK && i < request->naming.batch_count; i++) {
        nacre_instance instance = request->naming.batch[i];
        instance.cluster = nacre_cluster_name_complete(instance.cluster);
        status = nacre_instance_check(&instance, node->naming->settings.metadata_length_max, error);
        text_bytes += instance.ip.size + instance.cluster.size + instance.id.size + instance.metadata.size;
    }
    /* A record that no peer message can carry would hold up every later change of this member's shard. */
    if (status == NACRE_OK && text_bytes > (size_t)NACRE_NAMING_BATCH_TEXT_MIB_MAX << 20) {
        return nacre_fail(error, NACRE_INVALID, "the instances of a batch may take at most %d MiB together",
                          NACRE_NAMING_BATCH_TEXT_MIB_MAX);
    }
    return status != NACRE_OK ? status : check_ephemeral(node, request, error);
}

static void run_batch(nacre_node *node, nacre_request *request)
{
    size_t count = request->naming.batch_count;
    nacre_instance *instances = nacre_resize(NULL, count + 1, sizeof *instances);
    for (size_t i = 0; i < count; i++) {
        instances[i] = request->naming.batch[i];
        instances[i].cluster = nacre_cluster_name_complete(instances[i].cluster);
    }
    register_on_connection(node, request, instances, count);
    free(instances);
}

const nacre_operation nacre_op_naming_register_batch = {
    .name = "naming.register_batch", .permits = nacre_naming_permits_service, .check = check_batch, .run = run_batch};

static nacre_status check_deregistration(nacre_node *node, nacre_request *request, nacre_error *error)
{
    const nacre_instance *instance = &request->naming.instance;
    bool needs_address = request->session == 0 || !instance->ephemeral || instance->ip.size > 0;
    return needs_address ? nacre_naming_check_address(node, request, error)
                         : nacre_naming_check_service(node, request, error);
}

static void run_deregister(nacre_node *node, nacre_request *request)
{
    if (!request->naming.instance.ephemeral) {
        nacre_store_propose(node->naming, request, NACRE__NAMING__ENTRY__ACTION__DEREGISTER);
    } else if (request->session == 0) {
        nacre_forward_deregister(node->naming, request);
    } else {
        nacre_session_state *session = writable_session(node, request);
        if (session != NULL) {
            nacre_connection_deregister(node->naming, session, &request->naming.service, &request->naming.instance);
            nacre_request_reply(node, request, NULL);
        }
    }
}

const nacre_operation nacre_op_naming_deregister = {
    .name = "naming.deregister",
    .permits = nacre_naming_permits_service,
    .check = check_deregistration,
    .run = run_deregister,
    .answered = nacre_forward_answered,
    .release = nacre_forward_release,
};

static nacre_status check_beat(nacre_node *node, nacre_request *request, nacre_error *error)
{
    request->naming.instance.ephemeral = true;
    return request->naming.full_beat ? check_registration(node, request, error)
                                     : nacre_naming_check_address(node, request, error);
}

static void run_beat(nacre_node *node, nacre_request *request)
{
    nacre_forward_beat(node->naming, request);
}

const nacre_operation nacre_op_naming_beat = {
    .name = "naming.beat",
    .permits = nacre_naming_permits_service,
    .check = check_beat,
    .run = run_beat,
    .answered = nacre_forward_answered,
    .release = nacre_forward_release,
};
