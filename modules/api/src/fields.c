/* Reading JSON as leniently as Nacos does. */
#include "core.h"

static json_t *member(const json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);
    return json_is_null(value) ? NULL : value;
}

static nacre_str string_of(const json_t *value)
{
    return nacre_str_at(json_string_value(value), json_string_length(value));
}

/* Absent, or a blank string in place of a number or a boolean. */
static bool is_unset(const json_t *value)
{
    return value == NULL || (json_is_string(value) && nacre_str_trim(string_of(value)).size == 0);
}

static void refuse(nacre_call *call, const char *name, const char *wanted)
{
    call->unreadable |= call->refusal == NACRE_OK;
    nacre_call_refuse(call, NACRE_INVALID, 0, "'%s' must be %s", name, wanted);
}

nacre_str nacre_value_str(nacre_call *call, const json_t *value, const char *name)
{
    if (value == NULL || json_is_null(value) || json_is_string(value)) {
        return string_of(value);
    }
    nacre_buf text = {0};
    if (json_is_integer(value)) {
        nacre_json_int(&text, NULL, json_integer_value(value));
    } else if (json_is_real(value)) {
        nacre_json_double(&text, NULL, json_real_value(value));
    } else if (json_is_boolean(value)) {
        nacre_json_bool(&text, NULL, json_is_true(value));
    } else {
        refuse(call, name, "a string");
    }
    nacre_str kept = nacre_arena_copy(&call->arena, nacre_buf_str(&text));
    nacre_buf_free(&text);
    return kept;
}

nacre_str nacre_field_str(nacre_call *call, const json_t *object, const char *name)
{
    return nacre_value_str(call, member(object, name), name);
}

int64_t nacre_field_int(nacre_call *call, const json_t *object, const char *name, int64_t fallback)
{
    const json_t *value = member(object, name);
    if (json_is_integer(value)) {
        return json_integer_value(value);
    }
    if (json_is_real(value) && json_real_value(value) > -9e18 && json_real_value(value) < 9e18) {
        return (int64_t)json_real_value(value);
    }
    int64_t number = fallback;
    if (!is_unset(value) && !nacre_str_to_i64(nacre_str_trim(string_of(value)), &number)) {
        refuse(call, name, "a whole number");
        return fallback;
    }
    return number;
}

double nacre_field_double(nacre_call *call, const json_t *object, const char *name, double fallback)
{
    const json_t *value = member(object, name);
    if (json_is_number(value)) {
        return json_number_value(value);
    }
    double number = fallback;
    if (!is_unset(value) && !nacre_call_parse_double(call, nacre_str_trim(string_of(value)), &number)) {
        refuse(call, name, "a number");
        return fallback;
    }
    return number;
}

bool nacre_field_bool(nacre_call *call, const json_t *object, const char *name, bool fallback)
{
    const json_t *value = member(object, name);
    if (json_is_boolean(value) || json_is_integer(value)) {
        return json_is_true(value) || json_integer_value(value) != 0;
    }
    bool truth = fallback;
    if (!is_unset(value) && !nacre_str_to_bool(nacre_str_trim(string_of(value)), &truth)) {
        refuse(call, name, "true or false");
        return fallback;
    }
    return truth;
}

static json_t *container(nacre_call *call, const json_t *object, const char *name, json_type type)
{
    json_t *value = member(object, name);
    if (value != NULL && json_typeof(value) != type) {
        refuse(call, name, type == JSON_OBJECT ? "an object" : "an array");
        return NULL;
    }
    return value;
}

json_t *nacre_field_object(nacre_call *call, const json_t *object, const char *name)
{
    return container(call, object, name, JSON_OBJECT);
}

json_t *nacre_field_array(nacre_call *call, const json_t *object, const char *name)
{
    return container(call, object, name, JSON_ARRAY);
}
