/* Who may do what: users, the roles that they hold, and the roles' grants. A directory is a set of facts. */
#ifndef NACRE_AUTH_DIRECTORY_H
#define NACRE_AUTH_DIRECTORY_H

#include <nacre/auth/grant.h>

/* Its holders may do everything. */
#define NACRE_ADMIN_ROLE "ROLE_ADMIN"

enum {
    NACRE_ACCOUNT_NAME_BYTES_MAX = 255 /* of a user or a role */
};

/* The numbers are stored. */
typedef enum nacre_fact_kind {
    NACRE_FACT_USER = 0,    /* `user` has the password with this `hash` */
    NACRE_FACT_BINDING = 1, /* `user` holds `role` */
    NACRE_FACT_GRANT = 2,   /* `role` may take `action` on `resource` */
} nacre_fact_kind;

typedef struct nacre_fact {
    nacre_fact_kind kind;
    uint64_t id; /* above 0, and never used again */
    nacre_str user;
    nacre_str hash;
    nacre_str role;
    nacre_str resource;
    nacre_str action;
} nacre_fact;

typedef struct nacre_directory nacre_directory;

/* The seed is for its tables, and never shows. */
nacre_directory *nacre_directory_new(uint64_t seed);
void nacre_directory_free(nacre_directory *directory);

/* Whether the fields of its kind are well formed, apart from `hash`. */
NACRE_MUST_CHECK nacre_status nacre_fact_check(const nacre_fact *fact, nacre_error *error);

/* Copies a checked fact. NACRE_EXISTS if it is known; NACRE_ILLEGAL for a binding of an unknown user. */
NACRE_MUST_CHECK nacre_status nacre_directory_add(nacre_directory *directory, const nacre_fact *fact,
                                                  nacre_error *error);

/* Returns the user as changed, or NULL if there is none. */
const nacre_fact *nacre_directory_set_hash(nacre_directory *directory, nacre_str user, nacre_str hash);

/* Removes the fact that is `like` this one, if any. A user's bindings go too, so that a later user of that name
 * inherits nothing. A binding without a `user` stands for all of its role. `removed` hears each id. */
void nacre_directory_remove(nacre_directory *directory, const nacre_fact *like,
                            void (*removed)(void *context, uint64_t id), void *context);

/* Results are borrowed until the next change. `next` goes in the order of addition; `*cursor` starts at 0. */
const nacre_fact *nacre_directory_find(const nacre_directory *directory, const nacre_fact *like);
const nacre_fact *nacre_directory_by_id(const nacre_directory *directory, uint64_t id);
const nacre_fact *nacre_directory_next(const nacre_directory *directory, uint32_t *cursor);
size_t nacre_directory_count(const nacre_directory *directory);
bool nacre_directory_role_held(const nacre_directory *directory, nacre_str role);

/* Both are false for an id that is no user's. */
bool nacre_directory_is_admin(const nacre_directory *directory, uint64_t user_id);
bool nacre_directory_allows(const nacre_directory *directory, uint64_t user_id, const nacre_want *want);

/* Equal for equal sets of facts. */
uint64_t nacre_directory_digest(const nacre_directory *directory);

#endif
