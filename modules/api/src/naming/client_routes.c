/* The registry's clients: who they are, what they register, and what they subscribe to. */
#include "formats.h"

#define ADDRESS_FILTER NACRE_SERVICE_PARAMS " ip port:int"
#define SUBSCRIBER_PARAMS NACRE_SERVICE_PARAMS NACRE_PAGE_PARAMS " aggregation:bool"

static nacre_census_query *begin_query(nacre_call *call, nacre_census_subject subject)
{
    nacre_census_query *query = nacre_arena_alloc(&call->arena, sizeof *query);
    query->subject = subject;
    call->request.naming.census = query;
    return query;
}

static void decode_all(nacre_call *call)
{
    begin_query(call, NACRE_CENSUS_CLIENTS);
}

static void decode_client(nacre_call *call)
{
    begin_query(call, NACRE_CENSUS_CLIENTS)->client_id = nacre_param_text(call, "clientId", NULL);
}

static void decode_published(nacre_call *call)
{
    begin_query(call, NACRE_CENSUS_REGISTRATIONS)->client_id = nacre_param_text(call, "clientId", NULL);
}

static void decode_subscribed(nacre_call *call)
{
    begin_query(call, NACRE_CENSUS_SUBSCRIPTIONS)->client_id = nacre_param_text(call, "clientId", NULL);
}

/* The maintainer client sends "null" for any port. */
static void decode_filter(nacre_call *call, nacre_census_query *query)
{
    nacre_decode_service(call);
    query->ip = nacre_param_text(call, "ip", NULL);
    query->by_port = !nacre_str_is(nacre_param_text(call, "port", "null"), "null");
    query->port = query->by_port ? (uint16_t)nacre_param_int(call, "port", 0, 0, UINT16_MAX) : 0;
}

static void decode_publishers(nacre_call *call)
{
    decode_filter(call, begin_query(call, NACRE_CENSUS_REGISTRATIONS));
}

static void decode_subscribers(nacre_call *call)
{
    decode_filter(call, begin_query(call, NACRE_CENSUS_SUBSCRIPTIONS));
}

static void decode_audience(nacre_call *call)
{
    nacre_decode_service(call);
    nacre_decode_page(call, nacre_route_generation(call) == 1 ? 1000 : 100);
    begin_query(call, NACRE_CENSUS_SUBSCRIPTIONS)->local = !nacre_param_bool(call, "aggregation", true);
}

static nacre_str app_of(const nacre_census_row *row)
{
    return nacre_str_or(row->app, NACRE_STR("unknown"));
}

/* A connection takes its pushes on no port of its own. */
static void write_subscriber_address(nacre_buf *out, const char *key, const nacre_census_row *row)
{
    if (row->connection) {
        nacre_json_str(out, key, row->ip);
    } else {
        nacre_write_endpoint(out, key, row->ip, row->port);
    }
}

static void encode_ids(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_json_array(response->body, NULL);
    for (size_t i = 0; i < reply->catalog.count; i++) {
        nacre_json_str(response->body, NULL, reply->catalog.rows[i].client_id);
    }
    nacre_json_end_array(response->body);
}

static void encode_client(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_census_row *row = reply->catalog.rows;
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_str(out, "clientId", row->client_id);
    nacre_json_bool(out, "ephemeral", !row->persistent);
    nacre_json_uint(out, "lastUpdatedTime", row->updated_ms);
    nacre_json_text(out, "clientType", row->connection ? "connection" : "ipPort");
    if (row->connection) {
        nacre_json_text(out, "connectType", "GRPC");
        nacre_json_str(out, "appName", nacre_str_or(row->app, NACRE_STR("-")));
        nacre_json_str(out, "version", row->agent);
    }
    nacre_json_str(out, "clientIp", row->ip);
    (nacre_route_generation(call) == 3 ? nacre_json_uint : nacre_json_digits)(out, "clientPort", row->port);
    nacre_json_end_object(out);
}

/* Each of these adds members to a row's object. */
typedef void row_writer(nacre_buf *out, const nacre_census_row *row, bool v3);

static void write_publisher(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    nacre_json_str(out, "ip", row->ip);
    nacre_json_uint(out, "port", row->port);
    nacre_json_str(out, v3 ? "clusterName" : "cluster", row->cluster);
}

static void write_subscriber(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    nacre_json_str(out, v3 ? "appName" : "app", app_of(row));
    nacre_json_str(out, "agent", row->agent);
    write_subscriber_address(out, v3 ? "address" : "addr", row);
}

static void write_service_name(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    nacre_json_str(out, v3 ? "namespaceId" : "namespace", row->service.space);
    nacre_json_str(out, v3 ? "groupName" : "group", row->service.group);
    nacre_json_str(out, "serviceName", row->service.name);
}

static void write_published(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    write_service_name(out, row, v3);
    nacre_json_object(out, v3 ? "publisherInfo" : "registeredInstance");
    write_publisher(out, row, v3);
    nacre_json_end_object(out);
    if (v3) {
        nacre_json_null(out, "subscriberInfo");
    }
}

static void write_subscribed(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    write_service_name(out, row, v3);
    nacre_json_object(out, "subscriberInfo");
    write_subscriber(out, row, v3);
    nacre_json_end_object(out);
    if (v3) {
        nacre_json_null(out, "publisherInfo");
    }
}

static void write_publishing_client(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    nacre_json_str(out, "clientId", row->client_id);
    write_publisher(out, row, v3);
}

static void write_subscribing_client(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    nacre_json_str(out, "clientId", row->client_id);
    if (v3) {
        write_subscriber(out, row, v3);
    } else {
        nacre_json_str(out, "ip", row->ip);
        nacre_json_uint(out, "port", row->port);
    }
}

static void encode_rows(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_census_query *query = call->request.naming.census;
    bool registrations = query->subject == NACRE_CENSUS_REGISTRATIONS;
    row_writer *by_client = registrations ? write_published : write_subscribed;
    row_writer *by_service = registrations ? write_publishing_client : write_subscribing_client;
    row_writer *write_row = query->client_id.size > 0 ? by_client : by_service;
    nacre_json_array(response->body, NULL);
    for (size_t i = 0; i < reply->catalog.count; i++) {
        nacre_json_object(response->body, NULL);
        write_row(response->body, &reply->catalog.rows[i], nacre_route_generation(call) == 3);
        nacre_json_end_object(response->body);
    }
    nacre_json_end_array(response->body);
}

static void write_listener(nacre_buf *out, const nacre_census_row *row, bool v3)
{
    nacre_json_object(out, NULL);
    nacre_json_str(out, "ip", row->ip);
    nacre_json_uint(out, "port", row->port);
    nacre_json_str(out, "agent", row->agent);
    nacre_json_str(out, v3 ? "appName" : "app", app_of(row));
    if (v3) {
        write_service_name(out, row, v3);
        nacre_write_endpoint(out, "address", row->ip, row->port);
    } else {
        nacre_json_str(out, "namespaceId", row->service.space);
        nacre_write_grouped_name(out, "serviceName", &row->service);
        nacre_json_str(out, "cluster", row->cluster);
        write_subscriber_address(out, "addrStr", row);
    }
    nacre_json_end_object(out);
}

static void encode_audience(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    bool v3 = nacre_route_generation(call) == 3;
    if (v3) {
        nacre_json_page(out, NULL, reply->catalog.count, call->request.naming.page, call->request.naming.page_size);
    } else {
        nacre_json_object(out, NULL);
        nacre_json_uint(out, "count", reply->catalog.count);
        nacre_json_array(out, "subscribers");
    }
    for (size_t i = 0; i < reply->catalog.count; i++) {
        if (nacre_is_on_page(call, i)) {
            write_listener(out, &reply->catalog.rows[i], v3);
        }
    }
    nacre_json_end_page(out);
}

#define CENSUS(path, params, decode, permission, shape, encode) \
    NACRE_NAMING_ROW("GET", path, params, decode, census, permission, shape, encode, NULL)

/* A client may be in any namespace, so only what is asked of one service is open to that service's readers. */
#define CLIENT_ROUTES(path)                                                                                       \
    CENSUS(path "/list", "", decode_all, ADMIN, RES, encode_ids),                                                 \
        CENSUS(path, "clientId*", decode_client, ADMIN, RES, encode_client),                                      \
        CENSUS(path "/publish/list", "clientId*", decode_published, ADMIN, RES, encode_rows),                     \
        CENSUS(path "/subscribe/list", "clientId*", decode_subscribed, ADMIN, RES, encode_rows),                  \
        CENSUS(path "/service/publisher/list", ADDRESS_FILTER, decode_publishers, NAMING_READ, RES, encode_rows), \
        CENSUS(path "/service/subscriber/list", ADDRESS_FILTER, decode_subscribers, NAMING_READ, RES, encode_rows)

const nacre_route nacre_naming_client_routes[] = {
    CLIENT_ROUTES("/v2/ns/client"),
    CLIENT_ROUTES("/v3/admin/ns/client"),
    CENSUS("/v1/ns/service/subscribers", SUBSCRIBER_PARAMS, decode_audience, NAMING_READ, JSON, encode_audience),
    CENSUS("/v3/admin/ns/service/subscribers", SUBSCRIBER_PARAMS, decode_audience, NAMING_READ, RES, encode_audience),
    CENSUS("/v3/console/ns/service/subscribers", SUBSCRIBER_PARAMS, decode_audience, NAMING_READ, RES, encode_audience),
    {0},
};
