/* Users, roles and permissions. What Nacos calls a role is a user's holding of one. */
#include "core.h"

static void decode_user(nacre_call *call)
{
    call->request.auth.fact = (nacre_fact){.kind = NACRE_FACT_USER, .user = nacre_param(call, "username")};
}

static void decode_role(nacre_call *call)
{
    call->request.auth.fact = (nacre_fact){
        .kind = NACRE_FACT_BINDING, .user = nacre_param(call, "username"), .role = nacre_param(call, "role")};
}

static void decode_permission(nacre_call *call)
{
    call->request.auth.fact = (nacre_fact){.kind = NACRE_FACT_GRANT,
                                           .role = nacre_param(call, "role"),
                                           .resource = nacre_param(call, "resource"),
                                           .action = nacre_param(call, "action")};
}

/* `passwordHash` is Nacre's own: it brings a user over from Nacos without the password. */
static void decode_new_user(nacre_call *call)
{
    decode_user(call);
    call->request.auth.password = nacre_param(call, "password");
    call->request.auth.fact.hash = nacre_param_text(call, "passwordHash", NULL);
    if ((call->request.auth.password.size == 0) == (call->request.auth.fact.hash.size == 0)) {
        nacre_call_refuse(call, NACRE_MISSING, 0, "give the parameter 'password', or else 'passwordHash'");
    }
}

static void decode_password(nacre_call *call)
{
    decode_user(call);
    call->request.auth.password = nacre_param(call, "newPassword");
}

static void decode_own_password(nacre_call *call)
{
    call->request.auth.password = nacre_param(call, "newPassword");
    call->request.auth.old_password = nacre_param(call, "oldPassword");
}

static void encode_done(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)reply;
    static const char *const added[] = {"create user ok!", "add role ok!", "add permission ok!"};
    static const char *const removed[] = {"delete user ok!", "delete role ok!", "delete permission ok!"};
    const nacre_operation *operation = call->request.operation;
    nacre_fact_kind kind = call->request.auth.fact.kind;
    nacre_json_text(response->body, NULL,
                    operation == &nacre_op_auth_add      ? added[kind]
                    : operation == &nacre_op_auth_remove ? removed[kind]
                                                         : "update user ok!");
}

static void encode_has(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_json_bool(response->body, NULL, reply->auth.count > 0);
}

/* ---- Lists ---- */

static nacre_auth_filter *add_filter(nacre_call *call)
{
    nacre_str unused;
    nacre_str path = nacre_str_of(call->route->path);
    call->request.auth.fact.kind = nacre_str_cut(path, NACRE_STR("/role"), &unused, &unused) ? NACRE_FACT_BINDING
                                   : nacre_str_cut(path, NACRE_STR("/permission"), &unused, &unused) ? NACRE_FACT_GRANT
                                                                                                     : NACRE_FACT_USER;
    nacre_auth_filter *filter = nacre_arena_alloc(&call->arena, sizeof *filter);
    filter->user = nacre_param_text(call, "username", NULL);
    filter->role = nacre_param_text(call, "role", NULL);
    call->request.auth.filter = filter;
    return filter;
}

static void decode_list(nacre_call *call)
{
    nacre_auth_filter *filter = add_filter(call);
    nacre_str search = nacre_param_text(call, "search", "accurate");
    filter->wildcards = nacre_str_equal_fold(search, NACRE_STR("blur"));
    filter->page_number = (uint64_t)nacre_param_int(call, "pageNo", 1, 1, INT32_MAX);
    filter->page_size = (uint64_t)nacre_param_int(call, "pageSize", 1, 1, INT32_MAX);
    if (!filter->wildcards && !nacre_str_equal_fold(search, NACRE_STR("accurate"))) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "'search' must be accurate or blur");
    }
}

static void encode_list(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_buf *out = response->body;
    const nacre_auth_filter *filter = call->request.auth.filter;
    nacre_json_page(out, NULL, reply->auth.total, filter->page_number, filter->page_size);
    for (const nacre_fact *fact = reply->auth.facts; fact != NULL && fact < reply->auth.facts + reply->auth.count;
         fact++) {
        nacre_json_object(out, NULL);
        if (fact->kind != NACRE_FACT_USER) {
            nacre_json_str(out, "role", fact->role);
        }
        if (fact->kind != NACRE_FACT_GRANT) {
            nacre_json_str(out, "username", fact->user);
        } else {
            nacre_json_str(out, "resource", fact->resource);
            nacre_json_str(out, "action", fact->action);
        }
        nacre_json_end_object(out);
    }
    nacre_json_end_page(out);
}

static void decode_search(nacre_call *call)
{
    nacre_auth_filter *filter = add_filter(call);
    bool users = call->request.auth.fact.kind == NACRE_FACT_USER;
    nacre_str pattern = nacre_arena_printf(&call->arena, "*%.*s*", NACRE_SHOW(users ? filter->user : filter->role));
    *filter = (nacre_auth_filter){.wildcards = true, .page_number = 1, .page_size = UINT64_MAX};
    *(users ? &filter->user : &filter->role) = pattern;
}

static void encode_names(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_map written = {.seed = call->api->hash_seed};
    nacre_json_array(response->body, NULL);
    for (size_t i = 0; i < reply->auth.count; i++) {
        nacre_str name = nacre_str_or(reply->auth.facts[i].role, reply->auth.facts[i].user);
        if (nacre_map_put(&written, name, &written) == NULL) {
            nacre_json_str(response->body, NULL, name);
        }
    }
    nacre_json_end_array(response->body);
    nacre_map_free(&written);
}

#define ROW(method, path, when, params, decode, operation, permit, shape, encode)                                   \
    {                                                                                                               \
        method, path, when, params, decode, &nacre_op_auth_##operation, NACRE_PERMIT_##permit, NACRE_SHAPE_##shape, \
            encode, nacre_explain_account_conflict                                                                  \
    }

#define GRANT "role* resource* action*"
#define PAGE "pageNo*:int pageSize*:int"

#define USER_WRITES(path, shape)                                                                                   \
    ROW("POST", path, NULL, "username* password passwordHash", decode_new_user, add, ADMIN, shape, encode_done),   \
        ROW("PUT", path, NULL, "username* newPassword*", decode_password, set_password, USER, shape, encode_done), \
        ROW("DELETE", path, NULL, "username*", decode_user, remove, ADMIN, shape, encode_done)

#define ROLE_WRITES(path, shape)                                                             \
    ROW("POST", path, NULL, "role* username*", decode_role, add, ADMIN, shape, encode_done), \
        ROW("DELETE", path, NULL, "role* username", decode_role, remove, ADMIN, shape, encode_done)

#define PERMISSIONS(path, shape)                                                                \
    ROW("POST", path, NULL, GRANT, decode_permission, add, ADMIN, shape, encode_done),          \
        ROW("DELETE", path, NULL, GRANT, decode_permission, remove, ADMIN, shape, encode_done), \
        ROW("GET", path, NULL, GRANT, decode_permission, has, ADMIN, RES, encode_has)

#define LIST(path, when, params, shape) \
    ROW("GET", path, when, params " " PAGE, decode_list, list, ADMIN, shape, encode_list)
#define SEARCH(path, params, shape) ROW("GET", path, NULL, params, decode_search, list, ADMIN, shape, encode_names)

#define V1_USERS(path)                                                                                                 \
    USER_WRITES(path, REST), LIST(path, NULL, "search* username", JSON), SEARCH(path "/search", "username*", JSON),    \
        ROW("PUT", path "/password", NULL, "oldPassword* newPassword*", decode_own_password, set_password, USER, REST, \
            encode_done)

const nacre_route nacre_account_routes[] = {
    V1_USERS("/v1/auth/users"),
    V1_USERS("/v1/auth"),
    ROLE_WRITES("/v1/auth/roles", REST),
    LIST("/v1/auth/roles", NULL, "search* username role", JSON),
    SEARCH("/v1/auth/roles/search", "role*", JSON),
    PERMISSIONS("/v1/auth/permissions", REST),
    LIST("/v1/auth/permissions", "search", "search* role", JSON),

    USER_WRITES("/v3/auth/user", RES),
    LIST("/v3/auth/user/list", NULL, "search username", RES),
    SEARCH("/v3/auth/user/search", "username*", RES),
    ROLE_WRITES("/v3/auth/role", RES),
    LIST("/v3/auth/role/list", NULL, "search username role", RES),
    SEARCH("/v3/auth/role/search", "role*", RES),
    PERMISSIONS("/v3/auth/permission", RES),
    LIST("/v3/auth/permission/list", NULL, "search role", RES),
    {0},
};
