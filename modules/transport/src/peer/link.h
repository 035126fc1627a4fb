/* The parts of nacre_peers: one connection (link.c), its first frames (handshake.c), the peers that the connections
 * lead to (peers.c), and the dials that open them (dial.c).
 *
 * Ending a link only marks it. It is closed and freed by its task at the end of the turn, so a link outlives any event
 * that it causes, and the events that its end causes never come from inside a call. */
#ifndef NACRE_PEER_LINK_H
#define NACRE_PEER_LINK_H

#include <nacre/map.h>
#include <nacre/peer.h>
#include <nacre/random.h>

#include "frame.h"

/* Links count ticks of one shared timer rather than read the time. That is cheap, and a pause of this process is not
 * taken for the silence of others. */
enum {
    NACRE_TICKS_PER_SILENCE = 8
};

typedef struct peer_link peer_link;

struct nacre_peers {
    const nacre_env *env;
    const nacre_net *net;
    nacre_peer_options options; /* without the secret */
    const nacre_peer_events *events;
    void *context;

    bool has_secret;
    nacre_str secret;
    nacre_str spare_secret;
    uint64_t process_id; /* random: it tells a restart from a reconnection, and ourselves from a copy */
    uint64_t cluster_id;
    uint64_t announcement; /* counts them, since they reach a peer on several links */
    nacre_buf hello;

    nacre_list links;
    nacre_list dials;
    nacre_map linked; /* of linked_peer, by id */
    nacre_timer tick;
    nacre_random random;
    peer_link *receiving; /* during the `received` event */
    uint64_t next_refusal_log_ms;
};

/* A peer to which there is at least one link that is not for bulk. */
typedef struct linked_peer {
    nacre_peer shown;
    uint64_t process_id;
    uint64_t announcement;
    nacre_list links; /* oldest first; messages take the oldest, so that they stay in order */
} linked_peer;

typedef struct peer_hello {
    uint64_t id;
    uint64_t process_id;
    uint64_t cluster_id;
    uint64_t announcement;
    nacre_str text;
} peer_hello;

typedef enum link_stage {
    LINK_CONNECTING,
    LINK_AWAITS_OPENING,
    LINK_AWAITS_PROOF,
    LINK_AWAITS_HELLO,
    LINK_UP,
} link_stage;

struct peer_link {
    nacre_stream stream;
    nacre_peers *peers;
    nacre_link in_peers;
    nacre_socket socket; /* 0 once the host has closed it */
    nacre_str address;   /* the other end's, for messages */
    link_stage stage;
    bool dialled;
    bool bulk;
    nacre_dial *dial;  /* NULL if accepted, or if the dial has let go */
    linked_peer *peer; /* once up, until the peer is lost */
    nacre_link in_peer;
    uint16_t version;

    nacre_task task;
    nacre_buf input; /* the start of a frame */
    nacre_buf output;
    size_t unsent_bytes; /* with the host */
    bool owes_writable;
    bool carried_messages;

    unsigned silent_ticks;     /* since anything arrived; before the link is up, since the last whole step */
    unsigned quiet_ticks;      /* since anything was sent */
    unsigned unanswered_ticks; /* 1 + ticks since the first message that nothing has arrived after, or 0 */
    bool owes_answer;          /* more than pings has arrived since anything was sent */

    bool ended;
    bool hung_up;
    nacre_error error; /* why it ended; NACRE_OK if it was merely not needed */

    unsigned retired_ticks; /* 1 + ticks since its dial got a link under a newer secret, or 0 */

    nacre_buf openings; /* both, each after its size, until the proofs are done */
    nacre_str secret;   /* a copy, from the first proof on; until then its `data` is NULL */
    frame_seal sending;
    frame_seal receiving;
};

/* link.c */
peer_link *nacre_peer_link_connect(nacre_peers *peers, nacre_dial *dial, nacre_address address, bool bulk);
peer_link *nacre_peer_link_accept(nacre_peers *peers, const nacre_accepted *accepted);
void nacre_peer_link_send(peer_link *link, frame_kind kind, uint8_t channel, const nacre_str *parts, size_t count);
void nacre_peer_link_tick(peer_link *link);
/* Only the first end of a link counts. What was sent before it still leaves. */
void nacre_peer_link_end(peer_link *link);
void nacre_peer_link_fail(peer_link *link, nacre_status status, const char *format, ...) NACRE_PRINTF(3, 4);
/* With no event, and without telling its peer or its dial. */
void nacre_peer_link_free(peer_link *link, bool flush);

/* handshake.c */
void nacre_handshake_send_opening(peer_link *link);
void nacre_handshake_receive(peer_link *link, frame_kind kind, nacre_str payload);
void nacre_handshake_send_hello(peer_link *link);
/* Ends the link if that is another cluster than ours. */
void nacre_handshake_check_cluster(peer_link *link, uint64_t cluster_id);
/* False if a frame of this kind is out of place at this stage. */
NACRE_MUST_CHECK bool nacre_handshake_expects(const peer_link *link, uint8_t kind, size_t *payload_bytes_max);

/* peers.c */
void nacre_peers_start_ticks(nacre_peers *peers);
void nacre_peers_greet(peer_link *link, const peer_hello *hello);
void nacre_peers_detach(peer_link *link);

/* dial.c: what happens to a link that has a dial. */
void nacre_dial_connected(peer_link *link);
void nacre_dial_slow(peer_link *link);
void nacre_dial_up(peer_link *link);
void nacre_dial_reached_self(peer_link *link);
void nacre_dial_ended(peer_link *link);
/* Cuts every dial's back-off short. */
void nacre_dial_hurry_all(nacre_peers *peers);
/* Replaces the links that were made under another secret than the present one. */
void nacre_dial_renew_all(nacre_peers *peers);
void nacre_dial_free_all(nacre_peers *peers);

#endif
