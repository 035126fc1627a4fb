/* What the server changes about the process that it was started in. */
#ifndef HOST_PROCESS_H
#define HOST_PROCESS_H

#include <stddef.h>

/* Fills closed standard descriptors, turns the signals for a broken pipe and an oversized file into errors, and tunes
 * the allocator. */
void process_prepare(void);

/* Raises the soft limit on open files to the hard one, and returns it. */
size_t process_raise_file_limit(void);

#endif
