#include <nacre/bytes.h>

#include <stdatomic.h>

#include <nacre/memory.h>

struct nacre_bytes {
    atomic_size_t references;
    size_t size;
    uint8_t data[];
};

nacre_bytes *nacre_bytes_new(size_t size, uint8_t **data)
{
    NACRE_ASSERT(size <= SIZE_MAX - sizeof(nacre_bytes));
    nacre_bytes *bytes = nacre_resize(NULL, sizeof *bytes + size, 1);
    atomic_init(&bytes->references, 1);
    bytes->size = size;
    *data = bytes->data;
    return bytes;
}

nacre_bytes *nacre_bytes_copy(nacre_str content)
{
    uint8_t *data = NULL;
    nacre_bytes *bytes = nacre_bytes_new(content.size, &data);
    if (content.size > 0) {
        memcpy(data, content.data, content.size);
    }
    return bytes;
}

nacre_bytes *nacre_bytes_ref(nacre_bytes *bytes)
{
    if (bytes != NULL) {
        atomic_fetch_add_explicit(&bytes->references, 1, memory_order_relaxed);
    }
    return bytes;
}

void nacre_bytes_unref(nacre_bytes *bytes)
{
    if (bytes != NULL && atomic_fetch_sub_explicit(&bytes->references, 1, memory_order_acq_rel) == 1) {
        free(bytes);
    }
}

nacre_str nacre_bytes_str(const nacre_bytes *bytes)
{
    return bytes != NULL ? nacre_str_at(bytes->data, bytes->size) : (nacre_str){0};
}
