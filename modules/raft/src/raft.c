/* A member's start and end, and the way in for its messages. */
#include <inttypes.h>

#include "core.h"

nacre_raft_options nacre_raft_defaults(void)
{
    return (nacre_raft_options){
        .heartbeat_ms = 100,
        .election_min_ms = 500,
        .election_max_ms = 1000,
        .disk_stall_ms = 1000,
        .snapshot_timeout_ms = 30000,
        .entry_bytes_max = 16 << 20,
        .message_entries_max = 1024,
        .message_bytes_max = 256 << 10,
        .inflight_messages_max = 256,
        .inflight_bytes_max = 4 << 20,
        .write_bytes_max = 4 << 20,
        .apply_entries_max = 1024,
        .chunk_bytes_max = 1 << 20,
        .log_retained_bytes = 32 << 20,
        .log_bytes_max = 64 << 20,
    };
}

static void assert_options(const nacre_raft_options *options)
{
    NACRE_ASSERT(options->heartbeat_ms > 0 && options->heartbeat_ms < options->election_min_ms);
    NACRE_ASSERT(options->election_min_ms <= options->election_max_ms);
    NACRE_ASSERT(options->disk_stall_ms > 0 && options->snapshot_timeout_ms > 0);
    NACRE_ASSERT(options->message_entries_max > 0 && options->apply_entries_max > 0);
    NACRE_ASSERT(options->inflight_messages_max > 0 && options->inflight_bytes_max > 0);
    NACRE_ASSERT(options->chunk_bytes_max > 0 && options->log_bytes_max > 0);
}

static nacre_status check_stored(const char *what, uint64_t index, uint32_t type, const nacre_bytes *payload,
                                 nacre_error *error)
{
    nacre_status status = nacre_raft_check_entry(type, nacre_bytes_str(payload));
    if (status == NACRE_UNSUPPORTED) {
        return nacre_fail(error, status, "%s %" PRIu64 " was written by a newer release; run that one", what, index);
    }
    if (status != NACRE_OK) {
        return nacre_fail(error, NACRE_CORRUPT, "the membership in %s %" PRIu64 " is damaged", what, index);
    }
    return NACRE_OK;
}

static nacre_status check_entries(const nacre_raft_start *start, nacre_error *error)
{
    const nacre_raft_checkpoint *checkpoint = &start->checkpoint;
    uint64_t first = start->entries[0].index;
    uint64_t term = first > checkpoint->index ? NACRE_MAX(checkpoint->term, 1) : 1;
    for (size_t i = 0; i < start->entry_count; i++) {
        const nacre_raft_entry *entry = &start->entries[i];
        if (first == 0 || entry->index != first + i || entry->term < term ||
            entry->term > NACRE_MAX(start->term, checkpoint->term)) {
            return nacre_fail(error, NACRE_CORRUPT, "log entry %" PRIu64 " of term %" PRIu64 " is out of order",
                              entry->index, entry->term);
        }
        if (check_stored("log entry", entry->index, entry->type, entry->payload, error) != NACRE_OK) {
            return error->status;
        }
        term = entry->term;
    }
    bool holds_it = first <= checkpoint->index && checkpoint->index - first < start->entry_count &&
                    start->entries[checkpoint->index - first].term == checkpoint->term;
    if (!holds_it && first != checkpoint->index + 1) {
        return nacre_fail(error, NACRE_CORRUPT,
                          "the log, from entry %" PRIu64 ", does not continue the checkpoint at entry %" PRIu64, first,
                          checkpoint->index);
    }
    return NACRE_OK;
}

static nacre_status check_start(const nacre_raft_start *start, nacre_error *error)
{
    const nacre_raft_checkpoint *checkpoint = &start->checkpoint;
    if ((checkpoint->index == 0) != (checkpoint->term == 0) ||
        (checkpoint->index | checkpoint->term | start->term) >= RAFT_NUMBER_LIMIT) {
        return nacre_fail(error, NACRE_CORRUPT, "the checkpoint at entry %" PRIu64 " has an impossible index or term",
                          checkpoint->index);
    }
    if ((checkpoint->index > 0 || nacre_bytes_str(checkpoint->members).size > 0) &&
        check_stored("the checkpoint at entry", checkpoint->index, NACRE_RAFT_MEMBERS, checkpoint->members, error) !=
            NACRE_OK) {
        return error->status;
    }
    return start->entry_count > 0 ? check_entries(start, error) : NACRE_OK;
}

static void load_log(raft_log *log, const nacre_raft_start *start)
{
    nacre_raft_log_reset(log, start->checkpoint.index, start->checkpoint.term);
    for (size_t i = 0; i < start->entry_count; i++) {
        const nacre_raft_entry *entry = &start->entries[i];
        /* Entries that the checkpoint covers are kept, since they can spare a slow member a snapshot. */
        if (i == 0 && entry->index <= start->checkpoint.index) {
            nacre_raft_log_reset(log, entry->index, entry->term);
        } else {
            nacre_raft_log_append(log, entry->term, entry->type, entry->payload);
        }
    }
}

nacre_raft *nacre_raft_new(const nacre_raft_options *options, const nacre_raft_start *start, uint64_t now_ms,
                           nacre_error *error)
{
    assert_options(options);
    NACRE_ASSERT(start->id != 0);
    if (check_start(start, error) != NACRE_OK) {
        return NULL;
    }

    nacre_raft *raft = NACRE_NEW(nacre_raft);
    raft->options = *options;
    raft->id = start->id;
    raft->random = nacre_random_seeded(start->seed);
    raft->reads.boot = nacre_random_next(&raft->random);
    raft->now_ms = raft->contact_ms = now_ms;
    raft->term = raft->disk.term = start->term;
    raft->vote = raft->disk.vote = start->vote;
    load_log(&raft->log, start);
    raft->disk.durable_index = raft->disk.issued_index = raft->log.last_index;
    raft->commit_index = raft->applied_index = raft->checkpoint_index = start->checkpoint.index;
    nacre_raft_set_applied_members(raft, start->checkpoint.members, start->checkpoint.index);
    nacre_raft_reload_members(raft);
    nacre_raft_arm_election(raft);

    /* A checkpoint that was restored or copied here comes without a term. */
    if (start->checkpoint.term > raft->term) {
        nacre_raft_enter_term(raft, start->checkpoint.term);
    }
    if (is_lone_voter(raft)) {
        nacre_raft_campaign(raft, now_ms);
    }
    return raft;
}

void nacre_raft_free(nacre_raft *raft)
{
    if (raft == NULL) {
        return;
    }
    nacre_raft_end_leading(raft);
    nacre_raft_free_outputs(raft);
    nacre_raft_log_reset(&raft->log, 0, 0);
    nacre_bytes_unref(raft->receiving.checkpoint.members);
    nacre_bytes_unref(raft->members.encoded);
    nacre_bytes_unref(raft->members.applied);
    free(raft->ballots.items);
    free(raft->held.items);
    free(raft->wire_entries.items);
    free(raft->wire_pointers.items);
    free(raft);
}

/* The refusal carries the newer term. Without it, a member whose term ran ahead could never rejoin: pre-vote keeps it
 * from starting an election, and it ignores the leader. */
static void on_outdated(nacre_raft *raft, uint64_t from, const raft_message *message)
{
    if (message->type == NACRE_RAFT_APPEND || message->type == NACRE_RAFT_VOTE) {
        NACRE_MARK("raft.receive.outdated");
        raft_message reply =
            message_of(message->type == NACRE_RAFT_VOTE ? NACRE_RAFT_VOTE_REPLY : NACRE_RAFT_APPEND_REPLY, raft->term);
        reply.refused = true;
        nacre_raft_send_when_durable(raft, from, &reply);
    }
}

static void on_from_leader(nacre_raft *raft, uint64_t from, const raft_message *message)
{
    /* Two leaders in a term mean that a voter's disk forgot its vote. Neither can know which is right. */
    if (raft->role == NACRE_RAFT_LEADER || (raft->leader != 0 && raft->leader != from)) {
        return;
    }
    nacre_raft_follow(raft, from);
    switch (message->type) {
    case NACRE_RAFT_APPEND:
        nacre_raft_on_append(raft, message);
        break;
    case NACRE_RAFT_CHUNK:
        nacre_raft_on_chunk(raft, message);
        break;
    case NACRE_RAFT_READ_REPLY:
        nacre_raft_on_read_reply(raft, message);
        break;
    default:
        NACRE_ASSERT(message->type == NACRE_RAFT_TAKE_OVER);
        nacre_raft_campaign(raft, raft->now_ms);
    }
}

static void on_from_peer(nacre_raft *raft, uint64_t from, const raft_message *message)
{
    raft_peer *peer = nacre_raft_peer(raft, from);
    if (peer == NULL) {
        return;
    }
    switch (message->type) {
    case NACRE_RAFT_APPEND_REPLY:
        nacre_raft_on_append_reply(raft, peer, message);
        break;
    case NACRE_RAFT_CHUNK_REPLY:
        nacre_raft_on_chunk_reply(raft, peer, message);
        break;
    default:
        NACRE_ASSERT(message->type == NACRE_RAFT_READ);
        nacre_raft_on_read(peer, message);
    }
}

static void on_message(nacre_raft *raft, uint64_t from, const raft_message *message)
{
    /* The term in a pre-vote, and in its grant, is one that nobody has entered. */
    bool term_is_real =
        message->type != NACRE_RAFT_PRE_VOTE && (message->type != NACRE_RAFT_PRE_VOTE_REPLY || message->refused);
    if (term_is_real && message->term < raft->term) {
        on_outdated(raft, from, message);
        return;
    }
    if (term_is_real && message->term > raft->term) {
        nacre_raft_enter_term(raft, message->term);
    }
    switch (message->type) {
    case NACRE_RAFT_PRE_VOTE:
    case NACRE_RAFT_VOTE:
        nacre_raft_on_vote(raft, from, message);
        break;
    case NACRE_RAFT_PRE_VOTE_REPLY:
    case NACRE_RAFT_VOTE_REPLY:
        nacre_raft_on_vote_reply(raft, from, message);
        break;
    case NACRE_RAFT_APPEND_REPLY:
    case NACRE_RAFT_CHUNK_REPLY:
    case NACRE_RAFT_READ:
        on_from_peer(raft, from, message);
        break;
    default:
        on_from_leader(raft, from, message);
    }
}

nacre_status nacre_raft_receive(nacre_raft *raft, uint64_t from, nacre_str packet, uint64_t now_ms)
{
    set_time(raft, now_ms);
    if (from == 0 || from == raft->id) {
        return NACRE_INVALID;
    }
    raft_decoded decoded;
    nacre_status status = nacre_raft_decode(packet, &decoded);
    if (status == NACRE_OK && !is_halted(raft)) {
        on_message(raft, from, decoded.message);
    }
    nacre_raft_decoded_free(&decoded);
    return status;
}
