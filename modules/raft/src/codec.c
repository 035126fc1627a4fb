#include "codec.h"

#include <inttypes.h>

#include <nacre/hash.h>

#include "members.h"

/* The most that a field adds to its bytes: a tag of two bytes, and a number or size of ten. */
enum {
    FIELD_BYTES_MAX = 12
};

void nacre_raft_encode(const raft_message *message, nacre_buf *out)
{
    /* A bound is cheaper than the exact size, which costs a second walk over the fields. */
    size_t bound =
        nacre__raft__message__descriptor.n_fields * FIELD_BYTES_MAX + message->data.len + message->members.len;
    for (size_t i = 0; i < message->n_entries; i++) {
        bound += (nacre__raft__entry__descriptor.n_fields + 1) * FIELD_BYTES_MAX + message->entries[i]->payload.len;
    }
    size_t size = nacre__raft__message__pack(message, (uint8_t *)nacre_buf_reserve(out, bound));
    NACRE_ASSERT(size <= bound);
    out->size += size;
}

uint64_t nacre_raft_chunk_checksum(const raft_message *chunk)
{
    uint64_t sum = nacre_hash_u64(chunk->index, chunk->log_term);
    sum = nacre_hash_u64(sum, chunk->offset * 2 + (chunk->last != 0));
    return nacre_hash(nacre_hash(sum, from_wire(chunk->members)), from_wire(chunk->data));
}

static void *allocate(void *context, size_t size)
{
    raft_decoded *decoded = context;
    size_t units = size / sizeof(max_align_t) + 1;
    if (units > NACRE_COUNT(decoded->room) - decoded->used) {
        return nacre_arena_alloc(&decoded->overflow, size);
    }
    decoded->used += units;
    return &decoded->room[decoded->used - units];
}

static void keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static nacre_status check_append(const raft_message *append)
{
    uint64_t term = append->log_term;
    for (size_t i = 0; i < append->n_entries; i++) {
        const raft_wire_entry *entry = append->entries[i];
        if (entry->term < NACRE_MAX(term, 1) ||
            nacre_raft_check_entry(entry->type, from_wire(entry->payload)) == NACRE_INVALID) {
            return NACRE_INVALID;
        }
        term = entry->term;
    }
    return term <= append->term ? NACRE_OK : NACRE_INVALID;
}

static nacre_status check_chunk(const raft_message *chunk)
{
    if (chunk->checksum != nacre_raft_chunk_checksum(chunk)) {
        return NACRE_CORRUPT;
    }
    if (chunk->index == 0 || chunk->log_term == 0 || chunk->log_term > chunk->term ||
        (chunk->data.len == 0 && !chunk->last)) {
        return NACRE_INVALID;
    }
    return nacre_raft_check_entry(NACRE_RAFT_MEMBERS, from_wire(chunk->members));
}

nacre_status nacre_raft_decode(nacre_str packet, raft_decoded *decoded)
{
    decoded->overflow = (nacre_arena){0};
    decoded->used = 0;
    ProtobufCAllocator allocator = {allocate, keep, decoded};
    const raft_message *message = nacre__raft__message__unpack(&allocator, packet.size, (const uint8_t *)packet.data);
    decoded->message = message;

    if (message == NULL || message->type == 0 || message->term == 0 || message->term >= RAFT_NUMBER_LIMIT ||
        message->index >= RAFT_NUMBER_LIMIT) {
        return NACRE_INVALID;
    }
    switch (message->type) {
    case NACRE_RAFT_APPEND:
        return check_append(message);
    case NACRE_RAFT_CHUNK:
        return check_chunk(message);
    default:
        return message->type <= NACRE_RAFT_TAKE_OVER ? NACRE_OK : NACRE_UNSUPPORTED;
    }
}

void nacre_raft_decoded_free(raft_decoded *decoded)
{
    nacre_arena_free(&decoded->overflow);
}

bool nacre_raft_peek(nacre_str packet, nacre_raft_summary *summary)
{
    raft_decoded decoded;
    bool valid = nacre_raft_decode(packet, &decoded) == NACRE_OK;
    if (valid) {
        const raft_message *message = decoded.message;
        *summary = (nacre_raft_summary){message->type, message->term, message->index, message->refused};
    }
    nacre_raft_decoded_free(&decoded);
    return valid;
}

static void describe_fields(const raft_message *message, nacre_buf *text)
{
    switch (message->type) {
    case NACRE_RAFT_PRE_VOTE:
    case NACRE_RAFT_VOTE:
        nacre_buf_printf(text, " last=%" PRIu64 "/%" PRIu64, message->index, message->log_term);
        break;
    case NACRE_RAFT_APPEND:
        nacre_buf_printf(text, " after=%" PRIu64 "/%" PRIu64 " entries=%zu commit=%" PRIu64, message->index,
                         message->log_term, message->n_entries, message->commit);
        break;
    case NACRE_RAFT_APPEND_REPLY:
        nacre_buf_printf(text, " index=%" PRIu64 " held=%" PRIu64, message->index, message->held);
        break;
    case NACRE_RAFT_CHUNK:
        nacre_buf_printf(text, " of=%" PRIu64 "/%" PRIu64 " offset=%" PRIu64 " bytes=%zu%s", message->index,
                         message->log_term, message->offset, message->data.len, message->last ? " last" : "");
        break;
    case NACRE_RAFT_CHUNK_REPLY:
        nacre_buf_printf(text, " offset=%" PRIu64, message->offset);
        break;
    case NACRE_RAFT_READ:
        nacre_buf_printf(text, " ticket=%" PRIu64, message->ticket);
        break;
    case NACRE_RAFT_READ_REPLY:
        nacre_buf_printf(text, " ticket=%" PRIu64 " index=%" PRIu64, message->ticket, message->index);
        break;
    default:
        break;
    }
}

void nacre_raft_describe(nacre_str packet, nacre_buf *text)
{
    static const char *const names[] = {
        [NACRE_RAFT_PRE_VOTE] = "pre-vote",   [NACRE_RAFT_PRE_VOTE_REPLY] = "pre-vote-reply",
        [NACRE_RAFT_VOTE] = "vote",           [NACRE_RAFT_VOTE_REPLY] = "vote-reply",
        [NACRE_RAFT_APPEND] = "append",       [NACRE_RAFT_APPEND_REPLY] = "append-reply",
        [NACRE_RAFT_CHUNK] = "chunk",         [NACRE_RAFT_CHUNK_REPLY] = "chunk-reply",
        [NACRE_RAFT_READ] = "read",           [NACRE_RAFT_READ_REPLY] = "read-reply",
        [NACRE_RAFT_TAKE_OVER] = "take-over",
    };
    raft_decoded decoded;
    nacre_status status = nacre_raft_decode(packet, &decoded);
    if (status == NACRE_OK) {
        nacre_buf_printf(text, "%s term=%" PRIu64, names[decoded.message->type], decoded.message->term);
        describe_fields(decoded.message, text);
        nacre_buf_add_text(text, decoded.message->refused ? " refused" : "");
    } else {
        nacre_buf_add_text(text, nacre_status_name(status));
    }
    nacre_raft_decoded_free(&decoded);
}
