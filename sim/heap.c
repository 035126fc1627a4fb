/* The simulator's malloc, in builds without a sanitizer. It fills small blocks with junk that differs from run to run,
 * so that reading memory which nobody wrote shows as a change of the trace hash. Being for one thread, it is also
 * quicker than the C library's, which gets the large blocks. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <nacre/check.h>

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *memory, size_t size) __asm__("__libc_realloc");
void libc_free(void *memory) __asm__("__libc_free");

enum {
    GRAIN_BYTES = 32,
    SMALL_BYTES_MAX = 2048,
    SLAB_BYTES = 1 << 14, /* of blocks of one size */
    SLABS_MAX = 1 << 16,
};

typedef struct block {
    struct block *next;
} block;

static char *slabs;
static size_t slab_count;
static uint8_t grains_of_slab[SLABS_MAX];
static block *unused[SMALL_BYTES_MAX / GRAIN_BYTES + 2]; /* by the number of grains */
static int junk;

/* 0 for a block of the C library's. */
static size_t grains_of(const void *memory)
{
    size_t slab = ((uintptr_t)memory - (uintptr_t)slabs) / SLAB_BYTES;
    return slab < slab_count ? grains_of_slab[slab] : 0;
}

static void put_back(void *memory, size_t grains)
{
    ((block *)memory)->next = unused[grains];
    unused[grains] = memory;
}

static void add_slab(size_t grains)
{
    if (slabs == NULL) {
        slabs = mmap(NULL, (size_t)SLABS_MAX * SLAB_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        junk = 1 + getpid() % UINT8_MAX;
    }
    NACRE_ASSERT(slabs != MAP_FAILED && slab_count < SLABS_MAX);
    for (size_t i = SLAB_BYTES / (grains * GRAIN_BYTES); i-- > 0;) {
        put_back(slabs + slab_count * SLAB_BYTES + i * grains * GRAIN_BYTES, grains);
    }
    grains_of_slab[slab_count++] = (uint8_t)grains;
}

static inline void *take(size_t size, bool zeroed)
{
    size_t grains = size / GRAIN_BYTES + 1;
    if (unused[grains] == NULL) {
        add_slab(grains);
    }
    block *taken = unused[grains];
    unused[grains] = taken->next;
    int filling = zeroed ? 0 : junk;
    for (size_t i = 0; i < grains; i++) {
        memset((char *)taken + i * GRAIN_BYTES, filling, GRAIN_BYTES);
    }
    return taken;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved */
void *malloc(size_t size)
{
    return size <= SMALL_BYTES_MAX ? take(size, false) : libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    bool small = count <= SMALL_BYTES_MAX && size <= SMALL_BYTES_MAX && count * size <= SMALL_BYTES_MAX;
    return small ? take(count * size, true) : libc_calloc(count, size);
}

void free(void *memory)
{
    size_t grains = grains_of(memory);
    if (grains != 0) {
        put_back(memory, grains);
    } else if (memory != NULL) {
        libc_free(memory);
    }
}

void *realloc(void *memory, size_t size)
{
    size_t grains = grains_of(memory);
    if (grains == 0) {
        return memory != NULL ? libc_realloc(memory, size) : malloc(size);
    }
    if (size <= grains * GRAIN_BYTES) {
        return memory;
    }
    void *moved = malloc(size);
    if (moved != NULL) {
        memcpy(moved, memory, grains * GRAIN_BYTES);
        put_back(memory, grains);
    }
    return moved;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
