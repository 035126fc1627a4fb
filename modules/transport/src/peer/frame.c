#include "frame.h"

#include <nacre/hash.h>
#include <nacre/peer.h>

enum {
    SIZE_AT = 0,
    KIND_AT = 4,
    CHANNEL_AT = 5,
    HEADER_CHECK_AT = 6,
    TAG_AT = 8,
    TAG_BYTES = 8,
};

/* A damaged size has to show at once, or the reader would wait for bytes that never come. */
static uint64_t header_check(const char *header)
{
    return nacre_hash(0, nacre_str_at(header, HEADER_CHECK_AT)) & UINT16_MAX;
}

static uint64_t tag_of(frame_seal *seal, nacre_str frame)
{
    nacre_str payload = nacre_str_slice(frame, NACRE_FRAME_HEADER_BYTES, frame.size);
    if (!seal->keyed) {
        return nacre_hash(nacre_get_be(frame.data, TAG_AT), payload);
    }
    uint8_t count[8];
    uint8_t tag[TAG_BYTES];
    nacre_put_be(count, seal->count++, sizeof count);
    hmac_sha256_update(&seal->key, sizeof count, count);
    hmac_sha256_update(&seal->key, TAG_AT, (const uint8_t *)frame.data);
    hmac_sha256_update(&seal->key, payload.size, (const uint8_t *)payload.data);
    hmac_sha256_digest(&seal->key, sizeof tag, tag);
    return nacre_get_be(tag, sizeof tag);
}

void nacre_frame_add(nacre_buf *out, frame_seal *seal, frame_kind kind, uint8_t channel, const nacre_str *parts,
                     size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += parts[i].size;
    }
    NACRE_ASSERT(size <= UINT32_MAX);
    char *frame = nacre_buf_reserve(out, NACRE_FRAME_HEADER_BYTES + size);
    out->size += NACRE_FRAME_HEADER_BYTES;
    for (size_t i = 0; i < count; i++) {
        nacre_buf_add_str(out, parts[i]);
    }
    nacre_put_be(frame + SIZE_AT, size, 4);
    nacre_put_be(frame + KIND_AT, kind, 1);
    nacre_put_be(frame + CHANNEL_AT, channel, 1);
    nacre_put_be(frame + HEADER_CHECK_AT, header_check(frame), 2);
    nacre_put_be(frame + TAG_AT, tag_of(seal, nacre_str_at(frame, NACRE_FRAME_HEADER_BYTES + size)), TAG_BYTES);
}

bool nacre_frame_read_header(nacre_str bytes, frame_header *header)
{
    NACRE_ASSERT(bytes.size >= NACRE_FRAME_HEADER_BYTES);
    *header = (frame_header){
        .payload_bytes = nacre_get_be(bytes.data + SIZE_AT, 4),
        .kind = (uint8_t)bytes.data[KIND_AT],
        .channel = (uint8_t)bytes.data[CHANNEL_AT],
    };
    return nacre_get_be(bytes.data + HEADER_CHECK_AT, 2) == header_check(bytes.data);
}

bool nacre_frame_verify(frame_seal *seal, nacre_str frame)
{
    return nacre_get_be(frame.data + TAG_AT, TAG_BYTES) == tag_of(seal, frame);
}

nacre_peer_frame nacre_peer_frame_peek(nacre_str bytes)
{
    if (bytes.size < NACRE_FRAME_HEADER_BYTES) {
        return (nacre_peer_frame){0};
    }
    return (nacre_peer_frame){
        .size = NACRE_FRAME_HEADER_BYTES + nacre_get_be(bytes.data + SIZE_AT, 4),
        .handshake = (uint8_t)bytes.data[KIND_AT] < FRAME_PING,
    };
}
