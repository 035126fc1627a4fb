/* Immutable, reference-counted bytes: how payloads are shared, between threads too. */
#ifndef NACRE_BYTES_H
#define NACRE_BYTES_H

#include <nacre/str.h>

typedef struct nacre_bytes nacre_bytes;

/* Each returns the first reference. The caller of nacre_bytes_new() fills `*data` before sharing it. */
nacre_bytes *nacre_bytes_new(size_t size, uint8_t **data) __attribute__((returns_nonnull));
nacre_bytes *nacre_bytes_copy(nacre_str content) __attribute__((returns_nonnull));

/* NULL counts as empty in these three. */
nacre_bytes *nacre_bytes_ref(nacre_bytes *bytes);
void nacre_bytes_unref(nacre_bytes *bytes);
nacre_str nacre_bytes_str(const nacre_bytes *bytes);

#endif
