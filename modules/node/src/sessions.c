#include "core.h"

enum {
    RESET_TIMEOUT_MS = 3000,
    CUT_OFF_REVIEW_MS = 1000
};

nacre_session_state *nacre_session_find(const nacre_node *node, nacre_session session)
{
    return nacre_slots_get(&node->sessions.open, session);
}

nacre_session_state *nacre_session_next(const nacre_node *node, size_t *cursor)
{
    return nacre_slots_next(&node->sessions.open, cursor);
}

nacre_str nacre_session_label(const nacre_session_state *session, const char *name)
{
    for (size_t i = 0; i < session->client.label_count; i++) {
        if (nacre_str_is(session->client.labels[i].name, name)) {
            return session->client.labels[i].value;
        }
    }
    return (nacre_str){0};
}

static bool compose_probe(nacre_node *node, nacre_feed *feed, nacre_push *push)
{
    (void)node;
    push->kind = NACRE_PUSH_PROBE;
    return feed->session->probed;
}

static bool compose_reset(nacre_node *node, nacre_feed *feed, nacre_push *push)
{
    (void)node;
    push->kind = NACRE_PUSH_RESET;
    push->target = feed->session->target;
    return true;
}

/* Any sign of life answers a probe, so the session's own timer judges it. */
static const nacre_feed_kind probe_kind = {.compose = compose_probe, .ack_timeout_ms = 5000};

/* The Rust and Python SDKs cannot read a reset; closing the connection is how they are moved. */
static const nacre_feed_kind reset_kind = {
    .compose = compose_reset, .ack_timeout_ms = RESET_TIMEOUT_MS, .failures_max = 1};

void nacre_session_move(nacre_session_state *session, nacre_address target)
{
    nacre_str_free(session->target.host);
    session->target = (nacre_address){nacre_str_clone(target.host), target.port};
    session->moved_ms = NACRE_MAX(nacre_loop_now_ms(session->node->loop), 1);
    session->stays_until_ms = session->moved_ms + session->node->sessions.settings.move_interval_ms;
    nacre_feed_touch(&session->reset);
}

/* The timer is not moved on each request: it fires at the old deadline and then finds out. */
void nacre_session_heard(nacre_session_state *session)
{
    session->active_ms = nacre_loop_now_ms(session->node->loop);
    session->probed = false;
    if (!session->spoke) {
        session->spoke = true;
        nacre_feeds_wake(session);
    }
}

static void on_silence(nacre_timer *timer)
{
    nacre_session_state *session = NACRE_OWNER(timer, nacre_session_state, silence);
    nacre_node *node = session->node;
    const nacre_session_settings *settings = &node->sessions.settings;
    if (session->probed) {
        nacre_session_drop(session, "it was silent, and did not answer a probe");
    } else if (nacre_loop_now_ms(node->loop) < session->active_ms + settings->idle_ms) {
        nacre_timer_start_at(node->loop, timer, session->active_ms + settings->idle_ms);
    } else {
        session->probed = true;
        nacre_feed_touch(&session->probe);
        nacre_feeds_wake(session);
        nacre_timer_start(node->loop, timer, settings->probe_timeout_ms);
    }
}

static nacre_str pack_text(char **room, nacre_str text)
{
    nacre_str copy = nacre_str_at(*room, text.size);
    if (text.size > 0) {
        memcpy(*room, text.data, text.size);
    }
    *room += text.size;
    return copy;
}

/* One allocation holds the session, its labels and all their text. */
static nacre_session_state *new_session(const nacre_client *client)
{
    size_t size = sizeof(nacre_session_state) + client->label_count * sizeof(nacre_label) + client->connection_id.size +
                  client->ip.size + client->remote.host.size + client->version.size;
    for (size_t i = 0; i < client->label_count; i++) {
        size += client->labels[i].name.size + client->labels[i].value.size;
    }
    nacre_session_state *session = nacre_alloc(size);
    nacre_label *labels = (nacre_label *)(void *)(session + 1);
    char *room = (char *)(labels + client->label_count);
    session->client = *client;
    session->client.labels = labels;
    session->client.connection_id = pack_text(&room, client->connection_id);
    session->client.ip = pack_text(&room, client->ip);
    session->client.remote.host = pack_text(&room, client->remote.host);
    session->client.version = pack_text(&room, client->version);
    for (size_t i = 0; i < client->label_count; i++) {
        labels[i].name = pack_text(&room, client->labels[i].name);
        labels[i].value = pack_text(&room, client->labels[i].value);
    }
    return session;
}

nacre_session nacre_session_open(nacre_node *node, const nacre_client *client, const nacre_session_events *events,
                                 void *context)
{
    if (!nacre_node_ready(node)) {
        return 0;
    }
    nacre_session_state *session = new_session(client);
    nacre_error refusal;
    if (nacre_limiter_seat(node->limiter, &session->seat, session->client.remote.host, &refusal) != NACRE_OK) {
        free(session);
        return 0;
    }
    session->node = node;
    session->handle = nacre_slots_add(&node->sessions.open, session);
    session->opened_wall_ms = nacre_loop_wall_ms(node->loop);
    session->active_ms = nacre_loop_now_ms(node->loop);
    if (nacre_timer_running(&node->sessions.cut_off)) {
        /* It may have been sent here by a member that is cut off too, and must not be chased round them all. */
        session->stays_until_ms = session->active_ms + node->sessions.settings.move_interval_ms;
    }
    session->events = events;
    session->context = context;
    session->silence.fire = on_silence;
    nacre_feed_open(&session->probe, session, &probe_kind);
    nacre_feed_open(&session->reset, session, &reset_kind);
    nacre_timer_start(node->loop, &session->silence, node->sessions.settings.idle_ms);
    nacre_log(node->env, NACRE_DEBUG, "client %.*s connected (%.*s)", NACRE_SHOW(client->connection_id),
              NACRE_SHOW(client->version));
    return session->handle;
}

void nacre_session_close(nacre_node *node, nacre_session session)
{
    nacre_session_state *state = nacre_slots_remove(&node->sessions.open, session);
    if (state == NULL) {
        return;
    }
    for (const nacre_part *const *part = nacre_node_parts; *part != NULL; part++) {
        if ((*part)->session_closed != NULL) {
            (*part)->session_closed(node, state);
        }
    }
    nacre_limiter_unseat(node->limiter, &state->seat);
    nacre_feed_close(&state->probe);
    nacre_feed_close(&state->reset);
    NACRE_ASSERT(state->due.first == NULL);
    if (nacre_list_has(&node->feeds.sessions, &state->link)) {
        nacre_list_remove(&node->feeds.sessions, &state->link);
    }
    nacre_timer_stop(node->loop, &state->silence);
    nacre_str_free(state->target.host);
    free(state);
    if (node->stopping) {
        nacre_node_review(node);
    }
}

void nacre_session_drop(nacre_session_state *session, const char *reason)
{
    const nacre_session_events *events = session->events;
    void *context = session->context;
    nacre_log(session->node->env, NACRE_INFO, "dropping client %.*s: %s", NACRE_SHOW(session->client.connection_id),
              reason);
    nacre_session_close(session->node, session->handle);
    events->dropped(context);
}

/* Naming clients stay: registration and discovery work without a majority. */
static void move_config_clients(nacre_timer *timer)
{
    nacre_node *node = NACRE_OWNER(timer, nacre_node, sessions.cut_off);
    uint64_t now_ms = nacre_loop_now_ms(node->loop);
    size_t cursor = 0;
    for (nacre_session_state *session; (session = nacre_session_next(node, &cursor)) != NULL;) {
        if (now_ms >= session->stays_until_ms && nacre_str_is(nacre_session_label(session, "module"), "config")) {
            nacre_session_move(session, (nacre_address){0});
        }
    }
    nacre_timer_start(node->loop, timer, CUT_OFF_REVIEW_MS);
}

void nacre_sessions_on_cluster_change(nacre_node *node)
{
    nacre_timer *timer = &node->sessions.cut_off;
    nacre_cluster_state cluster = nacre_cluster_inspect(node->cluster);
    if (!cluster.cut_off || cluster.member_count == 1) {
        nacre_timer_stop(node->loop, timer);
    } else if (!nacre_timer_running(timer)) {
        nacre_timer_start(node->loop, timer, node->sessions.settings.cut_off_move_ms);
    }
}

void nacre_sessions_open(nacre_node *node, const nacre_session_settings *settings)
{
    node->sessions.settings = *settings;
    node->sessions.cut_off.fire = move_config_clients;
}

void nacre_sessions_free(nacre_node *node)
{
    size_t cursor = 0;
    for (nacre_session_state *session; (session = nacre_session_next(node, &cursor)) != NULL;) {
        nacre_session_close(node, session->handle);
    }
    nacre_slots_free(&node->sessions.open);
    nacre_timer_stop(node->loop, &node->sessions.cut_off);
}
