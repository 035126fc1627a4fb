#include "connection.h"

#include <nacre/memory.h>

enum {
    /* Requests and messages of one connection, before the others get a turn. */
    SERVED_PER_TURN_MAX = 64,
    /* Reading goes on behind a held request, since that is how its client's departure shows, but only this far. */
    INPUT_BYTES_MAX = 64 * 1024,
    /* The host gets output in slices, each when the last has left. That shows a slow reader's progress. */
    SLICE_BYTES = 256 * 1024,
    /* A request that trickles in is stalled, unless this much of it arrives within each timeout. */
    PROGRESS_BYTES = 16 * 1024,
    /* What a connection may buffer even when others have used up the server's allowance. */
    BUFFERED_BYTES_ASSURED = 64 * 1024,
    BACKLOG_BYTES_ASSURED = 64 * 1024,
    /* Younger backlogs are kept, or in a rush of large reads each would be dropped for the next. */
    LAGGING_MS_MIN = 5000,
    TLS_HANDSHAKE_RECORD = 0x16,
    TLS_HINT_INTERVAL_MS = 60000,
};

static nacre_loop *loop_of(const http_connection *connection)
{
    return connection->server->env->loop;
}

static size_t backlog_bytes(const http_connection *connection)
{
    return connection->queued_bytes + nacre_queue_size(&connection->output) + connection->unsent_bytes;
}

bool nacre_connection_congested(const http_connection *connection)
{
    return connection->squeezed || backlog_bytes(connection) > connection->server->limits.unsent_bytes_max;
}

static void account_for_backlog(http_connection *connection)
{
    nacre_http_server *server = connection->server;
    size_t size = backlog_bytes(connection);
    if (size <= BACKLOG_BYTES_ASSURED || connection->evicted) {
        size = 0;
        connection->squeezed = false;
    }
    if (size > 0 && connection->lagging_bytes == 0) {
        connection->lagging_since_ms = nacre_loop_now_ms(loop_of(connection));
        nacre_list_append(&server->laggards, &connection->link);
    } else if (size == 0 && connection->lagging_bytes > 0) {
        nacre_list_remove(&server->laggards, &connection->link);
    }
    server->backlog_bytes = server->backlog_bytes - connection->lagging_bytes + size;
    connection->lagging_bytes = size;
}

/* An answer that is alone is bounded by the limits on what it holds. */
static bool backlog_has_room(const nacre_http_server *server, size_t size)
{
    return server->backlog_bytes == 0 || server->backlog_bytes + size <= server->limits.backlog_bytes_max;
}

bool nacre_connection_make_room(http_connection *connection, size_t size)
{
    nacre_http_server *server = connection->server;
    if (backlog_bytes(connection) + size <= BACKLOG_BYTES_ASSURED) {
        return true;
    }
    while (!connection->evicted && !backlog_has_room(server, size)) {
        http_connection *oldest = NACRE_OWNER(server->laggards.first, http_connection, link);
        if (nacre_loop_now_ms(loop_of(connection)) < oldest->lagging_since_ms + LAGGING_MS_MIN) {
            connection->squeezed = true;
            nacre_connection_wake(connection);
            return size <= BACKLOG_BYTES_ASSURED && backlog_bytes(connection) <= server->limits.unsent_bytes_max;
        }
        oldest->evicted = oldest->closing = true;
        nacre_connection_wake(oldest);
    }
    return !connection->evicted;
}

bool nacre_connection_must_yield(const http_connection *connection)
{
    return connection->served >= SERVED_PER_TURN_MAX;
}

bool nacre_connection_may_serve(const http_connection *connection)
{
    return !connection->finishing && !connection->closing && !nacre_connection_must_yield(connection) &&
           !nacre_connection_congested(connection);
}

size_t nacre_connection_buffered_bytes_max(const nacre_http_limits *limits)
{
    return 2 * (limits->head_bytes_max + NACRE_MAX(limits->body_bytes_max, limits->message_bytes_max));
}

bool nacre_connection_reserve(http_connection *connection, size_t size)
{
    nacre_http_server *server = connection->server;
    const nacre_http_limits *limits = &server->limits;
    size_t total = connection->buffered_bytes + size;
    if (total > BUFFERED_BYTES_ASSURED && (total > nacre_connection_buffered_bytes_max(limits) ||
                                           server->buffered_bytes + size > limits->buffered_bytes_max)) {
        return false;
    }
    connection->buffered_bytes = total;
    server->buffered_bytes += size;
    return true;
}

void nacre_connection_release(http_connection *connection, size_t size)
{
    NACRE_ASSERT(size <= connection->buffered_bytes);
    connection->buffered_bytes -= size;
    connection->server->buffered_bytes -= size;
}

void nacre_connection_wake(http_connection *connection)
{
    account_for_backlog(connection);
    connection->was_congested |= nacre_connection_congested(connection);
    nacre_task_defer(loop_of(connection), &connection->task);
}

void nacre_connection_progress(http_connection *connection, http_wait wait)
{
    if (connection->wait == wait) {
        connection->wait_began_ms = nacre_loop_now_ms(loop_of(connection));
        connection->arrived_bytes = 0;
    }
}

static void hint_at_tls(nacre_http_server *server)
{
    uint64_t now_ms = nacre_loop_now_ms(server->env->loop);
    if (now_ms >= server->next_tls_hint_ms) {
        server->next_tls_hint_ms = now_ms + TLS_HINT_INTERVAL_MS;
        nacre_log(server->env, NACRE_WARN,
                  "a client began a TLS handshake, but this port speaks plain text; use http:// and turn TLS off in "
                  "the client");
    }
}

/* Chooses the protocol, unless `data` is too short to tell. */
static void sniff(http_connection *connection, nacre_str data)
{
    nacre_str preface = NACRE_STR("PRI * HTTP/2.0");
    if (nacre_str_starts_with(data, preface)) {
        connection->protocol = nacre_http2_protocol();
    } else if (nacre_str_starts_with(preface, data)) {
        return;
    } else {
        connection->protocol = nacre_http1_protocol();
        if (data.data[0] == TLS_HANDSHAKE_RECORD) {
            hint_at_tls(connection->server);
        }
    }
    connection->protocol->open(connection);
}

static size_t consume(http_connection *connection, nacre_str data)
{
    if (connection->finishing || connection->closing) {
        return data.size;
    }
    if (connection->protocol == NULL) {
        sniff(connection, data);
    }
    return connection->protocol != NULL ? connection->protocol->consume(connection, data) : 0;
}

static void update_pause(http_connection *connection)
{
    const nacre_net *net = connection->server->net;
    bool full = nacre_queue_size(&connection->input) >= INPUT_BYTES_MAX;
    if (full != connection->paused) {
        connection->paused = full;
        net->pause(net->context, connection->socket, full);
    }
}

static void produce(http_connection *connection, size_t size)
{
    if (connection->protocol != NULL) {
        connection->protocol->produce(connection, size);
    }
}

static void flush(http_connection *connection)
{
    const nacre_net *net = connection->server->net;
    while (connection->unsent_bytes == 0) {
        produce(connection, SLICE_BYTES);
        nacre_str slice = nacre_queue_front(&connection->output, 2 * SLICE_BYTES);
        if (slice.size == 0) {
            break;
        }
        connection->unsent_bytes = net->send(net->context, connection->socket, slice);
        nacre_queue_take(&connection->output, slice.size);
        /* Answers to pings are no progress while flow control holds a response back. */
        if (connection->queued_bytes == 0) {
            nacre_connection_progress(connection, WAIT_READER);
        }
    }
}

static void release(http_connection *connection)
{
    nacre_http_server *server = connection->server;
    nacre_slots_remove(&server->connections, connection->handle);
    if (connection->protocol != NULL) {
        connection->protocol->close(connection);
    }
    server->events->closed(connection->owner);

    connection->evicted = true;
    account_for_backlog(connection);
    NACRE_ASSERT(connection->exchange_count == 0 && connection->buffered_bytes == 0);
    nacre_task_cancel(loop_of(connection), &connection->task);
    nacre_timer_stop(loop_of(connection), &connection->timer);
    nacre_queue_free(&connection->input);
    nacre_queue_free(&connection->output);
    free(connection);
}

static void hang_up(http_connection *connection, bool timed_out)
{
    const nacre_net *net = connection->server->net;
    /* What the host is left with is counted nowhere, and a socket that lingers keeps its descriptor. */
    bool reads = (!timed_out || connection->wait != WAIT_READER) && !connection->evicted &&
                 backlog_bytes(connection) <= connection->server->limits.unsent_bytes_max &&
                 connection->protocol != NULL;
    connection->closing = true;
    if (reads) {
        connection->protocol->take_leave(connection, timed_out);
        if (nacre_queue_size(&connection->output) > 0) {
            net->send(net->context, connection->socket, nacre_queue_front(&connection->output, SIZE_MAX));
        }
    }
    net->close(net->context, connection->socket, reads);
    release(connection);
}

void nacre_connection_close(http_connection *connection)
{
    hang_up(connection, false);
}

/* Notes what the connection waits for now, and returns when that takes too long. */
static uint64_t update_deadline(http_connection *connection)
{
    http_wait wait = connection->exchange_count > 0 ? WAIT_OWNER : WAIT_REQUEST;
    if (backlog_bytes(connection) > 0) {
        wait = WAIT_READER;
    } else if (connection->protocol != NULL && connection->protocol->receiving(connection)) {
        wait = WAIT_REST_OF_REQUEST;
    }
    if (wait != connection->wait) {
        connection->wait = wait;
        nacre_connection_progress(connection, wait);
    }
    const nacre_http_limits *limits = &connection->server->limits;
    uint64_t timeout_ms = wait == WAIT_REQUEST ? limits->idle_timeout_ms : limits->stall_timeout_ms;
    uint64_t began_ms = connection->wait_began_ms;
    return wait == WAIT_OWNER ? NACRE_NEVER : began_ms + NACRE_MIN(timeout_ms, NACRE_NEVER - began_ms);
}

static bool owes_writable(const http_connection *connection)
{
    return connection->was_congested && !nacre_connection_congested(connection);
}

static void schedule(http_connection *connection, uint64_t deadline_ms)
{
    nacre_loop *loop = loop_of(connection);
    if (nacre_connection_must_yield(connection) || owes_writable(connection)) {
        deadline_ms = nacre_loop_now_ms(loop);
    } else {
        connection->served = 0;
    }
    /* A timer that is early only runs settle() again, so a busy connection need not move it for each request. */
    if (!nacre_timer_running(&connection->timer) || deadline_ms < connection->timer_ms) {
        connection->timer_ms = deadline_ms;
        nacre_timer_start_at(loop, &connection->timer, deadline_ms);
    }
}

/* The end of a turn: serves what had to wait, writes, and decides what to wait for. */
static void settle(nacre_task *task)
{
    http_connection *connection = NACRE_OWNER(task, http_connection, task);
    nacre_queue_take(&connection->input, consume(connection, nacre_queue_front(&connection->input, SIZE_MAX)));
    if (owes_writable(connection) && !connection->closing) {
        connection->was_congested = false;
        connection->server->events->writable(connection->owner);
    }
    nacre_task_cancel(loop_of(connection), task);
    connection->was_congested |= nacre_connection_congested(connection);
    flush(connection);
    account_for_backlog(connection);

    uint64_t deadline_ms = update_deadline(connection);
    if (connection->closing || (connection->finishing && backlog_bytes(connection) == 0)) {
        hang_up(connection, false);
    } else if (deadline_ms <= nacre_loop_now_ms(loop_of(connection))) {
        hang_up(connection, true);
    } else {
        update_pause(connection);
        schedule(connection, deadline_ms);
    }
}

static void on_timer(nacre_timer *timer)
{
    http_connection *connection = NACRE_OWNER(timer, http_connection, timer);
    connection->served = 0;
    nacre_connection_wake(connection);
}

static void on_received(nacre_stream *stream, nacre_str data)
{
    http_connection *connection = NACRE_OWNER(stream, http_connection, stream);
    connection->arrived_bytes += data.size;
    if (connection->arrived_bytes >= PROGRESS_BYTES) {
        nacre_connection_progress(connection, WAIT_REST_OF_REQUEST);
    }
    size_t taken = nacre_queue_size(&connection->input) == 0 ? consume(connection, data) : 0;
    nacre_buf_add_str(&connection->input.buf, nacre_str_slice(data, taken, data.size));
    update_pause(connection);
    nacre_connection_wake(connection);
}

static void on_connected(nacre_stream *stream)
{
    (void)stream;
    NACRE_UNREACHABLE();
}

static void on_drained(nacre_stream *stream)
{
    http_connection *connection = NACRE_OWNER(stream, http_connection, stream);
    connection->unsent_bytes = 0;
    nacre_connection_wake(connection);
}

static void on_closed(nacre_stream *stream, nacre_close_cause cause)
{
    (void)cause;
    release(NACRE_OWNER(stream, http_connection, stream));
}

http_connection *nacre_connection_new(nacre_http_server *server, const nacre_accepted *accepted)
{
    static const nacre_stream_events events = {on_connected, on_received, on_drained, on_closed};
    http_connection *connection = NACRE_NEW(http_connection);
    connection->stream.events = &events;
    connection->server = server;
    connection->socket = accepted->socket;
    connection->task.run = settle;
    connection->timer.fire = on_timer;
    connection->handle = nacre_slots_add(&server->connections, connection);
    connection->owner = server->events->opened(server->context, connection->handle, accepted);
    nacre_connection_wake(connection);
    return connection;
}
