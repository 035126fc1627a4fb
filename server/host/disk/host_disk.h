/* A real data directory: POSIX files, and LMDB for the key-value files. */
#ifndef NACRE_HOST_DISK_H
#define NACRE_HOST_DISK_H

#include <nacre/disk.h>

/* Address space, not disk space: the file grows as it fills. */
#define HOST_DISK_MAP_BYTES_DEFAULT ((uint64_t)64 << 30)

/* Creates the directory and its parents if need be, private to the user, and locks it until the close. A key-value
 * file that reaches `map_bytes` counts as a full disk. On failure returns NULL, with the cause and the remedy in
 * `error`: NACRE_LOCKED if another process has the directory. */
nacre_disk *host_disk_open(const char *path, uint64_t map_bytes, nacre_error *error);

/* After every handle is closed. Accepts NULL. */
void host_disk_close(nacre_disk *disk);

#endif
