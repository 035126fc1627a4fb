/* From an archive's files to its configs. */
#include "metadata.h"
#include "unzip.h"

enum {
    WRAPPERS_MAX = 8
};

typedef struct reading {
    nacre_arena *memory;
    nacre_item_list items;
    nacre_zip_files clutter;
    NACRE_ARRAY(nacre_archive_stray) strays;
    const nacre_zip_file *metadata;
    const nacre_zip_file *old_metadata;
} reading;

static bool is_metadata(nacre_str path)
{
    nacre_str name = nacre_zip_base_name(path);
    return nacre_str_equal_fold(name, NACRE_STR(METADATA)) || nacre_str_equal_fold(name, NACRE_STR(OLD_METADATA));
}

/* People zip the folder that they unpacked. One folder around everything could also be the only group, so it counts as
 * a wrapper only if it holds the metadata, or more files in folders than directly. Returns whether it held the
 * metadata, which may then lie inside another: Windows unpacks a folder into a folder of the same name. */
static bool unwrap(nacre_zip_files *files)
{
    nacre_str wrapper = {0};
    size_t nested_count = 0;
    bool described = false;
    for (size_t i = 0; i < files->count; i++) {
        nacre_str top;
        nacre_str rest;
        if (!nacre_str_cut(files->items[i].path, NACRE_STR("/"), &top, &rest) ||
            (i > 0 && !nacre_str_equal(top, wrapper))) {
            return false;
        }
        wrapper = top;
        described |= is_metadata(rest);
        nested_count += memchr(rest.data, '/', rest.size) != NULL;
    }
    for (size_t i = 0; i < files->count && (described || 2 * nested_count > files->count); i++) {
        nacre_str *path = &files->items[i].path;
        *path = nacre_str_slice(*path, wrapper.size + 1, path->size);
    }
    return described;
}

static nacre_str type_of(nacre_str data_id)
{
    static const struct {
        const char *suffix;
        const char *type;
    } known[] = {
        {".yaml", "yaml"}, {".yml", "yaml"},  {".properties", "properties"},
        {".json", "json"}, {".xml", "xml"},   {".html", "html"},
        {".htm", "html"},  {".toml", "toml"},
    };
    for (size_t i = 0; i < NACRE_COUNT(known); i++) {
        nacre_str suffix = nacre_str_of(known[i].suffix);
        if (data_id.size >= suffix.size &&
            nacre_str_equal_fold(nacre_str_slice(data_id, data_id.size - suffix.size, data_id.size), suffix)) {
            return nacre_str_of(known[i].type);
        }
    }
    return NACRE_STR("text");
}

static void add_stray(reading *read, nacre_str name, const char *reason)
{
    NACRE_APPEND(&read->strays, (nacre_archive_stray){name, reason});
}

static bool has_subfolder(const nacre_zip_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        nacre_str top;
        nacre_str rest;
        if (nacre_str_cut(files->items[i].path, NACRE_STR("/"), &top, &rest) &&
            nacre_str_cut(rest, NACRE_STR("/"), &top, &rest)) {
            return true;
        }
    }
    return false;
}

static void sort_files(reading *read, const nacre_zip_files *files)
{
    /* No export has any. With them, FOLDER/.metadata.yml belongs to an unpacked export, and is no config. */
    bool nested = has_subfolder(files);
    nacre_map seen = {0};
    for (size_t i = 0; i < files->count; i++) {
        nacre_zip_file *file = &files->items[i];
        nacre_archive_item item = {.content = file->content};
        if (nacre_map_put(&seen, file->path, file) != NULL) {
            add_stray(read, file->path, "an earlier entry has the same name");
        } else if (file->link) {
            add_stray(read, file->path, "it is a symbolic link; zip the file that it points to");
        } else if (nacre_str_equal_fold(file->path, NACRE_STR(METADATA))) {
            read->metadata = file;
        } else if (nacre_str_equal_fold(file->path, NACRE_STR(OLD_METADATA))) {
            read->old_metadata = file;
        } else if (nested && is_metadata(file->path)) {
            add_stray(read, file->path, "an export's folder lies beside other files; zip that folder alone");
        } else if (!nacre_str_cut(file->path, NACRE_STR("/"), &item.group, &item.data_id) ||
                   memchr(item.data_id.data, '/', item.data_id.size) != NULL) {
            add_stray(read, file->path, "a config must lie at GROUP/DATA_ID");
        } else {
            item.type = type_of(item.data_id);
            NACRE_APPEND(&read->items, item);
        }
    }
    nacre_map_free(&seen);
}

static nacre_str path_of(reading *read, const nacre_archive_item *item)
{
    return nacre_arena_printf(read->memory, "%.*s/%.*s", NACRE_SHOW(item->group), NACRE_SHOW(item->data_id));
}

/* As in Nacos, a config is taken only if it has both an entry and a description. */
static void join(reading *read, const nacre_item_list *descriptions)
{
    nacre_map by_path = {0};
    for (size_t i = 0; i < descriptions->count; i++) {
        nacre_map_put(&by_path, path_of(read, &descriptions->items[i]), &descriptions->items[i]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < read->items.count; i++) {
        nacre_str path = path_of(read, &read->items.items[i]);
        nacre_archive_item *described = nacre_map_remove(&by_path, path);
        if (described == NULL) {
            add_stray(read, path, METADATA " does not list it; add it there, or remove that file");
        } else {
            described->content = read->items.items[i].content;
            read->items.items[kept++] = *described;
        }
    }
    read->items.count = kept;
    /* A config may be called desktop.ini. */
    for (size_t i = 0; i < read->clutter.count; i++) {
        const nacre_zip_file *file = &read->clutter.items[i];
        nacre_archive_item *described = file->link ? NULL : nacre_map_remove(&by_path, file->path);
        if (described != NULL) {
            described->content = file->content;
            NACRE_APPEND(&read->items, *described);
        }
    }
    NACRE_MAP_EACH (nacre_archive_item, unmatched, &by_path) {
        add_stray(read, path_of(read, unmatched), METADATA " lists it, but the archive has no such file");
    }
    nacre_map_free(&by_path);
}

static nacre_status describe(reading *read, nacre_error *error)
{
    if (read->items.count > NACRE_ARCHIVE_ITEMS_MAX) {
        return nacre_fail(error, NACRE_TOO_LARGE, "the archive has over %d configs; split it", NACRE_ARCHIVE_ITEMS_MAX);
    }
    if (read->metadata == NULL) {
        return read->old_metadata == NULL
                   ? NACRE_OK
                   : nacre_old_metadata_read(read->old_metadata->content, read->items.items, read->items.count, error);
    }
    nacre_item_list descriptions = {0};
    nacre_status status = nacre_metadata_read(read->metadata->content, read->memory, &descriptions, error);
    if (status == NACRE_OK) {
        join(read, &descriptions);
    }
    free(descriptions.items);
    return status;
}

nacre_status nacre_archive_read(nacre_str zip, nacre_archive *archive, nacre_error *error)
{
    *archive = (nacre_archive){0};
    reading read = {.memory = &archive->memory};
    nacre_zip_files files = {0};
    nacre_status status = nacre_unzip(zip, read.memory, &files, &read.clutter, error);
    if (status == NACRE_OK) {
        for (size_t depth = 0; depth < WRAPPERS_MAX && unwrap(&files); depth++) {
        }
        sort_files(&read, &files);
        status = describe(&read, error);
    }
    free(files.items);
    free(read.clutter.items);
    archive->items = read.items.items;
    archive->strays = read.strays.items;
    if (status == NACRE_OK) {
        archive->item_count = read.items.count;
        archive->stray_count = read.strays.count;
    }
    return status;
}

void nacre_archive_free(nacre_archive *archive)
{
    free(archive->items);
    free(archive->strays);
    nacre_arena_free(&archive->memory);
    *archive = (nacre_archive){0};
}
