#include "settings/members.h"

#include <ctype.h>
#include <stdio.h>

#include "host/ip.h"
#include "settings/settings.h"
#include "settings/text_file.h"

static bool is_host(nacre_str host)
{
    ip_address ip;
    if (ip_parse((nacre_address){host, 0}, &ip)) {
        return true;
    }
    /* Digits and dots alone are a mistyped IP address, which the resolver might read as some other one. */
    bool numeric = true;
    for (size_t i = 0; i < host.size; i++) {
        unsigned char c = host.data[i];
        if (!isalnum(c) && c != '.' && c != '-' && c != '_') {
            return false;
        }
        numeric &= isdigit(c) || c == '.';
    }
    return !numeric;
}

static bool has_huge_port(nacre_str text)
{
    const char *colon = memrchr(text.data, ':', text.size);
    uint64_t port;
    return colon != NULL && nacre_str_to_u64(nacre_str_slice(text, colon + 1 - text.data, text.size), &port) &&
           port > UINT16_MAX;
}

const char *member_parse(nacre_str text, uint16_t port, nacre_address *address)
{
    if (!nacre_address_parse(text, port, address) || !is_host(address->host)) {
        return has_huge_port(text) ? "has a port above 65535" : "is not HOST or HOST:PORT";
    }
    if (address->port > MAIN_PORT_MAX) {
        return "leaves no room for the peer port, 1001 higher";
    }
    ip_address ip;
    return ip_parse(*address, &ip) && ip_is_wildcard(&ip) ? "is not an address at which a member can be reached" : NULL;
}

bool member_equal(nacre_address a, nacre_address b)
{
    ip_address ips[2];
    return nacre_address_equal(a, b) ||
           (a.port == b.port && ip_parse(a, &ips[0]) && ip_parse(b, &ips[1]) && ip_same_host(&ips[0], &ips[1]));
}

static const char *add_member(member_list *members, nacre_str entry, uint16_t port)
{
    /* Nacos's "?raft_port=8807" means nothing here. */
    nacre_str options;
    nacre_str_cut(entry, NACRE_STR("?"), &entry, &options);
    nacre_address address;
    const char *fault = member_parse(entry, port, &address);
    if (fault != NULL) {
        return fault;
    }
    for (size_t i = 0; i < members->count; i++) {
        if (member_equal(members->items[i], address)) {
            return NULL;
        }
    }
    if (members->count == MEMBERS_MAX) {
        return "is one more than the 32 members that a list may hold";
    }
    members->items[members->count++] = address;
    return NULL;
}

nacre_status members_parse(nacre_str text, uint16_t port, const char *where, bool numbered, member_list *members,
                           nacre_error *error)
{
    members->count = 0;
    nacre_str line;
    for (size_t number = 1; text_next_line(&text, &line); number++) {
        nacre_str comment;
        nacre_str_cut(line, NACRE_STR("#"), &line, &comment);
        for (size_t start = 0, end = 0; start < line.size; start = ++end) {
            while (end < line.size && line.data[end] != ',' && !isspace((unsigned char)line.data[end])) {
                end++;
            }
            nacre_str entry = nacre_str_slice(line, start, end);
            const char *fault = entry.size > 0 ? add_member(members, entry, port) : NULL;
            if (fault != NULL) {
                char at[32];
                (void)snprintf(at, sizeof at, " line %zu", number);
                return nacre_fail(error, NACRE_INVALID, "%s%s: \"%.*s\" %s", where, numbered ? at : "",
                                  NACRE_SHOW(entry), fault);
            }
        }
    }
    return members->count > 0 ? NACRE_OK : nacre_fail(error, NACRE_INVALID, "%s names no member", where);
}
