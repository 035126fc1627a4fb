/* The input is a script for a peer that has passed the handshake, and may say anything: Raft's messages, the cluster's,
 * Distro's and the node's. Requests from clients in between give the member something to ask and to show. */
#include <nacre/cluster/observer.h>
#include <nacre/peer.h>

#include "cluster.pb-c.h"
#include "fuzz.h"
#include "items.h"
#include "mutator.h"
#include "node.pb-c.h"
#include "raft/src/codec.h"
#include "site.h"

enum {
    PEER_ID = 2,
    WAIT_MS_MAX = 10 * 1000,
    CHANNEL_RAFT = 0,
    CHANNEL_INQUIRY = 1,
    CHANNEL_CLUSTER = 255,
};

typedef struct stage {
    site server;
    script text;
    nacre_peers *links;
    uint64_t member_id;
    nacre_raft_state raft;
    Nacre__Node__Inquiry question; /* the member's last, without its body */
    item_list items;
} stage;

static void note_raft(stage *self, nacre_str packet)
{
    raft_decoded decoded;
    NACRE_ASSERT(nacre_raft_decode(packet, &decoded) == NACRE_OK);
    const raft_message *message = decoded.message;
    if (message->type == NACRE_RAFT_READ) {
        script_set(&self->text, "reader", message->boot);
    } else if (message->type == NACRE_RAFT_CHUNK) {
        script_set(&self->text, "offset", message->offset + message->data.len);
    }
    nacre_raft_decoded_free(&decoded);
}

/* Whatever it was told, what the member says is well-formed. */
static void on_received(void *context, uint64_t from, uint8_t channel, nacre_str message)
{
    (void)from;
    stage *self = context;
    const uint8_t *bytes = (const uint8_t *)message.data;
    if (channel == CHANNEL_RAFT) {
        note_raft(self, message);
    } else if (channel == CHANNEL_INQUIRY) {
        Nacre__Node__Inquiry *inquiry = nacre__node__inquiry__unpack(NULL, message.size, bytes);
        NACRE_ASSERT(inquiry != NULL);
        if (!inquiry->is_answer) {
            self->question.boot_id = inquiry->boot_id;
            self->question.number = inquiry->number;
        }
        nacre__node__inquiry__free_unpacked(inquiry, NULL);
    } else if (channel == CHANNEL_CLUSTER) {
        Nacre__Cluster__Message *told = nacre__cluster__message__unpack(NULL, message.size, bytes);
        NACRE_ASSERT(told != NULL);
        if (told->kind_case == NACRE__CLUSTER__MESSAGE__KIND_FORWARD) {
            script_set(&self->text, "handle", told->forward->handle);
            script_set(&self->text, "attempt", told->forward->attempt);
        }
        nacre__cluster__message__free_unpacked(told, NULL);
    }
}

static nacre_stream *accept_member(void *context, const nacre_accepted *accepted)
{
    return nacre_peers_accept(((stage *)context)->links, accepted);
}

static void send_bytes(stage *self, uint8_t channel, nacre_str message)
{
    nacre_peers_send(self->links, self->member_id, channel, false, &message, 1);
}

static void send_message(stage *self, uint8_t channel, const ProtobufCMessage *message)
{
    nacre_buf packed = {0};
    char *room = nacre_buf_reserve(&packed, protobuf_c_message_get_packed_size(message));
    packed.size = protobuf_c_message_pack(message, (uint8_t *)room);
    send_bytes(self, channel, script_keep(&self->text, &packed));
}

static ProtobufCBinaryData field_of(nacre_str text)
{
    return (ProtobufCBinaryData){text.size, (uint8_t *)text.data};
}

static void send_raft(stage *self, nacre_str line)
{
    nacre_str packet = script_bytes(&self->text, line);
    nacre_buf description = {0};
    nacre_raft_summary summary;
    nacre_raft_describe(packet, &description);
    NACRE_ASSERT(description.size > 0 && (!nacre_raft_peek(packet, &summary) || summary.term > 0));
    nacre_buf_free(&description);
    send_bytes(self, CHANNEL_RAFT, packet);
}

/* `chunk FROM TO MESSAGE`: the message gets those bytes of the items' snapshot, and its checksum. */
static void send_chunk(stage *self, nacre_str line)
{
    uint64_t from = script_number(&self->text, &line);
    uint64_t to = script_number(&self->text, &line);
    nacre_str packed = script_bytes(&self->text, line);
    raft_message *chunk = nacre__raft__message__unpack(NULL, packed.size, (const uint8_t *)packed.data);
    if (chunk != NULL) {
        nacre_str snapshot = items_as_snapshot(&self->items, &self->text);
        nacre_str data = fuzz_take(&snapshot, to);
        fuzz_take(&data, from);
        raft_message filled = *chunk;
        filled.data = field_of(data);
        filled.checksum = nacre_raft_chunk_checksum(&filled);
        send_message(self, CHANNEL_RAFT, &filled.base);
        nacre__raft__message__free_unpacked(chunk, NULL);
    }
}

/* `command MACHINE PAYLOAD`: as the leader, appends and commits an entry. */
static void send_command(stage *self, nacre_str line)
{
    nacre_str payload = items_command(&self->text, line);
    raft_wire_entry entry = NACRE__RAFT__ENTRY__INIT;
    raft_wire_entry *entries[] = {&entry};
    raft_message append = message_of(NACRE_RAFT_APPEND, self->raft.term);
    entry.term = append.log_term = append.term;
    entry.payload = field_of(payload);
    append.index = self->raft.last_index;
    append.commit = append.index + 1;
    append.entries = entries;
    append.n_entries = 1;
    send_message(self, CHANNEL_RAFT, &append.base);
}

static void send_answer(stage *self, nacre_str line)
{
    Nacre__Node__Inquiry answer = self->question;
    answer.is_answer = true;
    answer.body = field_of(script_bytes(&self->text, line));
    send_message(self, CHANNEL_INQUIRY, &answer.base);
}

static void send_hello(stage *self, nacre_str line)
{
    uint64_t cluster_id = script_number(&self->text, &line);
    nacre_str presence = script_bytes(&self->text, line);
    nacre_peers_announce(self->links, cluster_id, fuzz_take(&presence, NACRE_PEER_HELLO_BYTES_MAX));
}

static void send_on_channel(stage *self, nacre_str line)
{
    uint8_t channel = (uint8_t)script_number(&self->text, &line);
    send_bytes(self, channel, script_bytes(&self->text, line));
}

static void campaign(stage *self, nacre_str line)
{
    (void)line;
    nacre_cluster_campaign(nacre_node_cluster(self->server.node));
}

static void crash(stage *self, nacre_str line)
{
    (void)line;
    site_kill(&self->server);
    site_start(&self->server);
}

static void look_at_member(stage *self)
{
    nacre_cluster *cluster = nacre_node_cluster(self->server.node);
    const nacre_raft *raft = nacre_cluster_raft(cluster);
    self->member_id = nacre_cluster_inspect(cluster).self;
    self->raft = raft != NULL ? nacre_raft_inspect(raft) : (nacre_raft_state){0};
    script_set(&self->text, "self", self->member_id);
    script_set(&self->text, "boot", nacre_cluster_inspect(cluster).boot_id);
    script_set(&self->text, "term", self->raft.term);
    script_set(&self->text, "last", self->raft.last_index);
    script_set(&self->text, "stamp", nacre_loop_wall_ms(self->server.fake.env.loop) << 16);
}

static void run(stage *self, nacre_str verb, nacre_str line)
{
    static const struct {
        const char *verb;
        void (*run)(stage *self, nacre_str line);
    } steps[] = {
        {"hello", send_hello},   {"raft", send_raft},       {"chunk", send_chunk},  {"command", send_command},
        {"answer", send_answer}, {"send", send_on_channel}, {"campaign", campaign}, {"crash", crash},
    };
    look_at_member(self);
    for (size_t i = 0; i < NACRE_COUNT(steps); i++) {
        if (nacre_str_is(verb, steps[i].verb)) {
            steps[i].run(self, line);
            fake_env_settle(&self->server.fake);
            clients_receive(&self->server.users);
            return;
        }
    }
    if (!items_step(&self->items, &self->text, verb, line)) {
        site_step(&self->server, &self->text, verb, line);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const nacre_peer_events events = {.received = on_received};
    static const nacre_address seeds[] = {{NACRE_STR_INIT(SERVER_HOST), SERVER_PORT},
                                          {NACRE_STR_INIT("n2"), SERVER_PORT}};
    static stage self;
    self = (stage){.text = script_open(data, size), .question = NACRE__NODE__INQUIRY__INIT};
    site *server = &self.server;
    site_open(server);
    server->wait_left_ms = WAIT_MS_MAX;
    nacre_cluster_options *cluster = &server->options.cluster;
    cluster->seeds = seeds;
    cluster->seed_count = NACRE_COUNT(seeds);
    cluster->limits.checkpoint_interval_ms = 50;
    cluster->raft.log_retained_bytes = 1;
    cluster->raft.chunk_bytes_max = 200;

    fake_host *host = fake_net_host(&server->network, "n2");
    nacre_peer_options options = nacre_peer_defaults();
    options.id = PEER_ID;
    self.links = nacre_peers_new(&server->fake.env, &host->net, &options, &events, &self);
    fake_host_listen(host, (uint16_t)(SERVER_PORT + cluster->peer_port_offset), accept_member, &self);
    NACRE_ASSERT(site_start(server));

    for (nacre_str verb, line; server->node != NULL && script_next(&self.text, &verb, &line);) {
        run(&self, verb, line);
    }
    nacre_peers_free(self.links);
    site_close(server);
    free(self.items.items);
    script_close(&self.text);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    return mutate_script(data, size, size_max, seed, false);
}
