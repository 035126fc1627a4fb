#include <nacre/limits/rule_file.h>

#include <jansson.h>

enum {
    MONITORED_MAX = 256,
    SECOND_MS = 1000,
};

static const json_t *member(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static nacre_str text_of(const json_t *value)
{
    return nacre_str_trim(nacre_str_of(json_string_value(value)));
}

/* Nacos takes a number in quotes too. */
static nacre_status read_count(const json_t *object, const char *name, int64_t *count, nacre_error *error)
{
    const json_t *value = member(object, name);
    *count = json_is_integer(value) ? json_integer_value(value) : -1;
    if (value != NULL && !json_is_integer(value) && !nacre_str_to_i64(text_of(value), count)) {
        return nacre_fail(error, NACRE_INVALID, "'%s' must be a whole number", name);
    }
    *count = NACRE_MAX(*count, -1);
    return NACRE_OK;
}

static nacre_status add(nacre_rule_list *rules, nacre_rule rule, nacre_error *error)
{
    if (nacre_rule_check(&rule, error) != NACRE_OK) {
        return error->status;
    }
    NACRE_APPEND(rules, rule);
    return NACRE_OK;
}

/* As in Nacos, the file's name says which point it is for, whatever `pointName` holds. */
static nacre_status read_rate(nacre_point point, const json_t *root, nacre_rule_list *rules, nacre_error *error)
{
    const json_t *detail = member(root, "pointRule");
    if (detail == NULL && member(root, "maxCount") == NULL) {
        return NACRE_OK;
    }
    const json_t *period = member(detail, "period");
    const json_t *mode = member(detail, "monitorType");
    if (!json_is_object(detail) || (period != NULL && !json_is_string(period)) ||
        (mode != NULL && !json_is_string(mode))) {
        return nacre_fail(error, NACRE_INVALID,
                          "a rule looks like {\"pointRule\":{\"maxCount\":100,\"period\":\"SECONDS\","
                          "\"monitorType\":\"intercept\"}}");
    }
    nacre_rule rule = {.point = point, .period_ms = SECOND_MS};
    if (read_count(detail, "maxCount", &rule.count_max, error) != NACRE_OK ||
        nacre_rule_set_words(&rule, text_of(period), text_of(mode), error) != NACRE_OK) {
        return error->status;
    }
    return add(rules, rule, error);
}

static nacre_status read_connections(const json_t *root, nacre_arena *memory, nacre_rule_list *rules,
                                     nacre_error *error)
{
    nacre_rule rule = {.point = NACRE_POINT_CONNECTION, .period_ms = SECOND_MS, .intercepts = true};
    if (read_count(root, "countLimit", &rule.count_max, error) != NACRE_OK ||
        (rule.count_max >= 0 && add(rules, rule, error) != NACRE_OK)) {
        return error->status;
    }
    const json_t *monitored = member(root, "monitorIpList");
    bool listed = (monitored == NULL || json_is_array(monitored)) && json_array_size(monitored) <= MONITORED_MAX;
    for (size_t i = 0; listed && i < json_array_size(monitored); i++) {
        nacre_str client = nacre_arena_copy(memory, text_of(json_array_get(monitored, i)));
        rule = (nacre_rule){.point = NACRE_POINT_ALL, .client = client, .period_ms = SECOND_MS};
        listed = client.size > 0;
        if (listed && add(rules, rule, error) != NACRE_OK) {
            return error->status;
        }
    }
    return listed ? NACRE_OK
                  : nacre_fail(error, NACRE_INVALID, "'monitorIpList' must be a list of at most %d addresses",
                               MONITORED_MAX);
}

nacre_status nacre_rule_file_read(nacre_point point, nacre_str text, nacre_arena *memory, nacre_rule_list *rules,
                                  nacre_error *error)
{
    if (nacre_str_trim(text).size == 0) {
        return NACRE_OK;
    }
    json_error_t cause;
    json_t *root = json_loadb(text.data, text.size, 0, &cause);
    nacre_status status = NACRE_OK;
    if (root == NULL) {
        status = nacre_fail(error, NACRE_INVALID, "line %d is not JSON: %s", cause.line, cause.text);
    } else if (!json_is_object(root)) {
        status = nacre_fail(error, NACRE_INVALID, "the file must hold one JSON object");
    } else if (point == NACRE_POINT_CONNECTION) {
        status = read_connections(root, memory, rules, error);
    } else {
        status = read_rate(point, root, rules, error);
    }
    json_decref(root);
    return status;
}
