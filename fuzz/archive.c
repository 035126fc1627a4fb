/* The input is a ZIP, if it starts as one. Otherwise it lists files, each after a line `== PATH` (or `=> PATH` for a
 * link), and they are zipped with true checksums. What is read from an archive survives an export and an import. */
#include <zlib.h>

#include <nacre/archive.h>
#include <nacre/memory.h>

#include "fuzz.h"

#define CENTRAL_MAGIC "PK\1\2"

enum {
    CENTRAL_SIZE_AT = 24,
    UNIX_SYSTEM = 3,
    UNIX_FILE = 0100644,
    UNIX_LINK = 0120777,
};

static void add_le(nacre_buf *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        nacre_buf_add_be(out, value >> (8 * i), 1);
    }
}

/* What an entry's two headers share. It is stored, not compressed. */
static void add_description(nacre_buf *out, nacre_str path, nacre_str content)
{
    add_le(out, 10, 2); /* the version that it needs */
    add_le(out, 0, 8);  /* flags, method, time and date */
    add_le(out, crc32(0, (const Bytef *)content.data, (uInt)content.size), 4);
    add_le(out, content.size, 4);
    add_le(out, content.size, 4);
    add_le(out, path.size, 2);
    add_le(out, 0, 2);
}

static void zip_listing(nacre_str listing, nacre_buf *zip)
{
    nacre_buf central = {0};
    size_t count = 0;
    for (fuzz_byte(&listing); listing.size > 0; count++) {
        nacre_str path;
        nacre_str content;
        nacre_str_cut(listing, NACRE_STR("\n="), &content, &listing);
        nacre_str_cut(content, NACRE_STR("\n"), &path, &content);
        bool link = nacre_str_is(fuzz_take(&path, 2), "> ");

        nacre_buf_add_text(&central, CENTRAL_MAGIC);
        add_le(&central, UNIX_SYSTEM << 8, 2);
        add_description(&central, path, content);
        add_le(&central, 0, 8); /* comment, disk, and attributes other than Unix's */
        add_le(&central, link ? UNIX_LINK : UNIX_FILE, 2);
        add_le(&central, zip->size, 4);
        nacre_buf_add_str(&central, path);

        nacre_buf_add_text(zip, "PK\3\4");
        add_description(zip, path, content);
        nacre_buf_add_str(zip, path);
        nacre_buf_add_str(zip, content);
    }
    size_t central_at = zip->size;
    nacre_buf_add_str(zip, nacre_buf_str(&central));
    nacre_buf_add_text(zip, "PK\5\6");
    add_le(zip, 0, 4);
    add_le(zip, count, 2);
    add_le(zip, count, 2);
    add_le(zip, central.size, 4);
    add_le(zip, central_at, 4);
    add_le(zip, 0, 2);
    nacre_buf_free(&central);
}

/* The reader makes room for what an entry claims, up to 256 MiB, which would take most of a run's time. So claims
 * between 64 KiB and that limit are lowered. */
static void lower_claims(nacre_buf *zip)
{
    for (size_t at = 0; at + CENTRAL_SIZE_AT + 4 <= zip->size; at++) {
        uint8_t *claim = (uint8_t *)zip->data + at + CENTRAL_SIZE_AT;
        if (nacre_str_is(nacre_str_at(zip->data + at, 4), CENTRAL_MAGIC) &&
            claim[3] < NACRE_ARCHIVE_UNPACKED_BYTES_MAX >> 24) {
            claim[2] = claim[3] = 0;
        }
    }
}

/* As the server's rules allow. */
static bool is_name(nacre_str name)
{
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:";
    for (size_t i = 0; i < name.size; i++) {
        if (memchr(alphabet, name.data[i], sizeof alphabet - 1) == NULL) {
            return false;
        }
    }
    return name.size > 0 && !nacre_str_is(name, ".") && !nacre_str_is(name, "..");
}

static bool can_be_exported(const nacre_archive_item *item, nacre_archive_layout layout)
{
    if (!is_name(item->group) || !is_name(item->data_id) || !nacre_utf8_valid(item->app_name)) {
        return false;
    }
    /* The old layout does not list its configs, so it cannot tell one from clutter or metadata of the same name. */
    return layout != NACRE_LAYOUT_OLD || (item->data_id.data[0] != '.' && !nacre_str_is(item->group, "__MACOSX") &&
                                          !nacre_str_equal_fold(item->data_id, NACRE_STR("Thumbs.db")) &&
                                          !nacre_str_equal_fold(item->data_id, NACRE_STR("desktop.ini")));
}

static void assert_same(const nacre_archive_item *a, const nacre_archive_item *b, nacre_archive_layout layout)
{
    NACRE_ASSERT(nacre_str_equal(a->group, b->group) && nacre_str_equal(a->data_id, b->data_id));
    NACRE_ASSERT(nacre_str_equal(a->content, b->content));
    if (layout != NACRE_LAYOUT_OLD) {
        NACRE_ASSERT(nacre_str_equal(a->type, b->type) && nacre_str_equal(a->app_name, b->app_name));
        NACRE_ASSERT(nacre_str_equal(a->description, b->description) && nacre_str_equal(a->data_key, b->data_key));
    }
    NACRE_ASSERT(layout != NACRE_LAYOUT_V3 || nacre_str_equal(a->labels, b->labels));
}

static int by_name(const void *left, const void *right)
{
    const nacre_archive_item *a = left;
    const nacre_archive_item *b = right;
    int order = nacre_str_compare(a->group, b->group);
    return order != 0 ? order : nacre_str_compare(a->data_id, b->data_id);
}

static void check_round_trip(nacre_archive *archive, nacre_archive_layout layout)
{
    size_t count = 0;
    for (size_t i = 0; i < archive->item_count; i++) {
        if (can_be_exported(&archive->items[i], layout)) {
            archive->items[count++] = archive->items[i];
        }
    }
    nacre_buf zip = {0};
    nacre_error error;
    nacre_archive again;
    NACRE_ASSERT(nacre_archive_write(archive->items, count, layout, 1700000000000, &zip, &error) == NACRE_OK);
    NACRE_ASSERT(nacre_archive_read(nacre_buf_str(&zip), &again, &error) == NACRE_OK);
    NACRE_ASSERT(again.item_count == count && again.stray_count == 0);
    if (count > 0) {
        qsort(archive->items, count, sizeof *archive->items, by_name);
        qsort(again.items, count, sizeof *again.items, by_name);
    }
    for (size_t i = 0; i < count; i++) {
        assert_same(&archive->items[i], &again.items[i], layout);
    }
    nacre_archive_free(&again);
    nacre_buf_free(&zip);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nacre_str input = nacre_str_at(data, size);
    nacre_buf zip = {0};
    if (nacre_str_starts_with(input, NACRE_STR("PK"))) {
        nacre_buf_add_str(&zip, input);
        lower_claims(&zip);
    } else {
        zip_listing(input, &zip);
    }
    nacre_archive archive;
    nacre_error error = {0};
    if (nacre_archive_read(nacre_buf_str(&zip), &archive, &error) == NACRE_OK) {
        check_round_trip(&archive, (nacre_archive_layout)(size % 3));
    } else {
        NACRE_ASSERT(error.message[0] != '\0' && archive.item_count == 0);
    }
    nacre_archive_free(&archive);
    nacre_buf_free(&zip);
    return 0;
}
