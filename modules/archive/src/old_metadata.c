/* .meta.yml, which despite its name is lines of GROUP.DATA_ID.app=NAME, with the data id's last dot as a tilde. */
#include "metadata.h"

static void add_property(nacre_buf *out, const nacre_archive_item *item)
{
    nacre_buf_add_str(out, item->group);
    nacre_buf_add_char(out, '.');
    size_t start = out->size;
    nacre_buf_add_str(out, item->data_id);
    for (size_t at = out->size; at-- > start;) {
        if (out->data[at] == '.') {
            out->data[at] = '~';
            break;
        }
    }
    nacre_buf_add_text(out, ".app");
}

void nacre_old_metadata_write(const nacre_archive_item *items, size_t count, nacre_buf *text)
{
    for (size_t i = 0; i < count; i++) {
        nacre_str name = items[i].app_name;
        if (name.size == 0) {
            continue;
        }
        add_property(text, &items[i]);
        nacre_buf_add_char(text, '=');
        /* The format has no escapes, and a line break would start another config's line. */
        for (size_t at = 0; at < name.size; at++) {
            nacre_buf_add(text, name.data[at] == '\r' || name.data[at] == '\n' ? " " : &name.data[at], 1);
        }
        nacre_buf_add_text(text, "\r\n");
    }
}

/* A line ends with LF, CRLF or CR. */
static bool next_line(nacre_str *text, nacre_str *line)
{
    size_t end = 0;
    while (end < text->size && text->data[end] != '\n' && text->data[end] != '\r') {
        end++;
    }
    bool found = text->size > 0;
    *line = nacre_str_slice(*text, 0, end);
    end += nacre_str_starts_with(nacre_str_slice(*text, end, text->size), NACRE_STR("\r\n")) ? 2 : 1;
    *text = nacre_str_slice(*text, NACRE_MIN(end, text->size), text->size);
    return found;
}

nacre_status nacre_old_metadata_read(nacre_str text, nacre_archive_item *items, size_t count, nacre_error *error)
{
    if (nacre_str_starts_with(text, NACRE_STR("\xff\xfe")) || nacre_str_starts_with(text, NACRE_STR("\xfe\xff"))) {
        return nacre_fail(error, NACRE_ILLEGAL, OLD_METADATA " is UTF-16; save it as UTF-8");
    }
    if (nacre_str_starts_with(text, NACRE_STR("\xef\xbb\xbf"))) {
        text = nacre_str_slice(text, 3, text.size);
    }
    nacre_arena memory = {0};
    nacre_map by_property = {0};
    nacre_buf property = {0};
    for (size_t i = 0; i < count; i++) {
        property.size = 0;
        add_property(&property, &items[i]);
        nacre_map_put(&by_property, nacre_arena_copy(&memory, nacre_buf_str(&property)), &items[i]);
    }

    nacre_status status = NACRE_OK;
    nacre_str line;
    for (size_t number = 1; status == NACRE_OK && next_line(&text, &line); number++) {
        nacre_str name;
        nacre_str value;
        line = nacre_str_trim(line);
        if (nacre_str_cut(line, NACRE_STR("="), &name, &value)) {
            nacre_archive_item *item = nacre_map_get(&by_property, nacre_str_trim(name));
            if (item != NULL) {
                item->app_name = nacre_str_trim(value);
            }
        } else if (line.size > 0 && line.data[0] != '#') {
            status = nacre_fail(error, NACRE_ILLEGAL, OLD_METADATA " line %zu is not GROUP.DATA_ID.app=NAME", number);
        }
    }
    nacre_buf_free(&property);
    nacre_map_free(&by_property);
    nacre_arena_free(&memory);
    return status;
}
