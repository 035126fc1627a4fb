/* Writes JSON straight into a buffer, which is some fifty times quicker than building a jansson tree.
 *
 * `key` is the member's name, a literal that needs no escaping; or NULL in an array, at the top, or after
 * nacre_json_key(). Commas come by themselves, from the last byte written. */
#ifndef NACRE_API_JSON_H
#define NACRE_API_JSON_H

#include <nacre/buf.h>

void nacre_json_object(nacre_buf *out, const char *key);
void nacre_json_array(nacre_buf *out, const char *key);
void nacre_json_end_object(nacre_buf *out);
void nacre_json_end_array(nacre_buf *out);

/* A name that is not a literal. The next value belongs to it. */
void nacre_json_key(nacre_buf *out, nacre_str key);

/* Bytes that are not UTF-8 become U+FFFD. */
void nacre_json_str(nacre_buf *out, const char *key, nacre_str value);
void nacre_json_text(nacre_buf *out, const char *key, const char *value);
void nacre_json_str_or_null(nacre_buf *out, const char *key, nacre_str value); /* null if empty */

/* One string made of `count` parts. */
void nacre_json_joined(nacre_buf *out, const char *key, const nacre_str *parts, size_t count);

void nacre_json_int(nacre_buf *out, const char *key, int64_t value);
void nacre_json_uint(nacre_buf *out, const char *key, uint64_t value);
void nacre_json_digits(nacre_buf *out, const char *key, uint64_t value); /* in quotes, as Nacos writes ids */

/* The shortest text that reads back as `value`: 1.0, 0.1. An infinity or NaN, which JSON lacks, becomes null. */
void nacre_json_double(nacre_buf *out, const char *key, double value);
void nacre_json_bool(nacre_buf *out, const char *key, bool value);
void nacre_json_null(nacre_buf *out, const char *key);

/* A value that is JSON already. */
void nacre_json_raw(nacre_buf *out, const char *key, nacre_str json);

/* Opens a Page, up to its array of items; nacre_json_end_page() closes both. */
void nacre_json_page(nacre_buf *out, const char *key, uint64_t total, uint64_t page_number, uint64_t page_size);
void nacre_json_end_page(nacre_buf *out);

#endif
