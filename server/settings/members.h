/* Lists of members, in the syntax of Nacos's cluster.conf, which covers nacos.member.list and address servers. */
#ifndef SETTINGS_MEMBERS_H
#define SETTINGS_MEMBERS_H

#include <nacre/net.h>
#include <nacre/status.h>

enum {
    MEMBERS_MAX = 32
};

typedef struct member_list {
    nacre_address items[MEMBERS_MAX];
    size_t count;
} member_list;

/* HOST, HOST:PORT, an IPv6 address or [IPV6]:PORT. Returns NULL, or what is wrong, worded to follow the quoted text.
 * The host borrows `text`, and the port is 0 if there is none. */
const char *address_parse(nacre_str text, uint16_t port_max, nacre_address *address);

bool address_equal(nacre_address a, nacre_address b);

/* Entries are split by lines, commas or blanks, '#' starts a comment, and repeats are dropped. An entry without a port
 * gets `port`. Hosts borrow `text`. Messages start with `where` and, if `numbered`, the line. */
NACRE_MUST_CHECK nacre_status members_parse(nacre_str text, uint16_t port, const char *where, bool numbered,
                                            member_list *members, nacre_error *error);

#endif
