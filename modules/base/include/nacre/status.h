/* What can go wrong, shared by all modules. */
#ifndef NACRE_STATUS_H
#define NACRE_STATUS_H

#include <nacre/check.h>

typedef enum nacre_status {
    NACRE_OK = 0,
    NACRE_INVALID, /* malformed input, or a value out of range */
    NACRE_MISSING, /* a required parameter is absent */
    NACRE_ILLEGAL, /* well-formed, but against a rule of the domain */
    NACRE_NOT_FOUND,
    NACRE_EXISTS,
    NACRE_NOT_EMPTY,
    NACRE_CONFLICT,  /* a compare-and-set found another value */
    NACRE_TOO_LARGE, /* past a size limit */
    NACRE_TOO_MANY,  /* past a count limit or quota */
    NACRE_DENIED,
    NACRE_BUSY, /* a bounded queue is full; nothing was done */
    NACRE_NOT_LEADER,
    NACRE_UNAVAILABLE, /* no leader, no majority or not caught up; nothing was done */
    NACRE_UNKNOWN,     /* a write that may or may not take effect */
    NACRE_NO_SPACE,    /* the disk is full; nothing was done */
    NACRE_IO,
    NACRE_CORRUPT,
    NACRE_LOCKED,
    NACRE_UNSUPPORTED, /* a format, version or feature that this build lacks */
    NACRE_THROTTLED,   /* past an operator's rate or connection rule; nothing was done */
} nacre_status;

/* A few lower-case words, such as "not found". */
const char *nacre_status_name(nacre_status status);

/* A failure, with a sentence for a person: the cause and the way out. */
typedef struct nacre_error {
    nacre_status status;
    char message[512];
} nacre_error;

/* Fills `error`, cutting a long message short, and returns `status`. */
nacre_status nacre_fail(nacre_error *error, nacre_status status, const char *format, ...) NACRE_PRINTF(3, 4);

/* Nacre's release, such as "0.1.0". */
const char *nacre_version(void);

#endif
