/* Fuzzy watches of configs. */
#include "../watch.h"

#include "client.h"
#include "walk.h"

typedef struct watch {
    nacre_watch shared;
    nacre_link link;
    nacre_link scan_link;
    nacre_config_filter filter; /* borrows from the pattern */
    uint64_t cursor;
} watch;

typedef struct nacre_watches {
    nacre_configs *configs;
    nacre_list all;
    nacre_list scanning;
    nacre_timer next_slice;
} nacre_watches;

static nacre_want want_of(nacre_str name)
{
    nacre_config_key key = nacre_config_key_of(name);
    return nacre_config_want_to_read(&key);
}

static const nacre_watch_kind config_kind = {
    .push = NACRE_PUSH_CONFIG_WATCH, .subjects = "configs", .want_of = want_of, .batch_size = 20};

static bool is_stored(void *store, nacre_str name)
{
    nacre_config found;
    return nacre_config_store_find(store, &(nacre_config){.key = nacre_config_key_of(name)}, &found);
}

/* Going through the store: when a watch starts, and after a snapshot */

static void note_match(void *context, const nacre_config *config)
{
    nacre_config_name room;
    nacre_watch_note(&((watch *)context)->shared, nacre_config_name_of(&config->key, &room), true);
}

static void scan_slice(nacre_watches *watches, watch *owner)
{
    if (!nacre_config_walk(watches->configs->store, &owner->filter, &owner->cursor, note_match, owner)) {
        nacre_list_append(&watches->scanning, &owner->scan_link);
    } else if (!owner->shared.scanned) {
        nacre_watch_end_scan(&owner->shared);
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
    nacre_watch_review(&owner->shared, is_stored, watches->configs->store);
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
            nacre_config_name room;
            nacre_str name = nacre_config_name_of(key, &room);
            nacre_watch_note(&each->shared, name, is_stored(configs->store, name));
        }
    }
}

/* Starting and ending */

static nacre_status parse_pattern(nacre_str pattern, nacre_config_filter *filter, nacre_error *error)
{
    *filter = (nacre_config_filter){.wildcards = true};
    return nacre_watch_parse(pattern, &filter->key.space, &filter->key.group, &filter->key.data_id, error);
}

static nacre_status check(nacre_node *node, nacre_request *request, nacre_error *error)
{
    (void)node;
    nacre_config_filter filter;
    nacre_status status = parse_pattern(request->config.watch->pattern, &filter, error);
    return status != NACRE_OK ? status : nacre_config_check_filter(&filter, error);
}

static bool permits(const nacre_node *node, const nacre_request *request)
{
    nacre_config_filter filter;
    nacre_error error;
    return parse_pattern(request->config.watch->pattern, &filter, &error) == NACRE_OK &&
           nacre_may_some(node, request, nacre_config_space(filter.key.space));
}

static void end_watch(nacre_watches *watches, nacre_config_client *client, watch *ended)
{
    if (ended == NULL) {
        return;
    }
    nacre_map_remove(&client->watches, ended->shared.pattern);
    nacre_list_remove(&watches->all, &ended->link);
    if (nacre_list_has(&watches->scanning, &ended->scan_link)) {
        nacre_list_remove(&watches->scanning, &ended->scan_link);
    }
    nacre_watch_close(&ended->shared);
    free(ended);
}

/* What the client holds starts out as settled, and is then compared with the store like any other entry. */
static void adopt_held(nacre_config_store *store, watch *owner, const nacre_watch_request *asked)
{
    for (size_t i = 0; i < asked->held_count && i < NACRE_WATCH_HELD_MAX; i++) {
        nacre_config_key key = nacre_config_key_of(asked->held[i]);
        nacre_config_name room;
        nacre_error error;
        if (nacre_config_check_key(&key, &error) == NACRE_OK && nacre_config_key_matches(&owner->filter, &key)) {
            nacre_watch_hold(&owner->shared, nacre_config_name_of(&key, &room));
        }
    }
    nacre_watch_review(&owner->shared, is_stored, store);
}

/* The reply waits for the first scan, which alone can tell whether there are too many matches. */
static void await_scan(nacre_node *node, nacre_request *request)
{
    const nacre_session_state *session = nacre_session_find(node, request->session);
    const watch *started =
        session != NULL ? nacre_map_get(&session->config->watches, request->config.watch->pattern) : NULL;
    if (started != NULL && !started->shared.scanned) {
        nacre_request_hold(node, request, 0);
    } else {
        nacre_watch_reply(node, request, started != NULL ? &started->shared : NULL);
    }
}

static void run_watch(nacre_node *node, nacre_request *request)
{
    nacre_watches *watches = node->configs->watches;
    const nacre_watch_request *asked = request->config.watch;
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
    if (!nacre_watch_admit(node, request, client->watches.count)) {
        return;
    }
    watch *started = NACRE_NEW(watch);
    nacre_watch_open(&started->shared, &config_kind, session, asked);
    parse_pattern(started->shared.pattern, &started->filter, &(nacre_error){0});
    nacre_map_put(&client->watches, started->shared.pattern, started);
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

const nacre_operation nacre_op_config_watch = {.name = "config.watch",
                                               .permits = permits,
                                               .access = NACRE_ACCESS_READ,
                                               .check = check,
                                               .run = run_watch,
                                               .expired = await_scan};
const nacre_operation nacre_op_config_unwatch = {
    .name = "config.unwatch", .permits = nacre_permits_any_user, .run = run_unwatch};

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
