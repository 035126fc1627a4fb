/* The API's description, made from the route table. Rows that share a method and a path are one operation. */
#include "core.h"

typedef struct parameter {
    nacre_str name;
    nacre_str type;
    size_t required_count; /* of rows */
    nacre_str values[4];   /* that select a row */
    size_t value_count;
} parameter;

typedef struct operation {
    NACRE_ARRAY(const nacre_route *) rows;
    NACRE_ARRAY(parameter) parameters;
    bool takes_json;
    bool takes_file;
} operation;

static parameter *find_parameter(operation *merged, nacre_str name)
{
    for (size_t i = 0; i < merged->parameters.count; i++) {
        if (nacre_str_equal(merged->parameters.items[i].name, name)) {
            return &merged->parameters.items[i];
        }
    }
    NACRE_APPEND(&merged->parameters, (parameter){.name = name});
    return &merged->parameters.items[merged->parameters.count - 1];
}

static void add_row(operation *merged, const nacre_route *row)
{
    NACRE_APPEND(&merged->rows, row);
    nacre_str name;
    nacre_str type;
    for (nacre_str rest = nacre_str_of(row->params), word; nacre_str_next(&rest, ' ', &word);) {
        merged->takes_json |= nacre_str_is(word, "@json");
        merged->takes_file |= nacre_str_is(word, "@file");
        if (word.size > 0 && word.data[0] != '@') {
            nacre_str_cut(word, NACRE_STR(":"), &name, &type);
            bool required = nacre_str_ends_with(name, NACRE_STR("*")) || nacre_str_ends_with(name, NACRE_STR("!"));
            parameter *found = find_parameter(merged, nacre_str_slice(name, 0, name.size - required));
            found->type = nacre_str_or(found->type, type);
            found->required_count += required;
        }
    }
    nacre_str value;
    if (row->when != NULL) {
        bool exact = nacre_str_cut(nacre_str_of(row->when), NACRE_STR("="), &name, &value);
        parameter *found = find_parameter(merged, name);
        if (exact && found->value_count < NACRE_COUNT(found->values)) {
            found->values[found->value_count++] = value;
        }
    }
}

static const char *schema_type(nacre_str type)
{
    if (nacre_str_is(type, "int")) {
        return "integer";
    }
    if (nacre_str_is(type, "bool")) {
        return "boolean";
    }
    return nacre_str_is(type, "number") ? "number" : "string";
}

static void write_parameter(nacre_buf *out, const parameter *described, const char *place, bool required)
{
    nacre_json_object(out, NULL);
    nacre_json_str(out, "name", described->name);
    nacre_json_text(out, "in", place);
    nacre_json_bool(out, "required", required);
    nacre_json_object(out, "schema");
    nacre_json_text(out, "type", described->value_count > 0 ? "string" : schema_type(described->type));
    if (described->value_count > 0) {
        nacre_json_array(out, "enum");
        for (size_t i = 0; i < described->value_count; i++) {
            nacre_json_str(out, NULL, described->values[i]);
        }
        nacre_json_end_array(out);
    }
    nacre_json_end_object(out);
    nacre_json_end_object(out);
}

static void write_parameters(nacre_buf *out, operation *merged)
{
    nacre_json_array(out, "parameters");
    for (nacre_str rest = nacre_str_of(merged->rows.items[0]->path), segment; nacre_str_next(&rest, '/', &segment);) {
        if (nacre_str_starts_with(segment, NACRE_STR("{"))) {
            parameter *variable = find_parameter(merged, nacre_str_slice(segment, 1, segment.size - 1));
            write_parameter(out, variable, "path", true);
            *variable = merged->parameters.items[--merged->parameters.count];
        }
    }
    for (size_t i = 0; i < merged->parameters.count; i++) {
        const parameter *described = &merged->parameters.items[i];
        write_parameter(out, described, "query", described->required_count == merged->rows.count);
    }
    nacre_json_end_array(out);
}

static const char *const permission_names[] = {
    [NACRE_PERMIT_NOBODY] = "nobody",
    [NACRE_PERMIT_ANYONE] = "anyone",
    [NACRE_PERMIT_USER] = "user",
    [NACRE_PERMIT_CONFIG_READ] = "config:r",
    [NACRE_PERMIT_CONFIG_WRITE] = "config:w",
    [NACRE_PERMIT_NAMING_READ] = "naming:r",
    [NACRE_PERMIT_NAMING_WRITE] = "naming:w",
    [NACRE_PERMIT_LOCK] = "lock:w",
    [NACRE_PERMIT_ADMIN] = "admin",
};

/* OpenAPI has one operation for a method and a path, where a parameter may choose among several rows. */
static void write_rows(nacre_buf *out, const operation *merged)
{
    nacre_json_array(out, "x-nacre-rows");
    for (size_t i = 0; i < merged->rows.count; i++) {
        const nacre_route *row = merged->rows.items[i];
        nacre_json_object(out, NULL);
        nacre_json_str_or_null(out, "when", nacre_str_of(row->when));
        nacre_json_str(out, "parameters", nacre_str_of(row->params));
        nacre_json_text(out, "permission", permission_names[row->permission]);
        nacre_json_end_object(out);
    }
    nacre_json_end_array(out);
}

static void write_operation(nacre_buf *out, const char *key, operation *merged)
{
    static const char *const shapes[] = {
        [NACRE_SHAPE_TEXT] = "text",
        [NACRE_SHAPE_JSON] = "JSON",
        [NACRE_SHAPE_REST] = "{code: 200, message, data}",
        [NACRE_SHAPE_RES] = "{code: 0, message, data}",
    };
    nacre_buf text = {0};
    for (size_t i = 0; i < merged->rows.count; i++) {
        const nacre_route *row = merged->rows.items[i];
        nacre_buf_printf(&text, "- %s%s%s`%s` replies %s. Parameters: `%s`\n", row->when != NULL ? "With " : "",
                         row->when != NULL ? row->when : "", row->when != NULL ? ", " : "",
                         row->operation != NULL ? nacre_operation_name(row->operation) : "api", shapes[row->shape],
                         row->params != NULL && row->params[0] != '\0' ? row->params : "none");
    }
    nacre_json_object(out, key);
    nacre_json_str(out, "description", nacre_buf_str(&text));
    nacre_buf_free(&text);
    write_rows(out, merged);
    write_parameters(out, merged);
    if (merged->takes_json || merged->takes_file) {
        nacre_json_object(out, "requestBody");
        nacre_json_object(out, "content");
        if (merged->takes_json) {
            nacre_json_raw(out, "application/json", NACRE_STR("{\"schema\":{}}"));
        }
        if (merged->takes_file) {
            nacre_json_raw(out, "multipart/form-data",
                           NACRE_STR("{\"schema\":{\"type\":\"object\",\"properties\":{\"file\":{\"type\":\"string\","
                                     "\"format\":\"binary\"}}}}"));
        }
        nacre_json_end_object(out);
        nacre_json_end_object(out);
    }
    nacre_json_raw(out, "responses",
                   NACRE_STR("{\"200\":{\"description\":\"Done.\"},\"default\":{\"description\":\"Refused or failed; "
                             "the body names the cause.\"}}"));
    nacre_json_end_object(out);
}

static void write_path(nacre_buf *out, const nacre_path_routes *routes)
{
    static const char *const methods[][2] = {
        {"GET", "get"}, {"POST", "post"}, {"PUT", "put"}, {"PATCH", "patch"}, {"DELETE", "delete"},
    };
    nacre_json_key(out, routes->path);
    nacre_json_object(out, NULL);
    for (size_t method = 0; method < NACRE_COUNT(methods); method++) {
        operation merged = {0};
        for (size_t i = 0; i < routes->rows.count; i++) {
            if (strcmp(routes->rows.items[i]->method, methods[method][0]) == 0) {
                add_row(&merged, routes->rows.items[i]);
            }
        }
        if (merged.rows.count > 0) {
            write_operation(out, methods[method][1], &merged);
        }
        free(merged.rows.items);
        free(merged.parameters.items);
    }
    nacre_json_end_object(out);
}

static void encode_description(nacre_call *call, const nacre_reply *reply, nacre_response *response)
{
    (void)reply;
    nacre_buf *out = response->body;
    nacre_json_object(out, NULL);
    nacre_json_text(out, "openapi", "3.0.3");
    nacre_json_object(out, "info");
    nacre_json_text(out, "title", "Nacre");
    nacre_json_text(out, "version", nacre_version());
    nacre_json_text(out, "description",
                    "Nacos's v1, v2 and v3 HTTP API. Any query parameter may be sent in a form instead. "
                    "A name marked * is required; one marked ! is too, but may be empty.");
    nacre_json_end_object(out);
    nacre_json_array(out, "servers");
    nacre_json_object(out, NULL);
    nacre_json_str(out, "url", nacre_str_or(call->api->context_path, NACRE_STR("/")));
    nacre_json_end_object(out);
    nacre_json_end_array(out);
    nacre_json_object(out, "x-nacre-grpc-permissions");
    NACRE_MAP_EACH (const nacre_rpc, row, &call->api->rpcs) {
        nacre_json_text(out, row->request, permission_names[row->permission]);
    }
    nacre_json_end_object(out);
    nacre_json_object(out, "paths");
    NACRE_MAP_EACH (const nacre_path_routes, routes, &call->api->paths) {
        write_path(out, routes);
    }
    nacre_json_end_object(out);
    nacre_json_end_object(out);
}

const nacre_route nacre_openapi_routes[] = {
    {"GET", "/nacre/openapi.json", NULL, "", NULL, NULL, NACRE_PERMIT_ANYONE, NACRE_SHAPE_JSON, encode_description,
     NULL},
    {0},
};
