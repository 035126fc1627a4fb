#include "unzip.h"

#include <zip.h>

enum {
    /* macOS adds an entry for each file, and each group may have one for its folder. */
    ENTRIES_MAX = 3 * NACRE_ARCHIVE_ITEMS_MAX,
    UNIX_TYPE_MASK = 0170000,
    UNIX_LINK = 0120000,
};

static nacre_status unreadable(nacre_error *error, nacre_str what, zip_error_t *cause)
{
    return nacre_fail(error, NACRE_CORRUPT, "cannot read %.*s: %s; make the ZIP again, and upload all of it",
                      NACRE_SHOW(what), zip_error_strerror(cause));
}

nacre_str nacre_zip_base_name(nacre_str path)
{
    nacre_str name = {0};
    while (nacre_str_next(&path, '/', &name)) {
    }
    return name;
}

static nacre_str tidy_path(nacre_arena *memory, const char *name)
{
    size_t size = strlen(name);
    char *path = nacre_arena_alloc(memory, size + 1);
    memcpy(path, name, size + 1);
    for (char *backslash = path; (backslash = strchr(backslash, '\\')) != NULL;) {
        *backslash = '/';
    }
    while (path[0] == '/' || (path[0] == '.' && path[1] == '/')) {
        path++;
    }
    return nacre_str_of(path);
}

static bool is_clutter(nacre_zip_file file)
{
    nacre_str rest = file.path;
    nacre_str part = {0};
    while (nacre_str_next(&rest, '/', &part)) {
        if (nacre_str_is(part, "__MACOSX")) {
            return true;
        }
    }
    bool apple_double =
        nacre_str_starts_with(part, NACRE_STR("._")) && nacre_str_starts_with(file.content, NACRE_STR("\0\5\26\7"));
    return part.size == 0 || nacre_str_ends_with(file.path, NACRE_STR("/")) || nacre_str_is(part, ".DS_Store") ||
           nacre_str_equal_fold(part, NACRE_STR("Thumbs.db")) || nacre_str_equal_fold(part, NACRE_STR("desktop.ini")) ||
           apple_double;
}

static nacre_status check_limits(zip_t *zip, nacre_arena *memory, nacre_error *error)
{
    zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(zip, 0);
    if (count > ENTRIES_MAX) {
        return nacre_fail(error, NACRE_TOO_LARGE, "the archive has over %d entries; split it", ENTRIES_MAX);
    }
    uint64_t room_bytes = NACRE_ARCHIVE_UNPACKED_BYTES_MAX;
    size_t file_count = 0;
    for (zip_uint64_t i = 0; i < count; i++) {
        zip_stat_t entry;
        if (zip_stat_index(zip, i, ZIP_FL_ENC_RAW, &entry) != 0) {
            return unreadable(error, NACRE_STR("the archive"), zip_get_error(zip));
        }
        if (entry.size > room_bytes) {
            return nacre_fail(error, NACRE_TOO_LARGE, "the archive unpacks to over %d bytes; split it",
                              NACRE_ARCHIVE_UNPACKED_BYTES_MAX);
        }
        room_bytes -= entry.size;
        /* A name with a leading dot may be metadata or clutter, so those are counted once they are unpacked. */
        nacre_str path = tidy_path(memory, entry.name);
        file_count += !is_clutter((nacre_zip_file){.path = path}) && nacre_zip_base_name(path).data[0] != '.';
        if (file_count > NACRE_ARCHIVE_ITEMS_MAX) {
            return nacre_fail(error, NACRE_TOO_LARGE, "the archive has over %d files; split it",
                              NACRE_ARCHIVE_ITEMS_MAX);
        }
    }
    return NACRE_OK;
}

/* Its content is only the path that it points to. */
static bool is_link(zip_t *zip, zip_uint64_t index)
{
    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    return zip_file_get_external_attributes(zip, index, 0, &system, &attributes) == 0 && system == ZIP_OPSYS_UNIX &&
           (attributes >> 16 & UNIX_TYPE_MASK) == UNIX_LINK;
}

static nacre_status read_entry(zip_t *zip, zip_uint64_t index, nacre_arena *memory, nacre_zip_file *file,
                               nacre_error *error)
{
    zip_stat_t entry;
    int known = zip_stat_index(zip, index, ZIP_FL_ENC_RAW, &entry);
    NACRE_ASSERT(known == 0);
    file->path = tidy_path(memory, entry.name);
    file->link = is_link(zip, index);
    zip_file_t *opened = zip_fopen_index(zip, index, 0);
    if (opened == NULL) {
        return unreadable(error, file->path, zip_get_error(zip));
    }
    /* The second read reaches the end, where the checksum is compared, or shows that the stated size was a lie. */
    char *content = nacre_arena_alloc(memory, entry.size + 1);
    nacre_status status = NACRE_OK;
    if (zip_fread(opened, content, entry.size) != (zip_int64_t)entry.size ||
        zip_fread(opened, content + entry.size, 1) != 0) {
        zip_error_t *cause = zip_file_get_error(opened);
        if (zip_error_code_zip(cause) == ZIP_ER_OK) {
            zip_error_set(cause, ZIP_ER_INCONS, 0);
        }
        status = unreadable(error, file->path, cause);
    }
    zip_fclose(opened);
    file->content = nacre_str_at(content, entry.size);
    return status;
}

nacre_status nacre_unzip(nacre_str zip, nacre_arena *memory, nacre_zip_files *files, nacre_zip_files *clutter,
                         nacre_error *error)
{
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_buffer_create(zip.data, zip.size, 0, &cause);
    zip_t *opened = source != NULL ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    nacre_status status =
        opened != NULL ? check_limits(opened, memory, error) : unreadable(error, NACRE_STR("the archive"), &cause);
    zip_error_fini(&cause);
    if (opened == NULL) {
        zip_source_free(source);
        return status;
    }
    zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(opened, 0);
    for (zip_uint64_t i = 0; status == NACRE_OK && i < count; i++) {
        nacre_zip_file file = {0};
        status = read_entry(opened, i, memory, &file, error);
        nacre_zip_files *list = is_clutter(file) ? clutter : files;
        NACRE_APPEND(list, file);
    }
    zip_discard(opened);
    return status;
}
