#include "watch.h"

enum {
    PATTERN_BYTES_MAX = 1024
};

typedef struct entry {
    nacre_link link; /* among the unsettled */
    bool exists;
    bool maybe_held; /* the client held it, or was sent it and may not have answered */
    bool sent;       /* as it is now, in the last push */
    bool batched;    /* its removal has been sent in a batch, and waits to be repeated */
    uint16_t name_size;
    char name[];
} entry;

static nacre_str name_of(const entry *named)
{
    return nacre_str_at(named->name, named->name_size);
}

static entry *add_entry(nacre_watch *watch, nacre_str name)
{
    entry *added = nacre_alloc(sizeof *added + name.size);
    added->name_size = (uint16_t)name.size;
    memcpy(added->name, name.data, name.size);
    nacre_map_put(&watch->entries, name_of(added), added);
    return added;
}

static void settle(nacre_watch *watch, entry *settled)
{
    if (nacre_list_has(&watch->unsettled, &settled->link)) {
        nacre_list_remove(&watch->unsettled, &settled->link);
    }
    if (!settled->exists) {
        free(nacre_map_remove(&watch->entries, name_of(settled)));
    }
}

void nacre_watch_hold(nacre_watch *watch, nacre_str name)
{
    if (nacre_map_get(&watch->entries, name) == NULL) {
        entry *held = add_entry(watch, name);
        held->exists = held->maybe_held = true;
        watch->match_count++;
    }
}

void nacre_watch_note(nacre_watch *watch, nacre_str name, bool exists)
{
    entry *found = nacre_map_get(&watch->entries, name);
    if (exists == (found != NULL && found->exists)) {
        return;
    }
    nacre_want want = watch->kind->want_of(name);
    if (!nacre_session_may(watch->feed.session, &want)) {
        return;
    }
    if (found == NULL && watch->match_count >= NACRE_WATCH_MATCHES_MAX) {
        watch->overflowed = true;
        return;
    }
    found = found != NULL ? found : add_entry(watch, name);
    found->exists = exists;
    found->sent = found->batched = false;
    watch->match_count = exists ? watch->match_count + 1 : watch->match_count - 1;
    if (!exists && !found->maybe_held) {
        settle(watch, found);
    } else if (!nacre_list_has(&watch->unsettled, &found->link)) {
        nacre_list_append(&watch->unsettled, &found->link);
        nacre_feed_touch(&watch->feed);
    }
}

void nacre_watch_review(nacre_watch *watch, bool (*exists)(void *context, nacre_str name), void *context)
{
    NACRE_MAP_EACH (entry, each, &watch->entries) {
        nacre_watch_note(watch, name_of(each), exists(context, name_of(each)));
    }
}

void nacre_watch_end_scan(nacre_watch *watch)
{
    size_t count = 0;
    NACRE_LIST_EACH (link, &watch->unsettled) {
        count++;
    }
    watch->scanned = true;
    watch->batch = 1;
    watch->batch_count = (uint32_t)((count + watch->kind->batch_size - 1) / watch->kind->batch_size);
    nacre_feed_touch(&watch->feed);
}

/* Returns how many names the next push of the present phase holds. */
static size_t choose_outgoing(nacre_watch *watch)
{
    bool live = watch->phase == NACRE_WATCH_LIVE;
    size_t count_max = live ? 1 : watch->kind->batch_size;
    size_t count = 0;
    NACRE_LIST_EACH (link, &watch->unsettled) {
        entry *each = NACRE_OWNER(link, entry, link);
        each->sent = count < count_max && (live || !each->batched);
        if (each->sent) {
            each->maybe_held = true;
            watch->outgoing[count++] = (nacre_presence){name_of(each), each->exists};
        }
    }
    return count;
}

static bool compose(nacre_node *node, nacre_feed *feed, nacre_push *push)
{
    (void)node;
    nacre_watch *watch = NACRE_OWNER(feed, nacre_watch, feed);
    if (!watch->scanned) {
        return false;
    }
    if (watch->phase < NACRE_WATCH_COMPLETE && (watch->batch > watch->batch_count || choose_outgoing(watch) == 0)) {
        watch->phase = watch->phase == NACRE_WATCH_INITIAL ? NACRE_WATCH_COMPLETE : NACRE_WATCH_LIVE;
    }
    size_t count = watch->phase != NACRE_WATCH_COMPLETE ? choose_outgoing(watch) : 0;
    push->kind = watch->kind->push;
    push->watch =
        (nacre_watch_push){watch->pattern, watch->phase, watch->outgoing, count, watch->batch, watch->batch_count};
    return count > 0 || watch->phase == NACRE_WATCH_COMPLETE;
}

static void on_acknowledged(nacre_node *node, nacre_feed *feed)
{
    (void)node;
    nacre_watch *watch = NACRE_OWNER(feed, nacre_watch, feed);
    bool in_batches = watch->phase < NACRE_WATCH_COMPLETE;
    NACRE_LIST_EACH (link, &watch->unsettled) {
        entry *each = NACRE_OWNER(link, entry, link);
        if (each->sent && in_batches && !each->exists && watch->kind->repeats_removals) {
            each->sent = false;
            each->batched = true;
        } else if (each->sent) {
            settle(watch, each);
        }
    }
    if (in_batches) {
        watch->batch++;
    } else {
        watch->phase = NACRE_WATCH_LIVE;
    }
    nacre_feed_touch(feed);
}

static const nacre_feed_kind feed_kind = {.compose = compose,
                                          .acknowledged = on_acknowledged,
                                          .ack_timeout_ms = 3000,
                                          .retry_step_ms = 2000,
                                          .failures_max = 50};

nacre_status nacre_watch_parse(nacre_str pattern, nacre_str *space, nacre_str *group, nacre_str *name,
                               nacre_error *error)
{
    nacre_str rest;
    if (pattern.size > PATTERN_BYTES_MAX || !nacre_str_cut(pattern, NACRE_STR(">>"), space, &rest) ||
        !nacre_str_cut(rest, NACRE_STR(">>"), group, name) || group->size == 0 || name->size == 0) {
        return nacre_fail(error, NACRE_INVALID, "groupKeyPattern must be namespace>>group>>name, in at most %d bytes",
                          PATTERN_BYTES_MAX);
    }
    return NACRE_OK;
}

bool nacre_watch_admit(nacre_node *node, nacre_request *request, size_t count)
{
    if (count >= NACRE_WATCH_PATTERNS_MAX) {
        nacre_request_fail(node, request, NACRE_TOO_MANY, "one connection may watch at most %d patterns",
                           NACRE_WATCH_PATTERNS_MAX);
    }
    return count < NACRE_WATCH_PATTERNS_MAX;
}

void nacre_watch_open(nacre_watch *watch, const nacre_watch_kind *kind, nacre_session_state *session,
                      const nacre_watch_request *asked)
{
    NACRE_ASSERT(kind->batch_size <= NACRE_WATCH_BATCH_MAX);
    watch->kind = kind;
    watch->pattern = nacre_str_clone(asked->pattern);
    watch->entries.seed = session->node->hash_seed;
    watch->phase = asked->initial ? NACRE_WATCH_INITIAL : NACRE_WATCH_DIFFERENCE;
    nacre_feed_open(&watch->feed, session, &feed_kind);
}

void nacre_watch_close(nacre_watch *watch)
{
    nacre_feed_close(&watch->feed);
    NACRE_MAP_EACH (entry, each, &watch->entries) {
        free(each);
    }
    nacre_map_free(&watch->entries);
    nacre_str_free(watch->pattern);
}

void nacre_watch_reply(nacre_node *node, nacre_request *request, const nacre_watch *watch)
{
    if (watch != NULL && watch->overflowed) {
        nacre_request_fail(node, request, NACRE_TOO_LARGE,
                           "the pattern matches over %d %s, and only that many are followed; narrow it",
                           NACRE_WATCH_MATCHES_MAX, watch->kind->subjects);
    } else {
        nacre_request_reply(node, request, NULL);
    }
}
