/* A network in memory, for tests. Bytes move in the next turn of the loop, so fake_env_settle() and fake_env_wait()
 * drive it. It keeps the host's contract in nacre/net.h, and asserts that its users keep theirs.
 *
 *     fake_net net;
 *     fake_net_open(&net, fake.env.loop, seed);
 *     fake_host *a = fake_net_host(&net, "a");          &a->net is the nacre_net for what runs on "a"
 *     fake_host_listen(a, 9849, accept, context);
 *     fake_net_cut(a, b, true);                         packets from a to b are held until the cut is lifted
 */
#ifndef NACRE_FAKE_NET_H
#define NACRE_FAKE_NET_H

#include <nacre/buf.h>
#include <nacre/loop.h>
#include <nacre/memory.h>
#include <nacre/net.h>
#include <nacre/random.h>

enum {
    FAKE_HOSTS_MAX = 16,
    FAKE_PORTS_MAX = 4
};

typedef nacre_stream *fake_accept(void *context, const nacre_accepted *accepted);

typedef struct fake_listener {
    uint16_t port;
    fake_accept *accept;
    void *context;
} fake_listener;

typedef struct fake_host {
    nacre_net net;
    struct fake_net *network;
    nacre_str name; /* may be changed: it is looked up at each connect */
    fake_listener listeners[FAKE_PORTS_MAX];
    bool cut_to[FAKE_HOSTS_MAX];       /* by the other host's index: packets are held */
    bool dials_cut_to[FAKE_HOSTS_MAX]; /* the same, both ways, but only on connections that this host opened */
    size_t connect_count;
    size_t send_count;
    nacre_buf datagrams; /* those sent, a line each: "host:port data" */
} fake_host;

/* One end of a connection. */
typedef struct fake_socket {
    nacre_socket id;
    fake_host *host;
    fake_host *remote; /* NULL if the name is unknown */
    uint16_t port;
    struct fake_socket *other; /* NULL while connecting */
    nacre_stream *stream;      /* NULL once closed */
    nacre_buf sent;            /* on its way to `other` */
    size_t delivered;          /* of `sent` */
    bool dialled;
    bool paused;
    bool owes_drained;
} fake_socket;

typedef struct fake_net {
    nacre_loop *loop;
    nacre_timer timer;
    nacre_random random;
    size_t piece_bytes_max; /* reads are of 1 to this many bytes, at random; 0 for whole ones of up to 64 KiB */
    size_t window_bytes;    /* how much a socket takes before its sender has to wait */
    fake_host hosts[FAKE_HOSTS_MAX];
    size_t host_count;
    NACRE_ARRAY(fake_socket *) sockets; /* by id - 1 */
} fake_net;

static inline void fake_net_wake(fake_net *network)
{
    if (!nacre_timer_running(&network->timer)) {
        nacre_timer_start(network->loop, &network->timer, 0);
    }
}

static inline fake_socket *fake_socket_new(fake_host *host, fake_host *remote, uint16_t port)
{
    fake_socket *socket = NACRE_NEW(fake_socket);
    NACRE_APPEND(&host->network->sockets, socket);
    *socket = (fake_socket){.id = host->network->sockets.count, .host = host, .remote = remote, .port = port};
    fake_net_wake(host->network);
    return socket;
}

static inline fake_socket *fake_socket_find(fake_host *host, nacre_socket id)
{
    NACRE_ASSERT(id > 0 && id <= host->network->sockets.count);
    fake_socket *socket = host->network->sockets.items[id - 1];
    NACRE_ASSERT(socket->host == host && socket->stream != NULL);
    fake_net_wake(host->network);
    return socket;
}

static inline nacre_socket fake_net_connect(void *context, nacre_address address, nacre_purpose purpose,
                                            nacre_stream *stream)
{
    (void)purpose;
    fake_host *host = context;
    fake_socket *socket = fake_socket_new(host, NULL, address.port);
    for (size_t i = 0; i < host->network->host_count; i++) {
        if (nacre_str_equal(host->network->hosts[i].name, address.host)) {
            socket->remote = &host->network->hosts[i];
        }
    }
    socket->dialled = true;
    socket->stream = stream;
    host->connect_count++;
    return socket->id;
}

static inline size_t fake_net_send(void *context, nacre_socket id, nacre_str data)
{
    fake_host *host = context;
    fake_socket *socket = fake_socket_find(host, id);
    NACRE_ASSERT(socket->other != NULL);
    host->send_count++;
    nacre_buf_add_str(&socket->sent, data);
    size_t on_the_way = socket->sent.size - socket->delivered;
    size_t waiting = on_the_way - NACRE_MIN(on_the_way, host->network->window_bytes);
    socket->owes_drained |= waiting > 0;
    return waiting;
}

static inline void fake_net_pause(void *context, nacre_socket id, bool paused)
{
    fake_socket_find(context, id)->paused = paused;
}

static inline void fake_net_hang_up(void *context, nacre_socket id, bool flush)
{
    fake_socket *socket = fake_socket_find(context, id);
    socket->stream = NULL;
    if (!flush) {
        socket->sent.size = NACRE_MIN(socket->sent.size, socket->delivered + socket->host->network->window_bytes);
    }
}

static inline void fake_net_send_datagram(void *context, nacre_address address, nacre_str data)
{
    fake_host *host = context;
    nacre_buf_printf(&host->datagrams, "%.*s:%u ", NACRE_SHOW(address.host), (unsigned)address.port);
    nacre_buf_add_str(&host->datagrams, data);
    nacre_buf_add_char(&host->datagrams, '\n');
}

/* Whether packets get from this socket to the other end. */
static inline bool fake_socket_passes(const fake_socket *socket)
{
    size_t here = (size_t)(socket->host - socket->host->network->hosts);
    size_t there = (size_t)(socket->remote - socket->host->network->hosts);
    bool dial_cut = socket->dialled ? socket->host->dials_cut_to[there] : socket->remote->dials_cut_to[here];
    return !dial_cut && !socket->host->cut_to[there];
}

static inline void fake_socket_end(fake_socket *socket, nacre_close_cause cause)
{
    nacre_stream *stream = socket->stream;
    socket->stream = NULL;
    stream->events->closed(stream, cause);
}

static inline void fake_socket_establish(fake_socket *socket)
{
    if (socket->remote == NULL) {
        fake_socket_end(socket, NACRE_CLOSED_UNRESOLVED);
        return;
    }
    if (!fake_socket_passes(socket) || socket->remote->cut_to[socket->host - socket->host->network->hosts]) {
        return;
    }
    for (size_t i = 0; i < FAKE_PORTS_MAX; i++) {
        fake_listener listener = socket->remote->listeners[i];
        if (listener.accept != NULL && listener.port == socket->port) {
            fake_socket *other = fake_socket_new(socket->remote, socket->host, socket->port);
            nacre_accepted accepted = {other->id,
                                       {socket->host->name, (uint16_t)(40000 + socket->id % 20000)},
                                       {socket->remote->name, socket->port}};
            socket->other = other;
            other->other = socket;
            other->stream = listener.accept(listener.context, &accepted);
            socket->stream->events->connected(socket->stream);
            return;
        }
    }
    fake_socket_end(socket, NACRE_CLOSED_REFUSED);
}

/* Gives the other end one read of what this one sent, or the news that it has closed. */
static inline void fake_socket_deliver(fake_socket *socket)
{
    fake_net *network = socket->host->network;
    fake_socket *other = socket->other;
    size_t size = socket->sent.size - socket->delivered;
    if (other->stream == NULL || other->paused || !fake_socket_passes(socket)) {
        return;
    }
    if (size == 0) {
        if (socket->stream == NULL) {
            fake_socket_end(other, NACRE_CLOSED_BY_PEER);
        }
        return;
    }
    size_t piece_bytes = (size_t)64 * 1024;
    if (network->piece_bytes_max > 0) {
        piece_bytes = nacre_random_between(&network->random, 1, network->piece_bytes_max);
    }
    /* A block of the exact size, so that the sanitizer sees a reader that overruns it or keeps it. */
    size = NACRE_MIN(size, piece_bytes);
    char *piece = nacre_resize(NULL, size, 1);
    memcpy(piece, socket->sent.data + socket->delivered, size);
    socket->delivered += size;
    if (socket->delivered == socket->sent.size) {
        nacre_buf_free(&socket->sent);
        socket->delivered = 0;
    }
    other->stream->events->received(other->stream, nacre_str_at(piece, size));
    free(piece);
    fake_net_wake(network);
}

static inline void fake_net_move(nacre_timer *timer)
{
    fake_net *network = NACRE_OWNER(timer, fake_net, timer);
    for (size_t i = 0, count = network->sockets.count; i < count; i++) {
        fake_socket *socket = network->sockets.items[i];
        if (socket->other != NULL) {
            fake_socket_deliver(socket);
        } else if (socket->stream != NULL) {
            fake_socket_establish(socket);
        }
        if (socket->owes_drained && socket->stream != NULL &&
            socket->sent.size - socket->delivered <= network->window_bytes) {
            socket->owes_drained = false;
            socket->stream->events->drained(socket->stream);
        }
    }
}

static inline void fake_net_open(fake_net *network, nacre_loop *loop, uint64_t seed)
{
    *network = (fake_net){
        .loop = loop,
        .timer.fire = fake_net_move,
        .random = nacre_random_seeded(seed),
        .window_bytes = (size_t)256 * 1024,
    };
}

/* After its users, and before the loop. */
static inline void fake_net_close(fake_net *network)
{
    nacre_timer_stop(network->loop, &network->timer);
    for (size_t i = 0; i < network->sockets.count; i++) {
        nacre_buf_free(&network->sockets.items[i]->sent);
        free(network->sockets.items[i]);
    }
    free(network->sockets.items);
    for (size_t i = 0; i < network->host_count; i++) {
        nacre_buf_free(&network->hosts[i].datagrams);
    }
}

/* `name` is borrowed for good. */
static inline fake_host *fake_net_host(fake_net *network, const char *name)
{
    NACRE_ASSERT(network->host_count < FAKE_HOSTS_MAX);
    fake_host *host = &network->hosts[network->host_count++];
    host->net =
        (nacre_net){host, fake_net_connect, fake_net_send, fake_net_pause, fake_net_hang_up, fake_net_send_datagram};
    host->network = network;
    host->name = nacre_str_of(name);
    return host;
}

/* An `accept` of NULL stops listening. */
static inline void fake_host_listen(fake_host *host, uint16_t port, fake_accept *accept, void *context)
{
    size_t i = 0;
    while (host->listeners[i].port != 0 && host->listeners[i].port != port) {
        i++;
        NACRE_ASSERT(i < FAKE_PORTS_MAX);
    }
    host->listeners[i] = (fake_listener){port, accept, context};
}

static inline void fake_net_cut(fake_host *from, fake_host *to, bool cut)
{
    from->cut_to[to - from->network->hosts] = cut;
    fake_net_wake(from->network);
}

static inline void fake_net_cut_dials(fake_host *from, fake_host *to, bool cut)
{
    from->dials_cut_to[to - from->network->hosts] = cut;
    fake_net_wake(from->network);
}

static inline size_t fake_host_open_sockets(const fake_host *host)
{
    size_t count = 0;
    for (size_t i = 0; i < host->network->sockets.count; i++) {
        const fake_socket *socket = host->network->sockets.items[i];
        count += socket->host == host && socket->stream != NULL;
    }
    return count;
}

/* An end of a connection that the test itself plays: it only collects what arrives. */
typedef struct fake_end {
    nacre_stream stream;
    fake_host *host;
    nacre_socket socket; /* 0 once closed */
    nacre_buf received;
} fake_end;

static inline void fake_end_ignore(nacre_stream *stream)
{
    (void)stream;
}

static inline void fake_end_received(nacre_stream *stream, nacre_str data)
{
    nacre_buf_add_str(&NACRE_OWNER(stream, fake_end, stream)->received, data);
}

static inline void fake_end_closed(nacre_stream *stream, nacre_close_cause cause)
{
    (void)cause;
    NACRE_OWNER(stream, fake_end, stream)->socket = 0;
}

static inline void fake_end_open(fake_end *end, fake_host *host)
{
    static const nacre_stream_events events = {fake_end_ignore, fake_end_received, fake_end_ignore, fake_end_closed};
    *end = (fake_end){.stream.events = &events, .host = host};
}

/* Let a turn pass before sending. */
static inline void fake_end_connect(fake_end *end, const char *host, uint16_t port)
{
    end->socket = fake_net_connect(end->host, (nacre_address){nacre_str_of(host), port}, NACRE_FOR_PEER, &end->stream);
}

/* For fake_host_listen(), with an open fake_end as its context. */
static inline nacre_stream *fake_end_accept(void *context, const nacre_accepted *accepted)
{
    fake_end *end = context;
    NACRE_ASSERT(end->socket == 0);
    end->socket = accepted->socket;
    return &end->stream;
}

/* Does nothing once the connection has closed. */
static inline void fake_end_send(fake_end *end, nacre_str data)
{
    if (end->socket != 0) {
        fake_net_send(end->host, end->socket, data);
    }
}

static inline void fake_end_close(fake_end *end)
{
    if (end->socket != 0) {
        fake_net_hang_up(end->host, end->socket, true);
        end->socket = 0;
    }
    nacre_buf_free(&end->received);
}

#endif
