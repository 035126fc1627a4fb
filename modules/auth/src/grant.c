#include <nacre/auth/grant.h>
#include <nacre/buf.h>

static const nacre_str PREFIXES[] = {
    [NACRE_REALM_CONFIG] = NACRE_STR_INIT("config/"),
    [NACRE_REALM_NAMING] = NACRE_STR_INIT("naming/"),
    [NACRE_REALM_LOCK] = NACRE_STR_INIT("lock/"),
};

/* A group may hold colons, so it ends where a type begins; failing that, at its first colon. */
static size_t group_size(nacre_str rest)
{
    size_t first = rest.size;
    for (size_t at = 0; at < rest.size; at++) {
        if (rest.data[at] != ':') {
            continue;
        }
        first = NACRE_MIN(first, at);
        for (size_t i = 0; i < NACRE_COUNT(PREFIXES); i++) {
            if (nacre_str_starts_with(nacre_str_slice(rest, at + 1, rest.size), PREFIXES[i])) {
                return at;
            }
        }
    }
    return first;
}

/* What stands for a field that is left out after `previous`. No typed name matches the empty pattern. */
static nacre_str implied_by(nacre_str previous)
{
    return nacre_str_ends_with(previous, NACRE_STR("*")) ? NACRE_STR("*") : NACRE_STR("");
}

static bool looks_like_regex(nacre_str resource)
{
    static const char operators[] = "|()[]{}\\?+^$";
    for (size_t i = 0; i < resource.size; i++) {
        if (memchr(operators, resource.data[i], sizeof operators - 1) != NULL) {
            return true;
        }
    }
    return false;
}

nacre_status nacre_grant_parse(nacre_str resource, nacre_str action, nacre_grant *grant, nacre_error *error)
{
    bool both = nacre_str_is(action, "rw") || nacre_str_is(action, "wr");
    *grant = (nacre_grant){.reads = both || nacre_str_is(action, "r"), .writes = both || nacre_str_is(action, "w")};
    if (!grant->reads && !grant->writes) {
        return nacre_fail(error, NACRE_INVALID, "'action' must be r, w or rw");
    }
    if (resource.size == 0 || resource.size > NACRE_RESOURCE_BYTES_MAX || !nacre_utf8_valid(resource)) {
        return nacre_fail(error, NACRE_INVALID, "'resource' must be 1 to %d bytes of UTF-8", NACRE_RESOURCE_BYTES_MAX);
    }
    if (looks_like_regex(resource)) {
        return nacre_fail(error, NACRE_INVALID,
                          "'resource' takes * for any text, and no regular expression; give each alternative a grant "
                          "of its own");
    }
    nacre_str rest;
    if (!nacre_str_cut(resource, NACRE_STR(":"), &grant->space, &rest)) {
        rest = implied_by(grant->space);
    }
    size_t size = group_size(rest);
    grant->group = nacre_str_slice(rest, 0, size);
    grant->typed_name = size < rest.size ? nacre_str_slice(rest, size + 1, rest.size) : implied_by(grant->group);
    grant->space = nacre_str_or(grant->space, NACRE_STR("public"));
    return NACRE_OK;
}

/* Whether some name of the type can match. */
static bool admits_type(nacre_str pattern, nacre_str prefix)
{
    nacre_str fixed;
    nacre_str rest;
    bool open = nacre_str_cut(pattern, NACRE_STR("*"), &fixed, &rest);
    return nacre_str_starts_with(fixed, prefix) || (open && nacre_str_starts_with(prefix, fixed));
}

static bool covers_name(nacre_str pattern, nacre_str prefix, nacre_str name)
{
    if (nacre_str_starts_with(pattern, prefix)) {
        return nacre_str_glob(nacre_str_slice(pattern, prefix.size, pattern.size), name);
    }
    if (nacre_str_is(pattern, "*")) {
        return true;
    }
    nacre_buf typed = {0};
    nacre_buf_add_str(&typed, prefix);
    nacre_buf_add_str(&typed, name);
    bool covered = nacre_str_glob(pattern, nacre_buf_str(&typed));
    nacre_buf_free(&typed);
    return covered;
}

bool nacre_grant_covers(const nacre_grant *grant, const nacre_want *want)
{
    if (!(want->writes ? grant->writes : grant->reads) ||
        !nacre_str_glob(grant->space, nacre_str_or(want->space, NACRE_STR("public")))) {
        return false;
    }
    if (want->anything) {
        return grant->group.size > 0 && admits_type(grant->typed_name, PREFIXES[want->realm]);
    }
    return nacre_str_glob(grant->group, want->group) &&
           covers_name(grant->typed_name, PREFIXES[want->realm], want->name);
}
