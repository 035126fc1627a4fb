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

/* Like nacre_address_parse(), for an address at which a member could be. Returns NULL, or what is wrong, worded to
 * follow the quoted text. */
const char *member_parse(nacre_str text, uint16_t port, nacre_address *address);

/* Like nacre_address_equal(), but an IP address may be spelt in two ways. */
bool member_equal(nacre_address a, nacre_address b);

/* Entries are split by lines, commas or blanks, '#' starts a comment, and repeats are dropped. An entry without a port
 * gets `port`. Hosts borrow `text`. Messages start with `where` and, if `numbered`, the line. */
NACRE_MUST_CHECK nacre_status members_parse(nacre_str text, uint16_t port, const char *where, bool numbered,
                                            member_list *members, nacre_error *error);

#endif
