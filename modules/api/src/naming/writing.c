#include <stdio.h>

#include <nacre/hash.h>
#include <nacre/health.h>

#include "formats.h"

void nacre_write_grouped_name(nacre_buf *out, const char *key, const nacre_service_name *service)
{
    nacre_json_joined(out, key, (nacre_str[]){service->group, NACRE_STR("@@"), service->name}, 3);
}

void nacre_write_endpoint(nacre_buf *out, const char *key, nacre_str ip, uint16_t port)
{
    char digits[sizeof ":65535"];
    (void)snprintf(digits, sizeof digits, ":%u", port);
    nacre_json_joined(out, key, (nacre_str[]){ip, nacre_str_of(digits)}, 2);
}

void nacre_write_metadata(nacre_buf *out, const char *key, nacre_str metadata)
{
    nacre_json_object(out, key);
    for (nacre_str name, value; nacre_metadata_next(&metadata, &name, &value);) {
        nacre_json_key(out, name);
        nacre_json_str(out, NULL, value);
    }
    nacre_json_end_object(out);
}

static nacre_str id_generator(const nacre_instance *instance)
{
    nacre_str generator;
    nacre_metadata_get(instance->metadata, NACRE_STR("preserved.instance.id.generator"), &generator);
    return generator;
}

/* Writes "#port#" at the end of `room`. */
static nacre_str port_between_hashes(char room[static 7], unsigned port)
{
    char *start = room + 6;
    *start = '#';
    do {
        *--start = (char)('0' + port % 10);
        port /= 10;
    } while (port > 0);
    *--start = '#';
    return nacre_str_at(start, (size_t)(room + 7 - start));
}

void nacre_write_instance_id(nacre_buf *out, const nacre_service_name *service, const nacre_instance *instance)
{
    if (instance->id.size > 0) {
        nacre_json_str(out, "instanceId", instance->id);
        return;
    }
    char room[7];
    nacre_str parts[] = {instance->ip,      port_between_hashes(room, instance->port),
                         instance->cluster, NACRE_STR("#"),
                         service->group,    NACRE_STR("@@"),
                         service->name};
    if (!nacre_str_is(id_generator(instance), "snowflake")) {
        nacre_json_joined(out, "instanceId", parts, NACRE_COUNT(parts));
        return;
    }
    /* A hash is the same on every member and after every restart, with nothing to store. */
    uint64_t number = 0;
    for (size_t i = 0; i < NACRE_COUNT(parts); i++) {
        number = nacre_hash(number, parts[i]);
    }
    nacre_json_digits(out, "instanceId", number >> 1);
}

void nacre_write_instance(nacre_buf *out, const char *key, const nacre_service_name *service,
                          const nacre_instance *instance)
{
    nacre_json_object(out, key);
    nacre_write_instance_id(out, service, instance);
    nacre_json_str(out, "ip", instance->ip);
    nacre_json_uint(out, "port", instance->port);
    nacre_json_double(out, "weight", instance->weight);
    nacre_json_bool(out, "healthy", instance->healthy);
    nacre_json_bool(out, "enabled", instance->enabled);
    nacre_json_bool(out, "ephemeral", instance->ephemeral);
    nacre_json_str(out, "clusterName", instance->cluster);
    nacre_write_grouped_name(out, "serviceName", service);
    nacre_write_metadata(out, "metadata", instance->metadata);
    nacre_lease_terms terms = nacre_lease_terms_from(nacre_lease_default_terms(), instance->metadata);
    nacre_json_uint(out, "instanceHeartBeatInterval", terms.beat_interval_ms);
    nacre_json_uint(out, "instanceHeartBeatTimeOut", terms.unhealthy_after_ms);
    nacre_json_uint(out, "ipDeleteTimeout", terms.remove_after_ms);
    nacre_str generator = instance->metadata.size == 0 ? NACRE_STR("simple") : id_generator(instance);
    if (generator.size > 0) {
        nacre_json_str(out, "instanceIdGenerator", generator);
    }
    nacre_json_end_object(out);
}

void nacre_write_hosts(nacre_buf *out, const char *key, nacre_view *view)
{
    if (view->encoded == NULL) {
        nacre_buf hosts = {0};
        nacre_json_array(&hosts, NULL);
        for (size_t i = 0; i < view->host_count; i++) {
            nacre_write_instance(&hosts, NULL, &view->service, &view->hosts[i]);
        }
        nacre_json_end_array(&hosts);
        view->encoded = nacre_bytes_copy(nacre_buf_str(&hosts));
        nacre_buf_free(&hosts);
    }
    nacre_json_raw(out, key, nacre_bytes_str(view->encoded));
}

void nacre_write_service_info(nacre_buf *out, const char *key, const nacre_naming_push *list,
                              nacre_list_dialect dialect)
{
    nacre_view *view = list->view;
    nacre_json_object(out, key);
    if (dialect == NACRE_LIST_GRPC) {
        nacre_json_str(out, "name", view->service.name);
    } else {
        nacre_write_grouped_name(out, "name", &view->service);
    }
    if (dialect != NACRE_LIST_UDP) {
        nacre_json_str(out, "groupName", view->service.group);
    }
    nacre_json_str(out, "clusters", view->clusters);
    nacre_json_uint(out, "cacheMillis", list->poll_interval_ms);
    nacre_write_hosts(out, "hosts", view);
    nacre_json_uint(out, "lastRefTime", list->reference_ms);
    nacre_json_text(out, "checksum", "");
    nacre_json_bool(out, "allIPs", false);
    nacre_json_bool(out, "reachProtectionThreshold", view->protecting);
    nacre_json_bool(out, "valid", true);
    nacre_json_end_object(out);
}

void nacre_write_names(nacre_buf *out, const char *key, const nacre_naming_reply *reply)
{
    nacre_json_uint(out, "count", reply->total);
    nacre_json_array(out, key);
    for (size_t i = 0; i < reply->name_count; i++) {
        nacre_json_str(out, NULL, reply->names[i]);
    }
    nacre_json_end_array(out);
}

void nacre_write_checker(nacre_buf *out, const char *key, const nacre_checker *checker)
{
    nacre_json_object(out, key);
    if (checker->type == NACRE_CHECKER_HTTP) {
        nacre_json_text(out, "type", "HTTP");
        nacre_json_str(out, "path", checker->path);
        nacre_json_str(out, "headers", checker->headers);
        nacre_json_uint(out, "expectedResponseCode", checker->expected_status);
    } else {
        nacre_json_text(out, "type", checker->type == NACRE_CHECKER_TCP ? "TCP" : "NONE");
    }
    nacre_json_end_object(out);
}

void nacre_write_selector(nacre_buf *out, const char *key, nacre_str selector)
{
    nacre_json_object(out, key);
    nacre_json_text(out, "type", selector.size > 0 ? "label" : "none");
    nacre_json_text(out, "contextType", selector.size > 0 ? "CMDB" : "NONE");
    if (selector.size > 0) {
        nacre_json_str(out, "expression", selector);
    }
    nacre_json_end_object(out);
}

static int compare_hosts(const void *left, const void *right)
{
    const nacre_instance *a = *(const nacre_instance *const *)left;
    const nacre_instance *b = *(const nacre_instance *const *)right;
    int order = nacre_str_compare(a->cluster, b->cluster);
    order = order != 0 ? order : nacre_str_compare(a->ip, b->ip);
    order = order != 0 ? order : a->port - b->port;
    return order != 0 ? order : (a > b) - (a < b);
}

const nacre_instance **nacre_hosts_in_order(const nacre_view *view)
{
    const nacre_instance **hosts = nacre_alloc((view->host_count + 1) * sizeof *hosts);
    for (size_t i = 0; i < view->host_count; i++) {
        hosts[i] = &view->hosts[i];
    }
    qsort(hosts, view->host_count, sizeof *hosts, compare_hosts);
    return hosts;
}

const nacre_instance **nacre_next_cluster(const nacre_instance **hosts)
{
    nacre_str cluster = hosts[0]->cluster;
    while (*hosts != NULL && nacre_str_equal((*hosts)->cluster, cluster)) {
        hosts++;
    }
    return hosts;
}
