/* When freed memory goes back to the system.
 *
 * A large config is copied many times on its way through a cluster. If each copy got fresh pages, their faults would
 * cost more than all the other work, and could hold up the loop until an election. If nothing were given back, a few
 * such configs would hold 100 MB for good. So freed memory is kept while the process grows, and returned afterwards. */
#ifndef HOST_HEAP_H
#define HOST_HEAP_H

enum {
    HEAP_TEND_INTERVAL_MS = 3000
};

/* Counts of the process's page faults. Starts zeroed. */
typedef struct heap_watch {
    long at_last_look;
    long at_last_trim;
} heap_watch;

/* Before the first thread starts. */
void heap_prepare(void);

/* Every HEAP_TEND_INTERVAL_MS. */
void heap_tend(heap_watch *watch);

#endif
