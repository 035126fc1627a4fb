/* A client's call in each spelling. */
#include <inttypes.h>

#include "registry/model.h"

enum {
    BEAT_ACCEPTED = 10200
};

/* The list of a reply or a push lies in `registry->scratch`. */
static void answer(sim_client *client, bool done)
{
    if (done && client->purpose == SIM_SUBSCRIBE) {
        client->listed(client, &client->registry->scratch);
    }
    sim_client_on_answer(client, done);
}

/* ---- Typed ---- */

static void on_typed_reply(void *context, const nacre_reply *reply)
{
    sim_client *client = context;
    if (reply->status == NACRE_OK && client->purpose == SIM_SUBSCRIBE) {
        sim_listing_of_view(&client->registry->scratch, &reply->naming.list);
    } else if (reply->status == NACRE_OK && client->purpose == SIM_BEAT) {
        client->known = reply->naming.known;
        client->interval_ms = reply->naming.beat_interval_ms;
    }
    answer(client, reply->status == NACRE_OK);
}

static void on_typed_push(void *context, const nacre_push *push)
{
    sim_client *client = context;
    sim_listing *listing = push->kind == NACRE_PUSH_SERVICE ? &client->registry->scratch : NULL;
    if (listing != NULL) {
        sim_listing_of_view(listing, &push->naming);
    }
    sim_client_on_push(client, push->id, listing, push->kind == NACRE_PUSH_RESET);
}

static void send_typed(sim_client *client, const sim_service *service, const sim_instance *instance)
{
    const nacre_operation *const operations[] = {
        [SIM_REGISTER] = &nacre_op_naming_register,
        [SIM_DEREGISTER] = &nacre_op_naming_deregister,
        [SIM_BEAT] = &nacre_op_naming_beat,
        [SIM_SUBSCRIBE] = sim_client_has_session(client) ? &nacre_op_naming_subscribe : &nacre_op_naming_query,
    };
    nacre_arena *arena = NULL;
    nacre_request *request = sim_typed_prepare(client->typed, operations[client->purpose], &arena);
    request->naming.service.name = service->name;
    if (instance != NULL) {
        request->naming.instance = (nacre_instance){.ip = NACRE_STR(SIM_INSTANCE_IP),
                                                    .port = instance->port,
                                                    .weight = (double)instance->version,
                                                    .healthy = true,
                                                    .enabled = true,
                                                    .ephemeral = client->dialect != SIM_PERSISTENT};
    }
    sim_typed_send(client->typed);
}

/* ---- HTTP ---- */

static void on_http_response(void *context, const sim_http_response *response)
{
    sim_client *client = context;
    json_t *body = json_loadb(response->body.data, response->body.size, 0, NULL);
    sim_listing_of_json(&client->registry->scratch, body);
    client->known = json_integer_value(json_object_get(body, "code")) == BEAT_ACCEPTED;
    client->interval_ms = (uint64_t)json_integer_value(json_object_get(body, "clientBeatInterval"));
    json_decref(body);
    answer(client, response->status == 200);
}

static void send_http(sim_client *client, const sim_service *service, const sim_instance *instance)
{
    static const char *const routes[][2] = {
        [SIM_REGISTER] = {"POST", "/nacos/v1/ns/instance"},
        [SIM_DEREGISTER] = {"DELETE", "/nacos/v1/ns/instance"},
        [SIM_BEAT] = {"PUT", "/nacos/v1/ns/instance/beat"},
        [SIM_SUBSCRIBE] = {"GET", "/nacos/v1/ns/instance/list"},
    };
    nacre_buf form = {0};
    sim_form_add(&form, "serviceName", service->name);
    if (instance != NULL) {
        nacre_buf_printf(&form, "&ip=" SIM_INSTANCE_IP "&port=%u&weight=%" PRIu64, instance->port, instance->version);
    }
    sim_http_send(client->http, routes[client->purpose][0], routes[client->purpose][1], (nacre_str){0},
                  nacre_buf_str(&form));
    nacre_buf_free(&form);
}

/* ---- gRPC ---- */

static void on_grpc_response(void *context, nacre_str type, const json_t *body)
{
    (void)type;
    sim_client *client = context;
    sim_listing_of_json(&client->registry->scratch, json_object_get(body, "serviceInfo"));
    answer(client, json_is_true(json_object_get(body, "success")));
}

static void on_grpc_push(void *context, nacre_str type, uint64_t id, const json_t *body)
{
    sim_client *client = context;
    sim_listing *listing = nacre_str_is(type, "NotifySubscriberRequest") ? &client->registry->scratch : NULL;
    if (listing != NULL) {
        sim_listing_of_json(listing, json_object_get(body, "serviceInfo"));
    }
    sim_client_on_push(client, id, listing, nacre_str_is(type, "ConnectResetRequest"));
}

static void send_grpc(sim_client *client, const sim_service *service, const sim_instance *instance)
{
    if (instance == NULL) {
        sim_grpc_send(client->grpc, "SubscribeServiceRequest",
                      json_pack("{s:s, s:b}", "serviceName", service->name.data, "subscribe", 1));
        return;
    }
    const char *type = client->purpose == SIM_REGISTER ? "registerInstance" : "deregisterInstance";
    sim_grpc_send(client->grpc, "InstanceRequest",
                  json_pack("{s:s, s:s, s:{s:s, s:i, s:I}}", "serviceName", service->name.data, "type", type,
                            "instance", "ip", SIM_INSTANCE_IP, "port", instance->port, "weight",
                            (json_int_t)instance->version));
}

/* ---- All four ---- */

bool sim_dialect_connect(sim_client *client, sim_member *member)
{
    static const sim_typed_events typed = {on_typed_reply, on_typed_push, sim_client_on_closed};
    static const sim_http_events http = {on_http_response, sim_client_on_closed};
    static const sim_grpc_events grpc = {on_grpc_response, on_grpc_push, sim_client_on_closed};
    if (member->node == NULL) {
        return false;
    }
    if (client->dialect == SIM_HTTP_1X) {
        client->http = sim_http_open(member, &http, client);
    } else if (client->dialect == SIM_GRPC_2X) {
        client->grpc = sim_grpc_open(member, "naming", SIM_INSTANCE_IP, &grpc, client);
    } else {
        const char *module = sim_client_has_session(client) ? "naming" : NULL;
        client->typed = sim_typed_open(member, module, SIM_INSTANCE_IP, &typed, client);
    }
    return true;
}

void sim_dialect_send(sim_client *client, const sim_service *service, const sim_instance *instance)
{
    (client->dialect == SIM_HTTP_1X   ? send_http
     : client->dialect == SIM_GRPC_2X ? send_grpc
                                      : send_typed)(client, service, instance);
}

void sim_dialect_acknowledge(sim_client *client, uint64_t push_id)
{
    if (client->dialect == SIM_GRPC_2X) {
        sim_grpc_acknowledge(client->grpc, push_id);
    } else {
        sim_typed_acknowledge(client->typed, push_id);
    }
}

void sim_dialect_close(sim_client *client)
{
    if (client->dialect == SIM_HTTP_1X) {
        sim_http_close(client->http);
    } else if (client->dialect == SIM_GRPC_2X) {
        sim_grpc_close(client->grpc);
    } else {
        sim_typed_close(client->typed);
    }
}
