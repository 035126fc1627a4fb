/* Asking other members on behalf of a request. */
#include "core.h"
#include "node.pb-c.h"

/* A larger message takes the bulk connection, out of the heartbeats' way. */
enum {
    QUICK_BYTES_MAX = 16 * 1024
};

typedef struct nacre_inquiry {
    uint64_t number;
    NACRE_ARRAY(nacre_member_id) awaited;
    NACRE_ARRAY(nacre_answer) answers;
} inquiry;

static bool send_inquiry(nacre_node *node, nacre_member_id to, const Nacre__Node__Inquiry *message)
{
    nacre_bytes *packed = nacre_wire_pack(&message->base);
    bool bulk = message->body.len > QUICK_BYTES_MAX;
    bool sent = nacre_cluster_send(node->cluster, to, NACRE_CHANNEL_INQUIRY, bulk, nacre_bytes_str(packed));
    nacre_bytes_unref(packed);
    return sent;
}

static void free_inquiry(inquiry *asked)
{
    for (size_t i = 0; i < asked->answers.count; i++) {
        nacre_str_free(asked->answers.items[i].body);
    }
    free(asked->answers.items);
    free(asked->awaited.items);
    free(asked);
}

static inquiry *take_inquiry(nacre_waiting *row)
{
    inquiry *asked = row->inquiry;
    row->inquiry = NULL;
    nacre_slots_remove(&row->node->requests.inquiries, asked->number);
    return asked;
}

void nacre_inquiry_drop(nacre_waiting *row)
{
    if (row->inquiry != NULL) {
        free_inquiry(take_inquiry(row));
    }
}

void nacre_inquiry_finish(nacre_waiting *row)
{
    inquiry *asked = take_inquiry(row);
    nacre_timer_stop(row->node->loop, &row->deadline);
    row->request->operation->answered(row->node, row->request, asked->answers.items, asked->answers.count);
    free_inquiry(asked);
}

void nacre_request_ask(nacre_node *node, nacre_request *request, nacre_member_id member, uint8_t channel,
                       nacre_str question, uint64_t timeout_ms)
{
    nacre_waiting *row = nacre_slots_get(&node->requests.waiting, nacre_request_hold(node, request, timeout_ms));
    NACRE_ASSERT(row->inquiry == NULL);
    inquiry *asked = NACRE_NEW(inquiry);
    asked->number = nacre_slots_add(&node->requests.inquiries, row);
    row->inquiry = asked;

    nacre_cluster_state cluster = nacre_cluster_inspect(node->cluster);
    for (size_t i = 0; i < cluster.member_count; i++) {
        const nacre_member *other = &cluster.members[i];
        if (!other->self && other->linked && (member == 0 || member == other->id)) {
            NACRE_APPEND(&asked->awaited, other->id);
        }
    }
    Nacre__Node__Inquiry message = NACRE__NODE__INQUIRY__INIT;
    message.boot_id = cluster.boot_id;
    message.number = asked->number;
    message.channel = channel;
    message.body = nacre_to_wire(question);
    for (size_t i = asked->awaited.count; i-- > 0;) {
        if (!send_inquiry(node, asked->awaited.items[i], &message)) {
            asked->awaited.items[i] = asked->awaited.items[--asked->awaited.count];
        }
    }

    if (member == 0 || member == cluster.self) {
        nacre_buf own = {0};
        nacre_node_part_on(channel)->answer(node, cluster.self, question, &own);
        NACRE_APPEND(&asked->answers, (nacre_answer){cluster.self, nacre_buf_str(&own)});
    }
    if (asked->awaited.count == 0) {
        nacre_inquiry_finish(row);
    }
}

static void answer_question(nacre_node *node, nacre_member_id from, Nacre__Node__Inquiry message)
{
    const nacre_part *part = nacre_node_part_on(message.channel);
    if (part == NULL || part->answer == NULL) {
        return; /* asked by a later version, which goes on without this member's answer */
    }
    nacre_buf answer = {0};
    part->answer(node, from, nacre_from_wire(message.body), &answer);
    message.is_answer = true;
    message.body = nacre_to_wire(nacre_buf_str(&answer));
    send_inquiry(node, from, &message);
    nacre_buf_free(&answer);
}

static void take_answer(nacre_node *node, nacre_member_id from, const Nacre__Node__Inquiry *message)
{
    nacre_waiting *row = nacre_slots_get(&node->requests.inquiries, message->number);
    if (row == NULL || message->boot_id != nacre_cluster_inspect(node->cluster).boot_id) {
        return;
    }
    inquiry *asked = row->inquiry;
    for (size_t i = 0; i < asked->awaited.count; i++) {
        if (asked->awaited.items[i] == from) {
            asked->awaited.items[i] = asked->awaited.items[--asked->awaited.count];
            NACRE_APPEND(&asked->answers, (nacre_answer){from, nacre_str_clone(nacre_from_wire(message->body))});
            break;
        }
    }
    if (asked->awaited.count == 0) {
        nacre_inquiry_finish(row);
    }
}

void nacre_inquiry_receive(nacre_node *node, nacre_member_id from, nacre_str message)
{
    Nacre__Node__Inquiry *unpacked = nacre_wire_unpack(&nacre__node__inquiry__descriptor, message);
    if (unpacked == NULL) {
        return;
    }
    if (unpacked->is_answer) {
        take_answer(node, from, unpacked);
    } else {
        answer_question(node, from, *unpacked);
    }
    nacre_wire_free(unpacked);
}
