/* Reads. All are answered from this member's copy. */
#include "stored.h"

enum {
    PUSH_HOST_BYTES_MAX = 128
};

nacre_status nacre_naming_check_query(nacre_node *node, nacre_request *request, nacre_error *error)
{
    if (request->naming.push_to.host.size > PUSH_HOST_BYTES_MAX) {
        return nacre_fail(error, NACRE_INVALID, "'clientIP' is longer than %d characters", PUSH_HOST_BYTES_MAX);
    }
    nacre_status status = nacre_naming_check_service(node, request, error);
    return status != NACRE_OK ? status : nacre_cluster_list_check(request->naming.clusters, error);
}

void nacre_naming_reply_list(nacre_naming *naming, nacre_request *request, nacre_selection selection)
{
    const nacre_naming_request *asked = &request->naming;
    nacre_service *service = nacre_registry_find(naming->registry, &asked->service);
    nacre_view empty = {.service = asked->service, .clusters = asked->clusters};
    nacre_reply reply = {0};
    if (service != NULL) {
        reply.naming.list = nacre_audience_list(naming, service, asked->clusters, selection,
                                                nacre_session_find(naming->node, request->session), asked->labels);
        reply.naming.kind = nacre_service_kind_of(service);
        reply.naming.settings = nacre_service_settings_of(service);
    } else {
        reply.naming.list =
            (nacre_naming_push){&empty, nacre_hybrid_clock_ms(&naming->clock, nacre_naming_time(naming)),
                                nacre_node_switch(naming->node, NACRE_SWITCH_POLL_INTERVAL_MS)};
    }
    nacre_request_reply(naming->node, request, &reply);
    nacre_bytes_unref(empty.encoded);
}

static void run_query(nacre_node *node, nacre_request *request)
{
    if (request->naming.push_to.port != 0) {
        nacre_datagrams_subscribe(node->naming, request);
    }
    if (nacre_warm_up_awaits(node->naming, &request->naming.service)) {
        nacre_request_fail(
            node, request, NACRE_UNAVAILABLE,
            "this server has just started, and the service's providers have yet to reconnect; try again");
    } else {
        nacre_naming_reply_list(node->naming, request, request->naming.selection);
    }
}

const nacre_operation nacre_op_naming_query = {.name = "naming.query",
                                               .permits = nacre_naming_permits_service,
                                               .check = nacre_naming_check_query,
                                               .run = run_query};

const nacre_instance *nacre_naming_find_instance(nacre_naming *naming, nacre_request *request, const nacre_instance *at)
{
    const nacre_service_name *name = &request->naming.service;
    nacre_service *service = nacre_registry_find(naming->registry, name);
    const nacre_view *view = service != NULL ? nacre_service_view_at(service, at) : NULL;
    if (view == NULL || view->host_count == 0) {
        nacre_request_fail(naming->node, request, NACRE_NOT_FOUND,
                           "service %.*s@@%.*s has no instance %.*s:%u in cluster %.*s", NACRE_SHOW(name->group),
                           NACRE_SHOW(name->name), NACRE_SHOW(at->ip), at->port, NACRE_SHOW(at->cluster));
        return NULL;
    }
    return view->hosts;
}

static void run_get_instance(nacre_node *node, nacre_request *request)
{
    const nacre_instance *found = nacre_naming_find_instance(node->naming, request, &request->naming.instance);
    if (found != NULL) {
        nacre_request_reply(node, request, &(nacre_reply){.naming.instance = found});
    }
}

const nacre_operation nacre_op_naming_get_instance = {.name = "naming.get_instance",
                                                      .permits = nacre_naming_permits_service,
                                                      .check = nacre_naming_check_address,
                                                      .run = run_get_instance};

static void run_get_service(nacre_node *node, nacre_request *request)
{
    const nacre_service_name *name = &request->naming.service;
    nacre_str clusters = request->naming.clusters;
    nacre_service *service = nacre_registry_find(node->naming->registry, name);
    if (service == NULL || nacre_service_kind_of(service) == NACRE_SERVICE_ABSENT) {
        nacre_request_fail(node, request, NACRE_NOT_FOUND, "service %.*s@@%.*s does not exist", NACRE_SHOW(name->group),
                           NACRE_SHOW(name->name));
    } else if (clusters.size > 0 && nacre_service_view(service, clusters, NACRE_SELECT_ALL)->host_count == 0) {
        nacre_request_fail(node, request, NACRE_NOT_FOUND, "service %.*s@@%.*s has no instance in cluster %.*s",
                           NACRE_SHOW(name->group), NACRE_SHOW(name->name), NACRE_SHOW(clusters));
    } else {
        nacre_naming_reply_list(node->naming, request, NACRE_SELECT_ALL);
    }
}

const nacre_operation nacre_op_naming_get_service = {.name = "naming.get_service",
                                                     .permits = nacre_naming_permits_service,
                                                     .check = nacre_naming_check_query,
                                                     .run = run_get_service};

static void run_count_pushes(nacre_node *node, nacre_request *request)
{
    nacre_push_counts pushes = node->naming->pushes;
    if (request->naming.reset) {
        node->naming->pushes = (nacre_push_counts){0};
    }
    nacre_request_reply(node, request, &(nacre_reply){.catalog.pushes = pushes});
}

const nacre_operation nacre_op_naming_count_pushes = {.name = "naming.count_pushes", .run = run_count_pushes};

static void run_find_responsible(nacre_node *node, nacre_request *request)
{
    nacre_member_id responsible = nacre_shards_responsible(node->naming, &request->naming.instance);
    nacre_cluster_state cluster = nacre_cluster_inspect(node->cluster);
    for (size_t i = 0; i < cluster.member_count; i++) {
        if (responsible != 0 && cluster.members[i].id == responsible) {
            nacre_request_reply(node, request, &(nacre_reply){.catalog.member = cluster.members[i].address});
            return;
        }
    }
    nacre_request_fail(node, request, NACRE_UNAVAILABLE, "the members have yet to find each other; try again");
}

const nacre_operation nacre_op_naming_find_responsible = {.name = "naming.find_responsible",
                                                          .run = run_find_responsible};
