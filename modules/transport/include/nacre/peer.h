/* Links between the members of a cluster, over a nacre_net.
 *
 * A dial keeps two connections open to one address, the second for bulk transfers. Both sides prove the cluster secret
 * and then say who they are; from then on a peer is known by its id, whichever side dialled, and messages flow both
 * ways. They arrive whole, at most once, and in the order sent (bulk ones in an order of their own), but those in
 * flight when a connection ends are lost or late.
 *
 * Output is written at the end of the turn. No event is delivered from inside a call of this header, and an event may
 * make any call but nacre_peers_free(). */
#ifndef NACRE_PEER_H
#define NACRE_PEER_H

#include <nacre/env.h>
#include <nacre/net.h>
#include <nacre/status.h>

enum {
    NACRE_PEER_HELLO_BYTES_MAX = 64 * 1024
};

typedef struct nacre_peers nacre_peers;
typedef struct nacre_dial nacre_dial;

typedef struct nacre_peer_options {
    uint64_t id;      /* this member's; not 0 */
    nacre_str secret; /* copied. Peers must hold the same one, or none if this is empty */
    uint16_t version_min;
    uint16_t version_max;
    size_t message_bytes_max;
    size_t queue_bytes_max; /* a connection with this much waiting takes no further message */
    uint64_t silence_ms;    /* a connection that is silent for this long is dead; pings leave four times as often */
} nacre_peer_options;

/* Version 1, messages of 33 MiB, queues of 8 MiB and 2 s of silence. */
nacre_peer_options nacre_peer_defaults(void);

/* A peer that is linked. Valid until the next turn or event. */
typedef struct nacre_peer {
    uint64_t id;
    uint64_t cluster_id; /* this and `hello` are its latest nacre_peers_announce() */
    nacre_str hello;
    uint16_t version;   /* the highest that both speak */
    bool proved_secret; /* false only where neither side has one */
    uint64_t heard_ms;  /* when anything last came from it, pings included */
} nacre_peer;

typedef struct nacre_dial_state {
    uint64_t id; /* who answers at the address now, or 0 */
    bool self;   /* this very process does; the dial rests for good */
    /* Why the last attempt failed, as a sentence; NACRE_OK before the first one ends and while someone answers.
     * NACRE_UNAVAILABLE: unreachable. NACRE_DENIED: another secret. NACRE_UNSUPPORTED: no version in common.
     * NACRE_CONFLICT: another cluster, or another process with our id. NACRE_CORRUPT: not the peer protocol. */
    nacre_error error;
} nacre_dial_state;

/* Arguments are borrowed for the event. All but `received` may be NULL. */
typedef struct nacre_peer_events {
    /* A peer is linked, before any message of its; or one that is linked has announced something new. */
    void (*greeted)(void *context, const nacre_peer *peer);
    void (*received)(void *context, uint64_t from, uint8_t channel, nacre_str message);
    /* A connection to the peer ended, perhaps with messages in it, and another takes over. */
    void (*interrupted)(void *context, uint64_t id);
    /* The peer is no longer linked. `hung_up`: its end closed the connection, or it has restarted, as opposed to
     * falling silent. A restart is always `lost` and then `greeted`. */
    void (*lost)(void *context, uint64_t id, bool hung_up);
    /* A queue that refused a message is empty again. If its connection ends first, `interrupted` or `lost` comes. */
    void (*writable)(void *context, uint64_t id);
    /* The dial's state changed. It follows the `greeted` of whoever answered. Failures are logged already. */
    void (*dialled)(void *context, nacre_dial *dial);
} nacre_peer_events;

/* `env`, `net` and `events` outlive the result. */
nacre_peers *nacre_peers_new(const nacre_env *env, const nacre_net *net, const nacre_peer_options *options,
                             const nacre_peer_events *events, void *context);

/* Closes every connection and frees every dial, with no event. */
void nacre_peers_free(nacre_peers *peers);

/* Sets what this member says of itself: to each new peer, and now to those linked, ahead of later messages. `hello` is
 * copied. `cluster_id` is 0 until the member belongs to a cluster; members of two clusters refuse each other. */
void nacre_peers_announce(nacre_peers *peers, uint64_t cluster_id, nacre_str hello);

/* Changes the secret of a member that has one. It proves `secret` when it dials, and takes either from those who dial
 * it; `spare` may be empty. Links under any other secret end. Each dial moves to `secret` without losing a message,
 * though some may be overtaken, and keeps its old link for as long as the other side refuses. Both are copied. */
void nacre_peers_set_secrets(nacre_peers *peers, nacre_str secret, nacre_str spare);

/* A connection to the peer port. Returns the stream to which the host delivers its events. */
nacre_stream *nacre_peers_accept(nacre_peers *peers, const nacre_accepted *accepted);

/* Connects to a peer port, and again after each failure, looking the name up anew. `address` is copied. */
nacre_dial *nacre_peers_dial(nacre_peers *peers, nacre_address address);

/* Frees the dial. Its connections close after what was sent. */
void nacre_dial_free(nacre_dial *dial);
const nacre_dial_state *nacre_dial_inspect(const nacre_dial *dial);

/* NULL unless the peer is linked. */
const nacre_peer *nacre_peers_find(const nacre_peers *peers, uint64_t id);

/* Queues one message, made of `count` borrowed parts, on any channel from 0 to 255. False if the peer is not linked,
 * the queue is full or the message is too large. A `bulk` message takes the second connection while there is one. */
bool nacre_peers_send(nacre_peers *peers, uint64_t to, uint8_t channel, bool bulk, const nacre_str *parts,
                      size_t count);

/* From inside `received`: the message makes no sense. Logs `reason` and closes the connection that brought it. */
void nacre_peers_reject(nacre_peers *peers, const char *reason);

typedef struct nacre_peer_frame {
    size_t size;    /* header included; 0 if too few bytes are there to tell */
    bool handshake; /* or an announcement */
} nacre_peer_frame;

/* For a simulated network: the frame at the start of `bytes`, which one side of a link wrote. Where there is no secret,
 * a link survives the loss, repetition or reordering of whole frames other than the handshake's. */
nacre_peer_frame nacre_peer_frame_peek(nacre_str bytes);

#endif
