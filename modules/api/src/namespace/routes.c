/* The list of namespaces. */
#include "config/spelling.h"

enum {
    CODE_ILLEGAL = 22000,
    CODE_ABSENT = 22001,
    CODE_TAKEN = 22002,
};

/* An empty id is meaningful: the default namespace, or in a creation, a new UUID. */
static void read_namespace(nacre_call *call, const char *id, const char *name)
{
    call->request.space = (nacre_namespace_request){
        .id = nacre_param_text(call, id, ""),
        .name = nacre_param(call, name),
        .description = nacre_param(call, "namespaceDesc"),
    };
}

static void decode(nacre_call *call)
{
    read_namespace(call, "namespaceId", "namespaceName");
}

static void decode_custom(nacre_call *call)
{
    read_namespace(call, "customNamespaceId", "namespaceName");
}

static void decode_v1_update(nacre_call *call)
{
    read_namespace(call, "namespace", "namespaceShowName");
}

static void write_namespace(const nacre_call *call, const nacre_namespace *space, nacre_buf *out)
{
    bool v3 = generation_of(call) == 3;
    int custom_type = v3 ? 1 : 2;
    nacre_json_object(out, NULL);
    nacre_json_str(out, "namespace", v3 ? nacre_str_or(space->id, NACRE_STR("public")) : space->id);
    nacre_json_str(out, "namespaceShowName", space->name);
    nacre_json_str_or_null(out, "namespaceDesc", space->description);
    nacre_json_uint(out, "quota", space->config_quota);
    nacre_json_uint(out, "configCount", space->config_count);
    nacre_json_int(out, "type", space->id.size > 0 ? custom_type : 0);
    nacre_json_end_object(out);
}

static void encode_one(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    write_namespace(call, reply->space.items, response->body);
}

static void encode_list(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    nacre_json_array(response->body, NULL);
    for (size_t i = 0; i < reply->space.count; i++) {
        write_namespace(call, &reply->space.items[i], response->body);
    }
    nacre_json_end_array(response->body);
}

static void encode_exists(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    /* Consoles ask about the empty id before they have one generated. */
    if (generation_of(call) == 1) {
        nacre_json_bool(response->body, NULL, call->request.space.id.size > 0);
    } else {
        nacre_json_uint(response->body, NULL, reply->space.count);
    }
}

static bool answer_no(nacre_call *call, nacre_response *response)
{
    response->status = 200;
    nacre_buf_add_text(response->body,
                       generation_of(call) == 1 ? "false" : "{\"code\":0,\"message\":\"success\",\"data\":0}");
    return true;
}

static bool explain_exists(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    return reply->status == NACRE_NOT_FOUND && answer_no(call, response);
}

static bool explain(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    if (generation_of(call) == 1) {
        return reply->status == NACRE_EXISTS && answer_no(call, response);
    }
    if (reply->status == NACRE_NOT_FOUND) {
        response->code = CODE_ABSENT;
    } else if (reply->status == NACRE_EXISTS) {
        response->code = generation_of(call) == 3 ? CODE_TAKEN : CODE_ILLEGAL;
    } else if (reply->status == NACRE_INVALID) {
        response->code = CODE_ILLEGAL;
    }
    return false;
}

#define V1 "/v1/console/namespaces"
#define V2 "/v2/console/namespace"
#define V3 "/v3/admin/core/namespace"
#define FIELDS "namespaceId! namespaceName* namespaceDesc"

const nacre_route nacre_namespace_routes[] = {
    {"GET", V1, NULL, "", NULL, &nacre_op_namespace_list, NACRE_PERMIT_ANYONE, NACRE_SHAPE_REST, encode_list, NULL},
    {"GET", V2 "/list", NULL, "", NULL, &nacre_op_namespace_list, NACRE_PERMIT_ANYONE, NACRE_SHAPE_RES, encode_list,
     NULL},
    {"GET", V3 "/list", NULL, "", NULL, &nacre_op_namespace_list, NACRE_PERMIT_USER, NACRE_SHAPE_RES, encode_list,
     NULL},

    {"GET", V1, "show=all", "namespaceId!", decode, &nacre_op_namespace_get, NACRE_PERMIT_ANYONE, NACRE_SHAPE_JSON,
     encode_one, NULL},
    {"GET", V2, NULL, "namespaceId!", decode, &nacre_op_namespace_get, NACRE_PERMIT_ANYONE, NACRE_SHAPE_RES, encode_one,
     explain},
    {"GET", V3, NULL, "namespaceId!", decode, &nacre_op_namespace_get, NACRE_PERMIT_USER, NACRE_SHAPE_RES, encode_one,
     explain},
    {"GET", V1, "checkNamespaceIdExist=true", "customNamespaceId!", decode_custom, &nacre_op_namespace_get,
     NACRE_PERMIT_ANYONE, NACRE_SHAPE_JSON, encode_exists, explain_exists},
    {"GET", V3 "/check", NULL, "namespaceId!", decode, &nacre_op_namespace_get, NACRE_PERMIT_USER, NACRE_SHAPE_RES,
     encode_exists, explain_exists},

    {"POST", V1, NULL, "customNamespaceId! namespaceName* namespaceDesc", decode_custom, &nacre_op_namespace_create,
     NACRE_PERMIT_ADMIN, NACRE_SHAPE_JSON, nacre_encode_true, explain},
    {"POST", V2, NULL, FIELDS, decode, &nacre_op_namespace_create, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES,
     nacre_encode_true, explain},
    {"POST", V3, NULL, FIELDS, decode, &nacre_op_namespace_create, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES,
     nacre_encode_true, explain},

    {"PUT", V1, NULL, "namespace* namespaceShowName* namespaceDesc", decode_v1_update, &nacre_op_namespace_update,
     NACRE_PERMIT_ADMIN, NACRE_SHAPE_JSON, nacre_encode_true, NULL},
    {"PUT", V2, NULL, FIELDS, decode, &nacre_op_namespace_update, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES,
     nacre_encode_true, explain},
    {"PUT", V3, NULL, FIELDS, decode, &nacre_op_namespace_update, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES,
     nacre_encode_true, explain},

    {"DELETE", V1, NULL, "namespaceId*", decode, &nacre_op_namespace_remove, NACRE_PERMIT_ADMIN, NACRE_SHAPE_JSON,
     nacre_encode_true, NULL},
    {"DELETE", V2, NULL, "namespaceId*", decode, &nacre_op_namespace_remove, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES,
     nacre_encode_true, explain},
    {"DELETE", V3, NULL, "namespaceId*", decode, &nacre_op_namespace_remove, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES,
     nacre_encode_true, explain},
    {0},
};
