/* The registry's status and counts. */
#include <nacre/address.h>

#include "formats.h"

/* SDKs call this route as their health check, so it counts nothing unless it is asked to. */
static void decode_metrics(nacre_call *call)
{
    if (nacre_param_bool(call, "onlyStatus", true)) {
        call->request.operation = NULL;
    }
}

static void write_counts(nacre_buf *out, const nacre_naming_counts *counts)
{
    nacre_json_uint(out, "serviceCount", counts->services);
    nacre_json_uint(out, "instanceCount", counts->instances);
    nacre_json_uint(out, "subscribeCount", counts->subscriptions);
    nacre_json_uint(out, "clientCount", counts->connections + counts->leases + counts->persistent_instances);
    nacre_json_uint(out, "connectionBasedClientCount", counts->connections);
    nacre_json_uint(out, "ephemeralIpPortClientCount", counts->leases);
    nacre_json_uint(out, "persistentIpPortClientCount", counts->persistent_instances);
    nacre_json_uint(out, "responsibleClientCount", counts->connections + counts->leases);
}

static void encode_metrics(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_text(out, "status", nacre_naming_status(call->api->node));
    if (call->request.operation != NULL) {
        write_counts(out, &reply->naming.counts);
    }
    if (call->request.operation != NULL && nacre_route_generation(call) < 3) {
        nacre_system_load load = nacre_load_of(call->api->env);
        nacre_json_double(out, "cpu", load.cpu);
        nacre_json_double(out, "load", load.load);
        nacre_json_double(out, "mem", load.mem);
    }
    nacre_json_end_object(out);
}

static void encode_greeting(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_json_object(response->body, NULL);
    nacre_json_str(response->body, "msg",
                   nacre_arena_printf(&call->arena, "Nacre's registry is %s; total services: %zu",
                                      nacre_naming_status(call->api->node), reply->naming.counts.services));
    nacre_json_end_object(response->body);
}

static void decode_pushes(nacre_call *call)
{
    call->request.naming.reset = nacre_param_bool(call, "reset", false);
    call->detail = nacre_param_bool(call, "detail", false) ? "detail" : NULL;
}

static void encode_pushes(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_push_counts *pushes = &reply->catalog.pushes;
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_uint(out, "succeed", pushes->acknowledged);
    nacre_json_uint(out, "total", pushes->sent);
    nacre_json_double(out, "ratio", (double)pushes->acknowledged / (double)NACRE_MAX(pushes->sent, 1));
    if (call->detail != NULL) {
        nacre_json_object(out, "detail");
        nacre_json_uint(out, "avgPushCost", pushes->delay_ms_sum / NACRE_MAX(pushes->acknowledged, 1));
        nacre_json_uint(out, "maxPushCost", pushes->delay_ms_max);
        nacre_json_end_object(out);
    }
    nacre_json_bool(out, "reset", call->request.naming.reset);
    nacre_json_end_object(out);
}

static void encode_responsible(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_json_object(response->body, NULL);
    nacre_json_text(response->body, "responsibleServer", nacre_address_print(reply->catalog.member).text);
    nacre_json_end_object(response->body);
}

#define METRICS(path, permission, shape) \
    NACRE_NAMING_ROW("GET", path, "onlyStatus:bool", decode_metrics, count, permission, shape, encode_metrics, NULL)
#define PUSHES(path)                                                                                                 \
    NACRE_NAMING_ROW("GET", path, "detail:bool reset:bool", decode_pushes, count_pushes, ADMIN, JSON, encode_pushes, \
                     NULL)
#define RESPONSIBLE(path, shape)                                                                         \
    NACRE_NAMING_ROW("GET", path, "ip* port*:int", nacre_decode_address, find_responsible, ADMIN, shape, \
                     encode_responsible, NULL)

const nacre_route nacre_naming_status_routes[] = {
    METRICS("/v1/ns/operator/metrics", ANYONE, JSON),
    METRICS("/v1/ns/ops/metrics", ANYONE, JSON),
    METRICS("/v2/ns/operator/metrics", ANYONE, RES),
    METRICS("/v2/ns/ops/metrics", ANYONE, RES),
    METRICS("/v3/admin/ns/ops/metrics", USER, RES),
    NACRE_NAMING_ROW("GET", "/v1/ns/health/server", "", NULL, count, ANYONE, JSON, encode_greeting, NULL),
    PUSHES("/v1/ns/operator/push/state"),
    PUSHES("/v1/ns/ops/push/state"),
    RESPONSIBLE("/v1/ns/operator/distro/client", JSON),
    RESPONSIBLE("/v1/ns/ops/distro/client", JSON),
    RESPONSIBLE("/v3/admin/ns/client/distro", RES),
    {0},
};
