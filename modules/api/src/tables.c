/* Every table of routes, request types and pushes, in one place. */
#include "core.h"

extern const nacre_route nacre_server_routes[];
extern const nacre_route nacre_member_routes[];
extern const nacre_route nacre_loader_routes[];
extern const nacre_route nacre_login_routes[];

const nacre_route *const nacre_route_tables[] = {
    nacre_server_routes, // health and state
    nacre_member_routes, // the cluster's members
    nacre_loader_routes, // connections, and their balance
    nacre_login_routes,  // tokens
    NULL,
};

const nacre_omission nacre_omissions[] = {
    {"/v3/admin/ai/", "the AI registry"},
    {"/v3/console/ai/", "the AI registry"},
    {"/v1/cmdb/", "a CMDB"},
    {"/v3/admin/core/plugin", "plugins"},
    {"/v1/cs/ops/", "the routes that maintain Nacos's database and caches"},
    {"/v3/admin/cs/ops/", "the routes that maintain Nacos's database and caches"},
    {"/v1/cs/communication/", "the routes between Nacos's members"},
    {"/v1/ns/distro/", "the routes between Nacos's members"},
    {"/v1/ns/raft/", "the routes between Nacos's members"},
    {"/v1/core/cluster/report", "the routes between Nacos's members"},
    {"/v1/core/ops/idInfo", "Nacos's id generators"},
    {"/v2/core/ops/ids", "Nacos's id generators"},
    {"/v3/admin/core/ops/ids", "Nacos's id generators"},
    {0},
};

extern const nacre_rpc nacre_server_rpcs[];

const nacre_rpc *const nacre_rpc_tables[] = {
    nacre_server_rpcs, // health checks
    NULL,
};

nacre_push_encoder *const nacre_push_encoders[] = {
    [NACRE_PUSH_PROBE] = nacre_encode_probe_push,
    [NACRE_PUSH_RESET] = nacre_encode_reset_push,
};

const char *const nacre_abilities[] = {
    "supportPersistentInstanceByGrpc",
    NULL,
};
