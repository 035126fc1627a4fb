/* Messages to and from bytes. proto/raft.proto says what each field means. */
#ifndef NACRE_RAFT_CODEC_H
#define NACRE_RAFT_CODEC_H

#include <nacre/arena.h>
#include <nacre/raft.h>

#include <raft.pb-c.h>

typedef Nacre__Raft__Message raft_message;
typedef Nacre__Raft__Entry raft_wire_entry;

/* Terms and indexes stay below this, so that no sum of them overflows. */
#define RAFT_NUMBER_LIMIT (UINT64_C(1) << 62)

/* A decoded message and its memory. One without large payloads needs no allocation. */
typedef struct raft_decoded {
    const raft_message *message;
    nacre_arena overflow;
    size_t used;
    max_align_t room[2048 / sizeof(max_align_t)];
} raft_decoded;

static inline raft_message message_of(nacre_raft_message_type type, uint64_t term)
{
    raft_message message = NACRE__RAFT__MESSAGE__INIT;
    message.type = type;
    message.term = term;
    return message;
}

static inline nacre_str from_wire(ProtobufCBinaryData bytes)
{
    return nacre_str_at(bytes.data, bytes.len);
}

static inline ProtobufCBinaryData to_wire(const nacre_bytes *bytes)
{
    nacre_str content = nacre_bytes_str(bytes);
    return (ProtobufCBinaryData){content.size, (uint8_t *)content.data};
}

/* Adds the message to `out`. */
void nacre_raft_encode(const raft_message *message, nacre_buf *out);

/* Checks all that can be checked without the receiver's state; an entry from a newer build passes, since only its
 * leader may stop a member. Whatever the result, release `decoded` afterwards. */
NACRE_MUST_CHECK nacre_status nacre_raft_decode(nacre_str packet, raft_decoded *decoded);
void nacre_raft_decoded_free(raft_decoded *decoded);

uint64_t nacre_raft_chunk_checksum(const raft_message *chunk);

#endif
