#include "config/quotes.h"

#include <nacre/memory.h>

#include "json.h"

typedef struct quote {
    nacre_bytes *content; /* its address is the key, which the reference keeps from being used again */
    nacre_str json;
} quote;

static nacre_str key_of(nacre_bytes *const *content)
{
    return nacre_str_at((const void *)content, sizeof(nacre_bytes *));
}

static void offer(nacre_quotes *quotes, nacre_bytes *content, nacre_str json)
{
    size_t size_bytes = nacre_bytes_str(content).size + json.size;
    if (size_bytes > NACRE_QUOTES_BYTES_MAX - quotes->size_bytes) {
        if (++quotes->misses == NACRE_QUOTES_MISSES_MAX) {
            nacre_quotes_free(quotes);
        }
        return;
    }
    quote *added = NACRE_NEW(quote);
    *added = (quote){nacre_bytes_ref(content), nacre_str_clone(json)};
    nacre_map_put(&quotes->by_content, key_of(&added->content), added);
    quotes->size_bytes += size_bytes;
}

void nacre_quotes_write(nacre_quotes *quotes, nacre_buf *out, const char *key, nacre_bytes *content)
{
    nacre_str text = nacre_bytes_str(content);
    if (text.size < NACRE_QUOTED_BYTES_MIN) {
        nacre_json_str(out, key, text);
        return;
    }
    const quote *found = nacre_map_get(&quotes->by_content, key_of(&content));
    nacre_json_raw(out, key, found != NULL ? found->json : NACRE_STR(""));
    if (found == NULL) {
        size_t start = out->size;
        nacre_json_str(out, NULL, text);
        offer(quotes, content, nacre_str_at(out->data + start, out->size - start));
    }
}

void nacre_quotes_free(nacre_quotes *quotes)
{
    NACRE_MAP_EACH (quote, each, &quotes->by_content) {
        nacre_bytes_unref(each->content);
        nacre_str_free(each->json);
        free(each);
    }
    nacre_map_free(&quotes->by_content);
    *quotes = (nacre_quotes){0};
}
