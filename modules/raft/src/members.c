/* The stored form of a membership: a version and a count of one byte each; for each member its id (8 bytes), its vote
 * (1) and its note; then the group's note. A note is a size (4) and that many bytes. Protobuf would copy the notes. */
#include "members.h"

enum {
    FORMAT_VERSION = 1
};

bool nacre_raft_members_valid(const nacre_raft_members *members)
{
    if (members->count > NACRE_RAFT_MEMBERS_MAX) {
        return false;
    }
    for (size_t i = 0; i < members->count; i++) {
        const nacre_raft_member *member = &members->items[i];
        if (member->id == 0 || nacre_raft_members_find(members, member->id) != member) {
            return false;
        }
    }
    return nacre_raft_members_voters(members) > 0;
}

const nacre_raft_member *nacre_raft_members_find(const nacre_raft_members *members, uint64_t id)
{
    for (size_t i = 0; i < members->count; i++) {
        if (members->items[i].id == id) {
            return &members->items[i];
        }
    }
    return NULL;
}

bool nacre_raft_members_votes(const nacre_raft_members *members, uint64_t id)
{
    const nacre_raft_member *member = nacre_raft_members_find(members, id);
    return member != NULL && member->voter;
}

size_t nacre_raft_members_voters(const nacre_raft_members *members)
{
    size_t voters = 0;
    for (size_t i = 0; i < members->count; i++) {
        voters += members->items[i].voter;
    }
    return voters;
}

static void add_note(nacre_buf *buf, nacre_str note)
{
    nacre_buf_add_be(buf, note.size, 4);
    nacre_buf_add_str(buf, note);
}

nacre_bytes *nacre_raft_members_encode(const nacre_raft_members *members)
{
    NACRE_ASSERT(nacre_raft_members_valid(members));
    nacre_buf buf = {0};
    nacre_buf_add_be(&buf, FORMAT_VERSION, 1);
    nacre_buf_add_be(&buf, members->count, 1);
    for (size_t i = 0; i < members->count; i++) {
        nacre_buf_add_be(&buf, members->items[i].id, 8);
        nacre_buf_add_be(&buf, members->items[i].voter, 1);
        add_note(&buf, members->items[i].note);
    }
    add_note(&buf, members->note);
    nacre_bytes *encoded = nacre_bytes_copy(nacre_buf_str(&buf));
    nacre_buf_free(&buf);
    return encoded;
}

static bool take(nacre_str *rest, size_t size, nacre_str *taken)
{
    if (size > rest->size) {
        return false;
    }
    *taken = nacre_str_slice(*rest, 0, size);
    *rest = nacre_str_slice(*rest, size, rest->size);
    return true;
}

static bool take_number(nacre_str *rest, size_t size, uint64_t max, uint64_t *number)
{
    nacre_str taken;
    if (!take(rest, size, &taken)) {
        return false;
    }
    *number = nacre_get_be(taken.data, size);
    return *number <= max;
}

static bool take_note(nacre_str *rest, nacre_str *note)
{
    uint64_t size = 0;
    return take_number(rest, 4, UINT32_MAX, &size) && take(rest, (size_t)size, note);
}

static bool is_newer(nacre_str encoded)
{
    return encoded.size > 0 && (uint8_t)encoded.data[0] > FORMAT_VERSION;
}

bool nacre_raft_members_decode(nacre_str encoded, nacre_raft_members *members)
{
    uint64_t version = 0;
    uint64_t count = 0;
    if (!take_number(&encoded, 1, UINT8_MAX, &version) || version != FORMAT_VERSION ||
        !take_number(&encoded, 1, NACRE_RAFT_MEMBERS_MAX, &count)) {
        return false;
    }
    members->count = (size_t)count;
    for (size_t i = 0; i < members->count; i++) {
        nacre_raft_member *member = &members->items[i];
        uint64_t voter = 0;
        if (!take_number(&encoded, 8, UINT64_MAX, &member->id) || !take_number(&encoded, 1, 1, &voter) ||
            !take_note(&encoded, &member->note)) {
            return false;
        }
        member->voter = voter == 1;
    }
    return take_note(&encoded, &members->note) && encoded.size == 0 && nacre_raft_members_valid(members);
}

nacre_status nacre_raft_check_entry(uint32_t type, nacre_str payload)
{
    nacre_raft_members members;
    if (type > NACRE_RAFT_MEMBERS) {
        return NACRE_UNSUPPORTED;
    }
    if (type == NACRE_RAFT_MEMBERS && !nacre_raft_members_decode(payload, &members)) {
        return is_newer(payload) ? NACRE_UNSUPPORTED : NACRE_INVALID;
    }
    return NACRE_OK;
}
