/* multipart/form-data, after RFC 7578. */
#include "core.h"

enum {
    BOUNDARY_BYTES_MAX = 200,
    NAME_BYTES_MAX = 200,
    PARTS_MAX = 64,
};

/* The attribute `name` of a header's value, such as `form-data; name="file"`. */
static bool find_attribute(nacre_str value, const char *name, nacre_str *found)
{
    for (nacre_str part; nacre_str_next(&value, ';', &part);) {
        nacre_str key;
        if (nacre_str_cut(part, NACRE_STR("="), &key, found) &&
            nacre_str_equal_fold(nacre_str_trim(key), nacre_str_of(name))) {
            *found = nacre_str_trim(*found);
            if (found->size >= 2 && found->data[0] == '"' && found->data[found->size - 1] == '"') {
                *found = nacre_str_slice(*found, 1, found->size - 1);
            }
            return true;
        }
    }
    *found = (nacre_str){0};
    return false;
}

static nacre_str disposition_of(nacre_str head)
{
    for (nacre_str line; nacre_str_next(&head, '\n', &line);) {
        nacre_str name;
        nacre_str value;
        if (nacre_str_cut(line, NACRE_STR(":"), &name, &value) &&
            nacre_str_equal_fold(name, NACRE_STR("Content-Disposition"))) {
            return value;
        }
    }
    return (nacre_str){0};
}

static void add_part(nacre_call *call, nacre_str head, nacre_str content)
{
    nacre_str name;
    find_attribute(disposition_of(head), "name", &name);
    if (nacre_str_is(name, "file")) {
        call->upload = nacre_arena_copy(&call->arena, content);
    } else if (name.size > NAME_BYTES_MAX || !nacre_utf8_valid(name)) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "a part's name must be UTF-8, of at most %d bytes", NAME_BYTES_MAX);
    } else if (!nacre_utf8_valid(content)) {
        nacre_call_refuse(call, NACRE_INVALID, 0,
                          "'%.*s' is not UTF-8, the only encoding accepted; an archive goes in the part 'file'",
                          NACRE_SHOW(name));
    } else {
        nacre_params_add(call, nacre_arena_copy(&call->arena, name), nacre_arena_copy(&call->arena, content));
    }
}

void nacre_params_add_multipart(nacre_call *call)
{
    nacre_str boundary;
    find_attribute(nacre_call_header(call, "Content-Type"), "boundary", &boundary);
    if (boundary.size == 0 || boundary.size > BOUNDARY_BYTES_MAX) {
        nacre_call_refuse(call, NACRE_INVALID, 0,
                          "multipart/form-data needs a 'boundary' of 1 to %d bytes in Content-Type",
                          BOUNDARY_BYTES_MAX);
        return;
    }
    nacre_str delimiter = nacre_arena_printf(&call->arena, "\r\n--%.*s", NACRE_SHOW(boundary));
    nacre_str part;
    nacre_str rest;
    bool whole = nacre_str_cut(call->body, nacre_str_slice(delimiter, 2, delimiter.size), &part, &rest);
    for (size_t count = 0; whole && !nacre_str_starts_with(rest, NACRE_STR("--")); count++) {
        nacre_str head;
        nacre_str content;
        whole = count < PARTS_MAX && nacre_str_cut(rest, delimiter, &part, &rest) &&
                nacre_str_cut(part, NACRE_STR("\r\n\r\n"), &head, &content);
        if (whole) {
            add_part(call, head, content);
        }
    }
    if (!whole) {
        nacre_call_refuse(call, NACRE_INVALID, 0, "the multipart body is cut short, or has over %d parts", PARTS_MAX);
    }
}
