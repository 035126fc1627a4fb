/* IP addresses with a port, of either family. */
#ifndef HOST_IP_H
#define HOST_IP_H

#include <netinet/in.h>

#include <nacre/address.h>

enum {
    IP_LIST_MAX = 8
};

typedef union ip_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} ip_address;

typedef struct ip_list {
    ip_address items[IP_LIST_MAX];
    size_t count;
} ip_list;

/* False unless the host is a numeric address. */
NACRE_MUST_CHECK bool ip_parse(nacre_address address, ip_address *ip);

/* Blocks. The list is empty if the name has no address. */
ip_list ip_resolve(nacre_address address);

/* The result borrows `storage`. An IPv4 address that a dual-stack socket mapped into IPv6 is shown as IPv4. */
nacre_address ip_describe(const ip_address *ip, nacre_address_text *storage);

socklen_t ip_size(const ip_address *ip);
ip_address ip_with_port(ip_address ip, uint16_t port);

/* These ignore the port. */
bool ip_same_host(const ip_address *a, const ip_address *b);
bool ip_is_loopback(const ip_address *ip);
bool ip_is_wildcard(const ip_address *ip);
bool ip_is_local(const ip_address *ip);

/* The first IPv4 address of this machine outside loopback, or else 127.0.0.1. */
ip_address ip_of_this_machine(void);

#endif
