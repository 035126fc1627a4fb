/* What fuzzy watches of configs and of services share: knowing what a client has been told, and telling it the rest.
 *
 * A watch queues no events. It keeps one entry for each name that matches or that the client may believe in, and
 * pushes the present state of those that are unsettled. */
#ifndef NACRE_NODE_SHARED_WATCH_H
#define NACRE_NODE_SHARED_WATCH_H

#include <nacre/map.h>

#include "core.h"

enum {
    NACRE_WATCH_PATTERNS_MAX = 20, /* of one connection */
    NACRE_WATCH_MATCHES_MAX = 500, /* of one pattern */
    NACRE_WATCH_HELD_MAX = 2 * NACRE_WATCH_MATCHES_MAX,
    NACRE_WATCH_BATCH_MAX = 20,
};

typedef struct nacre_watch_kind {
    nacre_push_kind push;
    const char *subjects;                  /* "configs" */
    nacre_want (*want_of)(nacre_str name); /* the client hears nothing of a name that it may not read */
    size_t batch_size;
    bool repeats_removals; /* one that was sent in a batch is sent again by itself */
} nacre_watch_kind;

/* Embedded in a part's watch. Parts may read `pattern` and `scanned`. */
typedef struct nacre_watch {
    const nacre_watch_kind *kind;
    nacre_feed feed;
    nacre_str pattern;
    nacre_map entries;
    nacre_list unsettled;
    size_t match_count;
    bool overflowed;
    bool scanned;
    nacre_watch_phase phase;
    uint32_t batch;
    uint32_t batch_count;
    nacre_presence outgoing[NACRE_WATCH_BATCH_MAX];
} nacre_watch;

/* Splits a pattern into its three parts, or fails with NACRE_INVALID. */
nacre_status nacre_watch_parse(nacre_str pattern, nacre_str *space, nacre_str *group, nacre_str *name,
                               nacre_error *error);

/* False, and the request has failed, if a connection with `count` watches may have no more. */
bool nacre_watch_admit(nacre_node *node, nacre_request *request, size_t count);

/* `watch` is zeroed. Copies the pattern. */
void nacre_watch_open(nacre_watch *watch, const nacre_watch_kind *kind, nacre_session_state *session,
                      const nacre_watch_request *asked);
void nacre_watch_close(nacre_watch *watch);

/* The client believes that `name` exists. */
void nacre_watch_hold(nacre_watch *watch, nacre_str name);
void nacre_watch_note(nacre_watch *watch, nacre_str name, bool exists);

/* Asks anew about every name that has an entry. */
void nacre_watch_review(nacre_watch *watch, bool (*exists)(void *context, nacre_str name), void *context);

/* All matches have been noted, so pushes may start. */
void nacre_watch_end_scan(nacre_watch *watch);

/* Replies to the request that started a watch, which is scanned, or NULL if it has ended since. */
void nacre_watch_reply(nacre_node *node, nacre_request *request, const nacre_watch *watch);

#endif
