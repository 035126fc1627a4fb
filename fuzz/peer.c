/* Two members dial each other, and the input is a byte of options and a script of what befalls them: three bytes a
 * step, for the action, the member and an argument. Bytes and well-formed frames can be slipped into any connection. */
#include <fake_env.h>
#include <nacre/peer.h>

#include "fake_net.h"
#include "fuzz.h"
#include "peer/frame.h"

enum {
    PORT = 9849,
    RECOVERY_MS = 4000,
};

typedef enum action {
    TURNS,
    WAIT,
    SEND,
    ANNOUNCE,
    CUT,
    CUT_DIALS,
    RESTART,
    REDIAL,
    SLIP_BYTES,
    SLIP_FRAME,
    ACTION_COUNT
} action;

typedef struct member {
    fake_host *host;
    struct member *other;
    nacre_peer_options options;
    nacre_peers *peers;
    nacre_dial *dial;
} member;

static fake_env fake;
static fake_net network;

static void on_received(void *context, uint64_t from, uint8_t channel, nacre_str message)
{
    member *self = context;
    NACRE_ASSERT(nacre_peers_find(self->peers, from) != NULL);
    NACRE_ASSERT(self->options.secret.size == 0 || from == self->other->options.id);
    if (channel == 1) {
        nacre_peers_send(self->peers, from, 0, false, &message, 1);
    } else if (channel == 2) {
        nacre_peers_reject(self->peers, "unwanted");
    }
}

static void on_lost(void *context, uint64_t id, bool hung_up)
{
    (void)hung_up;
    NACRE_ASSERT(nacre_peers_find(((member *)context)->peers, id) == NULL);
}

static nacre_stream *on_accept(void *context, const nacre_accepted *accepted)
{
    return nacre_peers_accept(((member *)context)->peers, accepted);
}

static void redial(member *self, const member *to)
{
    nacre_dial_free(self->dial);
    self->dial = nacre_peers_dial(self->peers, (nacre_address){to->host->name, PORT});
}

static void restart(member *self)
{
    static const nacre_peer_events events = {.received = on_received, .lost = on_lost};
    nacre_peers_free(self->peers);
    self->peers = nacre_peers_new(&fake.env, &self->host->net, &self->options, &events, self);
    self->dial = NULL;
    redial(self, self->other);
}

static void slip(action what, uint8_t choice, nacre_str bytes)
{
    fake_socket *socket = network.sockets.items[network.sockets.count - 1 - choice % network.sockets.count];
    if (what == SLIP_BYTES) {
        nacre_buf_add_str(&socket->sent, bytes);
    } else {
        uint8_t kind = fuzz_byte(&bytes);
        nacre_frame_add(&socket->sent, &(frame_seal){0}, kind, 1, &bytes, 1);
    }
    fake_net_wake(&network);
}

static void act(member *self, action what, uint8_t argument)
{
    static const char filler[UINT8_MAX] = "text";
    nacre_str text = nacre_str_at(filler, argument);
    switch (what) {
    case TURNS:
        for (int i = 0; i < argument % 16; i++) {
            nacre_loop_finish(fake.env.loop);
        }
        break;
    case WAIT:
        fake_env_wait(&fake, 10 * (uint64_t)argument);
        break;
    case SEND:
        nacre_peers_send(self->peers, self->other->options.id, argument % 4, argument & 4, &text, 1);
        break;
    case ANNOUNCE:
        nacre_peers_announce(self->peers, argument % 3, text);
        break;
    case CUT:
        fake_net_cut(self->host, self->other->host, argument & 1);
        break;
    case CUT_DIALS:
        fake_net_cut_dials(self->host, self->other->host, argument & 1);
        break;
    case RESTART:
        restart(self);
        break;
    default:
        redial(self, argument & 1 ? self : self->other);
    }
}

static void check_recovery(member members[2])
{
    for (size_t i = 0; i < 2; i++) {
        act(&members[i], CUT, 0);
        act(&members[i], CUT_DIALS, 0);
        act(&members[i], ANNOUNCE, 0);
    }
    fake_env_wait(&fake, RECOVERY_MS);
    for (size_t i = 0; i < 2; i++) {
        const nacre_dial_state *dialled = nacre_dial_inspect(members[i].dial);
        NACRE_ASSERT(dialled->self || nacre_peers_find(members[i].peers, dialled->id) != NULL);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nacre_str input = nacre_str_at(data, size);
    uint8_t options = fuzz_byte(&input);
    fake_env_open(&fake, 1);
    fake_net_open(&network, fake.env.loop, 1);
    network.piece_bytes_max = options >> 1;
    network.window_bytes = 64;
    member members[2] = {{.host = fake_net_host(&network, "a")}, {.host = fake_net_host(&network, "b")}};
    for (size_t i = 0; i < 2; i++) {
        member *self = &members[i];
        self->other = &members[1 - i];
        self->options = nacre_peer_defaults();
        self->options.id = i + 1;
        self->options.secret = nacre_str_of(options & 1 ? "secret" : "");
        self->options.message_bytes_max = 200;
        self->options.queue_bytes_max = 300;
        fake_host_listen(self->host, PORT, on_accept, self);
        restart(self);
    }

    bool tampered = false;
    while (input.size > 0) {
        action what = fuzz_byte(&input) % ACTION_COUNT;
        uint8_t choice = fuzz_byte(&input);
        uint8_t argument = fuzz_byte(&input);
        if (what >= SLIP_BYTES) {
            slip(what, choice, fuzz_take(&input, argument));
            tampered = true;
        } else {
            act(&members[choice % 2], what, argument);
        }
    }
    if (tampered) {
        fake_env_settle(&fake);
    } else {
        check_recovery(members);
    }

    for (size_t i = 0; i < 2; i++) {
        nacre_peers_free(members[i].peers);
        NACRE_ASSERT(fake_host_open_sockets(members[i].host) == 0);
    }
    fake_net_close(&network);
    fake_env_close(&fake);
    return 0;
}
