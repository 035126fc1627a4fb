/* Nacos's routes that list the cluster's members. */
#include <nacre/address.h>

#include "core.h"

static const char *state_of(const nacre_server_state *server, const nacre_member *member)
{
    if (!member->self) {
        return member->linked ? "UP" : "DOWN";
    }
    if (server->ready) {
        return "UP";
    }
    return server->stopping ? "DOWN" : "STARTING";
}

static void write_member(nacre_call *call, const nacre_server_state *server, const nacre_member *member, nacre_buf *out)
{
    nacre_json_object(out, NULL);
    nacre_json_str(out, "ip", member->address.host);
    nacre_json_uint(out, "port", member->address.port);
    nacre_json_text(out, "address", nacre_address_print(member->address).text);
    nacre_json_text(out, "state", state_of(server, member));
    nacre_json_object(out, "extendInfo");
    nacre_json_text(out, "version", nacre_version());
    nacre_json_str(out, "nodeId", nacre_arena_printf(&call->arena, "%016llx", (unsigned long long)member->id));
    nacre_json_bool(out, "leader", member->id != 0 && member->id == server->cluster.leader);
    nacre_json_bool(out, "voter", member->voter);
    nacre_json_end_object(out);
    nacre_json_raw(out, "abilities", NACRE_STR("{\"remoteAbility\":{\"supportRemoteConnection\":true}}"));
    nacre_json_bool(out, "grpcReportEnabled", true);
    nacre_json_end_object(out);
}

static const nacre_member *self_in(const nacre_cluster_state *cluster)
{
    for (size_t i = 0; i < cluster->member_count; i++) {
        if (cluster->members[i].self) {
            return &cluster->members[i];
        }
    }
    NACRE_UNREACHABLE();
}

static void encode_self(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    write_member(call, &reply->server.state, self_in(&reply->server.state.cluster), response->body);
}

static void encode_own_state(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_json_text(response->body, NULL, state_of(&reply->server.state, self_in(&reply->server.state.cluster)));
}

static void decode_filter(nacre_call *call)
{
    static const char *const states[] = {"", "STARTING", "UP", "SUSPICIOUS", "DOWN", "ISOLATION"};
    for (size_t i = 0; i < NACRE_COUNT(states); i++) {
        if (nacre_str_equal_fold(nacre_param_text(call, "state", NULL), nacre_str_of(states[i]))) {
            return;
        }
    }
    nacre_call_refuse(call, NACRE_INVALID, 23000,
                      "parameter 'state' must be STARTING, UP, SUSPICIOUS, DOWN or ISOLATION");
}

static void encode_members(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    const nacre_server_state *server = &reply->server.state;
    nacre_str prefix = nacre_str_or(nacre_param_text(call, "address", NULL), nacre_param_text(call, "keyword", NULL));
    nacre_str state = nacre_param_text(call, "state", NULL);
    nacre_json_array(response->body, NULL);
    for (size_t i = 0; i < server->cluster.member_count; i++) {
        const nacre_member *member = &server->cluster.members[i];
        if (nacre_str_starts_with(nacre_str_of(nacre_address_print(member->address).text), prefix) &&
            (state.size == 0 || nacre_str_equal_fold(state, nacre_str_of(state_of(server, member))))) {
            write_member(call, server, member, response->body);
        }
    }
    nacre_json_end_array(response->body);
}

static void encode_addresses(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    const nacre_cluster_state *cluster = &reply->server.state.cluster;
    nacre_json_array(response->body, NULL);
    for (size_t i = 0; i < cluster->member_count; i++) {
        nacre_json_text(response->body, NULL, nacre_address_print(cluster->members[i].address).text);
    }
    nacre_json_end_array(response->body);
}

#define MEMBERS(path, params, decode, shape, encode)                                                                \
    {                                                                                                               \
        "GET", path, NULL, params, decode, &nacre_op_server_state, NACRE_PERMIT_ADMIN, NACRE_SHAPE_##shape, encode, \
            NULL                                                                                                    \
    }

const nacre_route nacre_member_routes[] = {
    MEMBERS("/v1/core/cluster/self", "", NULL, REST, encode_self),
    MEMBERS("/v1/core/cluster/health", "", NULL, REST, encode_own_state),
    MEMBERS("/v1/core/cluster/nodes", "keyword", decode_filter, REST, encode_members),
    MEMBERS("/v1/core/cluster/simple/nodes", "", NULL, REST, encode_addresses),
    MEMBERS("/v2/core/cluster/node/self", "", NULL, RES, encode_self),
    MEMBERS("/v2/core/cluster/node/self/health", "", NULL, RES, encode_own_state),
    MEMBERS("/v2/core/cluster/node/list", "address state", decode_filter, RES, encode_members),
    MEMBERS("/v3/admin/core/cluster/node/self", "", NULL, RES, encode_self),
    MEMBERS("/v3/admin/core/cluster/node/self/health", "", NULL, RES, encode_own_state),
    MEMBERS("/v3/admin/core/cluster/node/list", "address state", decode_filter, RES, encode_members),
    {0},
};
