/* Fuzzy watches: telling a client which configs match a pattern, as they come and go.
 *
 * A watch queues no events. It keeps one entry for each config that matches or that the client may believe in, and
 * pushes the present state of those that are unsettled. */
#include "client.h"
#include "walk.h"

enum {
    PATTERNS_MAX = 20, /* of one connection */
    MATCHES_MAX = 500, /* of one pattern */
    BATCH_SIZE = 20,
    PATTERN_BYTES_MAX = 1024,
};

typedef struct entry {
    nacre_link link; /* among the unsettled */
    bool exists;
    bool maybe_held; /* the client held it, or was sent it and may not have answered */
    bool sent;       /* as it is now, in the last push */
    uint16_t name_size;
    char name[];
} entry;

typedef struct watch {
    nacre_feed feed;
    nacre_link link;
    nacre_link scan_link;
    nacre_str pattern;
    nacre_config_filter filter; /* borrows from the pattern */
    nacre_map entries;
    nacre_list unsettled;
    size_t match_count;
    bool overflowed;
    bool scanned; /* the store has been gone through once, so pushes may start */
    uint64_t cursor;
    nacre_watch_phase phase;
    uint32_t batch;
    uint32_t batch_count;
} watch;

typedef struct nacre_watches {
    nacre_configs *configs;
    nacre_list all;
    nacre_list scanning;
    nacre_timer next_slice;
    nacre_config_presence outgoing[BATCH_SIZE];
} nacre_watches;

static nacre_str name_of(const entry *named)
{
    return nacre_str_at(named->name, named->name_size);
}

static entry *add_entry(watch *owner, nacre_str name)
{
    entry *added = nacre_alloc(sizeof *added + name.size);
    added->name_size = (uint16_t)name.size;
    memcpy(added->name, name.data, name.size);
    nacre_map_put(&owner->entries, name_of(added), added);
    return added;
}

static void settle(watch *owner, entry *settled)
{
    if (nacre_list_has(&owner->unsettled, &settled->link)) {
        nacre_list_remove(&owner->unsettled, &settled->link);
    }
    if (!settled->exists) {
        free(nacre_map_remove(&owner->entries, name_of(settled)));
    }
}

static void set_presence(watch *owner, const nacre_config_key *key, bool exists)
{
    nacre_config_name room;
    nacre_str name = nacre_config_name_of(key, &room);
    entry *found = nacre_map_get(&owner->entries, name);
    if (exists == (found != NULL && found->exists)) {
        return;
    }
    if (found == NULL && owner->match_count >= MATCHES_MAX) {
        owner->overflowed = true;
        return;
    }
    found = found != NULL ? found : add_entry(owner, name);
    found->exists = exists;
    found->sent = false;
    owner->match_count = exists ? owner->match_count + 1 : owner->match_count - 1;
    if (!exists && !found->maybe_held) {
        settle(owner, found);
    } else if (!nacre_list_has(&owner->unsettled, &found->link)) {
        nacre_list_append(&owner->unsettled, &found->link);
        nacre_feed_touch(&owner->feed);
    }
}

static void review_key(const nacre_config_store *store, watch *owner, nacre_config_key key)
{
    nacre_config found;
    set_presence(owner, &key, nacre_config_store_find(store, &(nacre_config){.key = key}, &found));
}

/* Pushing */

static bool compose(nacre_node *node, nacre_feed *feed, nacre_push *push)
{
    watch *owner = NACRE_OWNER(feed, watch, feed);
    if (!owner->scanned) {
        return false;
    }
    if (owner->phase < NACRE_WATCH_COMPLETE && (owner->batch > owner->batch_count || owner->unsettled.first == NULL)) {
        owner->phase = owner->phase == NACRE_WATCH_INITIAL ? NACRE_WATCH_COMPLETE : NACRE_WATCH_LIVE;
    }
    size_t count_max = owner->phase == NACRE_WATCH_LIVE ? 1 : BATCH_SIZE;
    nacre_config_presence *outgoing = node->configs->watches->outgoing;
    size_t count = 0;
    NACRE_LIST_EACH (link, &owner->unsettled) {
        entry *each = NACRE_OWNER(link, entry, link);
        each->sent = owner->phase != NACRE_WATCH_COMPLETE && count < count_max;
        if (each->sent) {
            each->maybe_held = true;
            outgoing[count] = (nacre_config_presence){nacre_config_key_of(name_of(each)), each->exists};
            outgoing[count++].key.space = owner->filter.key.space;
        }
    }
    push->kind = NACRE_PUSH_CONFIG_WATCH;
    push->config_watch =
        (nacre_config_watch_push){owner->pattern, owner->phase, outgoing, count, owner->batch, owner->batch_count};
    return count > 0 || owner->phase == NACRE_WATCH_COMPLETE;
}

static void on_acknowledged(nacre_node *node, nacre_feed *feed)
{
    (void)node;
    watch *owner = NACRE_OWNER(feed, watch, feed);
    NACRE_LIST_EACH (link, &owner->unsettled) {
        if (NACRE_OWNER(link, entry, link)->sent) {
            settle(owner, NACRE_OWNER(link, entry, link));
        }
    }
    if (owner->phase < NACRE_WATCH_COMPLETE) {
        owner->batch++;
    } else {
        owner->phase = NACRE_WATCH_LIVE;
    }
    nacre_feed_touch(feed);
}

static const nacre_feed_kind feed_kind = {.compose = compose,
                                          .acknowledged = on_acknowledged,
                                          .ack_timeout_ms = 3000,
                                          .retry_step_ms = 2000,
                                          .failures_max = 50};

/* Going through the store: when a watch starts, and after a snapshot */

static void note_match(void *context, const nacre_config *config)
{
    set_presence(context, &config->key, true);
}

static void scan_slice(nacre_watches *watches, watch *owner)
{
    if (!nacre_config_walk(watches->configs->store, &owner->filter, &owner->cursor, note_match, owner)) {
        nacre_list_append(&watches->scanning, &owner->scan_link);
    } else if (!owner->scanned) {
        size_t count = 0;
        NACRE_LIST_EACH (link, &owner->unsettled) {
            count++;
        }
        owner->scanned = true;
        owner->batch = 1;
        owner->batch_count = (uint32_t)((count + BATCH_SIZE - 1) / BATCH_SIZE);
        nacre_feed_touch(&owner->feed);
    }
    if (watches->scanning.first != NULL) {
        nacre_timer_start(watches->configs->node->loop, &watches->next_slice, 0);
    }
}

static void on_next_slice(nacre_timer *timer)
{
    nacre_watches *watches = NACRE_OWNER(timer, nacre_watches, next_slice);
    nacre_link *next = nacre_list_pop(&watches->scanning);
    if (next != NULL) {
        scan_slice(watches, NACRE_OWNER(next, watch, scan_link));
    }
}

static void rescan(nacre_watches *watches, watch *owner)
{
    NACRE_MAP_EACH (entry, each, &owner->entries) {
        review_key(watches->configs->store, owner, nacre_config_key_of(name_of(each)));
    }
    owner->cursor = 0;
    if (!nacre_list_has(&watches->scanning, &owner->scan_link)) {
        nacre_list_append(&watches->scanning, &owner->scan_link);
    }
    nacre_timer_start(watches->configs->node->loop, &watches->next_slice, 0);
}

void nacre_watches_review(nacre_configs *configs, const nacre_config_key *key)
{
    NACRE_LIST_EACH (link, &configs->watches->all) {
        watch *each = NACRE_OWNER(link, watch, link);
        if (key == NULL) {
            rescan(configs->watches, each);
        } else if (nacre_config_key_matches(&each->filter, key)) {
            review_key(configs->store, each, *key);
        }
    }
}

/* Starting and ending */

static bool parse_pattern(nacre_str pattern, nacre_config_filter *filter)
{
    *filter = (nacre_config_filter){.wildcards = true};
    return nacre_str_cut(pattern, NACRE_STR(">>"), &filter->key.space, &pattern) &&
           nacre_str_cut(pattern, NACRE_STR(">>"), &filter->key.group, &filter->key.data_id) &&
           filter->key.group.size > 0 && filter->key.data_id.size > 0;
}

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    (void)node;
    const nacre_config_watch *asked = request->config.watch;
    nacre_config_filter filter;
    if (asked->pattern.size > PATTERN_BYTES_MAX || !parse_pattern(asked->pattern, &filter)) {
        return nacre_fail(error, NACRE_INVALID, "groupKeyPattern must be namespace>>group>>dataId, in at most %d bytes",
                          PATTERN_BYTES_MAX);
    }
    return nacre_config_check_filter(&filter, error);
}

static void end_watch(nacre_watches *watches, nacre_config_client *client, watch *ended)
{
    if (ended == NULL) {
        return;
    }
    nacre_map_remove(&client->watches, ended->pattern);
    nacre_list_remove(&watches->all, &ended->link);
    if (nacre_list_has(&watches->scanning, &ended->scan_link)) {
        nacre_list_remove(&watches->scanning, &ended->scan_link);
    }
    nacre_feed_close(&ended->feed);
    NACRE_MAP_EACH (entry, each, &ended->entries) {
        free(each);
    }
    nacre_map_free(&ended->entries);
    nacre_str_free(ended->pattern);
    free(ended);
}

/* What the client holds starts out as settled, and is then compared with the store like any other entry. */
static void adopt_held(const nacre_config_store *store, watch *owner, const nacre_config_watch *asked)
{
    for (size_t i = 0; i < asked->held_count && i < 2 * MATCHES_MAX; i++) {
        nacre_config_key key = nacre_config_key_of(asked->held[i]);
        nacre_config_name room;
        nacre_error error;
        if (nacre_config_check_key(&key, &error) == NACRE_OK && nacre_config_key_matches(&owner->filter, &key) &&
            nacre_map_get(&owner->entries, nacre_config_name_of(&key, &room)) == NULL) {
            entry *held = add_entry(owner, nacre_config_name_of(&key, &room));
            held->exists = held->maybe_held = true;
            owner->match_count++;
            review_key(store, owner, key);
        }
    }
}

/* The reply waits for the first scan, which alone can tell whether there are too many matches. */
static void await_scan(nacre_node *node, nacre_request *request)
{
    const nacre_session_state *session = nacre_session_find(node, request->session);
    const watch *started =
        session != NULL ? nacre_map_get(&session->config->watches, request->config.watch->pattern) : NULL;
    if (started != NULL && !started->scanned) {
        nacre_request_hold(node, request, 0);
    } else if (started != NULL && started->overflowed) {
        nacre_request_fail(node, request, NACRE_TOO_LARGE,
                           "the pattern matches over %d configs, and only that many are followed; narrow it",
                           MATCHES_MAX);
    } else {
        nacre_request_reply(node, request, NULL);
    }
}

static void run_watch(nacre_node *node, nacre_request *request)
{
    nacre_watches *watches = node->configs->watches;
    const nacre_config_watch *asked = request->config.watch;
    if (request->node.stale) {
        /* The difference would tell the client that configs newer than this member's copy have been deleted. */
        nacre_request_fail(node, request, NACRE_UNAVAILABLE, "this member is cut off from the majority; ask another");
        return;
    }
    nacre_session_state *session = nacre_config_session_of(node, request);
    if (session == NULL) {
        return;
    }
    nacre_config_client *client = session->config;
    end_watch(watches, client, nacre_map_get(&client->watches, asked->pattern));
    if (client->watches.count >= PATTERNS_MAX) {
        nacre_request_fail(node, request, NACRE_TOO_MANY, "one connection may watch at most %d patterns", PATTERNS_MAX);
        return;
    }
    watch *started = NACRE_NEW(watch);
    started->pattern = nacre_str_clone(asked->pattern);
    parse_pattern(started->pattern, &started->filter);
    started->entries.seed = node->hash_seed;
    started->phase = asked->initial ? NACRE_WATCH_INITIAL : NACRE_WATCH_DIFFERENCE;
    nacre_feed_open(&started->feed, session, &feed_kind);
    nacre_map_put(&client->watches, started->pattern, started);
    nacre_list_append(&watches->all, &started->link);
    adopt_held(node->configs->store, started, asked);
    scan_slice(watches, started);
    await_scan(node, request);
}

static void run_unwatch(nacre_node *node, nacre_request *request)
{
    nacre_session_state *session = nacre_config_session_of(node, request);
    if (session != NULL) {
        nacre_config_client *client = session->config;
        end_watch(node->configs->watches, client, nacre_map_get(&client->watches, request->config.watch->pattern));
        nacre_request_reply(node, request, NULL);
    }
}

const nacre_operation nacre_op_config_watch = {
    .name = "config.watch", .access = NACRE_ACCESS_READ, .check = check, .run = run_watch, .expired = await_scan};
const nacre_operation nacre_op_config_unwatch = {.name = "config.unwatch", .run = run_unwatch};

void nacre_watches_end(nacre_node *node, nacre_config_client *client)
{
    NACRE_MAP_EACH (watch, each, &client->watches) {
        end_watch(node->configs->watches, client, each);
    }
}

void nacre_watches_open(nacre_configs *configs)
{
    configs->watches = NACRE_NEW(nacre_watches);
    configs->watches->configs = configs;
    configs->watches->next_slice.fire = on_next_slice;
}

void nacre_watches_free(nacre_configs *configs)
{
    nacre_timer_stop(configs->node->loop, &configs->watches->next_slice);
    free(configs->watches);
}
