/* A leader's table of the other members. */
#include "core.h"

raft_peer *nacre_raft_peer(const nacre_raft *raft, uint64_t id)
{
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        if (raft->leading.peers.items[i].id == id) {
            return &raft->leading.peers.items[i];
        }
    }
    return NULL;
}

void nacre_raft_update_peers(nacre_raft *raft)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_LEADER);
    const nacre_raft_members *members = &raft->members.latest;
    for (size_t i = 0; i < members->count; i++) {
        uint64_t id = members->items[i].id;
        if (id != raft->id && nacre_raft_peer(raft, id) == NULL) {
            /* Most peers match, so the newest entry goes out without a probe before it. */
            raft_peer peer = {.id = id, .streaming = true, .beat_due = true, .next_index = raft->log.last_index};
            peer.flights = nacre_resize(NULL, raft->options.inflight_messages_max, sizeof *peer.flights);
            NACRE_APPEND(&raft->leading.peers, peer);
        }
    }
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        raft_peer *peer = &raft->leading.peers.items[i];
        const nacre_raft_member *member = nacre_raft_members_find(members, peer->id);
        peer->leaving = member == NULL;
        peer->voter = member != NULL && member->voter;
    }
}

void nacre_raft_drop_leaving_peers(nacre_raft *raft)
{
    raft_leading *leading = &raft->leading;
    size_t kept = 0;
    for (size_t i = 0; i < leading->peers.count; i++) {
        raft_peer *peer = &leading->peers.items[i];
        if (peer->leaving) {
            if (leading->sending.to == peer->id) {
                nacre_raft_end_sending(raft);
            }
            free(peer->flights);
        } else if (kept++ != i) {
            leading->peers.items[kept - 1] = *peer;
        }
    }
    leading->peers.count = kept;
}

static void insert_descending(uint64_t *values, size_t *count, uint64_t value)
{
    NACRE_ASSERT(*count < NACRE_RAFT_MEMBERS_MAX);
    size_t at = (*count)++;
    for (; at > 0 && values[at - 1] < value; at--) {
        values[at] = values[at - 1];
    }
    values[at] = value;
}

uint64_t nacre_raft_majority_value(const nacre_raft *raft, uint64_t own_value, size_t field)
{
    NACRE_ASSERT(raft->role == NACRE_RAFT_LEADER);
    uint64_t values[NACRE_RAFT_MEMBERS_MAX];
    size_t count = 0;
    if (raft->members.self_votes) {
        insert_descending(values, &count, own_value);
    }
    for (size_t i = 0; i < raft->leading.peers.count; i++) {
        const raft_peer *peer = &raft->leading.peers.items[i];
        if (peer->voter) {
            uint64_t value;
            memcpy(&value, (const char *)peer + field, sizeof value);
            insert_descending(values, &count, value);
        }
    }
    NACRE_ASSERT(count > 0 && count == raft->members.voters);
    return values[count / 2];
}
