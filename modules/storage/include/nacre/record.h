/* What a checkpoint is made of. */
#ifndef NACRE_RECORD_H
#define NACRE_RECORD_H

#include <nacre/bytes.h>

/* Records are ordered by these fields in turn. Keys are numbers, because names can be longer than LMDB allows. */
typedef struct nacre_record_key {
    uint8_t machine;
    uint8_t table;
    uint64_t major;
    uint64_t minor;
} nacre_record_key;

typedef struct nacre_record {
    nacre_record_key key;
    nacre_bytes *value;
} nacre_record;

#endif
