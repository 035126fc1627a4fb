/* The routes of rate and connection rules. Their words are those of Nacos's rule files. */
#include "core.h"

static void decode_scope(nacre_call *call)
{
    call->request.rule = (nacre_rule){
        .point = nacre_point_named(nacre_param_text(call, "point", NULL)),
        .space = nacre_param_text(call, "namespaceId", NULL),
        .group = nacre_param_text(call, "groupName", NULL),
        .client = nacre_param_text(call, "client", NULL),
        .period_ms = 1000,
        .intercepts = true,
    };
    /* A selector that was dropped for its spelling would put everybody under the rule. */
    static const char *const known[] = {"point",  "namespaceId", "groupName",   "client",   "maxCount",
                                        "period", "monitorType", "accessToken", "username", "password"};
    for (size_t i = 0; i < call->param_count; i++) {
        size_t at = 0;
        while (at < NACRE_COUNT(known) && !nacre_str_is(call->params[i].name, known[at])) {
            at++;
        }
        if (at == NACRE_COUNT(known)) {
            nacre_call_refuse(call, NACRE_INVALID, 0,
                              "a rule takes point, namespaceId, groupName, client, maxCount, period and monitorType, "
                              "but not '%.*s'",
                              NACRE_SHOW(call->params[i].name));
        }
    }
}

static void decode_rule(nacre_call *call)
{
    decode_scope(call);
    call->request.rule.count_max = nacre_param_int(call, "maxCount", -1, -1, INT64_MAX);
    nacre_error error;
    if (nacre_rule_set_words(&call->request.rule, nacre_param_text(call, "period", NULL),
                             nacre_param_text(call, "monitorType", NULL), &error) != NACRE_OK) {
        nacre_call_refuse(call, error.status, 0, "%s", error.message);
    }
}

static void write_rule(nacre_buf *out, const nacre_listed_rule *listed)
{
    const nacre_rule *rule = &listed->rule;
    nacre_json_object(out, NULL);
    nacre_json_text(out, "point", nacre_point_name(rule->point));
    nacre_json_str(out, "namespaceId", rule->space);
    nacre_json_str(out, "groupName", rule->group);
    nacre_json_str(out, "client", rule->client);
    nacre_json_int(out, "maxCount", rule->count_max);
    if (rule->point != NACRE_POINT_CONNECTION) {
        nacre_json_text(out, "period", nacre_rule_period_word(rule));
    }
    nacre_json_text(out, "monitorType", nacre_rule_mode_word(rule));
    nacre_json_text(out, "origin", listed->stored ? "cluster" : "file");
    nacre_json_uint(out, "passed", listed->tally.passed);
    nacre_json_uint(out, "exceeded", listed->tally.exceeded);
    nacre_json_end_object(out);
}

static void encode_rules(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)call;
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_array(out, "rules");
    for (size_t i = 0; i < reply->limits.count; i++) {
        write_rule(out, &reply->limits.rules[i]);
    }
    nacre_json_end_array(out);
    nacre_json_uint(out, "connections", reply->limits.connection_count);
    nacre_json_array(out, "points");
    for (nacre_point point = NACRE_POINT_ALL; point < NACRE_POINT_COUNT; point++) {
        nacre_json_text(out, NULL, nacre_point_name(point));
    }
    nacre_json_end_array(out);
    nacre_json_end_object(out);
}

#define SCOPE "point* namespaceId groupName client"

const nacre_route nacre_limit_routes[] = {
    {"GET", "/nacre/limits", NULL, "", NULL, &nacre_op_limits_list, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES, encode_rules,
     NULL},
    {"POST", "/nacre/limits", NULL, SCOPE " maxCount*:int period monitorType", decode_rule, &nacre_op_limits_put,
     NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES, nacre_encode_ok, NULL},
    {"DELETE", "/nacre/limits", NULL, SCOPE, decode_scope, &nacre_op_limits_remove, NACRE_PERMIT_ADMIN, NACRE_SHAPE_RES,
     nacre_encode_ok, NULL},
    {0},
};
