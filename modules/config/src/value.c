#include <nacre/config/value.h>

#include <nettle/md5.h>

enum {
    TAG_BYTES_MAX = 16,
    LABELS_MAX = 5,
    LABEL_UNITS_MAX = 64,
};

nacre_str nacre_config_space(nacre_str space)
{
    return nacre_str_is(space, "public") || nacre_str_is(space, "null") ? NACRE_STR("") : space;
}

static size_t append(nacre_config_name *room, size_t size, nacre_str part)
{
    NACRE_ASSERT(part.size <= sizeof room->text - size);
    if (part.size > 0) {
        memcpy(room->text + size, part.data, part.size);
    }
    return size + part.size;
}

nacre_str nacre_config_name_of(const nacre_config_key *key, nacre_config_name *room)
{
    size_t size = append(room, 0, key->data_id);
    size = append(room, append(room, size, NACRE_STR("+")), key->group);
    nacre_str space = nacre_config_space(key->space);
    if (space.size > 0) {
        size = append(room, append(room, size, NACRE_STR("+")), space);
    }
    return nacre_str_at(room->text, size);
}

nacre_config_key nacre_config_key_of(nacre_str name)
{
    nacre_config_key key = {0};
    nacre_str_next(&name, '+', &key.data_id);
    nacre_str_next(&name, '+', &key.group);
    key.space = name;
    return key;
}

nacre_str nacre_config_type(nacre_str type)
{
    static const char *const known[] = {"properties", "xml", "json", "html", "yaml", "toml", "unset"};
    for (size_t i = 0; i < NACRE_COUNT(known); i++) {
        if (nacre_str_equal_fold(type, nacre_str_of(known[i]))) {
            return nacre_str_of(known[i]);
        }
    }
    return NACRE_STR("text");
}

void nacre_config_md5(nacre_str content, char digits[NACRE_MD5_DIGITS])
{
    struct md5_ctx context;
    uint8_t digest[MD5_DIGEST_SIZE];
    md5_init(&context);
    if (content.size > 0) {
        md5_update(&context, content.size, (const uint8_t *)content.data);
    }
    md5_digest(&context, sizeof digest, digest);
    for (size_t i = 0; i < sizeof digest; i++) {
        digits[2 * i] = "0123456789abcdef"[digest[i] >> 4];
        digits[2 * i + 1] = "0123456789abcdef"[digest[i] & 15];
    }
}

static nacre_status check_name(const char *what, nacre_str name, size_t size_max, const char *marks, nacre_error *error)
{
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        bool alphanumeric = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
        if (!alphanumeric && (c == '\0' || strchr(marks, c) == NULL)) {
            return nacre_fail(error, NACRE_INVALID, "%s may hold only ASCII letters, digits and the marks %s", what,
                              marks);
        }
    }
    /* In an export, these would lead out of the folder that it is unpacked in. */
    if (nacre_str_is(name, ".") || nacre_str_is(name, "..")) {
        return nacre_fail(error, NACRE_INVALID, "%s may not be . or ..", what);
    }
    if (name.size > size_max) {
        return nacre_fail(error, NACRE_INVALID, "%s has %zu characters, and the limit is %zu", what, name.size,
                          size_max);
    }
    return NACRE_OK;
}

static nacre_status check_present(const char *what, nacre_str text, nacre_error *error)
{
    if (nacre_str_trim(text).size == 0) {
        return nacre_fail(error, NACRE_MISSING, "%s is required and may not be blank", what);
    }
    return NACRE_OK;
}

nacre_status nacre_config_check_space(nacre_str space, nacre_error *error)
{
    return check_name("the namespace id (tenant)", space, NACRE_SPACE_BYTES_MAX, "_-", error);
}

static nacre_status check_group(nacre_str group, nacre_error *error)
{
    if (check_present("group", group, error) != NACRE_OK) {
        return error->status;
    }
    return check_name("group", group, NACRE_GROUP_BYTES_MAX, "_-.:", error);
}

nacre_status nacre_config_check_key(const nacre_config_key *key, nacre_error *error)
{
    if (check_present("dataId", key->data_id, error) != NACRE_OK ||
        check_name("dataId", key->data_id, NACRE_DATA_ID_BYTES_MAX, "_-.:", error) != NACRE_OK ||
        check_group(key->group, error) != NACRE_OK) {
        return error->status;
    }
    return nacre_config_check_space(key->space, error);
}

nacre_status nacre_config_check_scope(const nacre_config_scope *scope, nacre_error *error)
{
    if (scope->group.size == 0) {
        return nacre_config_check_space(scope->space, error);
    }
    if (nacre_config_space(scope->space).size > 0) {
        return nacre_fail(error, NACRE_ILLEGAL, "only groups of the default namespace have quotas; leave one name out");
    }
    return check_group(scope->group, error);
}

nacre_status nacre_config_check_tag(nacre_str tag, nacre_error *error)
{
    return check_name("tag", tag, TAG_BYTES_MAX, "_-.:", error);
}

nacre_status nacre_config_check_text(const char *what, nacre_str text, size_t units_max, nacre_error *error)
{
    if (!nacre_utf8_valid(text)) {
        return nacre_fail(error, NACRE_ILLEGAL, "%s is not UTF-8; convert it and send it again", what);
    }
    if (text.size > units_max && nacre_utf16_length(text) > units_max) {
        return nacre_fail(error, NACRE_TOO_LARGE, "%s has %zu characters, and the limit is %zu", what,
                          nacre_utf16_length(text), units_max);
    }
    return NACRE_OK;
}

static nacre_status check_labels(nacre_str labels, nacre_error *error)
{
    nacre_str label;
    for (size_t count = 1; nacre_str_next(&labels, ',', &label); count++) {
        if (count > LABELS_MAX) {
            return nacre_fail(error, NACRE_ILLEGAL, "config_tags may list at most %d tags", LABELS_MAX);
        }
        if (nacre_config_check_text("a tag in config_tags", label, LABEL_UNITS_MAX, error) != NACRE_OK) {
            return error->status;
        }
    }
    return NACRE_OK;
}

nacre_status nacre_config_check(const nacre_config *config, size_t content_units_max, nacre_error *error)
{
    if (nacre_config_check_key(&config->key, error) != NACRE_OK ||
        nacre_config_check_tag(config->tag, error) != NACRE_OK ||
        check_present("content", config->content, error) != NACRE_OK) {
        return error->status;
    }
    const struct {
        const char *name;
        nacre_str text;
        size_t units_max;
    } fields[] = {
        {"content", config->content, content_units_max},
        {"betaIps", config->beta_ips, 32768},
        {"type", config->type, 32},
        {"encryptedDataKey", config->data_key, 4096},
        {"appName", config->app_name, 128},
        {"desc", config->description, 128},
        {"use", config->use, 32},
        {"effect", config->effect, 32},
        {"schema", config->schema, 32768},
    };
    for (size_t i = 0; i < NACRE_COUNT(fields); i++) {
        if (nacre_config_check_text(fields[i].name, fields[i].text, fields[i].units_max, error) != NACRE_OK) {
            return error->status;
        }
    }
    return check_labels(config->labels, error);
}
