/* Instances over HTTP v1 and v2. */
#include "formats.h"

enum {
    BEAT_ACCEPTED = 10200,
    BEAT_UNKNOWN = 20404 /* on which Java 1.x registers again */
};

#define FIELD_PARAMS " weight:number enabled:bool metadata"
#define REGISTER_PARAMS NACRE_ADDRESS_PARAMS FIELD_PARAMS " healthy:bool ephemeral:bool"
#define BEAT_PARAMS NACRE_SERVICE_PARAMS " ip port:int clusterName beat"

/* The SDKs spell it `enable`. */
static const char *enabled_name(const nacre_call *call)
{
    return nacre_param_text(call, "enabled", NULL).size > 0 ? "enabled" : "enable";
}

static void decode_register(nacre_call *call)
{
    nacre_decode_address(call);
    nacre_instance *instance = &call->request.naming.instance;
    instance->weight = nacre_param_weight(call);
    instance->healthy = nacre_param_bool(call, "healthy", true);
    instance->enabled = nacre_param_bool(call, enabled_name(call), true);
    instance->metadata = nacre_param_metadata(call, NACRE_CODE_INSTANCE_METADATA);
}

static void decode_put(nacre_call *call)
{
    decode_register(call);
    const nacre_instance *sent = &call->request.naming.instance;
    call->request.naming.override = (nacre_override){
        .ip = sent->ip,
        .port = sent->port,
        .cluster = sent->cluster,
        .sets_weight = true,
        .weight = sent->weight,
        .sets_enabled = true,
        .enabled = sent->enabled,
        .metadata = sent->metadata,
    };
}

static void decode_patch(nacre_call *call)
{
    decode_put(call);
    call->request.naming.override.sets_weight = nacre_param_text(call, "weight", NULL).size > 0;
    call->request.naming.override.sets_enabled = nacre_param_text(call, enabled_name(call), NULL).size > 0;
}

static void encode_instance(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_service_name *service = &call->request.naming.service;
    const nacre_instance *instance = reply->naming.instance;
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_write_grouped_name(out, call->route->shape == NACRE_SHAPE_RES ? "serviceName" : "service", service);
    nacre_json_str(out, "ip", instance->ip);
    nacre_json_uint(out, "port", instance->port);
    nacre_json_str(out, "clusterName", instance->cluster);
    nacre_json_double(out, "weight", instance->weight);
    nacre_json_bool(out, "healthy", instance->healthy);
    nacre_write_instance_id(out, service, instance);
    nacre_write_metadata(out, "metadata", instance->metadata);
    nacre_json_end_object(out);
}

/* Others send `udpPort` without listening on it. */
static bool takes_datagrams(nacre_call *call)
{
    static const char *const agents[] = {"Nacos-Java-Client", "Nacos-Go-Client", "Nacos-C-Client", "Nacos-DNS",
                                         "Nacos-CSharp-Client"};
    for (size_t i = 0; i < NACRE_COUNT(agents); i++) {
        if (nacre_str_starts_with(nacre_call_header(call, "User-Agent"), nacre_str_of(agents[i])) ||
            nacre_str_starts_with(nacre_call_header(call, "Client-Version"), nacre_str_of(agents[i]))) {
            return true;
        }
    }
    return false;
}

static void decode_list(nacre_call *call, const char *clusters, const char *client_ip, const char *udp_port)
{
    nacre_decode_service(call);
    nacre_naming_request *query = &call->request.naming;
    query->clusters = nacre_param_text(call, clusters, NULL);
    query->selection = nacre_param_bool(call, "healthyOnly", false) ? NACRE_SELECT_HEALTHY : NACRE_SELECT_ENABLED;
    int64_t port = nacre_param_int(call, udp_port, 0, -1, UINT16_MAX);
    if (port > 0 && takes_datagrams(call)) {
        nacre_str host = nacre_str_or(nacre_param_text(call, client_ip, NULL), call->request.client_ip);
        query->push_to = (nacre_address){host, (uint16_t)port};
    }
}

static void decode_list_v1(nacre_call *call)
{
    decode_list(call, "clusters", "clientIP", "udpPort");
}

static void decode_list_v2(nacre_call *call)
{
    decode_list(call, "clusterName", "ip", "port");
}

static void encode_list(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_write_service_info(response->body, NULL, &reply->naming.list, NACRE_LIST_HTTP);
}

static void decode_beat(nacre_call *call)
{
    nacre_decode_address(call);
    nacre_str text = nacre_param_text(call, "beat", NULL);
    if (text.size == 0) {
        return;
    }
    const json_t *beat = nacre_call_json(call, text, "'beat'");
    if (!json_is_object(beat)) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "'beat' must be a JSON object");
    }
    nacre_instance *instance = &call->request.naming.instance;
    instance->ip = nacre_str_or(nacre_field_str(call, beat, "ip"), instance->ip);
    instance->port = nacre_field_port(call, beat, "port", instance->port);
    instance->cluster = nacre_str_or(nacre_field_str(call, beat, "cluster"), instance->cluster);
    instance->weight = nacre_field_double(call, beat, "weight", 1);
    instance->metadata = nacre_field_metadata(call, nacre_field_object(call, beat, "metadata"));
    instance->healthy = true;
    instance->enabled = true;
    call->request.naming.full_beat = true;
}

static void encode_beat(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_json_object(response->body, NULL);
    nacre_json_uint(response->body, "clientBeatInterval", reply->naming.beat_interval_ms);
    nacre_json_uint(response->body, "code", reply->naming.known ? BEAT_ACCEPTED : BEAT_UNKNOWN);
    nacre_json_bool(response->body, "lightBeatEnabled", true);
    nacre_json_end_object(response->body);
}

static void decode_health(nacre_call *call)
{
    nacre_decode_address(call);
    const char *name = nacre_param_text(call, "healthy", NULL).size > 0 ? "healthy" : "valid";
    if (nacre_param_text(call, name, NULL).size == 0) {
        nacre_call_refuse(call, NACRE_MISSING, 0, "required parameter 'healthy' is missing or blank");
    }
    call->request.naming.instance.healthy = nacre_param_bool(call, name, true);
}

static bool explain_health(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    response->code = reply->status == NACRE_ILLEGAL ? NACRE_CODE_HEALTH_CHECK_RUNS : response->code;
    return false;
}

#define READ NACRE_PERMIT_NAMING_READ
#define WRITE NACRE_PERMIT_NAMING_WRITE

const nacre_route nacre_instance_routes[] = {
    {"POST", "/v1/ns/instance", NULL, REGISTER_PARAMS, decode_register, &nacre_op_naming_register, WRITE,
     NACRE_SHAPE_TEXT, nacre_encode_ok, NULL},
    {"POST", "/v2/ns/instance", NULL, REGISTER_PARAMS, decode_register, &nacre_op_naming_register, WRITE,
     NACRE_SHAPE_RES, nacre_encode_ok, NULL},
    {"DELETE", "/v1/ns/instance", NULL, NACRE_ADDRESS_PARAMS " ephemeral:bool", nacre_decode_address,
     &nacre_op_naming_deregister, WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, NULL},
    {"DELETE", "/v2/ns/instance", NULL, NACRE_ADDRESS_PARAMS " ephemeral:bool", nacre_decode_address,
     &nacre_op_naming_deregister, WRITE, NACRE_SHAPE_RES, nacre_encode_ok, NULL},
    {"PUT", "/v1/ns/instance", NULL, NACRE_ADDRESS_PARAMS FIELD_PARAMS, decode_put, &nacre_op_naming_put_override,
     WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, nacre_explain_service},
    {"PUT", "/v2/ns/instance", NULL, NACRE_ADDRESS_PARAMS FIELD_PARAMS, decode_put, &nacre_op_naming_put_override,
     WRITE, NACRE_SHAPE_RES, nacre_encode_ok, nacre_explain_service},
    {"PATCH", "/v1/ns/instance", NULL, NACRE_ADDRESS_PARAMS FIELD_PARAMS, decode_patch, &nacre_op_naming_patch_override,
     WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, NULL},
    {"PATCH", "/v2/ns/instance", NULL, NACRE_ADDRESS_PARAMS FIELD_PARAMS, decode_patch, &nacre_op_naming_patch_override,
     WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, NULL},
    {"GET", "/v1/ns/instance", NULL, NACRE_ADDRESS_PARAMS, nacre_decode_address, &nacre_op_naming_get_instance, READ,
     NACRE_SHAPE_JSON, encode_instance, NULL},
    {"GET", "/v2/ns/instance", NULL, NACRE_ADDRESS_PARAMS, nacre_decode_address, &nacre_op_naming_get_instance, READ,
     NACRE_SHAPE_RES, encode_instance, NULL},
    {"GET", "/v1/ns/instance/list", NULL, NACRE_SERVICE_PARAMS " clusters healthyOnly:bool clientIP udpPort:int",
     decode_list_v1, &nacre_op_naming_query, READ, NACRE_SHAPE_JSON, encode_list, NULL},
    {"GET", "/v2/ns/instance/list", NULL, NACRE_SERVICE_PARAMS " clusterName healthyOnly:bool ip port:int",
     decode_list_v2, &nacre_op_naming_query, READ, NACRE_SHAPE_RES, encode_list, NULL},
    {"PUT", "/v1/ns/instance/beat", NULL, BEAT_PARAMS, decode_beat, &nacre_op_naming_beat, WRITE, NACRE_SHAPE_JSON,
     encode_beat, NULL},
    {"PUT", "/v2/ns/instance/beat", NULL, BEAT_PARAMS, decode_beat, &nacre_op_naming_beat, WRITE, NACRE_SHAPE_JSON,
     encode_beat, NULL},
    {"PUT", "/v1/ns/health", NULL, NACRE_ADDRESS_PARAMS " healthy:bool", decode_health, &nacre_op_naming_set_health,
     WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, NULL},
    {"PUT", "/v1/ns/health/instance", NULL, NACRE_ADDRESS_PARAMS " healthy:bool", decode_health,
     &nacre_op_naming_set_health, WRITE, NACRE_SHAPE_TEXT, nacre_encode_ok, NULL},
    {"PUT", "/v2/ns/health/instance", NULL, NACRE_ADDRESS_PARAMS " healthy:bool", decode_health,
     &nacre_op_naming_set_health, WRITE, NACRE_SHAPE_RES, nacre_encode_ok, explain_health},
    {0},
};
