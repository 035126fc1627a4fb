/* .metadata.yml: the key `metadata`, with a list of one flat mapping for each config. It is read as a stream of events,
 * so no alias is ever expanded and no tree is built. */
#include "metadata.h"

#include <yaml.h>

static const struct field {
    const char *name;
    size_t offset;
    bool required;
} fields[] = {
    {"appName", offsetof(nacre_archive_item, app_name), false},
    {"configTags", offsetof(nacre_archive_item, labels), false},
    {"dataId", offsetof(nacre_archive_item, data_id), true},
    {"desc", offsetof(nacre_archive_item, description), false},
    {"encryptedDataKey", offsetof(nacre_archive_item, data_key), false},
    {"group", offsetof(nacre_archive_item, group), true},
    {"type", offsetof(nacre_archive_item, type), true},
};

static nacre_str *place_of(nacre_archive_item *item, const struct field *field)
{
    return (nacre_str *)(void *)((char *)item + field->offset);
}

/* After a failure every event is YAML_NO_EVENT, which ends each loop. */
typedef struct reader {
    nacre_str yaml;
    yaml_parser_t parser;
    yaml_event_t event;
    size_t depth;
    nacre_arena *memory;
    nacre_error *error;
} reader;

static void refuse(reader *in, size_t line, const char *problem, const char *subject)
{
    if (in->error->status == NACRE_OK) {
        nacre_fail(in->error, NACRE_ILLEGAL, METADATA " line %zu: %s%s", line + 1, problem, subject);
    }
}

/* libyaml gives only an offset for bytes that are not text. */
static void refuse_unparsed(reader *in)
{
    const char *problem = in->parser.problem != NULL ? in->parser.problem : "unreadable";
    if (in->parser.error != YAML_READER_ERROR) {
        refuse(in, in->parser.problem_mark.line, problem, "");
        return;
    }
    size_t line = 0;
    for (size_t at = 0; at < NACRE_MIN(in->parser.problem_offset, in->yaml.size); at++) {
        line += in->yaml.data[at] == '\n';
    }
    refuse(in, line, problem, "; save the file as UTF-8 text");
}

static yaml_event_type_t advance(reader *in)
{
    yaml_event_delete(&in->event);
    if (in->error->status == NACRE_OK && !yaml_parser_parse(&in->parser, &in->event)) {
        refuse_unparsed(in);
    }
    yaml_event_type_t type = in->event.type;
    in->depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
    in->depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
    if (in->depth > NACRE_ARCHIVE_YAML_DEPTH_MAX && in->error->status == NACRE_OK) {
        nacre_fail(in->error, NACRE_TOO_LARGE, METADATA " nests deeper than %d levels", NACRE_ARCHIVE_YAML_DEPTH_MAX);
    }
    return type;
}

/* Moves to the next item of a collection whose items lie at `depth`, past the rest of the current one. */
static bool next_item(reader *in, size_t depth)
{
    while (in->depth > depth && advance(in) != YAML_NO_EVENT) {
    }
    return in->depth == depth && advance(in) != YAML_NO_EVENT && in->depth >= depth;
}

/* Empty for a null. Borrowed until the next event. */
static nacre_str scalar(reader *in)
{
    if (in->event.type != YAML_SCALAR_EVENT) {
        refuse(in, in->event.start_mark.line, "expected text, not a list, a mapping or an alias", "");
        return (nacre_str){0};
    }
    nacre_str text = nacre_str_at(in->event.data.scalar.value, in->event.data.scalar.length);
    bool plain = in->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return plain && (nacre_str_is(text, "null") || nacre_str_is(text, "~")) ? (nacre_str){0} : text;
}

static const struct field *field_named(nacre_str name)
{
    for (size_t i = 0; i < NACRE_COUNT(fields); i++) {
        if (nacre_str_equal_fold(name, nacre_str_of(fields[i].name))) {
            return &fields[i];
        }
    }
    return NULL;
}

static nacre_archive_item read_item(reader *in)
{
    nacre_archive_item item = {0};
    size_t line = in->event.start_mark.line;
    if (in->event.type != YAML_MAPPING_START_EVENT) {
        refuse(in, line, "expected a mapping with dataId, group and type", "");
    }
    for (size_t depth = in->depth; next_item(in, depth);) {
        const struct field *field = field_named(scalar(in));
        advance(in);
        if (field != NULL) {
            *place_of(&item, field) = nacre_arena_copy(in->memory, scalar(in));
        }
    }
    for (size_t i = 0; i < NACRE_COUNT(fields); i++) {
        if (fields[i].required && place_of(&item, &fields[i])->size == 0) {
            refuse(in, line, "this config lacks its ", fields[i].name);
        }
    }
    return item;
}

static void read_document(reader *in, nacre_item_list *items)
{
    bool listed = false;
    while (advance(in) == YAML_STREAM_START_EVENT || in->event.type == YAML_DOCUMENT_START_EVENT) {
    }
    for (bool mapping = in->event.type == YAML_MAPPING_START_EVENT; mapping && next_item(in, 1);) {
        bool wanted = nacre_str_equal_fold(scalar(in), NACRE_STR("metadata"));
        if (advance(in) != YAML_SEQUENCE_START_EVENT || !wanted) {
            continue;
        }
        listed = true;
        while (next_item(in, 2)) {
            NACRE_APPEND(items, read_item(in));
            if (items->count > NACRE_ARCHIVE_ITEMS_MAX) {
                nacre_fail(in->error, NACRE_TOO_LARGE, METADATA " lists over %d configs", NACRE_ARCHIVE_ITEMS_MAX);
            }
        }
    }
    if (!listed) {
        refuse(in, 0, "expected the key 'metadata' with a list of configs", "");
    }
}

nacre_status nacre_metadata_read(nacre_str yaml, nacre_arena *memory, nacre_item_list *items, nacre_error *error)
{
    reader in = {.yaml = yaml, .memory = memory, .error = error};
    error->status = NACRE_OK;
    int ready = yaml_parser_initialize(&in.parser);
    NACRE_ASSERT(ready);
    yaml_parser_set_input_string(&in.parser, (const unsigned char *)(yaml.size > 0 ? yaml.data : ""), yaml.size);
    read_document(&in, items);
    yaml_event_delete(&in.event);
    yaml_parser_delete(&in.parser);
    return error->status;
}

static int collect(void *yaml, unsigned char *data, size_t size)
{
    nacre_buf_add(yaml, data, size);
    return 1;
}

static bool emit_scalar(yaml_emitter_t *out, nacre_str text, yaml_scalar_style_t style)
{
    yaml_event_t event;
    return yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text.data, (int)text.size, 1, 1,
                                        style) &&
           yaml_emitter_emit(out, &event);
}

static bool emit_mapping_start(yaml_emitter_t *out)
{
    yaml_event_t event;
    return yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE) &&
           yaml_emitter_emit(out, &event);
}

static bool emit_end(yaml_emitter_t *out, int (*initialize)(yaml_event_t *event))
{
    yaml_event_t event;
    return initialize(&event) && yaml_emitter_emit(out, &event);
}

/* Values are quoted, or a data id such as 1.10 would be read back as a number. */
static bool emit_item(yaml_emitter_t *out, nacre_archive_item item)
{
    bool written = emit_mapping_start(out);
    for (size_t i = 0; written && i < NACRE_COUNT(fields); i++) {
        nacre_str value = *place_of(&item, &fields[i]);
        written = value.size == 0 || (emit_scalar(out, nacre_str_of(fields[i].name), YAML_PLAIN_SCALAR_STYLE) &&
                                      emit_scalar(out, value, YAML_DOUBLE_QUOTED_SCALAR_STYLE));
    }
    return written && emit_end(out, yaml_mapping_end_event_initialize);
}

bool nacre_metadata_write(const nacre_archive_item *items, size_t count, bool with_labels, nacre_buf *yaml)
{
    yaml_emitter_t out;
    yaml_event_t event;
    int ready = yaml_emitter_initialize(&out);
    NACRE_ASSERT(ready);
    yaml_emitter_set_output(&out, collect, yaml);
    yaml_emitter_set_unicode(&out, 1);
    yaml_emitter_set_width(&out, -1);

    bool written = yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) && yaml_emitter_emit(&out, &event) &&
                   yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) &&
                   yaml_emitter_emit(&out, &event) && emit_mapping_start(&out) &&
                   emit_scalar(&out, NACRE_STR("metadata"), YAML_PLAIN_SCALAR_STYLE) &&
                   yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE) &&
                   yaml_emitter_emit(&out, &event);
    for (size_t i = 0; written && i < count; i++) {
        nacre_archive_item item = items[i];
        item.labels.size = with_labels ? item.labels.size : 0;
        written = emit_item(&out, item);
    }
    written = written && emit_end(&out, yaml_sequence_end_event_initialize) &&
              emit_end(&out, yaml_mapping_end_event_initialize) && yaml_document_end_event_initialize(&event, 1) &&
              yaml_emitter_emit(&out, &event) && emit_end(&out, yaml_stream_end_event_initialize);
    yaml_emitter_delete(&out);
    return written;
}
