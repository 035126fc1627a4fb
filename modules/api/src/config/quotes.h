/* Contents as JSON strings, kept so that a config that many clients fetch is not escaped for each. */
#ifndef NACRE_API_CONFIG_QUOTES_H
#define NACRE_API_CONFIG_QUOTES_H

#include <nacre/buf.h>
#include <nacre/bytes.h>
#include <nacre/map.h>

enum {
    NACRE_QUOTED_BYTES_MIN = 512,             /* less is as quick to escape as to look up */
    NACRE_QUOTES_BYTES_MAX = 8 * 1024 * 1024, /* the contents count too, since a quote keeps its own alive */
    /* Once full, it takes nothing more until it has missed this often, and then starts again. So a set of configs that
     * does not fit costs no more than it would without. */
    NACRE_QUOTES_MISSES_MAX = 65536,
};

/* All zeros is empty. */
typedef struct nacre_quotes {
    nacre_map by_content;
    size_t size_bytes;
    size_t misses;
} nacre_quotes;

/* Writes what nacre_json_str() would. */
void nacre_quotes_write(nacre_quotes *quotes, nacre_buf *out, const char *key, nacre_bytes *content);

/* Leaves it empty. */
void nacre_quotes_free(nacre_quotes *quotes);

#endif
