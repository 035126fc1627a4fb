#include "link.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include <nacre/memory.h>

#include "fields.h"

enum {
    PING_TICKS = NACRE_TICKS_PER_SILENCE / 4,
    CONNECT_SLOW_TICKS = NACRE_TICKS_PER_SILENCE / 2,
    CONNECT_TICKS_MAX = NACRE_TICKS_PER_SILENCE * 8,
    /* An idle bulk link is pinged and judged this many times more slowly. */
    IDLE_BULK_SLOWDOWN = 10,
    BUFFER_BYTES_KEPT = 64 * 1024,
    REFUSAL_LOG_INTERVAL_MS = 10000,
};

static void wake(peer_link *link)
{
    nacre_task_defer(link->peers->env->loop, &link->task);
}

void nacre_peer_link_end(peer_link *link)
{
    link->ended = true;
    wake(link);
}

void nacre_peer_link_fail(peer_link *link, nacre_status status, const char *format, ...)
{
    if (!link->ended) {
        va_list arguments;
        va_start(arguments, format);
        /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): wrongly reported when several files are checked */
        vsnprintf(link->error.message, sizeof link->error.message, format, arguments);
        va_end(arguments);
        link->error.status = status;
        nacre_peer_link_end(link);
    }
}

void nacre_peer_link_send(peer_link *link, frame_kind kind, uint8_t channel, const nacre_str *parts, size_t count)
{
    NACRE_ASSERT(link->stage != LINK_CONNECTING && !link->ended);
    nacre_frame_add(&link->output, &link->sending, kind, channel, parts, count);
    link->quiet_ticks = 0;
    link->owes_answer = false;
    if (kind == FRAME_MESSAGE) {
        link->carried_messages = true;
        link->unanswered_ticks = NACRE_MAX(link->unanswered_ticks, 1U);
    }
    wake(link);
}

static void empty(nacre_buf *buf)
{
    buf->size = 0;
    if (buf->capacity > BUFFER_BYTES_KEPT) {
        nacre_buf_free(buf);
    }
}

void nacre_peer_link_free(peer_link *link, bool flush)
{
    nacre_peers *peers = link->peers;
    if (link->socket != 0) {
        peers->net->close(peers->net->context, link->socket, flush && link->stage != LINK_CONNECTING);
    }
    nacre_task_cancel(peers->env->loop, &link->task);
    nacre_list_remove(&peers->links, &link->in_peers);
    nacre_str_free(link->address);
    nacre_str_free(link->secret);
    nacre_buf_free(&link->openings);
    nacre_buf_free(&link->input);
    nacre_buf_free(&link->output);
    free(link);
}

/* A dial logs its own failures. Those who are refused here keep trying, so they get a line now and then. */
static void log_refusal(const peer_link *link)
{
    nacre_peers *peers = link->peers;
    uint64_t now_ms = nacre_loop_now_ms(peers->env->loop);
    bool refused = link->error.status != NACRE_OK && link->error.status != NACRE_UNAVAILABLE;
    if (refused && now_ms >= peers->next_refusal_log_ms) {
        peers->next_refusal_log_ms = now_ms + REFUSAL_LOG_INTERVAL_MS;
        nacre_log(peers->env, NACRE_WARN, "closed the peer connection %s %s: %s", link->dialled ? "to" : "from",
                  link->address.data, link->error.message);
    }
}

static void settle(nacre_task *task)
{
    peer_link *link = NACRE_OWNER(task, peer_link, task);
    nacre_peers *peers = link->peers;
    if (link->output.size > 0 && link->socket != 0) {
        link->unsent_bytes = peers->net->send(peers->net->context, link->socket, nacre_buf_str(&link->output));
        empty(&link->output);
    }
    if (link->ended) {
        if (link->dial == NULL || link->bulk) {
            log_refusal(link);
        }
        if (link->dial != NULL) {
            nacre_dial_ended(link);
        }
        if (link->peer != NULL) {
            nacre_peers_detach(link);
        }
        nacre_peer_link_free(link, link->error.status != NACRE_UNAVAILABLE);
    } else if (link->owes_writable && link->unsent_bytes == 0) {
        link->owes_writable = false;
        if (peers->events->writable != NULL) {
            peers->events->writable(peers->context, link->peer->shown.id);
        }
    }
}

static void tick_while_up(peer_link *link)
{
    link->quiet_ticks++;
    link->unanswered_ticks += link->unanswered_ticks > 0;
    unsigned slowdown = link->bulk ? IDLE_BULK_SLOWDOWN : 1;
    if (link->silent_ticks > NACRE_TICKS_PER_SILENCE * slowdown ||
        link->unanswered_ticks > NACRE_TICKS_PER_SILENCE + 1) {
        NACRE_MARK("peer.link.silent");
        nacre_peer_link_fail(link, NACRE_UNAVAILABLE, "it has been silent for %" PRIu64 " ms",
                             link->peers->options.silence_ms);
    } else if (link->retired_ticks > 0 && link->retired_ticks++ > NACRE_TICKS_PER_SILENCE) {
        nacre_peer_link_end(link);
    } else if (link->quiet_ticks >= PING_TICKS * (link->owes_answer ? 1 : slowdown) && link->unsent_bytes == 0) {
        nacre_peer_link_send(link, FRAME_PING, 0, NULL, 0);
    }
}

void nacre_peer_link_tick(peer_link *link)
{
    if (link->ended) {
        return;
    }
    link->silent_ticks++;
    if (link->stage == LINK_UP) {
        tick_while_up(link);
    } else if (link->stage != LINK_CONNECTING) {
        if (link->silent_ticks > NACRE_TICKS_PER_SILENCE) {
            NACRE_MARK("peer.handshake.timed_out");
            nacre_peer_link_fail(link, NACRE_UNAVAILABLE, "it takes the connection but does not answer");
        }
    } else if (link->silent_ticks > CONNECT_TICKS_MAX) {
        nacre_peer_link_end(link);
    } else if (link->silent_ticks == CONNECT_SLOW_TICKS && !link->bulk) {
        nacre_dial_slow(link);
    }
}

static void fail_on_frame(peer_link *link, const char *flaw)
{
    if (link->stage == LINK_AWAITS_OPENING) {
        nacre_peer_link_fail(link, NACRE_CORRUPT,
                             "it does not speak Nacre's peer protocol; check the address and the port");
    } else {
        nacre_peer_link_fail(link, NACRE_CORRUPT, "it sent a frame that is %s", flaw);
    }
}

/* How many bytes the frame at the start of `bytes` needs, as far as they tell. Ends the link on a bad header. */
static size_t measure(peer_link *link, nacre_str bytes, frame_header *header)
{
    if (bytes.size < NACRE_FRAME_HEADER_BYTES) {
        return NACRE_FRAME_HEADER_BYTES;
    }
    size_t payload_bytes_max = 0;
    if (!nacre_frame_read_header(bytes, header)) {
        fail_on_frame(link, "damaged");
    } else if (!nacre_handshake_expects(link, header->kind, &payload_bytes_max)) {
        fail_on_frame(link, "out of place");
    } else if (header->payload_bytes > payload_bytes_max) {
        fail_on_frame(link, "too large");
    }
    return link->ended ? SIZE_MAX : NACRE_FRAME_HEADER_BYTES + header->payload_bytes;
}

static void receive_frame(peer_link *link, frame_header header, nacre_str frame)
{
    nacre_peers *peers = link->peers;
    nacre_str payload = nacre_str_slice(frame, NACRE_FRAME_HEADER_BYTES, frame.size);
    if (!nacre_frame_verify(&link->receiving, frame)) {
        fail_on_frame(link, "damaged");
    } else if (header.kind == FRAME_MESSAGE) {
        link->carried_messages = true;
        link->owes_answer = true;
        peers->receiving = link;
        peers->events->received(peers->context, link->peer->shown.id, header.channel, payload);
        peers->receiving = NULL;
    } else if (header.kind != FRAME_PING) {
        link->silent_ticks = 0;
        nacre_handshake_receive(link, header.kind, payload);
    }
}

/* Takes what belongs to one frame off the start of `data`, and returns its size. */
static size_t receive_part(peer_link *link, nacre_str data)
{
    frame_header header = {0};
    if (link->input.size == 0) {
        size_t size = measure(link, data, &header);
        if (size <= data.size) {
            receive_frame(link, header, nacre_str_slice(data, 0, size));
            return size;
        }
        if (link->ended) {
            return 0;
        }
    }
    size_t missing = measure(link, nacre_buf_str(&link->input), &header) - link->input.size;
    size_t taken = NACRE_MIN(missing, data.size);
    nacre_buf_add(&link->input, data.data, taken);
    link->owes_answer = true;
    if (measure(link, nacre_buf_str(&link->input), &header) == link->input.size) {
        receive_frame(link, header, nacre_buf_str(&link->input));
        empty(&link->input);
    }
    return taken;
}

static void on_received(nacre_stream *stream, nacre_str data)
{
    peer_link *link = NACRE_OWNER(stream, peer_link, stream);
    if (link->peer != NULL) {
        link->silent_ticks = 0;
        link->unanswered_ticks = 0;
        link->peer->shown.heard_ms = nacre_loop_now_ms(link->peers->env->loop);
    }
    while (data.size > 0 && !link->ended) {
        data = nacre_str_slice(data, receive_part(link, data), data.size);
    }
}

static void on_connected(nacre_stream *stream)
{
    peer_link *link = NACRE_OWNER(stream, peer_link, stream);
    if (!link->ended) {
        link->stage = LINK_AWAITS_OPENING;
        link->silent_ticks = 0;
        nacre_dial_connected(link);
        nacre_handshake_send_opening(link);
    }
}

static void on_drained(nacre_stream *stream)
{
    peer_link *link = NACRE_OWNER(stream, peer_link, stream);
    link->unsent_bytes = 0;
    wake(link);
}

static void on_closed(nacre_stream *stream, nacre_close_cause cause)
{
    static const char *const reasons[] = {
        [NACRE_CLOSED_BY_PEER] = "it closed the connection",
        [NACRE_CLOSED_REFUSED] = "the connection was refused; is the member running?",
        [NACRE_CLOSED_UNRESOLVED] = "the name has no address",
        [NACRE_CLOSED_FAILED] = "the connection failed",
        [NACRE_CLOSED_INSECURE] = "the TLS handshake failed; the logs of both members say why",
    };
    peer_link *link = NACRE_OWNER(stream, peer_link, stream);
    link->socket = 0;
    link->hung_up = !link->ended;
    nacre_peer_link_fail(link, NACRE_UNAVAILABLE, "%s", reasons[cause]);
}

static peer_link *new_link(nacre_peers *peers, nacre_address address)
{
    static const nacre_stream_events events = {on_connected, on_received, on_drained, on_closed};
    peer_link *link = NACRE_NEW(peer_link);
    link->stream.events = &events;
    link->peers = peers;
    link->task = (nacre_task){.run = settle, .urgent = true};

    nacre_buf text = {0};
    nacre_field_add_address(&text, address);
    link->address = nacre_str_clone(nacre_buf_str(&text));
    nacre_buf_free(&text);

    nacre_list_append(&peers->links, &link->in_peers);
    nacre_peers_start_ticks(peers);
    return link;
}

peer_link *nacre_peer_link_connect(nacre_peers *peers, nacre_dial *dial, nacre_address address, bool bulk)
{
    peer_link *link = new_link(peers, address);
    link->dialled = true;
    link->dial = dial;
    link->bulk = bulk;
    link->socket = peers->net->connect(peers->net->context, address, NACRE_FOR_PEER, &link->stream);
    return link;
}

peer_link *nacre_peer_link_accept(nacre_peers *peers, const nacre_accepted *accepted)
{
    peer_link *link = new_link(peers, accepted->remote);
    link->stage = LINK_AWAITS_OPENING;
    link->socket = accepted->socket;
    return link;
}
