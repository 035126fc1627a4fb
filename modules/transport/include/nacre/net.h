/* The network, as a host lends it. The real server implements this with libuv, the simulator with queues. */
#ifndef NACRE_NET_H
#define NACRE_NET_H

#include <nacre/str.h>

/* The host's name for one TCP connection. Never 0. */
typedef uint64_t nacre_socket;

/* A host name or an IP address (IPv6 without brackets), and a port. */
typedef struct nacre_address {
    nacre_str host;
    uint16_t port;
} nacre_address;

typedef enum nacre_close_cause {
    NACRE_CLOSED_BY_PEER,
    NACRE_CLOSED_REFUSED,    /* nothing listens there */
    NACRE_CLOSED_UNRESOLVED, /* the name has no address */
    NACRE_CLOSED_FAILED,     /* reset, unreachable, or any other error */
    NACRE_CLOSED_INSECURE,   /* the host could not secure the connection, and has logged why */
} nacre_close_cause;

typedef struct nacre_stream nacre_stream;

/* The host calls these within a turn of the loop, and never from inside a call to nacre_net. */
typedef struct nacre_stream_events {
    /* Outgoing connections only. */
    void (*connected)(nacre_stream *stream);
    /* `data` is borrowed for the call. */
    void (*received)(nacre_stream *stream, nacre_str data);
    /* Bytes that had to wait have all left. */
    void (*drained)(nacre_stream *stream);
    /* The last event. The socket is gone, and is not to be closed again. */
    void (*closed)(nacre_stream *stream, nacre_close_cause cause);
} nacre_stream_events;

/* Embedded by whoever owns a connection; the host knows no more of it than this. */
struct nacre_stream {
    const nacre_stream_events *events;
};

/* A connection that a host accepted. The addresses are borrowed for the call that it is passed to. */
typedef struct nacre_accepted {
    nacre_socket socket;
    nacre_address remote;
    nacre_address local;
} nacre_accepted;

typedef enum nacre_purpose {
    NACRE_FOR_PEER,  /* leaves from the member's own address */
    NACRE_FOR_PROBE, /* goes to an address that a client registered */
} nacre_purpose;

typedef struct nacre_net {
    void *context;
    /* Looks the name up anew and connects. `connected` or `closed` follows, with no time limit of the host's. */
    nacre_socket (*connect)(void *context, nacre_address address, nacre_purpose purpose, nacre_stream *stream);
    /* Writes what it can at once and copies the rest. Returns how many bytes now wait on this socket; senders bound
     * that number, and hear `drained` when it returns to 0. Only after `connected` on an outgoing connection. */
    size_t (*send)(void *context, nacre_socket socket, nacre_str data);
    /* Stops or resumes `received`. */
    void (*pause)(void *context, nacre_socket socket, bool paused);
    /* No event follows. With `flush`, waiting bytes are still delivered if the peer takes them soon, and its unread
     * input does not reset the connection meanwhile. */
    void (*close)(void *context, nacre_socket socket, bool flush);
    /* One UDP datagram to an IP address, with no promise. */
    void (*send_datagram)(void *context, nacre_address address, nacre_str data);
} nacre_net;

#endif
