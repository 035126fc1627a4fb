/* Which membership is in force, and how it changes. */
#include "core.h"

void nacre_raft_set_applied_members(nacre_raft *raft, nacre_bytes *encoded, uint64_t index)
{
    nacre_bytes_ref(encoded);
    nacre_bytes_unref(raft->members.applied);
    raft->members.applied = encoded;
    raft->members.applied_index = index;
}

/* The membership as of `*index`, which is lowered to where it comes from. */
static nacre_bytes *members_as_of(const nacre_raft *raft, uint64_t *index)
{
    for (; *index > raft->applied_index; --*index) {
        const nacre_raft_entry *entry = log_entry(&raft->log, *index);
        if (entry->type == NACRE_RAFT_MEMBERS) {
            return entry->payload;
        }
    }
    *index = raft->members.applied_index;
    return raft->members.applied;
}

static void decode_checked(const nacre_bytes *encoded, nacre_raft_members *members)
{
    nacre_str bytes = nacre_bytes_str(encoded);
    *members = (nacre_raft_members){0};
    bool valid = bytes.size == 0 || nacre_raft_members_decode(bytes, members);
    NACRE_ASSERT(valid);
}

void nacre_raft_reload_members(nacre_raft *raft)
{
    raft_membership *members = &raft->members;
    members->index = raft->log.last_index;
    nacre_bytes *encoded = nacre_bytes_ref(members_as_of(raft, &members->index));
    nacre_bytes_unref(members->encoded);
    members->encoded = encoded;
    decode_checked(encoded, &members->latest);
    members->voters = nacre_raft_members_voters(&members->latest);
    members->self_votes = nacre_raft_members_votes(&members->latest, raft->id);

    nacre_raft_members before;
    uint64_t before_index = NACRE_MAX(members->index, 1) - 1;
    decode_checked(members_as_of(raft, &before_index), &before);
    members->voters_before = nacre_raft_members_voters(&before);
    members->self_voted_before = nacre_raft_members_votes(&before, raft->id);

    if (raft->role == NACRE_RAFT_LEADER) {
        nacre_raft_update_peers(raft);
    }
}

static size_t voters_only_in(const nacre_raft_members *these, const nacre_raft_members *others)
{
    size_t count = 0;
    for (size_t i = 0; i < these->count; i++) {
        count += these->items[i].voter && !nacre_raft_members_votes(others, these->items[i].id);
    }
    return count;
}

static bool may_change_now(const nacre_raft *raft)
{
    /* An earlier leader's change may lie uncommitted on members that this one cannot see, and its majority need not
     * overlap ours. A commit in this term rules out that it ever returns. */
    if (!committed_in_term(raft) && !NACRE_MUTANT("change-before-term-commit")) {
        return false;
    }
    return (members_committed(raft) || NACRE_MUTANT("overlapping-changes")) && raft->leading.transfer_to == 0;
}

nacre_status nacre_raft_change(nacre_raft *raft, const nacre_raft_members *next, uint64_t *index)
{
    const nacre_raft_members *latest = &raft->members.latest;
    if (!is_leading(raft)) {
        return NACRE_NOT_LEADER;
    }
    /* Any two majorities overlap only while the voters differ by one. */
    if (!nacre_raft_members_valid(next) || voters_only_in(next, latest) + voters_only_in(latest, next) > 1) {
        return NACRE_ILLEGAL;
    }
    if (!may_change_now(raft)) {
        return NACRE_BUSY;
    }
    nacre_bytes *encoded = nacre_raft_members_encode(next);
    bool fits = nacre_bytes_str(encoded).size <= NACRE_RAFT_MEMBERS_BYTES_MAX;
    if (fits) {
        /* The new majority may have been silent for longer, which must not undo what the old one has confirmed. */
        raft->contact_ms = nacre_raft_contact_ms(raft, raft->now_ms);
        nacre_raft_append(raft, raft->term, NACRE_RAFT_MEMBERS, encoded);
        *index = raft->log.last_index;
    }
    nacre_bytes_unref(encoded);
    return fits ? NACRE_OK : NACRE_TOO_LARGE;
}
