#include <nacre/auth/directory.h>
#include <nacre/hash.h>
#include <nacre/list.h>
#include <nacre/map.h>
#include <nacre/memory.h>

/* Exists while a binding or a grant names it. */
typedef struct role {
    nacre_str name;
    nacre_list grants;
    size_t holder_count;
} role;

typedef struct entry {
    nacre_fact fact;
    nacre_list bindings; /* of a user */
    nacre_link link;     /* of a binding, among its user's; of a grant, among its role's */
    role *role;
    nacre_grant grant;
} entry;

struct nacre_directory {
    nacre_map entries; /* by id */
    nacre_map users;
    nacre_map roles;
    uint64_t digest;
};

static nacre_status check_name(const char *field, nacre_str name, nacre_error *error)
{
    bool plain = name.size > 0 && name.size <= NACRE_ACCOUNT_NAME_BYTES_MAX && nacre_utf8_valid(name);
    for (size_t i = 0; plain && i < name.size; i++) {
        plain = (unsigned char)name.data[i] >= ' ' && name.data[i] != '\x7f';
    }
    return plain ? NACRE_OK
                 : nacre_fail(error, NACRE_INVALID, "'%s' must be 1 to %d bytes of UTF-8 without control characters",
                              field, NACRE_ACCOUNT_NAME_BYTES_MAX);
}

nacre_status nacre_fact_check(const nacre_fact *fact, nacre_error *error)
{
    if (fact->kind != NACRE_FACT_GRANT && check_name("username", fact->user, error) != NACRE_OK) {
        return error->status;
    }
    if (fact->kind != NACRE_FACT_USER && check_name("role", fact->role, error) != NACRE_OK) {
        return error->status;
    }
    nacre_grant grant;
    return fact->kind == NACRE_FACT_GRANT ? nacre_grant_parse(fact->resource, fact->action, &grant, error) : NACRE_OK;
}

static uint64_t digest_of(const nacre_fact *fact)
{
    uint64_t digest = nacre_hash_u64(fact->kind, fact->id);
    const nacre_str texts[] = {fact->user, fact->hash, fact->role, fact->resource, fact->action};
    for (size_t i = 0; i < NACRE_COUNT(texts); i++) {
        digest = nacre_hash(digest, texts[i]);
    }
    return digest;
}

static entry *find(const nacre_directory *directory, const nacre_fact *like)
{
    if (like->kind == NACRE_FACT_GRANT) {
        const role *granted = nacre_map_get(&directory->roles, like->role);
        for (nacre_link *link = granted != NULL ? granted->grants.first : NULL; link != NULL; link = link->next) {
            entry *each = NACRE_OWNER(link, entry, link);
            if (nacre_str_equal(each->fact.resource, like->resource) &&
                nacre_str_equal(each->fact.action, like->action)) {
                return each;
            }
        }
        return NULL;
    }
    entry *user = nacre_map_get(&directory->users, like->user);
    if (user == NULL || like->kind == NACRE_FACT_USER) {
        return user;
    }
    NACRE_LIST_EACH (link, &user->bindings) {
        if (nacre_str_equal(NACRE_OWNER(link, entry, link)->fact.role, like->role)) {
            return NACRE_OWNER(link, entry, link);
        }
    }
    return NULL;
}

static role *obtain_role(nacre_directory *directory, nacre_str name)
{
    role *found = nacre_map_get(&directory->roles, name);
    if (found == NULL) {
        found = NACRE_NEW(role);
        found->name = nacre_str_clone(name);
        nacre_map_put(&directory->roles, found->name, found);
    }
    return found;
}

static void connect_entry(nacre_directory *directory, entry *added, entry *user)
{
    const nacre_fact *fact = &added->fact;
    if (fact->kind == NACRE_FACT_USER) {
        nacre_map_put(&directory->users, fact->user, added);
        return;
    }
    added->role = obtain_role(directory, fact->role);
    if (fact->kind == NACRE_FACT_BINDING) {
        added->role->holder_count++;
        nacre_list_append(&user->bindings, &added->link);
        return;
    }
    nacre_error error;
    nacre_status status = nacre_grant_parse(fact->resource, fact->action, &added->grant, &error);
    NACRE_ASSERT(status == NACRE_OK);
    nacre_list_append(&added->role->grants, &added->link);
}

nacre_status nacre_directory_add(nacre_directory *directory, const nacre_fact *fact, nacre_error *error)
{
    static const char *const duplicates[] = {
        [NACRE_FACT_USER] = "that user exists already",
        [NACRE_FACT_BINDING] = "the user holds that role already",
        [NACRE_FACT_GRANT] = "the role has that permission already",
    };
    entry *user = nacre_map_get(&directory->users, fact->user);
    if (find(directory, fact) != NULL) {
        return nacre_fail(error, NACRE_EXISTS, "%s", duplicates[fact->kind]);
    }
    if (fact->kind == NACRE_FACT_BINDING && user == NULL) {
        return nacre_fail(error, NACRE_ILLEGAL, "there is no user '%.*s'", NACRE_SHOW(fact->user));
    }
    entry *added = NACRE_NEW(entry);
    added->fact = (nacre_fact){fact->kind,
                               fact->id,
                               nacre_str_clone(fact->user),
                               nacre_str_clone(fact->hash),
                               nacre_str_clone(fact->role),
                               nacre_str_clone(fact->resource),
                               nacre_str_clone(fact->action)};
    void *replaced = nacre_map_put(&directory->entries, nacre_map_key(&added->fact.id), added);
    NACRE_ASSERT(replaced == NULL && fact->id != 0);
    directory->digest += digest_of(fact);
    connect_entry(directory, added, user);
    return NACRE_OK;
}

const nacre_fact *nacre_directory_set_hash(nacre_directory *directory, nacre_str user, nacre_str hash)
{
    entry *found = nacre_map_get(&directory->users, user);
    if (found == NULL) {
        return NULL;
    }
    directory->digest -= digest_of(&found->fact);
    nacre_str_free(found->fact.hash);
    found->fact.hash = nacre_str_clone(hash);
    directory->digest += digest_of(&found->fact);
    return &found->fact;
}

static void free_entry(entry *gone)
{
    const nacre_str texts[] = {gone->fact.user, gone->fact.hash, gone->fact.role, gone->fact.resource,
                               gone->fact.action};
    for (size_t i = 0; i < NACRE_COUNT(texts); i++) {
        nacre_str_free(texts[i]);
    }
    free(gone);
}

static void free_role(role *gone)
{
    nacre_str_free(gone->name);
    free(gone);
}

/* A user has no bindings left. Returns the id. */
static uint64_t remove_entry(nacre_directory *directory, entry *gone)
{
    uint64_t id = gone->fact.id;
    if (gone->fact.kind == NACRE_FACT_USER) {
        nacre_map_remove(&directory->users, gone->fact.user);
    } else if (gone->fact.kind == NACRE_FACT_BINDING) {
        entry *user = nacre_map_get(&directory->users, gone->fact.user);
        nacre_list_remove(&user->bindings, &gone->link);
        gone->role->holder_count--;
    } else {
        nacre_list_remove(&gone->role->grants, &gone->link);
    }
    if (gone->role != NULL && gone->role->holder_count == 0 && gone->role->grants.first == NULL) {
        free_role(nacre_map_remove(&directory->roles, gone->role->name));
    }
    directory->digest -= digest_of(&gone->fact);
    free_entry(nacre_map_remove(&directory->entries, nacre_map_key(&id)));
    return id;
}

void nacre_directory_remove(nacre_directory *directory, const nacre_fact *like,
                            void (*removed)(void *context, uint64_t id), void *context)
{
    if (like->kind == NACRE_FACT_BINDING && like->user.size == 0) {
        NACRE_MAP_EACH (entry, each, &directory->entries) {
            if (each->fact.kind == NACRE_FACT_BINDING && nacre_str_equal(each->fact.role, like->role)) {
                removed(context, remove_entry(directory, each));
            }
        }
        return;
    }
    entry *found = find(directory, like);
    if (found != NULL) {
        NACRE_LIST_EACH (link, &found->bindings) {
            removed(context, remove_entry(directory, NACRE_OWNER(link, entry, link)));
        }
        removed(context, remove_entry(directory, found));
    }
}

static const nacre_fact *fact_of(const entry *found)
{
    return found != NULL ? &found->fact : NULL;
}

const nacre_fact *nacre_directory_find(const nacre_directory *directory, const nacre_fact *like)
{
    return fact_of(find(directory, like));
}

const nacre_fact *nacre_directory_by_id(const nacre_directory *directory, uint64_t id)
{
    return fact_of(nacre_map_get(&directory->entries, nacre_map_key(&id)));
}

const nacre_fact *nacre_directory_next(const nacre_directory *directory, uint32_t *cursor)
{
    return fact_of(nacre_map_next(&directory->entries, cursor));
}

size_t nacre_directory_count(const nacre_directory *directory)
{
    return directory->entries.count;
}

bool nacre_directory_role_held(const nacre_directory *directory, nacre_str role_name)
{
    const role *found = nacre_map_get(&directory->roles, role_name);
    return found != NULL && found->holder_count > 0;
}

static bool role_allows(const role *held, const nacre_want *want)
{
    if (nacre_str_is(held->name, NACRE_ADMIN_ROLE)) {
        return true;
    }
    for (const nacre_link *link = want != NULL ? held->grants.first : NULL; link != NULL; link = link->next) {
        if (nacre_grant_covers(&NACRE_OWNER(link, entry, link)->grant, want)) {
            return true;
        }
    }
    return false;
}

/* No grant covers a `want` of NULL. */
static bool user_allows(const nacre_directory *directory, uint64_t user_id, const nacre_want *want)
{
    const entry *user = nacre_map_get(&directory->entries, nacre_map_key(&user_id));
    for (const nacre_link *link = user != NULL ? user->bindings.first : NULL; link != NULL; link = link->next) {
        if (role_allows(NACRE_OWNER(link, entry, link)->role, want)) {
            return true;
        }
    }
    return false;
}

bool nacre_directory_is_admin(const nacre_directory *directory, uint64_t user_id)
{
    return user_allows(directory, user_id, NULL);
}

bool nacre_directory_allows(const nacre_directory *directory, uint64_t user_id, const nacre_want *want)
{
    return user_allows(directory, user_id, want);
}

uint64_t nacre_directory_digest(const nacre_directory *directory)
{
    return directory->digest;
}

nacre_directory *nacre_directory_new(uint64_t seed)
{
    nacre_directory *directory = NACRE_NEW(nacre_directory);
    directory->users.seed = directory->roles.seed = seed;
    return directory;
}

void nacre_directory_free(nacre_directory *directory)
{
    NACRE_MAP_EACH (entry, each, &directory->entries) {
        free_entry(each);
    }
    NACRE_MAP_EACH (role, each, &directory->roles) {
        free_role(each);
    }
    nacre_map_free(&directory->entries);
    nacre_map_free(&directory->users);
    nacre_map_free(&directory->roles);
    free(directory);
}
