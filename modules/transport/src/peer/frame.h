/* The frames of the peer protocol. docs/transport.md has their layout. */
#ifndef NACRE_PEER_FRAME_H
#define NACRE_PEER_FRAME_H

#include <nettle/hmac.h>

#include <nacre/buf.h>

enum {
    NACRE_FRAME_HEADER_BYTES = 16
};

typedef enum frame_kind {
    FRAME_OPENING = 1,
    FRAME_PROOF,
    FRAME_HELLO,
    FRAME_PING,
    FRAME_MESSAGE,
} frame_kind;

typedef struct frame_header {
    size_t payload_bytes;
    uint8_t kind;
    uint8_t channel;
} frame_header;

/* How the frames of one direction are checked. All zeros is a checksum; with a key it is an HMAC over a count of the
 * frames too, so that whoever relays a handshake still cannot forge, replay or drop a frame. */
typedef struct frame_seal {
    bool keyed;
    uint64_t count;
    struct hmac_sha256_ctx key;
} frame_seal;

void nacre_frame_add(nacre_buf *out, frame_seal *seal, frame_kind kind, uint8_t channel, const nacre_str *parts,
                     size_t count);

/* `bytes` holds a header at least. False if it is damaged. */
NACRE_MUST_CHECK bool nacre_frame_read_header(nacre_str bytes, frame_header *header);

/* `frame` is one whole frame. */
NACRE_MUST_CHECK bool nacre_frame_verify(frame_seal *seal, nacre_str frame);

#endif
