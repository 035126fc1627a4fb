#include "group.h"

#include <nacre/hash.h>

static void keep_entries(test_entries *entries, size_t count)
{
    while (entries->count > count) {
        nacre_bytes_unref(entries->items[--entries->count].payload);
    }
}

static void add_entry(test_entries *entries, nacre_raft_entry entry)
{
    nacre_bytes_ref(entry.payload);
    NACRE_APPEND(entries, entry);
}

static const nacre_raft_entry *stored_entry(const test_disk *disk, uint64_t index)
{
    if (disk->log.count == 0 || index < disk->log.items[0].index ||
        index - disk->log.items[0].index >= disk->log.count) {
        return NULL;
    }
    return &disk->log.items[index - disk->log.items[0].index];
}

static void store_checkpoint(test_disk *disk, nacre_raft_checkpoint checkpoint, uint64_t state)
{
    assert_true(checkpoint.index >= disk->checkpoint.index);
    nacre_bytes_ref(checkpoint.members);
    nacre_bytes_unref(disk->checkpoint.members);
    disk->checkpoint = checkpoint;
    disk->state = state;
}

test_group *group_new(size_t founders, uint64_t seed)
{
    test_group *group = NACRE_NEW(test_group);
    group->options = nacre_raft_defaults();
    group->random = nacre_random_seeded(seed);
    nacre_raft_members members = {.count = founders};
    for (size_t i = 0; i < founders; i++) {
        members.items[i] = (nacre_raft_member){.id = i + 1, .voter = true};
    }
    for (uint64_t id = 1; id <= GROUP_MAX; id++) {
        group->hosts[id].id = id;
        group->hosts[id].disk.checkpoint.members = id <= founders ? nacre_raft_members_encode(&members) : NULL;
    }
    return group;
}

void group_free(test_group *group)
{
    for (uint64_t id = 1; id <= GROUP_MAX; id++) {
        test_host *host = &group->hosts[id];
        group_crash(group, id, 0);
        keep_entries(&host->disk.log, 0);
        nacre_bytes_unref(host->disk.checkpoint.members);
        nacre_buf_free(&host->received);
        free(host->disk.log.items);
        free(host->write_entries.items);
        free(host->tasks.items);
        free(host->reads.items);
    }
    group_lose_all(group);
    free(group->packets.items);
    free(group->history.items);
    free(group->leaders.items);
    free(group);
}

test_group *group_form(test_group *group)
{
    for (uint64_t id = 1; id <= GROUP_MAX && group->hosts[id].disk.checkpoint.members != NULL; id++) {
        group_start(group, id);
    }
    if (group_state(group, 1).role == NACRE_RAFT_FOLLOWER) {
        group_campaign(group, 1);
    }
    group_settle(group);
    assert_int_equal(group_leader(group), 1);
    return group;
}

void group_start(test_group *group, uint64_t id)
{
    test_host *host = &group->hosts[id];
    test_disk *disk = &host->disk;
    const nacre_raft_entry *covered = stored_entry(disk, disk->checkpoint.index);
    bool follows = disk->log.count > 0 && disk->log.items[0].index == disk->checkpoint.index + 1;
    if (!follows && (covered == NULL || covered->term != disk->checkpoint.term)) {
        keep_entries(&disk->log, 0);
    }
    nacre_raft_start start = {id,
                              nacre_random_next(&group->random),
                              disk->term,
                              disk->vote,
                              disk->checkpoint,
                              disk->log.items,
                              disk->log.count};
    nacre_error error;
    assert_null(host->raft);
    host->raft = nacre_raft_new(&group->options, &start, group->now_ms, &error);
    assert_non_null(host->raft);
    host->state = disk->state;
    host->applied_index = disk->checkpoint.index;
    group_drain(group, id);
}

static bool spend(size_t *steps)
{
    return *steps > 0 && (*steps)-- > 0;
}

static void store_write(test_host *host, size_t steps)
{
    test_disk *disk = &host->disk;
    const nacre_raft_write *write = &host->write;
    assert_int_equal(write->vote_changed, write->term != disk->term || write->vote != disk->vote);
    assert_true(write->term > disk->term || (write->term == disk->term && (disk->vote == 0 || !write->vote_changed)));
    if (spend(&steps)) {
        disk->term = write->term;
        disk->vote = write->vote;
    }
    if (write->reset_index != 0 && spend(&steps)) {
        keep_entries(&disk->log, 0);
    }
    if (write->truncate_index != 0 && spend(&steps)) {
        assert_non_null(stored_entry(disk, write->truncate_index));
        keep_entries(&disk->log, write->truncate_index - disk->log.items[0].index);
    }
    for (size_t i = 0; i < host->write_entries.count && spend(&steps); i++) {
        nacre_raft_entry entry = host->write_entries.items[i];
        assert_true(disk->log.count == 0 || entry.index == disk->log.items[0].index + disk->log.count);
        add_entry(&disk->log, entry);
    }
    keep_entries(&host->write_entries, 0);
    host->writing = false;
}

static void drop_first_task(test_host *host)
{
    nacre_bytes_unref(host->tasks.items[0].data);
    nacre_bytes_unref(host->tasks.items[0].checkpoint.members);
    memmove(host->tasks.items, host->tasks.items + 1, --host->tasks.count * sizeof *host->tasks.items);
}

void group_crash(test_group *group, uint64_t id, size_t steps)
{
    test_host *host = &group->hosts[id];
    if (host->writing) {
        store_write(host, steps);
    }
    while (host->tasks.count > 0) {
        drop_first_task(host);
    }
    host->reads.count = 0;
    nacre_raft_free(host->raft);
    host->raft = NULL;
}

static bool has_stored(const test_disk *disk, uint64_t index, uint64_t term)
{
    const nacre_raft_entry *entry = stored_entry(disk, index);
    return index <= disk->checkpoint.index || (entry != NULL && entry->term == term);
}

/* Nothing may leave that the sender's disk could take back. */
static void check_packet(const test_host *host, nacre_raft_summary summary, uint64_t to)
{
    const test_disk *disk = &host->disk;
    if (summary.type == NACRE_RAFT_VOTE || (summary.type == NACRE_RAFT_VOTE_REPLY && !summary.refused)) {
        assert_int_equal(disk->term, summary.term);
        assert_int_equal(disk->vote, summary.type == NACRE_RAFT_VOTE ? host->id : to);
    } else if (summary.type == NACRE_RAFT_APPEND_REPLY) {
        assert_int_equal(disk->term, summary.term);
        assert_true(summary.refused || has_stored(disk, summary.index, nacre_raft_term_at(host->raft, summary.index)));
    }
}

static bool would_vote_for(const test_disk *voter, uint64_t last_index, uint64_t last_term)
{
    nacre_raft_entry last = {.index = voter->checkpoint.index, .term = voter->checkpoint.term};
    if (voter->log.count > 0 && voter->log.items[voter->log.count - 1].index > last.index &&
        voter->log.items[voter->log.count - 1].term >= last.term) {
        last = voter->log.items[voter->log.count - 1];
    }
    return last_term > last.term || (last_term == last.term && last_index >= last.index);
}

/* A member that lacks a committed entry must be unable to win, whether or not it ever tries. */
static void check_cannot_be_lost(const test_group *group, const nacre_raft_entry *entry)
{
    for (uint64_t id = 1; id <= GROUP_MAX; id++) {
        const nacre_raft *raft = group->hosts[id].raft;
        if (raft == NULL || nacre_raft_term_at(raft, entry->index) == entry->term) {
            continue;
        }
        const nacre_raft_members *members = nacre_raft_membership(raft);
        uint64_t last_index = nacre_raft_inspect(raft).last_index;
        size_t voters = 0;
        size_t votes = 0;
        for (size_t i = 0; i < members->count; i++) {
            const nacre_raft_member *member = &members->items[i];
            voters += member->voter;
            votes += member->voter && (member->id == id || would_vote_for(&group->hosts[member->id].disk, last_index,
                                                                          nacre_raft_term_at(raft, last_index)));
        }
        assert_true(votes <= voters / 2);
    }
}

static void apply(test_group *group, test_host *host, const nacre_raft_entry *entry)
{
    assert_int_equal(entry->index, ++host->applied_index);
    host->state = nacre_hash(host->state + entry->term + entry->type, nacre_bytes_str(entry->payload));
    if (entry->index > group->history.count) {
        bool stored = false;
        for (uint64_t id = 1; id <= GROUP_MAX; id++) {
            stored = stored || has_stored(&group->hosts[id].disk, entry->index, entry->term);
        }
        assert_true(stored);
        check_cannot_be_lost(group, entry);
        NACRE_APPEND(&group->history, (test_commit){entry->term, host->state});
    }
    assert_int_equal(host->state, group->history.items[entry->index - 1].state);
}

static void check_leader(test_group *group, const test_host *host)
{
    nacre_raft_state state = nacre_raft_inspect(host->raft);
    if (state.role != NACRE_RAFT_LEADER) {
        return;
    }
    while (group->leaders.count <= state.term) {
        NACRE_APPEND(&group->leaders, 0);
    }
    if (group->leaders.items[state.term] == 0) {
        group->leaders.items[state.term] = host->id;
        /* The latest leader holds all that is committed. */
        size_t last = group->history.count;
        if (state.term == group->leaders.count - 1 && last >= state.first_index) {
            assert_int_equal(nacre_raft_term_at(host->raft, last), group->history.items[last - 1].term);
        }
    }
    assert_int_equal(group->leaders.items[state.term], host->id);
}

static void confirm_reads(test_host *host, uint64_t ticket, uint64_t index)
{
    size_t kept = 0;
    for (size_t i = 0; i < host->reads.count; i++) {
        if (host->reads.items[i].ticket <= ticket) {
            assert_true(index >= host->reads.items[i].least_index);
        } else {
            host->reads.items[kept++] = host->reads.items[i];
        }
    }
    host->reads.count = kept;
    host->read_index = index;
}

static void take_output(test_group *group, test_host *host, const nacre_raft_output *output)
{
    if (output->write != NULL) {
        assert_false(host->writing);
        host->writing = true;
        host->writes++;
        host->write = *output->write;
        for (size_t i = 0; i < output->write->entry_count; i++) {
            add_entry(&host->write_entries, output->write->entries[i]);
        }
    }
    for (size_t i = 0; i < output->packet_count; i++) {
        test_packet packet = {.from = host->id, .to = output->packets[i].to};
        assert_true(nacre_raft_peek(output->packets[i].bytes, &packet.summary));
        assert_int_equal(output->packets[i].bulk, packet.summary.type == NACRE_RAFT_CHUNK);
        check_packet(host, packet.summary, packet.to);
        packet.bytes = nacre_bytes_copy(output->packets[i].bytes);
        group->sent[packet.summary.type]++;
        NACRE_APPEND(&group->packets, packet);
    }
    for (size_t i = 0; i < output->committed_count; i++) {
        apply(group, host, &output->committed[i]);
    }
    for (size_t i = 0; i < output->task_count; i++) {
        nacre_bytes_ref(output->tasks[i].data);
        nacre_bytes_ref(output->tasks[i].checkpoint.members);
        NACRE_APPEND(&host->tasks, output->tasks[i]);
    }
    if (output->read_ticket != 0) {
        confirm_reads(host, output->read_ticket, output->read_index);
    }
}

void group_drain(test_group *group, uint64_t id)
{
    test_host *host = &group->hosts[id];
    do {
        nacre_raft_output output = nacre_raft_drain(host->raft, group->now_ms);
        if (output.halted != NULL) {
            host->halted = *output.halted;
            assert_string_equal(host->may_halt ? "" : output.halted->message, "");
        }
        /* Only entries left to apply justify another drain at once. */
        assert_true(output.deadline_ms > group->now_ms || output.committed_count > 0);
        host->deadline_ms = output.deadline_ms;
        take_output(group, host, &output);
        check_leader(group, host);
    } while (host->deadline_ms <= group->now_ms);
}

void group_persist(test_group *group, uint64_t id)
{
    assert_true(group->hosts[id].writing);
    store_write(&group->hosts[id], SIZE_MAX);
    nacre_raft_persisted(group->hosts[id].raft);
    group_drain(group, id);
}

static void read_chunk(test_host *host, const nacre_raft_task *task)
{
    if (task->offset == 0) {
        for (size_t at = 0; at < SNAPSHOT_BYTES; at += 8) {
            nacre_put_be(host->reading + at, host->disk.state + at, 8);
        }
    }
    size_t size = NACRE_MIN(task->size_max, SNAPSHOT_BYTES - task->offset);
    nacre_bytes *data = nacre_bytes_copy(nacre_str_at(host->reading + task->offset, size));
    nacre_raft_snapshot_read(host->raft, task->stream, &host->disk.checkpoint, data,
                             task->offset + size == SNAPSHOT_BYTES);
    nacre_bytes_unref(data);
}

static void write_chunk(const test_group *group, test_host *host, const nacre_raft_task *task)
{
    host->received.size = task->offset == 0 ? 0 : host->received.size;
    assert_int_equal(task->offset, host->received.size);
    nacre_buf_add_str(&host->received, nacre_bytes_str(task->data));
    if (task->last) {
        host->state = group->history.items[task->checkpoint.index - 1].state;
        host->applied_index = task->checkpoint.index;
        assert_int_equal(host->received.size, SNAPSHOT_BYTES);
        for (size_t at = 0; at < SNAPSHOT_BYTES; at += 8) {
            assert_int_equal(nacre_get_be(host->received.data + at, 8), host->state + at);
        }
        store_checkpoint(&host->disk, task->checkpoint, host->state);
        host->installs++;
    }
    nacre_raft_snapshot_written(host->raft, task->stream);
}

void group_run_task(test_group *group, uint64_t id, bool fails)
{
    test_host *host = &group->hosts[id];
    assert_true(host->tasks.count > 0);
    const nacre_raft_task *task = &host->tasks.items[0];
    if (task->type == NACRE_RAFT_SNAPSHOT_CLOSE || task->type == NACRE_RAFT_SNAPSHOT_DISCARD) {
        host->discards += task->type == NACRE_RAFT_SNAPSHOT_DISCARD;
    } else if (fails) {
        nacre_raft_snapshot_failed(host->raft, task->stream);
    } else if (task->type == NACRE_RAFT_SNAPSHOT_READ) {
        read_chunk(host, task);
    } else {
        write_chunk(group, host, task);
    }
    drop_first_task(host);
    group_drain(group, id);
}

void group_checkpoint(test_group *group, uint64_t id)
{
    test_host *host = &group->hosts[id];
    nacre_raft_checkpoint checkpoint = nacre_raft_applied(host->raft);
    assert_int_equal(checkpoint.index, host->applied_index);
    if (nacre_raft_may_checkpoint(host->raft, checkpoint.index)) {
        store_checkpoint(&host->disk, checkpoint, host->state);
        nacre_raft_checkpointed(host->raft, checkpoint.index);
    }
    group_drain(group, id);
}

void group_campaign(test_group *group, uint64_t id)
{
    nacre_raft_campaign(group->hosts[id].raft, group->now_ms);
    group_drain(group, id);
}

void group_read(test_group *group, uint64_t id)
{
    test_host *host = &group->hosts[id];
    assert_true(!nacre_raft_can_read_now(host->raft) || host->applied_index == group->history.count);
    NACRE_APPEND(&host->reads, (test_read){nacre_raft_read(host->raft), group->history.count});
    group_drain(group, id);
}

nacre_status group_propose(test_group *group, uint64_t id, const char *text)
{
    uint64_t index = 0;
    nacre_bytes *payload = nacre_bytes_copy(nacre_str_of(text));
    nacre_status status = nacre_raft_propose(group->hosts[id].raft, payload, &index);
    nacre_bytes_unref(payload);
    assert_int_equal(index, status == NACRE_OK ? group_state(group, id).last_index : 0);
    group_drain(group, id);
    return status;
}

nacre_status group_forge(test_group *group, uint64_t from, uint64_t to, const raft_message *message)
{
    nacre_buf packet = {0};
    nacre_raft_encode(message, &packet);
    nacre_status status = nacre_raft_receive(group->hosts[to].raft, from, nacre_buf_str(&packet), group->now_ms);
    nacre_buf_free(&packet);
    group_drain(group, to);
    return status;
}

nacre_status group_change(test_group *group, uint64_t leader, uint64_t id, char seat)
{
    const nacre_raft_members *members = nacre_raft_membership(group->hosts[leader].raft);
    nacre_raft_members next = {0};
    for (size_t i = 0; i < members->count; i++) {
        if (members->items[i].id != id) {
            next.items[next.count++] = members->items[i];
        }
    }
    if (seat != '-') {
        next.items[next.count++] = (nacre_raft_member){id, seat == 'v', NACRE_STR("an address")};
    }
    uint64_t index = 0;
    nacre_status status = nacre_raft_change(group->hosts[leader].raft, &next, &index);
    group_drain(group, leader);
    return status;
}

test_packet group_take(test_group *group, size_t position)
{
    assert_true(position < group->packets.count);
    test_packet *at = &group->packets.items[position];
    test_packet packet = *at;
    memmove(at, at + 1, (--group->packets.count - position) * sizeof *at);
    return packet;
}

void group_deliver(test_group *group, test_packet packet)
{
    nacre_raft *raft = group->hosts[packet.to].raft;
    if (raft != NULL && !group->cut[packet.from][packet.to]) {
        assert_ok(nacre_raft_receive(raft, packet.from, nacre_bytes_str(packet.bytes), group->now_ms));
        group_drain(group, packet.to);
    }
    nacre_bytes_unref(packet.bytes);
}

void group_pass(test_group *group, uint64_t from, uint64_t to)
{
    for (size_t i = 0; i < group->packets.count;) {
        if (group->packets.items[i].from == from && group->packets.items[i].to == to) {
            group_deliver(group, group_take(group, i));
        } else {
            i++;
        }
    }
}

void group_lose_all(test_group *group)
{
    while (group->packets.count > 0) {
        nacre_bytes_unref(group->packets.items[--group->packets.count].bytes);
    }
}

void group_settle(test_group *group)
{
    bool busy = true;
    for (size_t passes = 0; busy; passes++) {
        assert_true(passes < 10000);
        busy = group->packets.count > 0;
        for (size_t left = group->packets.count; left > 0; left--) {
            group_deliver(group, group_take(group, 0));
        }
        for (uint64_t id = 1; id <= GROUP_MAX; id++) {
            const test_host *host = &group->hosts[id];
            if (host->writing && !host->disk_stalled) {
                group_persist(group, id);
                busy = true;
            }
            if (host->tasks.count > 0 && !host->tasks_stalled) {
                group_run_task(group, id, false);
                busy = true;
            }
        }
    }
}

void group_run(test_group *group, uint64_t duration_ms)
{
    for (uint64_t end_ms = group->now_ms + duration_ms; group->now_ms < end_ms;) {
        group_settle(group);
        uint64_t next_ms = end_ms;
        for (uint64_t id = 1; id <= GROUP_MAX; id++) {
            next_ms = group->hosts[id].raft != NULL ? NACRE_MIN(next_ms, group->hosts[id].deadline_ms) : next_ms;
        }
        group->now_ms = NACRE_MAX(group->now_ms, next_ms);
        for (uint64_t id = 1; id <= GROUP_MAX; id++) {
            if (group->hosts[id].raft != NULL && group->hosts[id].deadline_ms <= group->now_ms) {
                group_drain(group, id);
            }
        }
    }
    group_settle(group);
}

void group_isolate(test_group *group, uint64_t id)
{
    for (uint64_t other = 1; other <= GROUP_MAX; other++) {
        group->cut[id][other] = group->cut[other][id] = true;
    }
}

void group_heal(test_group *group)
{
    memset(group->cut, 0, sizeof group->cut);
}

nacre_raft_state group_state(const test_group *group, uint64_t id)
{
    return nacre_raft_inspect(group->hosts[id].raft);
}

nacre_raft_progress group_progress(const test_group *group, uint64_t leader, uint64_t id)
{
    nacre_raft_progress progress;
    assert_true(nacre_raft_progress_of(group->hosts[leader].raft, id, &progress));
    return progress;
}

uint64_t group_leader(const test_group *group)
{
    nacre_raft_state best = {0};
    for (uint64_t id = 1; id <= GROUP_MAX; id++) {
        if (group->hosts[id].raft != NULL) {
            nacre_raft_state state = group_state(group, id);
            best = state.role == NACRE_RAFT_LEADER && state.term > best.term ? state : best;
        }
    }
    return best.id;
}
