#ifndef NACRE_API_CONFIG_MULTIPART_H
#define NACRE_API_CONFIG_MULTIPART_H

#include "core.h"

/* Reads a multipart/form-data body: returns a copy of the part `name`, and makes parameters of the parts that are not
 * files. Refuses the call if the body is something else, is cut short or lacks that part. */
nacre_str nacre_multipart_file(nacre_call *call, const char *name);

#endif
