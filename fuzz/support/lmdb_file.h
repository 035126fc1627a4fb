/* The check that stands between a checkpoint's file and LMDB, which trusts what it maps. */
#ifndef FUZZ_LMDB_FILE_H
#define FUZZ_LMDB_FILE_H

#include <nacre/disk.h>

#define LMDB_FILE "lmdb"

/* If the plain file of that name passes the check, LMDB must read all of a copy in memory, and then commit to it. */
void lmdb_file_check(const nacre_disk *disk);

#endif
