#ifndef NACRE_HOST_DISK_INTERNAL_H
#define NACRE_HOST_DISK_INTERNAL_H

#include <dirent.h>

#include "host_disk.h"

typedef struct host_disk {
    nacre_disk interface;
    DIR *listing;
    int directory; /* the listing's descriptor */
    int lock;
    size_t map_bytes;
} host_disk;

/* Says that `verb` failed on the file `name`, or on the directory if that is NULL, for the reason `code`, an errno. */
nacre_status host_disk_fail(const host_disk *disk, const char *verb, const char *name, int code, nacre_error *error);

void host_disk_lend_files(nacre_disk *interface);
void host_disk_lend_kv(nacre_disk *interface);

/* Checks the structure of an LMDB file without mapping it. */
nacre_status host_disk_check_kv(const nacre_disk *disk, const char *name, nacre_file *file, uint64_t size_bytes,
                                nacre_error *error);

#endif
