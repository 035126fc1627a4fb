/* The pieces of records and metadata. They are read where they lie, so the registry keeps no second copy. */
#ifndef NACRE_NAMING_PACKING_H
#define NACRE_NAMING_PACKING_H

#include <nacre/buf.h>

/* A length under this takes one byte. Any other takes this byte and four more. */
#define LONG_TEXT 255

static inline void pack_text(nacre_buf *packed, nacre_str text)
{
    nacre_buf_add_be(packed, NACRE_MIN(text.size, LONG_TEXT), 1);
    if (text.size >= LONG_TEXT) {
        nacre_buf_add_be(packed, text.size, 4);
    }
    nacre_buf_add_str(packed, text);
}

/* Each takes its piece off `rest`, or returns false. */
static inline bool unpack_bytes(nacre_str *rest, size_t size, nacre_str *bytes)
{
    if (rest->size < size) {
        return false;
    }
    *bytes = nacre_str_at(rest->data, size);
    *rest = nacre_str_at(rest->data + size, rest->size - size);
    return true;
}

static inline bool unpack_number(nacre_str *rest, size_t size, uint64_t *number)
{
    nacre_str bytes;
    if (!unpack_bytes(rest, size, &bytes)) {
        return false;
    }
    *number = nacre_get_be(bytes.data, size);
    return true;
}

static inline bool unpack_text(nacre_str *rest, nacre_str *text)
{
    uint64_t size = 0;
    return unpack_number(rest, 1, &size) && (size < LONG_TEXT || unpack_number(rest, 4, &size)) &&
           unpack_bytes(rest, size, text);
}

#endif
