#include "host/heap.h"

#include <malloc.h>
#include <sys/resource.h>

enum {
    MAPPED_BYTES_MIN = 32 * 1024 * 1024, /* the most that glibc allows */
    SPARE_BYTES_MAX = 256 * 1024 * 1024,
    /* A trim visits every free block, so it must be worth that. */
    GROWN_PAGES_MIN = 1024,
    CALM_PAGES_MAX = 256,
};

void heap_prepare(void)
{
    (void)mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES_MIN);
    (void)mallopt(M_TRIM_THRESHOLD, SPARE_BYTES_MAX);
    /* malloc_trim() does not shorten the heaps of other threads. */
    (void)mallopt(M_ARENA_MAX, 1);
}

void heap_tend(heap_watch *watch)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    long faults = usage.ru_minflt;
    if (faults - watch->at_last_look <= CALM_PAGES_MAX && faults - watch->at_last_trim >= GROWN_PAGES_MIN) {
        (void)malloc_trim(0);
        watch->at_last_trim = faults;
    }
    watch->at_last_look = faults;
}
