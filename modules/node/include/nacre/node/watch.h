/* Fuzzy watches, which tell a client which configs or services match a pattern, as they come and go.
 * A config is named "dataId+group+namespace", and a service "namespace@@group@@name". */
#ifndef NACRE_NODE_WATCH_H
#define NACRE_NODE_WATCH_H

#include <nacre/str.h>

/* `pattern` is "namespace>>group>>name", where `*` stands for any text in the last two. */
typedef struct nacre_watch_request {
    nacre_str pattern;
    const nacre_str *held; /* the names that the client believes to match */
    size_t held_count;
    bool initial; /* it waits to be told that it has them all */
} nacre_watch_request;

typedef enum nacre_watch_phase {
    NACRE_WATCH_INITIAL,    /* a batch of the difference from what the client held, for a watch that is `initial` */
    NACRE_WATCH_DIFFERENCE, /* the same, for one that is not */
    NACRE_WATCH_COMPLETE,   /* follows the last initial batch */
    NACRE_WATCH_LIVE,       /* one name has come or gone */
} nacre_watch_phase;

typedef struct nacre_presence {
    nacre_str name;
    bool exists;
} nacre_presence;

typedef struct nacre_watch_push {
    nacre_str pattern;
    nacre_watch_phase phase;
    const nacre_presence *names;
    size_t count;
    uint32_t batch; /* from 1 */
    uint32_t batch_count;
} nacre_watch_push;

#endif
