#include "host/ip.h"

#include <stdio.h>

#include <uv.h>

/* False for a host that no C string could stand for. */
static bool terminate(nacre_str host, nacre_address_text *name)
{
    if (host.size == 0 || host.size > NACRE_HOST_BYTES_MAX || memchr(host.data, '\0', host.size) != NULL) {
        return false;
    }
    memcpy(name->text, host.data, host.size);
    name->text[host.size] = '\0';
    return true;
}

bool ip_parse(nacre_address address, ip_address *ip)
{
    nacre_address_text name;
    return terminate(address.host, &name) &&
           (uv_ip4_addr(name.text, address.port, &ip->v4) == 0 || uv_ip6_addr(name.text, address.port, &ip->v6) == 0);
}

ip_list ip_resolve(nacre_address address)
{
    ip_list list = {0};
    if (ip_parse(address, &list.items[0])) {
        list.count = 1;
        return list;
    }
    nacre_address_text name;
    struct addrinfo *found;
    if (!terminate(address.host, &name) ||
        getaddrinfo(name.text, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0) {
        return list;
    }
    for (const struct addrinfo *each = found; each != NULL && list.count < IP_LIST_MAX; each = each->ai_next) {
        ip_address ip = {0};
        memcpy(&ip, each->ai_addr, NACRE_MIN(each->ai_addrlen, sizeof ip));
        list.items[list.count++] = ip_with_port(ip, address.port);
    }
    freeaddrinfo(found);
    return list;
}

static bool is_v6(const ip_address *ip)
{
    return ip->any.sa_family == AF_INET6;
}

nacre_address ip_describe(const ip_address *ip, nacre_address_text *storage)
{
    if (!is_v6(ip)) {
        uv_inet_ntop(AF_INET, &ip->v4.sin_addr, storage->text, sizeof storage->text);
    } else if (IN6_IS_ADDR_V4MAPPED(&ip->v6.sin6_addr)) {
        uv_inet_ntop(AF_INET, &ip->v6.sin6_addr.s6_addr[12], storage->text, sizeof storage->text);
    } else {
        uv_inet_ntop(AF_INET6, &ip->v6.sin6_addr, storage->text, sizeof storage->text);
    }
    return (nacre_address){nacre_str_of(storage->text), ntohs(is_v6(ip) ? ip->v6.sin6_port : ip->v4.sin_port)};
}

socklen_t ip_size(const ip_address *ip)
{
    return is_v6(ip) ? sizeof ip->v6 : sizeof ip->v4;
}

ip_address ip_with_port(ip_address ip, uint16_t port)
{
    *(is_v6(&ip) ? &ip.v6.sin6_port : &ip.v4.sin_port) = htons(port);
    return ip;
}

bool ip_same_host(const ip_address *a, const ip_address *b)
{
    if (a->any.sa_family != b->any.sa_family) {
        return false;
    }
    return is_v6(a) ? IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr)
                    : a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
}

bool ip_is_loopback(const ip_address *ip)
{
    return is_v6(ip) ? IN6_IS_ADDR_LOOPBACK(&ip->v6.sin6_addr) : ntohl(ip->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

bool ip_is_wildcard(const ip_address *ip)
{
    return is_v6(ip) ? IN6_IS_ADDR_UNSPECIFIED(&ip->v6.sin6_addr) : ip->v4.sin_addr.s_addr == htonl(INADDR_ANY);
}

/* Finds the first address of an interface that `matches` likes, given what `*ip` holds. */
static bool find_interface(bool (*matches)(const ip_address *found, const ip_address *given), ip_address *ip)
{
    uv_interface_address_t *interfaces;
    int count;
    if (uv_interface_addresses(&interfaces, &count) != 0) {
        return false;
    }
    bool found = false;
    for (int i = 0; i < count && !found; i++) {
        ip_address each = {.v6 = interfaces[i].address.address6};
        found = matches(&each, ip);
        if (found) {
            *ip = each;
        }
    }
    uv_free_interface_addresses(interfaces, count);
    return found;
}

bool ip_is_local(const ip_address *ip)
{
    ip_address wanted = *ip;
    return ip_is_loopback(ip) || find_interface(ip_same_host, &wanted);
}

static bool is_outward(const ip_address *found, const ip_address *given)
{
    return found->any.sa_family == given->any.sa_family && !ip_is_loopback(found);
}

ip_address ip_of_this_machine(void)
{
    ip_address ip = {.v4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)}};
    find_interface(is_outward, &ip);
    return ip;
}
