/* Between protobuf-c's types and ours. */
#ifndef NACRE_CLUSTER_WIRE_H
#define NACRE_CLUSTER_WIRE_H

#include <protobuf-c/protobuf-c.h>

#include <nacre/bytes.h>

/* The field borrows `text`, which packing only reads. */
static inline ProtobufCBinaryData wire_field(nacre_str text)
{
    return (ProtobufCBinaryData){text.size, (uint8_t *)text.data};
}

static inline nacre_str wire_text(ProtobufCBinaryData field)
{
    return nacre_str_at(field.data, field.len);
}

static inline nacre_bytes *wire_pack(const ProtobufCMessage *message)
{
    uint8_t *data;
    nacre_bytes *packed = nacre_bytes_new(protobuf_c_message_get_packed_size(message), &data);
    protobuf_c_message_pack(message, data);
    return packed;
}

/* NULL if malformed. Release the result with wire_free(). */
static inline void *wire_unpack(const ProtobufCMessageDescriptor *descriptor, nacre_str packed)
{
    return protobuf_c_message_unpack(descriptor, NULL, packed.size, (const uint8_t *)packed.data);
}

/* Accepts NULL. */
static inline void wire_free(void *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

#endif
