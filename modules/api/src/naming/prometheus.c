/* Prometheus's HTTP service discovery: one target for each instance, unhealthy and disabled ones included. */
#include "formats.h"

/* Prometheus 2 refuses the whole list over one name that is not of letters, digits and `_`, or starts with a digit. */
static nacre_str label_name(nacre_arena *names, nacre_str key)
{
    char *name = nacre_arena_alloc(names, key.size + 1);
    size_t size = 0;
    if (key.size == 0 || (key.data[0] >= '0' && key.data[0] <= '9')) {
        name[size++] = '_';
    }
    for (size_t i = 0; i < key.size; i++, size++) {
        char c = key.data[i];
        name[size] = '_';
        if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) {
            name[size] = c;
        }
    }
    return nacre_str_at(name, size);
}

/* Of keys that come to the same name, the first counts. */
static void write_labels(nacre_buf *out, const nacre_instance *host, uint64_t seed)
{
    nacre_arena names = {0};
    nacre_map taken = {.seed = seed};
    nacre_json_object(out, "labels");
    nacre_json_str(out, "__meta_clusterName", host->cluster);
    nacre_map_put(&taken, NACRE_STR("__meta_clusterName"), &taken);
    for (nacre_str rest = host->metadata, key, value; nacre_metadata_next(&rest, &key, &value);) {
        nacre_str name = label_name(&names, key);
        if (nacre_map_put(&taken, name, &taken) == NULL) {
            nacre_json_key(out, name);
            nacre_json_str(out, NULL, value);
        }
    }
    nacre_json_end_object(out);
    nacre_map_free(&taken);
    nacre_arena_free(&names);
}

static void describe_targets(nacre_request *request, const nacre_service_entry *entry, nacre_buf *out)
{
    nacre_call *call = NACRE_OWNER(request, nacre_call, request);
    for (size_t i = 0; i < entry->view->host_count; i++) {
        const nacre_instance *host = &entry->view->hosts[i];
        nacre_str ip = host->ip;
        if (ip.size > 0 && ip.data[0] != '[' && memchr(ip.data, ':', ip.size) != NULL) {
            ip = nacre_arena_printf(&call->arena, "[%.*s]", NACRE_SHOW(ip));
        }
        nacre_json_object(out, NULL);
        nacre_json_array(out, "targets");
        nacre_write_endpoint(out, NULL, ip, host->port);
        nacre_json_end_array(out);
        write_labels(out, host, call->api->hash_seed);
        nacre_json_end_object(out);
    }
}

static void decode_targets(nacre_call *call)
{
    if (!call->api->prometheus_discovery) {
        nacre_call_refuse(call, NACRE_NOT_FOUND, 0,
                          "service discovery for Prometheus is off; see --prometheus-discovery");
    }
    nacre_service_search *search = nacre_arena_alloc(&call->arena, sizeof *search);
    search->filter.exact.space = nacre_param_text(call, "namespaceId", NULL);
    search->filter.exact.name = nacre_param_text(call, "service", NULL);
    search->describe = describe_targets;
    call->request.naming.search = search;
    call->request.naming.page_size = SIZE_MAX;
}

static void encode_targets(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_json_array(response->body, NULL);
    nacre_buf_add_str(response->body, reply->catalog.described);
    nacre_json_end_array(response->body);
}

#define TARGETS(path, params) \
    NACRE_NAMING_ROW("GET", path, params, decode_targets, search, NAMING_READ, JSON, encode_targets, NULL)

const nacre_route nacre_prometheus_routes[] = {
    TARGETS("/prometheus", ""),
    TARGETS("/prometheus/namespaceId/{namespaceId}", "namespaceId*"),
    TARGETS("/prometheus/namespaceId/{namespaceId}/service/{service}", "namespaceId* service*"),
    {0},
};
