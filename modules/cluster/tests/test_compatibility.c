/* What a member of an earlier release once sent, played to a member of this one. The recordings never change. To add
 * one for a new version of the peer protocol, run this program with a file's name. */
#include <stdio.h>

#include "group.h"

/* The recorded member, and the one that it talks to. */
enum {
    SPEAKER,
    LISTENER,
};

/* The proofs cover the listener's nonce, and the memberships its id, so both have to be the same in every run. */
static void constant_entropy(void *context, void *data, size_t size)
{
    (void)context;
    memset(data, 0x5a, size);
}

static group *new_pair(uint16_t version)
{
    group *all = group_new(1);
    for (size_t i = SPEAKER; i <= LISTENER; i++) {
        all->members[i].options.secret = NACRE_STR("a secret of the recording");
        all->members[i].options.links.version_max = version;
    }
    all->members[LISTENER].fake.env.entropy = constant_entropy;
    return all;
}

/* Leaves the two with a single connection, so that one stream holds all that is said. */
static void connect_once(group *all)
{
    member *listener = &all->members[LISTENER];
    member_join(listener, &all->members[SPEAKER]);
    fake_host_listen(listener->host, PEER_PORT, NULL, NULL);
    fake_net_move(&all->net.timer);
    fake_host_listen(all->members[SPEAKER].host, PEER_PORT, NULL, NULL);
}

static nacre_buf tape;

static size_t send_and_record(void *context, nacre_socket socket, nacre_str data)
{
    nacre_buf_add_str(&tape, data);
    return fake_net_send(context, socket, data);
}

/* The speaker sends a snapshot and entries, promotes the listener, hands over, and forwards a write and a request. */
static void record(void)
{
    group *all = new_pair(nacre_peer_defaults().version_max);
    member *speaker = &all->members[SPEAKER];
    speaker->options.raft.chunk_bytes_max = 128;
    speaker->host->net.send = send_and_record;
    assert_ok(member_put(group_start(all)->members, 1, "from a snapshot"));
    group_wait(all, 1500);
    connect_once(all);
    group_wait(all, 300);
    assert_ok(member_put(speaker, 2, "appended"));
    assert_ok(member_request(speaker, NACRE_TRANSFER_LEADER, 0)->status);
    assert_ok(member_put(speaker, 3, "forwarded"));
    assert_int_equal(member_read(speaker), NACRE_READ_CURRENT);
    assert_ok(member_request(speaker, NACRE_REMOVE_MEMBER, member_id(speaker))->status);
    group_free(all);
}

static void replay(nacre_str recording, uint16_t version)
{
    group *all = new_pair(version);
    member *listener = &all->members[LISTENER];
    fake_end speaker;
    fake_end_open(&speaker, all->members[SPEAKER].host);
    fake_host_listen(speaker.host, PEER_PORT, fake_end_accept, &speaker);
    connect_once(all);
    while (recording.size > 0) {
        size_t size = nacre_peer_frame_peek(recording).size;
        assert_in_range(size, 1, recording.size);
        fake_end_send(&speaker, nacre_str_slice(recording, 0, size));
        recording = nacre_str_slice(recording, size, recording.size);
        group_wait(all, 1);
        assert_int_not_equal(speaker.socket, 0);
    }
    assert_contains(member_log(listener), "installed the leader's snapshot");
    assert_str(member_scan(listener, whole_table(TABLE_JOURNAL)), "from a snapshot,appended,forwarded, of 3");
    assert_true(nacre_cluster_inspect(listener->cluster).leader == member_id(listener));
    group_expect(all, 1, "from a snapshot", 1);
    fake_end_close(&speaker);
    group_free(all);
}

TEST(a_peer_that_speaks_version_1_is_understood)
{
    char recording[16 * 1024];
    FILE *file = fopen(RECORDINGS "/peer-protocol-1.bin", "rb");
    assert_non_null(file);
    size_t size = fread(recording, 1, sizeof recording, file);
    assert_true(feof(file));
    assert_int_equal(fclose(file), 0);
    replay(nacre_str_at(recording, size), 1);
}

TEST(a_new_recording_can_be_made_and_played)
{
    record();
    replay(nacre_buf_str(&tape), nacre_peer_defaults().version_max);
    nacre_buf_free(&tape);
}

static bool save_recording(const char *path)
{
    record();
    FILE *file = fopen(path, "wb");
    bool written = file != NULL && fwrite(tape.data, 1, tape.size, file) == tape.size;
    return file != NULL && fclose(file) == 0 && written;
}

int main(int count, char **arguments)
{
    if (count == 2) {
        return save_recording(arguments[1]) ? 0 : 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peer_that_speaks_version_1_is_understood),
        cmocka_unit_test(a_new_recording_can_be_made_and_played),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
