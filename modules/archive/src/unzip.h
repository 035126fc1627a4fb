#ifndef NACRE_ARCHIVE_UNZIP_H
#define NACRE_ARCHIVE_UNZIP_H

#include <nacre/archive.h>
#include <nacre/memory.h>

typedef struct nacre_zip_file {
    nacre_str path; /* with forward slashes */
    nacre_str content;
    bool link; /* a symbolic one */
} nacre_zip_file;

typedef NACRE_ARRAY(nacre_zip_file) nacre_zip_files;

/* The last part of a path. */
nacre_str nacre_zip_base_name(nacre_str path);

/* Unpacks every file into `memory`. Those that look as if a file manager had left them behind go to `clutter`. Fails as
 * nacre_archive_read() does. */
NACRE_MUST_CHECK nacre_status nacre_unzip(nacre_str zip, nacre_arena *memory, nacre_zip_files *files,
                                          nacre_zip_files *clutter, nacre_error *error);

#endif
