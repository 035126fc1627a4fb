/* Lists of services, and operators' lists of one service's instances. */
#include "formats.h"

#define SEARCH_PARAMS "namespaceId serviceNameParam groupNameParam withInstances:bool" NACRE_PAGE_PARAMS

static void decode_names(nacre_call *call)
{
    nacre_decode_service(call);
    nacre_decode_page(call, 20);
}

static void encode_names(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_json_object(response->body, NULL);
    nacre_write_names(response->body, call->route->shape == NACRE_SHAPE_RES ? "services" : "doms", &reply->naming);
    nacre_json_end_object(response->body);
}

/* Searches */

/* A pattern for texts that hold `part`. Nacos takes a regular expression, of which `.*` is what people use. */
static nacre_str containing(nacre_call *call, nacre_str part)
{
    char *pattern = nacre_arena_alloc(&call->arena, part.size + 2);
    size_t size = 0;
    pattern[size++] = '*';
    for (size_t i = 0; i < part.size; i++) {
        if (part.data[i] != '.' || i + 1 == part.size || part.data[i + 1] != '*') {
            pattern[size++] = part.data[i];
        }
    }
    pattern[size++] = '*';
    return nacre_str_at(pattern, size);
}

static void describe_summary(nacre_request *request, const nacre_service_entry *entry, nacre_buf *out)
{
    const nacre_view *view = entry->view;
    nacre_map clusters = {.seed = NACRE_OWNER(request, nacre_call, request)->api->hash_seed};
    size_t healthy = 0;
    for (size_t i = 0; i < view->host_count; i++) {
        healthy += view->hosts[i].healthy;
        nacre_map_put(&clusters, view->hosts[i].cluster, &clusters);
    }
    bool triggered = view->host_count > 0 && (double)healthy / (double)view->host_count <= entry->settings->threshold;
    nacre_json_object(out, NULL);
    nacre_json_str(out, "name", view->service.name);
    nacre_json_str(out, "groupName", view->service.group);
    nacre_json_uint(out, "clusterCount", clusters.count);
    nacre_json_uint(out, "ipCount", view->host_count);
    nacre_json_uint(out, "healthyInstanceCount", healthy);
    nacre_json_text(out, "triggerFlag", triggered ? "true" : "false");
    nacre_json_end_object(out);
    nacre_map_free(&clusters);
}

static void describe_detail(nacre_request *request, const nacre_service_entry *entry, nacre_buf *out)
{
    nacre_write_service(out, entry, nacre_route_generation(NACRE_OWNER(request, nacre_call, request)), true);
}

static void decode_search(nacre_call *call)
{
    nacre_service_search *search = nacre_arena_alloc(&call->arena, sizeof *search);
    nacre_str group = containing(call, nacre_param_text(call, "groupNameParam", NULL));
    nacre_str name = containing(call, nacre_param_text(call, "serviceNameParam", NULL));
    search->filter.exact.space = nacre_param_text(call, "namespaceId", "public");
    search->filter.pattern = nacre_arena_printf(&call->arena, "%.*s@@%.*s", NACRE_SHOW(group), NACRE_SHOW(name));
    bool detailed = nacre_param_bool(call, "withInstances", false);
    search->describe = detailed ? describe_detail : describe_summary;
    const char *occupied = nacre_route_generation(call) == 3 ? "ignoreEmptyService" : "hasIpCount";
    search->occupied = nacre_param_bool(call, occupied, false) && !detailed;
    call->request.naming.search = search;
    nacre_decode_page(call, 100);
}

static void encode_search_v1(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    bool bare = call->request.naming.search->describe == describe_detail;
    if (!bare) {
        nacre_json_object(out, NULL);
        nacre_json_uint(out, "count", reply->catalog.total);
    }
    nacre_json_array(out, bare ? NULL : "serviceList");
    nacre_buf_add_str(out, reply->catalog.described);
    nacre_json_end_array(out);
    if (!bare) {
        nacre_json_end_object(out);
    }
}

static void encode_search_v3(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_naming_request *asked = &call->request.naming;
    nacre_json_page(response->body, NULL, reply->catalog.total, asked->page, asked->page_size);
    nacre_buf_add_str(response->body, reply->catalog.described);
    nacre_json_end_page(response->body);
}

/* Services come in the order of their namespaces. The last namespace's array is left open. */
static void describe_name(nacre_request *request, const nacre_service_entry *entry, nacre_buf *out)
{
    nacre_call *call = NACRE_OWNER(request, nacre_call, request);
    nacre_str *last_space = &request->naming.service.space;
    if (!nacre_str_equal(*last_space, entry->view->service.space)) {
        if (last_space->size > 0) {
            nacre_json_end_array(out);
        }
        *last_space = nacre_arena_copy(&call->arena, entry->view->service.space);
        nacre_json_key(out, *last_space);
        nacre_json_array(out, NULL);
    }
    nacre_write_grouped_name(out, NULL, &entry->view->service);
}

static void decode_name_search(nacre_call *call)
{
    nacre_service_search *search = nacre_arena_alloc(&call->arena, sizeof *search);
    search->filter.exact.space = nacre_param_text(call, "namespaceId", NULL);
    search->filter.pattern = containing(call, nacre_param_text(call, "expr", NULL));
    search->describe = describe_name;
    call->request.naming.search = search;
    call->request.naming.page_size = SIZE_MAX;
}

static void encode_name_search(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    nacre_str space = call->request.naming.search->filter.exact.space;
    nacre_json_object(out, NULL);
    nacre_json_uint(out, "count", reply->catalog.total);
    nacre_json_object(out, "META-INF/services");
    if (reply->catalog.total > 0) {
        nacre_buf_add_str(out, reply->catalog.described);
        nacre_json_end_array(out);
    } else if (space.size > 0) {
        nacre_json_key(out, space);
        nacre_json_raw(out, NULL, NACRE_STR("[]"));
    }
    nacre_json_end_object(out);
    nacre_json_end_object(out);
}

/* Instances */

/* Whether to list the hosts for which a flag is false, and those for which it is true. */
typedef struct host_filter {
    bool by_health[2];
    bool by_enabled[2];
} host_filter;

static host_filter *decode_hosts(nacre_call *call)
{
    nacre_decode_service(call);
    nacre_decode_page(call, 100);
    host_filter *filter = nacre_arena_alloc(&call->arena, sizeof *filter);
    *filter = (host_filter){{true, true}, {true, true}};
    call->detail = filter;
    call->request.naming.selection = NACRE_SELECT_ALL;
    return filter;
}

static void decode_cluster_hosts(nacre_call *call)
{
    decode_hosts(call)->by_health[false] = !nacre_param_bool(call, "healthyOnly", false);
    call->request.naming.clusters = nacre_param_text(call, "clusterName", "DEFAULT");
}

/* Here alone, `healthyOnly=false` asks for the unhealthy ones. */
static void decode_hosts_v2(nacre_call *call)
{
    *decode_hosts(call) = (host_filter){
        {!nacre_param_bool(call, "healthyOnly", false), nacre_param_bool(call, "healthyOnly", true)},
        {!nacre_param_bool(call, "enabledOnly", false), nacre_param_bool(call, "enabledOnly", true)},
    };
}

static bool passes(const nacre_call *call, const nacre_instance *host)
{
    const host_filter *filter = call->detail;
    return filter->by_health[host->healthy] && filter->by_enabled[host->enabled];
}

static size_t count_hosts(const nacre_call *call, const nacre_view *view)
{
    size_t count = 0;
    for (size_t i = 0; i < view->host_count; i++) {
        count += passes(call, &view->hosts[i]);
    }
    return count;
}

static void write_page_of_hosts(nacre_buf *out, const nacre_call *call, const nacre_view *view)
{
    const nacre_instance **hosts = nacre_hosts_in_order(view);
    size_t position = 0;
    for (const nacre_instance **host = hosts; *host != NULL; host++) {
        if (passes(call, *host) && nacre_is_on_page(call, position++)) {
            nacre_write_instance(out, NULL, &view->service, *host);
        }
    }
    free(hosts);
}

static void encode_counted_hosts(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_uint(out, "count", count_hosts(call, reply->naming.list.view));
    nacre_json_array(out, nacre_route_generation(call) == 1 ? "list" : "instances");
    write_page_of_hosts(out, call, reply->naming.list.view);
    nacre_json_end_array(out);
    nacre_json_end_object(out);
}

static void encode_host_page(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_naming_request *asked = &call->request.naming;
    nacre_json_page(response->body, NULL, count_hosts(call, reply->naming.list.view), asked->page, asked->page_size);
    write_page_of_hosts(response->body, call, reply->naming.list.view);
    nacre_json_end_page(response->body);
}

static void decode_all_hosts(nacre_call *call)
{
    decode_cluster_hosts(call);
    call->request.naming.page = 1;
    call->request.naming.page_size = SIZE_MAX;
}

static void encode_all_hosts(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_json_array(response->body, NULL);
    write_page_of_hosts(response->body, call, reply->naming.list.view);
    nacre_json_end_array(response->body);
}

static void decode_statuses(nacre_call *call)
{
    nacre_service_name *service = &call->request.naming.service;
    nacre_str key = nacre_param_text(call, "key", NULL);
    nacre_str space;
    nacre_str grouped;
    if (nacre_str_cut(key, NACRE_STR("##"), &space, &grouped)) {
        service->space = space;
        key = grouped;
    }
    if (!nacre_str_cut(key, NACRE_STR("@@"), &service->group, &service->name) || service->name.size == 0) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "'key' must be group@@name, or namespace##group@@name");
    }
    call->request.naming.selection = NACRE_SELECT_ALL;
}

static void encode_statuses(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_view *view = reply->naming.list.view;
    nacre_json_object(response->body, NULL);
    nacre_json_array(response->body, "ips");
    for (const nacre_instance *host = view->hosts; host != NULL && host < view->hosts + view->host_count; host++) {
        nacre_json_str(response->body, NULL,
                       nacre_arena_printf(&call->arena, "%.*s:%u_%s", NACRE_SHOW(host->ip), host->port,
                                          host->healthy ? "true" : "false"));
    }
    nacre_json_end_array(response->body);
    nacre_json_end_object(response->body);
}

#define GET(path, params, decode, operation, shape, encode) \
    NACRE_NAMING_GET(path, params, decode, operation, shape, encode, NULL)
#define SEARCH_V3(path) \
    GET(path, SEARCH_PARAMS " ignoreEmptyService:bool", decode_search, search, RES, encode_search_v3)

const nacre_route nacre_service_catalog_routes[] = {
    GET("/v1/ns/service/list", "pageNo*:int pageSize*:int groupName namespaceId", decode_names, list_services, JSON,
        encode_names),
    GET("/v2/ns/service/list", "groupName namespaceId" NACRE_PAGE_PARAMS, decode_names, list_services, RES,
        encode_names),
    GET("/v1/ns/service/names", "namespaceId expr", decode_name_search, search, JSON, encode_name_search),
    GET("/v1/ns/catalog/services", SEARCH_PARAMS " hasIpCount:bool", decode_search, search, JSON, encode_search_v1),
    SEARCH_V3("/v3/admin/ns/service/list"),
    SEARCH_V3("/v3/console/ns/service/list"),
    GET("/v1/ns/catalog/instances", NACRE_SERVICE_PARAMS " clusterName* pageNo*:int pageSize*:int",
        decode_cluster_hosts, get_service, JSON, encode_counted_hosts),
    GET("/v2/ns/catalog/instances", NACRE_SERVICE_PARAMS " healthyOnly:bool enabledOnly:bool pageNo*:int pageSize*:int",
        decode_hosts_v2, query, RES, encode_counted_hosts),
    GET("/v3/admin/ns/instance/list", NACRE_SERVICE_PARAMS " clusterName healthyOnly:bool", decode_all_hosts,
        get_service, RES, encode_all_hosts),
    GET("/v3/console/ns/instance/list", NACRE_SERVICE_PARAMS " clusterName healthyOnly:bool" NACRE_PAGE_PARAMS,
        decode_cluster_hosts, get_service, RES, encode_host_page),
    GET("/v1/ns/instance/statuses", "key*", decode_statuses, query, JSON, encode_statuses),
    GET("/v2/ns/instance/statuses/{key}", "key*", decode_statuses, query, JSON, encode_statuses),
    {0},
};
