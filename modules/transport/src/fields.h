/* Text on its way into an HTTP head. */
#ifndef NACRE_FIELDS_H
#define NACRE_FIELDS_H

#include <nacre/buf.h>
#include <nacre/http.h>

/* Whether `name` may name a header. */
bool nacre_field_is_token(nacre_str name);

/* Adds `value` with a space for each control character, and none at either end. */
void nacre_field_add_value(nacre_buf *out, nacre_str value);

/* Adds "name: value" as one line, or nothing if the name is not a token. */
void nacre_field_add_line(nacre_buf *out, nacre_header header);

/* Adds `text`, percent-encoding the bytes in `reserved` and all that are not printable ASCII. */
void nacre_field_add_escaped(nacre_buf *out, nacre_str text, const char *reserved);

/* Adds "host:port", with brackets around an IPv6 address. */
void nacre_field_add_address(nacre_buf *out, nacre_address address);

#endif
