#include "core.h"
#include "monitor/trace.h"

/* A change with a large audience goes out over several turns, so that it cannot delay a heartbeat. A small push is one
 * unit of effort, and a list of hosts is more. */
enum {
    EFFORT_PER_TURN_MAX = 1024,
    EFFORT_PER_WRITE = 32,
    EFFORT_PER_LIST = 6,
    HOSTS_PER_EFFORT = 16,
    FORBIDDEN_REVIEW_MS = 1000,
};

void nacre_feeds_wake(nacre_session_state *session)
{
    nacre_node *node = session->node;
    nacre_feeds *feeds = &node->feeds;
    bool able = !session->congested && (session->spoke || session->probed);
    if (able && session->due.first != NULL && !nacre_list_has(&feeds->sessions, &session->link)) {
        nacre_list_append(&feeds->sessions, &session->link);
        if (!nacre_timer_running(&feeds->next_turn)) {
            nacre_task_defer(node->loop, &feeds->flush);
        }
    }
}

static void queue_if_due(nacre_feed *feed)
{
    nacre_session_state *session = feed->session;
    if (feed->dirty && !nacre_timer_running(&feed->timer) && !nacre_list_has(&session->due, &feed->link)) {
        nacre_list_append(&session->due, &feed->link);
        nacre_feeds_wake(session);
    }
}

void nacre_feed_touch(nacre_feed *feed)
{
    if (!feed->dirty) {
        feed->dirty_ms = (uint32_t)nacre_loop_now_ms(feed->session->node->loop);
    }
    feed->dirty = !(NACRE_MUTANT("push-forgets-change") && feed->in_flight != 0);
    queue_if_due(feed);
}

static void land(nacre_feed *feed, nacre_push_outcome outcome)
{
    nacre_node *node = feed->session->node;
    nacre_trace_outcome(node, &feed->traced, outcome);
    nacre_slots_remove(&node->feeds.in_flight, feed->in_flight);
    feed->in_flight = 0;
    nacre_timer_stop(node->loop, &feed->timer);
}

static void fail_push(nacre_feed *feed, nacre_push_outcome outcome)
{
    const nacre_feed_kind *kind = feed->kind;
    land(feed, outcome);
    feed->dirty = true;
    feed->failures++;
    if (feed->failures == kind->failures_max) {
        nacre_session_drop(feed->session, "it does not acknowledge pushes");
        return;
    }
    uint64_t pause_ms = kind->retry_ms + (uint64_t)kind->retry_step_ms * feed->failures;
    nacre_timer_start(feed->session->node->loop, &feed->timer, pause_ms);
}

static void on_timer(nacre_timer *timer)
{
    nacre_feed *feed = NACRE_OWNER(timer, nacre_feed, timer);
    if (feed->in_flight != 0) {
        NACRE_MARK("node.push.unanswered");
        fail_push(feed, NACRE_PUSH_TIMED_OUT);
    } else {
        queue_if_due(feed);
    }
}

void nacre_feed_open(nacre_feed *feed, nacre_session_state *session, const nacre_feed_kind *kind)
{
    *feed = (nacre_feed){.kind = kind, .session = session, .timer.fire = on_timer};
}

void nacre_feed_close(nacre_feed *feed)
{
    land(feed, NACRE_PUSH_CLOSED);
    if (nacre_list_has(&feed->session->due, &feed->link)) {
        nacre_list_remove(&feed->session->due, &feed->link);
    }
}

/* Returns the effort. */
static size_t send_push(nacre_node *node, nacre_session_state *session, nacre_feed *feed)
{
    if (feed->kind->permits != NULL && !feed->kind->permits(feed)) {
        nacre_timer_start(node->loop, &feed->timer, FORBIDDEN_REVIEW_MS);
        return 1;
    }
    nacre_push push = {0};
    feed->dirty = false;
    if (!feed->kind->compose(node, feed, &push)) {
        return 1;
    }
    size_t effort =
        push.kind == NACRE_PUSH_SERVICE ? EFFORT_PER_LIST + push.naming.view->host_count / HOSTS_PER_EFFORT : 1;
    feed->in_flight = push.id = nacre_slots_add(&node->feeds.in_flight, feed);
    nacre_timer_start(node->loop, &feed->timer, feed->kind->ack_timeout_ms);
    if (!session->events->push(session->context, &push)) {
        session->congested = true;
        land(feed, NACRE_PUSH_CLOSED);
        feed->dirty = true;
        queue_if_due(feed);
    } else if (feed->kind->describe != NULL) {
        nacre_push_note note = {.channel = NACRE_BY_GRPC,
                                .ip = session->client.ip,
                                .client = session->handle,
                                .attempt = feed->failures + 1,
                                .queued_ms = (uint32_t)nacre_loop_now_ms(node->loop) - feed->dirty_ms};
        feed->kind->describe(feed, &push, &note);
        feed->traced = nacre_trace_push(node, &note);
    }
    return effort;
}

/* Sessions take turns, one push each, so that a client with many subscriptions holds up nobody. */
static void flush(nacre_task *task)
{
    nacre_node *node = NACRE_OWNER(task, nacre_node, feeds.flush);
    nacre_feeds *feeds = &node->feeds;
    for (size_t began = feeds->effort; feeds->sessions.first != NULL;) {
        if (feeds->effort >= EFFORT_PER_TURN_MAX) {
            nacre_task_cancel(node->loop, task);
            nacre_timer_start(node->loop, &feeds->next_turn, 0);
            break;
        }
        /* The connections write what they have first, while it is still in the cache. */
        if (feeds->effort - began >= EFFORT_PER_WRITE) {
            nacre_task_cancel(node->loop, task);
            nacre_task_defer(node->loop, task);
            return;
        }
        nacre_session_state *session = NACRE_OWNER(nacre_list_pop(&feeds->sessions), nacre_session_state, link);
        nacre_link *due = session->congested ? NULL : nacre_list_pop(&session->due);
        if (due != NULL) {
            feeds->effort += send_push(node, session, NACRE_OWNER(due, nacre_feed, link));
            nacre_feeds_wake(session);
        }
    }
    feeds->effort = 0;
}

static void on_next_turn(nacre_timer *timer)
{
    nacre_node *node = NACRE_OWNER(timer, nacre_node, feeds.next_turn);
    nacre_task_defer(node->loop, &node->feeds.flush);
}

void nacre_session_acknowledge(nacre_node *node, nacre_session session, uint64_t id, bool accepted)
{
    nacre_session_state *state = nacre_session_find(node, session);
    if (state == NULL) {
        return;
    }
    nacre_session_heard(state);
    nacre_feed *feed = nacre_slots_get(&node->feeds.in_flight, id);
    if (feed == NULL || feed->session != state) {
        return;
    }
    if (!accepted) {
        fail_push(feed, NACRE_PUSH_REFUSED);
        return;
    }
    land(feed, NACRE_PUSH_ACKNOWLEDGED);
    feed->failures = 0;
    queue_if_due(feed);
    if (feed->kind->acknowledged != NULL) {
        feed->kind->acknowledged(node, feed);
    }
}

void nacre_session_resume(nacre_node *node, nacre_session session)
{
    nacre_session_state *state = nacre_session_find(node, session);
    if (state != NULL) {
        state->congested = false;
        nacre_feeds_wake(state);
    }
}

void nacre_feeds_open(nacre_node *node)
{
    node->feeds.flush.run = flush;
    node->feeds.next_turn.fire = on_next_turn;
}

void nacre_feeds_free(nacre_node *node)
{
    NACRE_ASSERT(node->feeds.in_flight.count == 0 && node->feeds.sessions.first == NULL);
    nacre_slots_free(&node->feeds.in_flight);
    nacre_task_cancel(node->loop, &node->feeds.flush);
    nacre_timer_stop(node->loop, &node->feeds.next_turn);
}
