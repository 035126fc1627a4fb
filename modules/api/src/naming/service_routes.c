/* Services, their clusters and the registry's status over HTTP v1 and v2. */
#include "formats.h"

#define SETTINGS_PARAMS " metadata selector"

bool nacre_explain_service(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    int code = reply->status == NACRE_EXISTS      ? NACRE_CODE_SERVICE_EXISTS
               : reply->status == NACRE_NOT_FOUND ? NACRE_CODE_SERVICE_MISSING
               : reply->status == NACRE_NOT_EMPTY ? NACRE_CODE_SERVICE_NOT_EMPTY
                                                  : 0;
    if (code != 0) {
        response->status = 400;
        response->code = code;
    }
    return false;
}

/* A parameter that holds a JSON object with a `type`. NULL if it is absent or refused. */
static const json_t *typed_object(nacre_call *call, const char *name, nacre_str *type)
{
    nacre_str text = nacre_param_text(call, name, NULL);
    const json_t *object = text.size > 0 ? nacre_call_json(call, text, name) : NULL;
    *type = nacre_field_str(call, object, "type");
    if (object != NULL && type->size == 0) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "'%s' must be a JSON object with a \"type\"", name);
    }
    return object;
}

static nacre_str read_selector(nacre_call *call)
{
    nacre_str type;
    const json_t *selector = typed_object(call, "selector", &type);
    if (nacre_str_equal_fold(type, NACRE_STR("label"))) {
        return nacre_str_trim(nacre_field_str(call, selector, "expression"));
    }
    if (selector != NULL && !nacre_str_equal_fold(type, NACRE_STR("none"))) {
        nacre_call_refuse(call, NACRE_INVALID, NACRE_CODE_SELECTOR, "the type of 'selector' must be none or label");
    }
    return (nacre_str){0};
}

static void decode_settings(nacre_call *call)
{
    nacre_decode_service(call);
    nacre_service_settings *settings = &call->request.naming.settings;
    settings->threshold = nacre_param_double(call, "protectThreshold", 0);
    settings->metadata = nacre_param_metadata(call, NACRE_CODE_SERVICE_METADATA);
    settings->selector = read_selector(call);
    settings->declared = NACRE_SERVICE_PERSISTENT;
}

static void decode_settings_v2(nacre_call *call)
{
    decode_settings(call);
    if (nacre_param_bool(call, "ephemeral", false)) {
        call->request.naming.settings.declared = NACRE_SERVICE_EPHEMERAL;
    }
}

/* Only clusters that have instances are shown: v1 as an array, v2 as a map. */
static void write_clusters(nacre_buf *out, const nacre_naming_reply *service, bool keyed)
{
    nacre_map seen = {0};
    for (size_t i = 0; i < service->list.view->host_count; i++) {
        nacre_str cluster = service->list.view->hosts[i].cluster;
        if (nacre_map_put(&seen, cluster, &seen) != NULL) {
            continue;
        }
        nacre_checker checker = nacre_service_checker(service->settings, cluster);
        if (keyed) {
            nacre_json_key(out, cluster);
        }
        nacre_json_object(out, NULL);
        nacre_json_str(out, keyed ? "clusterName" : "name", cluster);
        nacre_write_checker(out, "healthChecker", &checker);
        nacre_write_metadata(out, "metadata", checker.metadata);
        nacre_json_end_object(out);
    }
    nacre_map_free(&seen);
}

static void write_settings(nacre_buf *out, const nacre_service_name *name, const nacre_service_settings *settings)
{
    nacre_json_str(out, "groupName", name->group);
    nacre_json_double(out, "protectThreshold", settings->threshold);
    nacre_write_metadata(out, "metadata", settings->metadata);
    nacre_write_selector(out, "selector", settings->selector);
}

static void encode_service_v1(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_service_name *name = &call->request.naming.service;
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_str(out, "namespaceId", name->space);
    nacre_json_str(out, "name", name->name);
    write_settings(out, name, reply->naming.settings);
    nacre_json_array(out, "clusters");
    write_clusters(out, &reply->naming, false);
    nacre_json_end_array(out);
    nacre_json_end_object(out);
}

static void encode_service_v2(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_service_name *name = &call->request.naming.service;
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_str(out, "namespace", name->space);
    nacre_json_str(out, "serviceName", name->name);
    write_settings(out, name, reply->naming.settings);
    nacre_json_bool(out, "ephemeral", reply->naming.kind == NACRE_SERVICE_EPHEMERAL);
    nacre_json_object(out, "clusterMap");
    write_clusters(out, &reply->naming, true);
    nacre_json_end_object(out);
    nacre_json_end_object(out);
}

static void decode_service_list(nacre_call *call)
{
    nacre_decode_service(call);
    call->request.naming.page = (size_t)nacre_param_int(call, "pageNo", 1, 0, INT32_MAX);
    call->request.naming.page_size = (size_t)nacre_param_int(call, "pageSize", 20, 0, INT32_MAX);
}

static void encode_service_list(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_json_object(response->body, NULL);
    nacre_write_names(response->body, call->route->shape == NACRE_SHAPE_RES ? "services" : "doms", &reply->naming);
    nacre_json_end_object(response->body);
}

static void decode_cluster(nacre_call *call)
{
    nacre_decode_service(call);
    nacre_checker *checker = &call->request.naming.checker;
    checker->cluster = nacre_param_text(call, "clusterName", NULL);
    checker->port = (uint16_t)nacre_param_int(call, "checkPort", 80, 0, UINT16_MAX);
    checker->use_instance_port = nacre_param_bool(call, "useInstancePort4Check", true);
    checker->metadata = nacre_param_metadata(call, NACRE_CODE_SERVICE_METADATA);
    checker->expected_status = 200;
    nacre_str type;
    const json_t *sent = typed_object(call, "healthChecker", &type);
    if (nacre_str_equal_fold(type, NACRE_STR("HTTP"))) {
        checker->type = NACRE_CHECKER_HTTP;
        checker->path = nacre_field_str(call, sent, "path");
        checker->headers = nacre_field_str(call, sent, "headers");
        int64_t status = nacre_field_int(call, sent, "expectedResponseCode", 200);
        checker->expected_status = (uint16_t)status;
        if (status < 100 || status > 599) {
            nacre_call_refuse(call, NACRE_INVALID, 0, "'expectedResponseCode' must be from 100 to 599");
        }
    } else if (nacre_str_equal_fold(type, NACRE_STR("NONE"))) {
        checker->type = NACRE_CHECKER_NONE;
    } else if (!nacre_str_equal_fold(type, NACRE_STR("TCP"))) {
        nacre_call_refuse(call, NACRE_INVALID, 0,
                          "the type of 'healthChecker' must be TCP, HTTP or NONE; Nacre has no MYSQL probe");
    }
}

static void encode_checkers(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    (void)reply;
    nacre_json_raw(response->body, NULL,
                   NACRE_STR("{\"TCP\":{},\"HTTP\":{\"path\":\"\",\"headers\":\"\",\"expectedResponseCode\":200},"
                             "\"NONE\":{}}"));
}

/* SDKs call this route as their health check, so it counts nothing unless it is asked to. */
static void decode_metrics(nacre_call *call)
{
    if (!nacre_param_bool(call, "onlyStatus", true)) {
        call->request.operation = &nacre_op_naming_count;
    }
}

static void encode_metrics(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_text(out, "status", nacre_node_ready(call->api->node) ? "UP" : "DOWN");
    if (call->request.operation != NULL) {
        const nacre_naming_counts *counts = &reply->naming.counts;
        size_t clients = counts->connections + counts->leases + counts->persistent_instances;
        nacre_json_uint(out, "serviceCount", counts->services);
        nacre_json_uint(out, "instanceCount", counts->instances);
        nacre_json_uint(out, "subscribeCount", counts->subscriptions);
        nacre_json_uint(out, "clientCount", clients);
        nacre_json_uint(out, "connectionBasedClientCount", counts->connections);
        nacre_json_uint(out, "ephemeralIpPortClientCount", counts->leases);
        nacre_json_uint(out, "persistentIpPortClientCount", counts->persistent_instances);
        nacre_json_uint(out, "responsibleClientCount", counts->connections + counts->leases);
    }
    nacre_json_end_object(out);
}

#define READ NACRE_PERMIT_NAMING_READ
#define WRITE NACRE_PERMIT_NAMING_WRITE

const nacre_route nacre_service_routes[] = {
    {"POST", "/v1/ns/service", NULL, NACRE_SERVICE_PARAMS " protectThreshold:number" SETTINGS_PARAMS, decode_settings,
     &nacre_op_naming_create_service, WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, nacre_explain_service},
    {"POST", "/v2/ns/service", NULL, NACRE_SERVICE_PARAMS " protectThreshold:number ephemeral:bool" SETTINGS_PARAMS,
     decode_settings_v2, &nacre_op_naming_create_service, WRITE, NACRE_SHAPE_RES, nacre_encode_ok,
     nacre_explain_service},
    {"PUT", "/v1/ns/service", NULL, NACRE_SERVICE_PARAMS " protectThreshold*:number" SETTINGS_PARAMS, decode_settings,
     &nacre_op_naming_update_service, WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, nacre_explain_service},
    {"PUT", "/v2/ns/service", NULL, NACRE_SERVICE_PARAMS " protectThreshold:number" SETTINGS_PARAMS, decode_settings,
     &nacre_op_naming_update_service, WRITE, NACRE_SHAPE_RES, nacre_encode_ok, nacre_explain_service},
    {"DELETE", "/v1/ns/service", NULL, NACRE_SERVICE_PARAMS, nacre_decode_service, &nacre_op_naming_delete_service,
     WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, nacre_explain_service},
    {"DELETE", "/v2/ns/service", NULL, NACRE_SERVICE_PARAMS, nacre_decode_service, &nacre_op_naming_delete_service,
     WRITE, NACRE_SHAPE_RES, nacre_encode_ok, nacre_explain_service},
    {"GET", "/v1/ns/service", NULL, NACRE_SERVICE_PARAMS, nacre_decode_service, &nacre_op_naming_get_service, READ,
     NACRE_SHAPE_JSON, encode_service_v1, nacre_explain_service},
    {"GET", "/v2/ns/service", NULL, NACRE_SERVICE_PARAMS, nacre_decode_service, &nacre_op_naming_get_service, READ,
     NACRE_SHAPE_RES, encode_service_v2, nacre_explain_service},
    {"GET", "/v1/ns/service/list", NULL, "pageNo*:int pageSize*:int groupName namespaceId", decode_service_list,
     &nacre_op_naming_list_services, READ, NACRE_SHAPE_JSON, encode_service_list, NULL},
    {"GET", "/v2/ns/service/list", NULL, "pageNo:int pageSize:int groupName namespaceId", decode_service_list,
     &nacre_op_naming_list_services, READ, NACRE_SHAPE_RES, encode_service_list, NULL},
    {"PUT", "/v1/ns/cluster", NULL,
     NACRE_SERVICE_PARAMS " clusterName* checkPort*:int useInstancePort4Check*:bool healthChecker* metadata",
     decode_cluster, &nacre_op_naming_set_checker, WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, nacre_explain_service},
    {"GET", "/v1/ns/health/checkers", NULL, "", NULL, NULL, NACRE_PERMIT_ANYONE, NACRE_SHAPE_JSON, encode_checkers,
     NULL},
    {"GET", "/v1/ns/operator/metrics", NULL, "onlyStatus:bool", decode_metrics, NULL, NACRE_PERMIT_ANYONE,
     NACRE_SHAPE_JSON, encode_metrics, NULL},
    {"GET", "/v1/ns/ops/metrics", NULL, "onlyStatus:bool", decode_metrics, NULL, NACRE_PERMIT_ANYONE, NACRE_SHAPE_JSON,
     encode_metrics, NULL},
    {"GET", "/v2/ns/operator/metrics", NULL, "onlyStatus:bool", decode_metrics, NULL, NACRE_PERMIT_ANYONE,
     NACRE_SHAPE_RES, encode_metrics, NULL},
    {0},
};
