/* What comes from a disk or a peer may be anything. */
#include "group.h"

static nacre_bytes *two_members(void)
{
    nacre_raft_members members = {2, {{7, true, NACRE_STR("a:1")}, {UINT64_MAX, false, {0}}}, NACRE_STR("all")};
    return nacre_raft_members_encode(&members);
}

TEST(a_membership_keeps_its_stored_form)
{
    nacre_str stored = NACRE_STR("\1\2"
                                 "\0\0\0\0\0\0\0\7\1\0\0\0\3a:1"
                                 "\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0"
                                 "\0\0\0\3all");
    nacre_bytes *encoded = two_members();
    assert_true(nacre_str_equal(nacre_bytes_str(encoded), stored));
    nacre_bytes_unref(encoded);

    nacre_raft_members members;
    for (size_t size = 0; size <= stored.size + 1; size++) {
        assert_int_equal(nacre_raft_members_decode(nacre_str_at(stored.data, size), &members), size == stored.size);
    }
    assert_true(nacre_raft_members_decode(stored, &members));
    assert_str(members.items[0].note, "a:1");
    assert_false(members.items[1].voter);
    assert_str(members.note, "all");
}

static void assert_refused(nacre_raft_start start, nacre_status status, const char *part)
{
    nacre_raft_options options = nacre_raft_defaults();
    nacre_error error;
    nacre_raft *raft = nacre_raft_new(&options, &start, 0, &error);
    assert_null(raft);
    nacre_raft_free(raft);
    assert_status(error.status, status);
    assert_contains(nacre_str_of(error.message), part);
}

TEST(a_start_that_contradicts_itself_is_refused)
{
    nacre_bytes *members = two_members();
    nacre_bytes *newer = nacre_bytes_copy(NACRE_STR("\2"));
    nacre_raft_entry entries[2] = {{.index = 7, .term = 2}, {.index = 8, .term = 3}};
    nacre_raft_start start = {.id = 7, .term = 3, .entries = entries, .entry_count = 2};

    start.checkpoint = (nacre_raft_checkpoint){5, 2, members};
    assert_refused(start, NACRE_CORRUPT, "from entry 7, does not continue the checkpoint at entry 5");
    start.checkpoint = (nacre_raft_checkpoint){8, 2, members};
    assert_refused(start, NACRE_CORRUPT, "does not continue");
    start.checkpoint = (nacre_raft_checkpoint){9, 3, members};
    assert_refused(start, NACRE_CORRUPT, "does not continue");
    start.checkpoint = (nacre_raft_checkpoint){6, 0, members};
    assert_refused(start, NACRE_CORRUPT, "impossible");
    start.checkpoint = (nacre_raft_checkpoint){6, 2, NULL};
    assert_refused(start, NACRE_CORRUPT, "membership in the checkpoint at entry 6 is damaged");
    start.checkpoint = (nacre_raft_checkpoint){6, 2, newer};
    assert_refused(start, NACRE_UNSUPPORTED, "newer release");

    start.checkpoint = (nacre_raft_checkpoint){6, 2, members};
    entries[1] = (nacre_raft_entry){.index = 8, .term = 4};
    assert_refused(start, NACRE_CORRUPT, "entry 8 of term 4 is out of order");
    entries[1] = (nacre_raft_entry){.index = 9, .term = 3};
    assert_refused(start, NACRE_CORRUPT, "out of order");
    entries[1] = (nacre_raft_entry){.index = 8, .term = 3, .type = (nacre_raft_entry_type)3};
    assert_refused(start, NACRE_UNSUPPORTED, "log entry 8 was written by a newer release");
    nacre_bytes_unref(members);
    nacre_bytes_unref(newer);
}

TEST(a_checkpoint_from_a_later_term_raises_the_term)
{
    test_group *group = group_new(3, 1);
    test_disk *disk = &group->hosts[1].disk;
    disk->term = disk->vote = 2;
    disk->checkpoint.index = disk->checkpoint.term = 5;
    group_start(group, 1);
    group_settle(group);
    assert_int_equal(disk->term, 5);
    assert_int_equal(disk->vote, 0);
    group_free(group);
}

static void assert_described(const raft_message *message, const char *expected)
{
    nacre_buf packet = {0};
    nacre_buf text = {0};
    nacre_raft_encode(message, &packet);
    nacre_raft_describe(nacre_buf_str(&packet), &text);
    assert_str(nacre_buf_str(&text), expected);
    nacre_buf_free(&packet);
    nacre_buf_free(&text);
}

TEST(every_packet_has_a_description)
{
    static const char *const expected[] = {
        "invalid",
        "pre-vote term=3 last=7/2",
        "pre-vote-reply term=3 refused",
        "vote term=3 last=7/2",
        "vote-reply term=3",
        "append term=3 after=7/2 entries=0 commit=0",
        "append-reply term=3 index=7 held=0",
        "chunk term=3 of=7/2 offset=0 bytes=0 last",
        "chunk-reply term=3 offset=0",
        "read term=3 ticket=0",
        "read-reply term=3 ticket=0 index=7",
        "take-over term=3",
        "unsupported",
    };
    nacre_bytes *members = two_members();
    for (size_t type = 0; type < NACRE_COUNT(expected); type++) {
        raft_message message = message_of((nacre_raft_message_type)type, 3);
        message.index = 7;
        message.log_term = 2;
        message.refused = type == NACRE_RAFT_PRE_VOTE_REPLY;
        message.last = true;
        message.members = to_wire(members);
        message.checksum = nacre_raft_chunk_checksum(&message);
        assert_described(&message, expected[type]);
    }
    nacre_bytes_unref(members);
}

TEST(impossible_messages_change_nothing)
{
    test_group *group = group_form(group_new(3, 2));
    raft_wire_entry entry = NACRE__RAFT__ENTRY__INIT;
    raft_message message = message_of(NACRE_RAFT_APPEND, 5);
    assert_status(group_forge(group, 1, 1, &message), NACRE_INVALID);
    message.n_entries = 1;
    message.entries = (raft_wire_entry *[]){&entry};
    assert_status(group_forge(group, 2, 1, &message), NACRE_INVALID);
    entry.term = 6;
    assert_status(group_forge(group, 2, 1, &message), NACRE_INVALID);
    entry.term = 5;
    entry.type = NACRE_RAFT_MEMBERS;
    assert_status(group_forge(group, 2, 1, &message), NACRE_INVALID);
    message = message_of(NACRE_RAFT_VOTE, UINT64_MAX);
    assert_status(group_forge(group, 2, 1, &message), NACRE_INVALID);
    message = message_of(NACRE_RAFT_CHUNK, 5);
    message.checksum = nacre_raft_chunk_checksum(&message);
    assert_status(group_forge(group, 2, 1, &message), NACRE_INVALID);
    assert_status(nacre_raft_receive(group->hosts[1].raft, 2, (nacre_str){0}, 0), NACRE_INVALID);

    message = message_of(NACRE_RAFT_APPEND_REPLY, 1);
    message.index = 9;
    assert_ok(group_forge(group, 2, 1, &message));
    message = message_of(NACRE_RAFT_APPEND, 1);
    assert_ok(group_forge(group, 2, 1, &message));
    assert_int_equal(group_progress(group, 1, 2).match_index, 1);
    assert_int_equal(group_leader(group), 1);
    assert_int_equal(group_state(group, 1).term, 1);
    group_free(group);
}

static raft_message random_message(nacre_random *random, uint64_t term, raft_wire_entry **entries, nacre_bytes *members)
{
    raft_message message = NACRE__RAFT__MESSAGE__INIT;
    message.type = (uint32_t)nacre_random_between(random, 1, NACRE_RAFT_TAKE_OVER);
    message.term = term + nacre_random_chance(random, 1, 30);
    uint64_t *numbers[] = {&message.index, &message.commit, &message.common, &message.round,
                           &message.held,  &message.ticket, &message.stream, &message.offset};
    for (size_t i = 0; i < NACRE_COUNT(numbers); i++) {
        *numbers[i] = nacre_random_chance(random, 1, 20) ? UINT64_MAX : nacre_random_below(random, 6);
    }
    message.log_term = nacre_random_between(random, 0, term);
    message.refused = nacre_random_chance(random, 1, 2);
    message.last = nacre_random_chance(random, 1, 2);
    message.n_entries = nacre_random_below(random, 3);
    message.entries = entries;
    entries[0]->term = nacre_random_between(random, message.log_term, term);
    entries[0]->type = (uint32_t)nacre_random_below(random, 3);
    message.data = message.members = entries[0]->payload = to_wire(members);
    message.checksum = nacre_raft_chunk_checksum(&message);
    return message;
}

/* A host that answers at once and checks nothing, since a peer that lies can break any promise. */
static void serve(nacre_raft *raft, uint64_t now_ms)
{
    nacre_raft_output output = nacre_raft_drain(raft, now_ms);
    if (output.write != NULL) {
        nacre_raft_persisted(raft);
    }
    for (size_t i = 0; i < output.task_count; i++) {
        if (output.tasks[i].type == NACRE_RAFT_SNAPSHOT_WRITE) {
            nacre_raft_snapshot_written(raft, output.tasks[i].stream);
        }
    }
}

TEST(random_and_damaged_packets_trip_no_assert)
{
    size_t taken = 0;
    nacre_buf packet = {0};
    for (uint64_t seed = 1; seed <= 500; seed++) {
        test_group *group = group_form(group_new(3, seed));
        nacre_raft *raft = group->hosts[1 + seed % 2].raft;
        for (uint64_t now_ms = 0; now_ms < 3000; now_ms += 50) {
            raft_wire_entry entry = NACRE__RAFT__ENTRY__INIT;
            raft_message message =
                random_message(&group->random, nacre_raft_inspect(raft).term, (raft_wire_entry *[]){&entry, &entry},
                               group->hosts[1].disk.checkpoint.members);
            packet.size = 0;
            nacre_raft_encode(&message, &packet);
            if (nacre_random_chance(&group->random, 1, 4)) {
                size_t at = nacre_random_below(&group->random, packet.size);
                packet.data[at] = (char)nacre_random_next(&group->random);
            }
            taken += nacre_raft_receive(raft, 3, nacre_buf_str(&packet), now_ms) == NACRE_OK;
            serve(raft, now_ms);
        }
        group_free(group);
    }
    assert_in_range(taken, 15000, 29000);
    nacre_buf_free(&packet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_membership_keeps_its_stored_form),
        cmocka_unit_test(a_start_that_contradicts_itself_is_refused),
        cmocka_unit_test(a_checkpoint_from_a_later_term_raises_the_term),
        cmocka_unit_test(every_packet_has_a_description),
        cmocka_unit_test(impossible_messages_change_nothing),
        cmocka_unit_test(random_and_damaged_packets_trip_no_assert),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
