/* What a grant covers. */
#ifndef NACRE_AUTH_GRANT_H
#define NACRE_AUTH_GRANT_H

#include <nacre/status.h>
#include <nacre/str.h>

typedef enum nacre_realm {
    NACRE_REALM_CONFIG,
    NACRE_REALM_NAMING,
    NACRE_REALM_LOCK,
} nacre_realm;

/* What a caller wants to do. A field that is "*" stands for all, so only a grant that covers all is enough. */
typedef struct nacre_want {
    nacre_realm realm;
    bool writes;
    nacre_str space; /* "" and "public" are one */
    nacre_str group;
    nacre_str name;
    bool anything; /* in the namespace will do; `group` and `name` are ignored */
} nacre_want;

/* Patterns, in which `*` stands for any text and all else for itself. Each is matched against its own field, so that a
 * colon in a name cannot make it pass for another. */
typedef struct nacre_grant {
    nacre_str space;
    nacre_str group;
    nacre_str typed_name; /* such as "config/shop-*" */
    bool reads;
    bool writes;
} nacre_grant;

enum {
    NACRE_RESOURCE_BYTES_MAX = 1024
};

/* `resource` is NAMESPACE:GROUP:TYPE/NAME, and is borrowed; it may stop after a field that ends in `*`. `action` is
 * "r", "w" or "rw". Fails for a regular expression, which Nacos would match and we would not. */
NACRE_MUST_CHECK nacre_status nacre_grant_parse(nacre_str resource, nacre_str action, nacre_grant *grant,
                                                nacre_error *error);

/* Takes time linear in the patterns and the names. */
bool nacre_grant_covers(const nacre_grant *grant, const nacre_want *want);

#endif
