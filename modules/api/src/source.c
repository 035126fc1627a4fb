/* Where a request really comes from. What a client says of itself is only shown, and matched against gray rules. */
#include <nacre/address.h>
#include <nacre/limits/ranges.h>

#include "core.h"

enum {
    HOPS_MAX = 16,
    WARNING_INTERVAL_MS = 10000,
};

typedef struct peer_count {
    nacre_str host;
    uint64_t count;
} peer_count;

static nacre_str take_last(nacre_str *list)
{
    size_t from = list->size;
    while (from > 0 && list->data[from - 1] != ',') {
        from--;
    }
    nacre_str last = nacre_str_slice(*list, from, list->size);
    list->size = from > 0 ? from - 1 : 0;
    return nacre_str_trim(last);
}

/* Each proxy appends its own peer, so the header is believed from the right, for as long as a listed proxy wrote it. */
nacre_str nacre_source_of(nacre_call *call)
{
    nacre_str source = call->connection->remote.host;
    size_t hops = 0;
    for (size_t i = call->connection->from_proxy ? call->header_count : 0; i-- > 0;) {
        if (!nacre_str_equal_fold(call->headers[i].name, NACRE_STR("X-Forwarded-For"))) {
            continue;
        }
        for (nacre_str list = call->headers[i].value; list.size > 0;) {
            nacre_address hop; /* some proxies add the port */
            nacre_ip ip;
            if (++hops > HOPS_MAX || !nacre_address_parse(take_last(&list), 0, &hop) ||
                !nacre_ip_parse(hop.host, &ip)) {
                return source;
            }
            source = nacre_arena_copy(&call->arena, nacre_str_of(nacre_ip_print(ip).text));
            if (!nacre_ranges_have(call->api->trusted_proxies, source)) {
                return source;
            }
        }
    }
    return source;
}

/* Else anyone could have the server send a stream of datagrams to a third party. */
nacre_str nacre_source_datagram_target(const nacre_call *call, nacre_str wanted)
{
    return nacre_ranges_have(call->api->datagram_targets, wanted) ? wanted : call->request.source;
}

bool nacre_source_connect(nacre_api_connection *connection)
{
    nacre_api *api = connection->api;
    connection->from_proxy = nacre_ranges_have(api->trusted_proxies, connection->remote.host);
    if (api->sockets_per_peer_max == 0 || connection->from_proxy) {
        return true;
    }
    peer_count *peer = nacre_map_get(&api->peers, connection->remote.host);
    if (peer == NULL) {
        peer = NACRE_NEW(peer_count);
        peer->host = nacre_str_clone(connection->remote.host);
        nacre_map_put(&api->peers, peer->host, peer);
    }
    if (++peer->count <= api->sockets_per_peer_max) {
        return true;
    }
    uint64_t now_ms = nacre_loop_now_ms(api->env->loop);
    if (now_ms >= api->next_peer_warning_ms) {
        api->next_peer_warning_ms = now_ms + WARNING_INTERVAL_MS;
        nacre_log(api->env, NACRE_WARN, "turning %.*s away: it has the %llu sockets of max-sockets-per-address open",
                  NACRE_SHOW(peer->host), (unsigned long long)api->sockets_per_peer_max);
    }
    return false;
}

void nacre_source_disconnect(const nacre_api_connection *connection)
{
    peer_count *peer = nacre_map_get(&connection->api->peers, connection->remote.host);
    if (peer != NULL && --peer->count == 0) {
        nacre_map_remove(&connection->api->peers, peer->host);
        nacre_str_free(peer->host);
        free(peer);
    }
}
