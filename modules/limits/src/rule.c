#include <nacre/limits/rule.h>

#include <nacre/limits/ranges.h>

enum {
    SELECTOR_BYTES_MAX = 128,
    SHOWN_BYTES_MAX = 64,
};

static const char *const point_names[NACRE_POINT_COUNT] = {
    [NACRE_POINT_NONE] = "",
    [NACRE_POINT_ALL] = "All",
    [NACRE_POINT_CONFIG_QUERY] = "ConfigQuery",
    [NACRE_POINT_CONFIG_PUBLISH] = "ConfigPublish",
    [NACRE_POINT_CONFIG_REMOVE] = "ConfigRemove",
    [NACRE_POINT_CONFIG_LISTEN] = "ConfigListen",
    [NACRE_POINT_CONFIG_WATCH] = "ConfigFuzzyWatch",
    [NACRE_POINT_CONFIG_SEARCH] = "ConfigSearch",
    [NACRE_POINT_CONFIG_HISTORY] = "ConfigHistory",
    [NACRE_POINT_CONFIG_TRANSFER] = "ConfigTransfer",
    [NACRE_POINT_GRPC_REGISTER] = "RemoteNamingInstanceRegisterDeregister",
    [NACRE_POINT_GRPC_BATCH] = "RemoteNamingInstanceBatchRegister",
    [NACRE_POINT_GRPC_QUERY] = "RemoteNamingServiceQuery",
    [NACRE_POINT_GRPC_LIST] = "RemoteNamingServiceListQuery",
    [NACRE_POINT_GRPC_SUBSCRIBE] = "RemoteNamingServiceSubscribeUnSubscribe",
    [NACRE_POINT_GRPC_WATCH] = "RemoteNamingFuzzyWatch",
    [NACRE_POINT_INSTANCE_REGISTER] = "NamingInstanceRegister",
    [NACRE_POINT_INSTANCE_DEREGISTER] = "NamingInstanceDeregister",
    [NACRE_POINT_INSTANCE_UPDATE] = "NamingInstanceUpdate",
    [NACRE_POINT_INSTANCE_QUERY] = "NamingInstanceQuery",
    [NACRE_POINT_INSTANCE_METADATA] = "NamingInstanceMetadataUpdate",
    [NACRE_POINT_SERVICE_REGISTER] = "NamingServiceRegister",
    [NACRE_POINT_SERVICE_DEREGISTER] = "NamingServiceDeregister",
    [NACRE_POINT_SERVICE_UPDATE] = "NamingServiceUpdate",
    [NACRE_POINT_SERVICE_QUERY] = "NamingServiceQuery",
    [NACRE_POINT_SERVICE_LIST] = "NamingServiceListQuery",
    [NACRE_POINT_SERVICE_SUBSCRIBE] = "NamingServiceSubscribe",
    [NACRE_POINT_LOCK] = "Lock",
    [NACRE_POINT_HEALTH_CHECK] = "HealthCheck",
    [NACRE_POINT_BEAT] = "HttpHealthCheck",
    [NACRE_POINT_CONFIG_PUSH] = "CONFIG_PUSH_COUNT",
    [NACRE_POINT_CONNECTION] = "Connection",
};

static const struct {
    const char *word;
    uint64_t ms;
} periods[] = {{"SECONDS", 1000}, {"MINUTES", 60000}, {"HOURS", 3600000}, {"DAYS", 86400000}};

const char *nacre_point_name(nacre_point point)
{
    NACRE_ASSERT(point < NACRE_POINT_COUNT);
    return point_names[point];
}

nacre_point nacre_point_named(nacre_str name)
{
    for (nacre_point point = NACRE_POINT_ALL; point < NACRE_POINT_COUNT; point++) {
        if (nacre_str_equal_fold(name, nacre_str_of(point_names[point]))) {
            return point;
        }
    }
    return NACRE_POINT_NONE;
}

static nacre_str excerpt(nacre_str text)
{
    return nacre_str_slice(text, 0, NACRE_MIN(text.size, SHOWN_BYTES_MAX));
}

/* A pattern would be taken for a name, and match nothing without anyone noticing. */
static bool is_selector(nacre_str text)
{
    return text.size <= 1 || (text.size <= SELECTOR_BYTES_MAX && memchr(text.data, '*', text.size) == NULL &&
                              memchr(text.data, ',', text.size) == NULL);
}

nacre_status nacre_rule_check(const nacre_rule *rule, nacre_error *error)
{
    nacre_range range;
    if (rule->point == NACRE_POINT_NONE) {
        return nacre_fail(error, NACRE_INVALID, "there is no such point; GET /nacre/limits lists them");
    }
    if (!is_selector(rule->space) || !is_selector(rule->group)) {
        return nacre_fail(error, NACRE_INVALID,
                          "a rule's namespace or group is one name of at most %d bytes, or * by itself for each",
                          SELECTOR_BYTES_MAX);
    }
    if (rule->client.size > SELECTOR_BYTES_MAX || (rule->client.size > 0 && !nacre_range_parse(rule->client, &range))) {
        return nacre_fail(error, NACRE_INVALID, "\"%.*s\" is not an IP address, a range such as 10.0.0.0/8, or *",
                          NACRE_SHOW(excerpt(rule->client)));
    }
    if ((rule->point == NACRE_POINT_CONNECTION || rule->point == NACRE_POINT_HEALTH_CHECK) &&
        rule->space.size + rule->group.size > 0) {
        return nacre_fail(error, NACRE_INVALID, "%s has no namespace or group; only the client can be chosen",
                          point_names[rule->point]);
    }
    if (rule->count_max < -1) {
        return nacre_fail(error, NACRE_INVALID, "the count must be 0 or more, or -1 for no limit");
    }
    if (nacre_rule_period_word(rule) == NULL) {
        return nacre_fail(error, NACRE_INVALID, "the period must be a second, a minute, an hour or a day");
    }
    return NACRE_OK;
}

bool nacre_rule_same_scope(const nacre_rule *a, const nacre_rule *b)
{
    if (a->point != b->point || !nacre_str_equal(a->space, b->space) || !nacre_str_equal(a->group, b->group)) {
        return false;
    }
    nacre_range first;
    nacre_range second;
    return nacre_str_equal(a->client, b->client) ||
           (nacre_range_parse(a->client, &first) && nacre_range_parse(b->client, &second) &&
            first.bits == second.bits && nacre_range_has(&first, second.first));
}

nacre_rule nacre_rule_clone(const nacre_rule *rule)
{
    nacre_rule copy = *rule;
    copy.space = nacre_str_clone(rule->space);
    copy.group = nacre_str_clone(rule->group);
    copy.client = nacre_str_clone(rule->client);
    return copy;
}

void nacre_rule_free(nacre_rule *rule)
{
    nacre_str_free(rule->space);
    nacre_str_free(rule->group);
    nacre_str_free(rule->client);
}

nacre_status nacre_rule_set_words(nacre_rule *rule, nacre_str period, nacre_str monitor_type, nacre_error *error)
{
    bool known = period.size == 0;
    for (size_t i = 0; i < NACRE_COUNT(periods); i++) {
        if (nacre_str_equal_fold(period, nacre_str_of(periods[i].word))) {
            rule->period_ms = periods[i].ms;
            known = true;
        }
    }
    if (!known) {
        return nacre_fail(error, NACRE_INVALID, "'period' must be SECONDS, MINUTES, HOURS or DAYS, not \"%.*s\"",
                          NACRE_SHOW(excerpt(period)));
    }
    if (nacre_str_equal_fold(monitor_type, NACRE_STR("intercept"))) {
        rule->intercepts = true;
    } else if (nacre_str_equal_fold(monitor_type, NACRE_STR("monitor"))) {
        rule->intercepts = false;
    } else if (monitor_type.size > 0) {
        return nacre_fail(error, NACRE_INVALID, "'monitorType' must be intercept or monitor, not \"%.*s\"",
                          NACRE_SHOW(excerpt(monitor_type)));
    }
    return NACRE_OK;
}

const char *nacre_rule_period_word(const nacre_rule *rule)
{
    for (size_t i = 0; i < NACRE_COUNT(periods); i++) {
        if (periods[i].ms == rule->period_ms) {
            return periods[i].word;
        }
    }
    return NULL;
}

const char *nacre_rule_mode_word(const nacre_rule *rule)
{
    return rule->intercepts ? "intercept" : "monitor";
}
