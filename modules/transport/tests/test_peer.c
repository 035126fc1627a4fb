#include <testing.h>

#include <inttypes.h>

#include <fake_env.h>
#include <nacre/peer.h>

#include "fake_net.h"
#include "peer/frame.h"

enum {
    PORT = 9849,
    MIB = 1024 * 1024
};

typedef struct member {
    fake_host *host;
    nacre_peer_options options;
    nacre_peers *peers;
    nacre_dial *dial;
    nacre_buf story; /* a line per event */
    nacre_buf last_message;
    bool frees_dial_when_greeted;
} member;

static fake_env fake;
static fake_net network;
static member a, b, c;

static void on_greeted(void *context, const nacre_peer *peer)
{
    member *self = context;
    nacre_buf_printf(&self->story, "greeted %" PRIu64 " %.*s;", peer->id, NACRE_SHOW(peer->hello));
    if (self->frees_dial_when_greeted) {
        nacre_dial_free(self->dial);
        self->dial = NULL;
    }
}

static void on_received(void *context, uint64_t from, uint8_t channel, nacre_str message)
{
    member *self = context;
    nacre_str shown = message.size < 20 ? message : NACRE_STR("large");
    assert_non_null(nacre_peers_find(self->peers, from));
    nacre_buf_printf(&self->story, "%" PRIu64 "/%u %.*s;", from, channel, NACRE_SHOW(shown));
    self->last_message.size = 0;
    nacre_buf_add_str(&self->last_message, message);
    if (nacre_str_is(message, "nonsense")) {
        nacre_peers_reject(self->peers, "it is nonsense");
    }
}

static void on_interrupted(void *context, uint64_t id)
{
    nacre_buf_printf(&((member *)context)->story, "interrupted %" PRIu64 ";", id);
}

static void on_lost(void *context, uint64_t id, bool hung_up)
{
    nacre_buf_printf(&((member *)context)->story, "%s %" PRIu64 ";", hung_up ? "hung up" : "lost", id);
}

static void on_writable(void *context, uint64_t id)
{
    nacre_buf_printf(&((member *)context)->story, "writable %" PRIu64 ";", id);
}

static void on_dialled(void *context, nacre_dial *dial)
{
    assert_ptr_equal(dial, ((member *)context)->dial);
}

static nacre_stream *on_accept(void *context, const nacre_accepted *accepted)
{
    return nacre_peers_accept(((member *)context)->peers, accepted);
}

static void start(member *self)
{
    static const nacre_peer_events events = {on_greeted, on_received, on_interrupted, on_lost, on_writable, on_dialled};
    self->peers = nacre_peers_new(&fake.env, &self->host->net, &self->options, &events, self);
    nacre_peers_announce(self->peers, 0, self->host->name);
    fake_host_listen(self->host, PORT, on_accept, self);
}

static void stop(member *self)
{
    nacre_peers_free(self->peers);
    self->peers = NULL;
    fake_host_listen(self->host, PORT, NULL, NULL);
}

static void dial(member *self, const char *host)
{
    self->dial = nacre_peers_dial(self->peers, (nacre_address){nacre_str_of(host), PORT});
}

static bool send_text(member *self, uint64_t to, bool bulk, const char *text)
{
    nacre_str part = nacre_str_of(text);
    return nacre_peers_send(self->peers, to, 7, bulk, &part, 1);
}

#define assert_story(self, expected)                         \
    do {                                                     \
        assert_str(nacre_buf_str(&(self)->story), expected); \
        (self)->story.size = 0;                              \
    } while (0)

static void assert_dial_fails(const member *self, nacre_status status, const char *cause)
{
    const nacre_dial_state *dialled = nacre_dial_inspect(self->dial);
    assert_int_equal(dialled->id, 0);
    assert_status(dialled->error.status, status);
    assert_contains(nacre_str_of(dialled->error.message), cause);
}

static void dial_b_from_a(void)
{
    start(&a);
    start(&b);
    dial(&a, "b");
    fake_env_settle(&fake);
}

static void link_both_ways(void)
{
    dial_b_from_a();
    dial(&b, "a");
    fake_env_settle(&fake);
    assert_story(&a, "greeted 2 b;");
    assert_story(&b, "greeted 1 a;");
}

static void cut(bool a_to_b, bool b_to_a)
{
    fake_net_cut(a.host, b.host, a_to_b);
    fake_net_cut(b.host, a.host, b_to_a);
}

static int set_up(void **state)
{
    (void)state;
    fake_env_open(&fake, 1);
    fake_net_open(&network, fake.env.loop, 1);
    member *members[] = {&a, &b, &c};
    const char *names[] = {"a", "b", "c"};
    for (size_t i = 0; i < NACRE_COUNT(members); i++) {
        *members[i] = (member){.host = fake_net_host(&network, names[i]), .options = nacre_peer_defaults()};
        members[i]->options.id = i + 1;
    }
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    member *members[] = {&a, &b, &c};
    for (size_t i = 0; i < NACRE_COUNT(members); i++) {
        stop(members[i]);
        assert_int_equal(fake_host_open_sockets(members[i]->host), 0);
        nacre_buf_free(&members[i]->story);
        nacre_buf_free(&members[i]->last_message);
    }
    fake_net_close(&network);
    assert_int_equal(fake_env_settle(&fake), NACRE_NEVER);
    fake_env_close(&fake);
    return 0;
}

TEST(messages_flow_both_ways_however_the_bytes_are_split)
{
    for (size_t piece_bytes = 0; piece_bytes < 40; piece_bytes++) {
        network.piece_bytes_max = piece_bytes;
        a.options.secret = b.options.secret = nacre_str_of(piece_bytes % 2 == 0 ? "" : "open sesame");
        dial_b_from_a();
        assert_int_equal(nacre_dial_inspect(a.dial)->id, 2);
        assert_int_equal(nacre_peers_find(b.peers, 1)->proved_secret, piece_bytes % 2);
        assert_true(send_text(&a, 2, false, "one") && send_text(&a, 2, false, "") && send_text(&a, 2, false, "three"));
        assert_true(send_text(&b, 1, true, "back"));
        assert_false(send_text(&a, 3, false, "nobody"));
        fake_env_settle(&fake);
        assert_story(&b, "greeted 1 a;1/7 one;1/7 ;1/7 three;");
        assert_story(&a, "greeted 2 b;2/7 back;");
        stop(&a);
        stop(&b);
    }
}

TEST(a_turns_messages_leave_in_one_write)
{
    link_both_ways();
    size_t before = a.host->send_count;
    for (int i = 0; i < 100; i++) {
        assert_true(send_text(&a, 2, false, "x"));
    }
    fake_env_settle(&fake);
    assert_int_equal(a.host->send_count - before, 1);
}

TEST(a_member_without_links_has_no_timer)
{
    start(&a);
    assert_int_equal(fake_env_settle(&fake), NACRE_NEVER);
}

TEST(idle_links_last)
{
    link_both_ways();
    fake_env_wait(&fake, 120000);
    assert_story(&a, "");
    assert_int_equal(a.host->connect_count, 2);
    assert_int_equal(fake_host_open_sockets(a.host), 4);
    assert_true(nacre_loop_now_ms(fake.env.loop) - nacre_peers_find(a.peers, 2)->heard_ms <= 500);
}

TEST(the_highest_common_version_is_used)
{
    a.options.version_max = 5;
    b.options.version_min = 2;
    b.options.version_max = 3;
    link_both_ways();
    assert_int_equal(nacre_peers_find(a.peers, 2)->version, 3);
    assert_int_equal(nacre_peers_find(b.peers, 1)->version, 3);
}

TEST(no_common_version_is_refused_by_name_and_logged_once)
{
    b.options.version_min = 2;
    b.options.version_max = 3;
    dial_b_from_a();
    fake_env_wait(&fake, 5000);
    assert_dial_fails(&a, NACRE_UNSUPPORTED, "b:9849: it speaks peer protocol versions 2 to 3, and this member 1 to 1");
    assert_contains(nacre_buf_str(&fake.log), "versions 1 to 1, and this member 2 to 3");
    size_t lines = 0;
    for (nacre_str rest = nacre_buf_str(&fake.log), line; nacre_str_next(&rest, '\n', &line);) {
        lines++;
    }
    assert_int_equal(lines, 2);
    assert_in_range(a.host->connect_count, 6, 20);
}

static void set_secrets(member *self, const char *secret, const char *spare)
{
    nacre_peers_set_secrets(self->peers, nacre_str_of(secret), nacre_str_of(spare));
}

static size_t count_in_story(const member *self, const char *part)
{
    size_t count = 0;
    for (nacre_str rest = nacre_buf_str(&self->story), before;
         nacre_str_cut(rest, nacre_str_of(part), &before, &rest);) {
        count++;
    }
    return count;
}

/* Messages cross in each turn, so some are in flight whenever a link closes. */
static void chat(size_t count)
{
    a.story.size = b.story.size = 0;
    for (size_t i = 0; i < count; i++) {
        assert_true(send_text(&a, 2, false, "x") && send_text(&b, 1, false, "x"));
        fake_env_wait(&fake, 1);
    }
    fake_env_settle(&fake);
    assert_int_equal(count_in_story(&a, "/7 x;"), count);
    assert_int_equal(count_in_story(&b, "/7 x;"), count);
    assert_int_equal(count_in_story(&a, "greeted") + count_in_story(&b, "greeted"), 0);
}

TEST(rotating_the_secret_loses_no_peer_and_no_message)
{
    const char *steps[][2] = {{"old", "new"}, {"new", "old"}, {"new", ""}};
    for (size_t lag = 0; lag <= 3000; lag += 1500) {
        a.options.secret = b.options.secret = NACRE_STR("old");
        a.story.size = b.story.size = 0;
        link_both_ways();
        for (size_t i = 0; i < NACRE_COUNT(steps); i++) {
            set_secrets(&a, steps[i][0], steps[i][1]);
            chat(lag);
            set_secrets(&b, steps[i][0], steps[i][1]);
            chat(3000);
            assert_int_equal(fake_host_open_sockets(a.host), 4);
        }
        assert_int_equal(fake.log.size, 0);
        stop(&a);
        stop(&b);
    }
}

TEST(a_link_outlasts_a_secret_proved_too_early_but_not_one_given_up)
{
    a.options.secret = b.options.secret = NACRE_STR("old");
    dial_b_from_a();
    set_secrets(&a, "new", "old");
    chat(3000);
    assert_dial_fails(&a, NACRE_DENIED, "it has another cluster secret");
    set_secrets(&b, "newer", "");
    fake_env_wait(&fake, 3000);
    assert_null(nacre_peers_find(a.peers, 2));
    assert_null(nacre_peers_find(b.peers, 1));
    set_secrets(&b, "newer", "new");
    fake_env_wait(&fake, 1000);
    assert_int_equal(nacre_dial_inspect(a.dial)->id, 2);
}

TEST(a_wrong_or_missing_secret_is_refused)
{
    const char *cases[][3] = {
        {"one", "other", "it has another cluster secret"},
        {"one", "", "it has no cluster secret"},
        {"", "one", "it has a cluster secret, and this member none"},
    };
    for (size_t i = 0; i < NACRE_COUNT(cases); i++) {
        a.options.secret = nacre_str_of(cases[i][0]);
        b.options.secret = nacre_str_of(cases[i][1]);
        dial_b_from_a();
        assert_dial_fails(&a, NACRE_DENIED, cases[i][2]);
        assert_story(&a, "");
        assert_story(&b, "");
        stop(&a);
        stop(&b);
    }
}

TEST(announcements_arrive_once_and_two_clusters_part)
{
    link_both_ways();
    nacre_peers_announce(a.peers, 0xaa, NACRE_STR("formed"));
    assert_true(send_text(&a, 2, true, "after"));
    fake_env_settle(&fake);
    assert_story(&b, "greeted 1 formed;1/7 after;");
    assert_int_equal(nacre_peers_find(b.peers, 1)->cluster_id, 0xaa);

    nacre_peers_announce(b.peers, 0xbb, NACRE_STR("elsewhere"));
    assert_story(&b, "");
    fake_env_wait(&fake, 3000);
    assert_story(&b, "lost 1;");
    assert_null(nacre_peers_find(a.peers, 2));
    assert_dial_fails(&a, NACRE_CONFLICT, "cluster 00000000000000bb, and this member to cluster 00000000000000aa");
    assert_dial_fails(&b, NACRE_CONFLICT, "cluster 00000000000000aa");
}

TEST(a_dial_to_oneself_rests)
{
    start(&a);
    dial(&a, "a");
    fake_env_wait(&fake, 5000);
    assert_true(nacre_dial_inspect(a.dial)->self);
    assert_int_equal(a.host->connect_count, 1);
    assert_int_equal(fake_env_settle(&fake), NACRE_NEVER);
    assert_story(&a, "");
    assert_str(nacre_buf_str(&fake.log), "");
}

TEST(a_copy_of_oneself_is_refused)
{
    b.options.id = a.options.id;
    dial_b_from_a();
    assert_false(nacre_dial_inspect(a.dial)->self);
    assert_dial_fails(&a, NACRE_CONFLICT, "this member's id");
}

TEST(the_name_is_looked_up_at_each_attempt)
{
    start(&a);
    dial(&a, "moving");
    fake_env_wait(&fake, 1000);
    assert_dial_fails(&a, NACRE_UNAVAILABLE, "the name has no address");
    b.host->name = NACRE_STR("moving");
    fake_env_wait(&fake, 1000);
    assert_dial_fails(&a, NACRE_UNAVAILABLE, "refused");
    start(&b);
    fake_env_wait(&fake, 1000);
    stop(&b);
    b.host->name = NACRE_STR("b");
    c.host->name = NACRE_STR("moving");
    start(&c);
    fake_env_wait(&fake, 1000);
    assert_story(&a, "greeted 2 moving;hung up 2;greeted 3 moving;");
}

TEST(a_partition_is_noticed_and_healed_quickly)
{
    link_both_ways();
    for (int kind = 1; kind <= 3; kind++) {
        for (uint64_t lasts_ms = 4600; lasts_ms < 40000; lasts_ms += 7321) {
            cut(kind & 1, kind & 2);
            fake_env_wait(&fake, 2300);
            assert_null(nacre_peers_find(kind & 1 ? b.peers : a.peers, kind & 1 ? 1 : 2));
            fake_env_wait(&fake, lasts_ms - 2300);
            assert_null(nacre_peers_find(a.peers, 2));
            assert_null(nacre_peers_find(b.peers, 1));
            assert_dial_fails(&a, NACRE_UNAVAILABLE, kind & 2 ? "b:9849" : "no link");
            cut(false, false);
            fake_env_wait(&fake, 100);
            b.story.size = 0;
            assert_true(send_text(&a, 2, true, "healed"));
            fake_env_wait(&fake, 1000);
            assert_story(&b, "1/7 healed;");
            assert_int_equal(fake_host_open_sockets(a.host), 4);
        }
    }
}

TEST(the_other_sides_connections_take_over)
{
    link_both_ways();
    fake_net_cut_dials(a.host, b.host, true);
    assert_true(send_text(&a, 2, false, "stuck"));
    fake_env_wait(&fake, 2300);
    assert_story(&a, "interrupted 2;");
    assert_true(send_text(&a, 2, false, "around") && send_text(&b, 1, true, "bulk"));
    fake_env_settle(&fake);
    assert_story(&b, "1/7 around;");
    assert_story(&a, "2/7 bulk;");
}

TEST(a_restart_behind_a_dead_link_is_a_loss_and_a_greeting)
{
    dial_b_from_a();
    fake_net_cut_dials(a.host, b.host, true);
    stop(&b);
    start(&b);
    dial(&b, "a");
    fake_env_settle(&fake);
    assert_story(&a, "greeted 2 b;hung up 2;greeted 2 b;");
}

TEST(bulk_does_not_hold_up_other_messages_and_queues_are_bounded)
{
    a.options.message_bytes_max = b.options.message_bytes_max = 9 * MIB;
    link_both_ways();
    nacre_buf large = {0};
    for (uint64_t i = 0; large.size < 9 * MIB; i++) {
        nacre_buf_add_be(&large, i, 8);
    }
    nacre_str parts[] = {nacre_buf_str(&large), NACRE_STR("!")};
    assert_false(nacre_peers_send(a.peers, 2, 1, true, parts, 2));
    assert_true(nacre_peers_send(a.peers, 2, 1, true, parts, 1));
    assert_false(send_text(&a, 2, true, "no room"));
    assert_true(send_text(&a, 2, false, "beat"));
    fake_env_settle(&fake);
    assert_story(&b, "1/7 beat;1/1 large;");
    assert_story(&a, "writable 2;");
    assert_true(nacre_str_equal(nacre_buf_str(&b.last_message), nacre_buf_str(&large)));
    nacre_buf_free(&large);
}

/* The socket on which `a` has just written. */
static fake_socket *written_socket(void)
{
    nacre_loop_finish(fake.env.loop);
    for (size_t i = 0; i < network.sockets.count; i++) {
        fake_socket *socket = network.sockets.items[i];
        if (socket->host == a.host && socket->stream != NULL && socket->sent.size > 0) {
            return socket;
        }
    }
    NACRE_UNREACHABLE();
}

TEST(a_dead_bulk_connection_is_noticed_once_it_is_used)
{
    dial_b_from_a();
    assert_true(send_text(&a, 2, true, "first"));
    fake_socket *socket = written_socket();
    fake_env_wait(&fake, 10000);
    assert_story(&a, "greeted 2 b;");
    socket->paused = socket->other->paused = true;
    assert_true(send_text(&a, 2, true, "stuck"));
    fake_env_wait(&fake, 2400);
    assert_story(&a, "interrupted 2;");
    assert_true(send_text(&a, 2, true, "again"));
    fake_env_settle(&fake);
    assert_story(&b, "greeted 1 a;1/7 first;1/7 again;");
}

TEST(damage_to_any_byte_closes_that_link_only)
{
    for (int keyed = 0; keyed <= 1; keyed++) {
        a.options.secret = b.options.secret = nacre_str_of(keyed ? "secret" : "");
        link_both_ways();
        for (size_t at = 0; at < NACRE_FRAME_HEADER_BYTES + strlen("text"); at++) {
            assert_true(send_text(&a, 2, false, "text"));
            written_socket()->sent.data[at] ^= 1;
            fake_env_settle(&fake);
            assert_story(&a, "interrupted 2;");
            assert_story(&b, "");
            fake_env_wait(&fake, 1000);
        }
        assert_contains(nacre_buf_str(&fake.log), "a frame that is damaged");
        stop(&a);
        stop(&b);
    }
}

TEST(a_repeated_frame_passes_only_without_a_secret)
{
    for (int keyed = 0; keyed <= 1; keyed++) {
        a.options.secret = b.options.secret = nacre_str_of(keyed ? "secret" : "");
        link_both_ways();
        assert_true(send_text(&a, 2, false, "pay"));
        nacre_buf *sent = &written_socket()->sent;
        nacre_str frame = nacre_str_clone(nacre_buf_str(sent));
        assert_int_equal(nacre_peer_frame_peek(frame).size, frame.size);
        assert_false(nacre_peer_frame_peek(frame).handshake);
        assert_int_equal(nacre_peer_frame_peek(nacre_str_slice(frame, 0, 3)).size, 0);
        nacre_buf_add_str(sent, frame);
        nacre_str_free(frame);
        fake_env_settle(&fake);
        assert_story(&b, keyed ? "1/7 pay;interrupted 1;" : "1/7 pay;1/7 pay;");
        stop(&a);
        stop(&b);
    }
}

TEST(a_rejected_message_is_its_connections_last)
{
    link_both_ways();
    assert_true(send_text(&a, 2, false, "nonsense") && send_text(&a, 2, false, "more"));
    fake_env_settle(&fake);
    assert_story(&b, "1/7 nonsense;interrupted 1;");
    assert_contains(nacre_buf_str(&fake.log), "a bad message: it is nonsense");
}

TEST(strangers_get_no_answer)
{
    b.options.secret = NACRE_STR("secret");
    start(&b);
    nacre_buf early = {0};
    nacre_frame_add(&early, &(frame_seal){0}, FRAME_MESSAGE, 7, &NACRE_STR("let me in"), 1);
    nacre_str openings[] = {NACRE_STR("GET /nacos HTTP/1.1\r\n\r\n"), nacre_buf_str(&early), NACRE_STR("")};
    for (size_t i = 0; i < NACRE_COUNT(openings); i++) {
        fake_end end;
        fake_end_open(&end, c.host);
        fake_end_connect(&end, "b", PORT);
        fake_env_settle(&fake);
        fake_end_send(&end, openings[i]);
        fake_env_wait(&fake, openings[i].size > 0 ? 0 : 2300);
        assert_int_equal(end.socket, 0);
        assert_int_equal(end.received.size, 0);
    }
    assert_story(&b, "");
    assert_contains(nacre_buf_str(&fake.log), "does not speak Nacre's peer protocol");
    nacre_buf_free(&early);
}

TEST(a_crowd_of_silent_strangers_does_not_keep_a_member_out)
{
    static fake_end crowd[200];
    start(&b);
    for (size_t i = 0; i < NACRE_COUNT(crowd); i++) {
        fake_end_open(&crowd[i], c.host);
        fake_end_connect(&crowd[i], "b", PORT);
    }
    fake_env_settle(&fake);
    assert_int_equal(fake_host_open_sockets(b.host), 128);
    start(&a);
    dial(&a, "b");
    fake_env_wait(&fake, 2300);
    assert_story(&b, "greeted 1 a;");
    assert_int_equal(fake_host_open_sockets(b.host), 2);
}

TEST(a_dial_may_be_freed_by_an_event_and_its_last_messages_leave)
{
    a.frees_dial_when_greeted = true;
    dial_b_from_a();
    assert_story(&a, "greeted 2 b;lost 2;");
    assert_story(&b, "greeted 1 a;hung up 1;");

    a.frees_dial_when_greeted = false;
    dial(&a, "b");
    fake_env_settle(&fake);
    assert_true(send_text(&a, 2, false, "goodbye"));
    nacre_dial_free(a.dial);
    fake_env_settle(&fake);
    assert_contains(nacre_buf_str(&b.story), "1/7 goodbye;");
    assert_int_equal(fake_host_open_sockets(b.host), 0);
}

TEST(links_recover_from_any_run_of_faults)
{
    link_both_ways();
    nacre_random random = nacre_random_seeded(7);
    for (int round = 0; round < 60; round++) {
        for (int step = 0; step < 12; step++) {
            bool from_a = nacre_random_chance(&random, 1, 2);
            member *self = from_a ? &a : &b;
            member *other = from_a ? &b : &a;
            uint64_t fault = nacre_random_below(&random, 6);
            if (fault < 2) {
                fake_net_cut(self->host, other->host, fault == 0);
            } else if (fault < 4) {
                fake_net_cut_dials(self->host, other->host, fault == 2);
            } else if (fault == 4) {
                stop(self);
                start(self);
                dial(self, other->host->name.data);
            }
            send_text(self, other->options.id, fault % 2 == 0, "noise");
            for (uint64_t turns = nacre_random_below(&random, 12); turns > 0; turns--) {
                nacre_loop_finish(fake.env.loop);
            }
            if (nacre_random_chance(&random, 1, 2)) {
                fake_env_wait(&fake, nacre_random_below(&random, 2500));
            }
        }
        cut(false, false);
        fake_net_cut_dials(a.host, b.host, false);
        fake_net_cut_dials(b.host, a.host, false);
        fake_env_wait(&fake, 3000);
        b.story.size = 0;
        assert_true(send_text(&a, 2, false, "main") && send_text(&a, 2, true, "bulk"));
        fake_env_settle(&fake);
        assert_contains(nacre_buf_str(&b.story), "1/7 main;");
        assert_contains(nacre_buf_str(&b.story), "1/7 bulk;");
        assert_int_equal(fake_host_open_sockets(a.host), 4);
    }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(messages_flow_both_ways_however_the_bytes_are_split),
        CASE(a_turns_messages_leave_in_one_write),
        CASE(a_member_without_links_has_no_timer),
        CASE(idle_links_last),
        CASE(the_highest_common_version_is_used),
        CASE(no_common_version_is_refused_by_name_and_logged_once),
        CASE(rotating_the_secret_loses_no_peer_and_no_message),
        CASE(a_link_outlasts_a_secret_proved_too_early_but_not_one_given_up),
        CASE(a_wrong_or_missing_secret_is_refused),
        CASE(announcements_arrive_once_and_two_clusters_part),
        CASE(a_dial_to_oneself_rests),
        CASE(a_copy_of_oneself_is_refused),
        CASE(the_name_is_looked_up_at_each_attempt),
        CASE(a_partition_is_noticed_and_healed_quickly),
        CASE(the_other_sides_connections_take_over),
        CASE(a_restart_behind_a_dead_link_is_a_loss_and_a_greeting),
        CASE(bulk_does_not_hold_up_other_messages_and_queues_are_bounded),
        CASE(a_dead_bulk_connection_is_noticed_once_it_is_used),
        CASE(damage_to_any_byte_closes_that_link_only),
        CASE(a_repeated_frame_passes_only_without_a_secret),
        CASE(a_rejected_message_is_its_connections_last),
        CASE(strangers_get_no_answer),
        CASE(a_crowd_of_silent_strangers_does_not_keep_a_member_out),
        CASE(a_dial_may_be_freed_by_an_event_and_its_last_messages_leave),
        CASE(links_recover_from_any_run_of_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
