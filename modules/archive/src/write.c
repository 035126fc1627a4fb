#include <zip.h>

#include <nacre/date.h>

#include "metadata.h"

/* The archive borrows `content` until it is closed. */
static bool add_entry(zip_t *zip, const char *name, nacre_str content, nacre_date date)
{
    zip_source_t *source = zip_source_buffer(zip, content.data, content.size, 0);
    zip_int64_t index = source != NULL ? zip_file_add(zip, name, source, ZIP_FL_ENC_UTF_8) : -1;
    if (index < 0) {
        zip_source_free(source);
        return false;
    }
    /* Left alone, libzip would stamp the entry with the real clock. */
    unsigned time = date.hour << 11 | date.minute << 5 | date.second / 2;
    unsigned day = (NACRE_MAX(date.year, 1980) - 1980) << 9 | date.month << 5 | date.day;
    return zip_file_set_dostime(zip, (zip_uint64_t)index, (zip_uint16_t)time, (zip_uint16_t)day, 0) == 0;
}

static bool add_items(zip_t *zip, const nacre_archive_item *items, size_t count, nacre_date date)
{
    nacre_buf name = {0};
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        name.size = 0;
        nacre_buf_printf(&name, "%.*s/%.*s%c", NACRE_SHOW(items[i].group), NACRE_SHOW(items[i].data_id), '\0');
        added = add_entry(zip, name.data, items[i].content, date);
    }
    nacre_buf_free(&name);
    return added;
}

static bool copy_out(zip_source_t *source, nacre_buf *out)
{
    zip_stat_t written;
    if (zip_source_stat(source, &written) != 0 || zip_source_open(source) != 0) {
        return false;
    }
    bool whole =
        zip_source_read(source, nacre_buf_reserve(out, written.size), written.size) == (zip_int64_t)written.size;
    out->size += whole ? written.size : 0;
    zip_source_close(source);
    return whole;
}

nacre_status nacre_archive_write(const nacre_archive_item *items, size_t count, nacre_archive_layout layout,
                                 uint64_t wall_ms, nacre_buf *zip, nacre_error *error)
{
    nacre_buf metadata = {0};
    bool written = true;
    if (layout == NACRE_LAYOUT_OLD) {
        nacre_old_metadata_write(items, count, &metadata);
    } else {
        written = nacre_metadata_write(items, count, layout == NACRE_LAYOUT_V3, &metadata);
    }
    if (count == 0 && metadata.size == 0) {
        /* libzip writes nothing at all for an archive without entries, which is just this end record. */
        static const char empty[22] = "PK\5\6";
        nacre_buf_add(zip, empty, sizeof empty);
        return NACRE_OK;
    }

    zip_source_t *target = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *opened = target != NULL ? zip_open_from_source(target, ZIP_TRUNCATE, NULL) : NULL;
    NACRE_ASSERT(opened != NULL);
    zip_source_keep(target);
    nacre_date date = nacre_date_of(wall_ms);
    written = written && add_items(opened, items, count, date) &&
              (metadata.size == 0 || add_entry(opened, layout == NACRE_LAYOUT_OLD ? OLD_METADATA : METADATA,
                                               nacre_buf_str(&metadata), date)) &&
              zip_close(opened) == 0;
    if (!written) {
        zip_discard(opened);
    }
    written = written && copy_out(target, zip);
    zip_source_free(target);
    nacre_buf_free(&metadata);
    return written ? NACRE_OK : nacre_fail(error, NACRE_IO, "cannot write the archive; export fewer configs at once");
}
