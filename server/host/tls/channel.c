/* One connection: what passes between its owner and the socket below. */
#include "host/tls/internal.h"

enum {
    /* A large write is encrypted in parts, so that the shared buffer stays small. */
    SEND_PART_BYTES = 16 * SSL3_RT_MAX_PLAIN_LENGTH
};

static const nacre_net *below_of(const channel *self)
{
    return self->layer->options.below;
}

static bool is_open(const channel *self)
{
    return self->stage == CHANNEL_PLAIN || self->stage == CHANNEL_SECURE;
}

size_t channel_flush(channel *self)
{
    nacre_buf *output = &self->layer->output;
    size_t unsent = below_of(self)->send(below_of(self)->context, self->socket, nacre_buf_str(output));
    output->size = 0;
    return unsent;
}

void channel_destroy(channel *self, bool flush)
{
    if (self->socket != 0) {
        if (flush && self->stage == CHANNEL_SECURE && !self->broken) {
            (void)SSL_shutdown(self->session);
            ERR_clear_error();
            channel_flush(self);
        }
        below_of(self)->close(below_of(self)->context, self->socket, flush);
    }
    handshake_move(self, CHANNEL_CONNECTING);
    nacre_timer_stop(layer_loop(self->layer), &self->timer);
    nacre_slots_remove(&self->layer->channels, self->handle);
    SSL_free(self->session);
    nacre_buf_free(&self->waiting);
    nacre_str_free(self->remote.host);
    nacre_str_free(self->local.host);
    free(self);
}

void channel_end(channel *self, bool flush, nacre_close_cause cause)
{
    nacre_stream *owner = self->owner;
    channel_destroy(self, flush);
    if (owner != NULL) {
        owner->events->closed(owner, cause);
    }
}

static void report_end(nacre_timer *timer)
{
    channel *self = NACRE_OWNER(timer, channel, timer);
    channel_end(self, true, self->broken ? NACRE_CLOSED_INSECURE : NACRE_CLOSED_BY_PEER);
}

/* Timers fire before a turn's output is written, and a request that came with the goodbye is to be answered. */
static void report_end_next_turn(nacre_timer *timer)
{
    timer->fire = report_end;
    nacre_timer_start(layer_loop(NACRE_OWNER(timer, channel, timer)->layer), timer, 0);
}

static void end_input(channel *self, bool broken)
{
    if (broken) {
        handshake_warn(self, tls_explain(self->session).text);
    }
    self->broken = broken;
    self->input_ended = true;
    self->timer.fire = report_end_next_turn;
    nacre_timer_start(layer_loop(self->layer), &self->timer, 0);
}

/* Takes all of `data`, so nothing is left in the session for a reader that then pauses. */
static nacre_str decrypt(channel *self, nacre_str data)
{
    tls_layer *layer = self->layer;
    nacre_buf *decrypted = &layer->decrypted;
    layer->input = data;
    decrypted->size = 0;
    for (size_t size = 0; SSL_read_ex(self->session, nacre_buf_reserve(decrypted, SSL3_RT_MAX_PLAIN_LENGTH),
                                      SSL3_RT_MAX_PLAIN_LENGTH, &size) == 1;) {
        decrypted->size += size;
    }
    int outcome = SSL_get_error(self->session, 0);
    layer->input = (nacre_str){0};
    if (layer->output.size > 0) {
        channel_flush(self);
    }
    if (outcome != SSL_ERROR_WANT_READ) {
        end_input(self, outcome != SSL_ERROR_ZERO_RETURN);
    }
    return nacre_buf_str(decrypted);
}

static void on_received(nacre_stream *stream, nacre_str data)
{
    channel *self = NACRE_OWNER(stream, channel, stream);
    if (!is_open(self)) {
        handshake_receive(self, data);
    } else if (!self->input_ended) {
        nacre_str plain = self->stage == CHANNEL_SECURE ? decrypt(self, data) : data;
        if (plain.size > 0) {
            self->owner->events->received(self->owner, plain);
        }
    }
}

void channel_open(channel *self, channel_stage stage, nacre_str data)
{
    tls_layer *layer = self->layer;
    nacre_socket handle = self->handle;
    handshake_move(self, stage);
    nacre_timer_stop(layer_loop(layer), &self->timer);
    nacre_stream *owner = self->owner;
    if (self->dialled) {
        owner->events->connected(owner);
    } else {
        /* The new owner may close the channel, and then still read the addresses. */
        nacre_accepted accepted = {handle, self->remote, self->local};
        accepted.remote.host = nacre_str_clone(self->remote.host);
        self->local.host = (nacre_str){0};
        owner = layer->options.accepted(layer->options.context, self->role, &accepted);
        nacre_str_free(accepted.remote.host);
        nacre_str_free(accepted.local.host);
    }
    if (nacre_slots_get(&layer->channels, handle) != NULL) {
        self->owner = owner;
        if (data.size > 0) {
            on_received(&self->stream, data);
        }
    }
}

static void on_connected(nacre_stream *stream)
{
    channel *self = NACRE_OWNER(stream, channel, stream);
    if (self->mode == TLS_OFF) {
        channel_open(self, CHANNEL_PLAIN, (nacre_str){0});
    } else {
        handshake_dial(self);
    }
}

static void on_drained(nacre_stream *stream)
{
    channel *self = NACRE_OWNER(stream, channel, stream);
    if (self->owes_drained) {
        self->owes_drained = false;
        self->owner->events->drained(self->owner);
    }
}

static void on_closed(nacre_stream *stream, nacre_close_cause cause)
{
    channel *self = NACRE_OWNER(stream, channel, stream);
    self->socket = 0;
    if (self->stage == CHANNEL_SHAKING) {
        handshake_closed(self, cause);
    } else {
        channel_end(self, false, self->broken ? NACRE_CLOSED_INSECURE : cause);
    }
}

channel *channel_new(tls_layer *layer, nacre_address remote)
{
    static const nacre_stream_events events = {on_connected, on_received, on_drained, on_closed};
    channel *self = NACRE_NEW(channel);
    self->stream.events = &events;
    self->layer = layer;
    self->handle = nacre_slots_add(&layer->channels, self);
    self->remote = (nacre_address){nacre_str_clone(remote.host), remote.port};
    self->stage = CHANNEL_CONNECTING;
    return self;
}

static size_t encrypt_and_send(channel *self, nacre_str data)
{
    size_t unsent = 0;
    do {
        size_t size = NACRE_MIN(data.size, (size_t)SEND_PART_BYTES);
        if (size > 0 && SSL_write(self->session, data.data, (int)size) <= 0) {
            end_input(self, true);
        }
        unsent = channel_flush(self);
        data = nacre_str_slice(data, size, data.size);
    } while (data.size > 0 && !self->broken);
    return unsent;
}

static channel *find(void *context, nacre_socket handle)
{
    return nacre_slots_get(&((const tls_layer *)context)->channels, handle);
}

size_t channel_send(void *context, nacre_socket handle, nacre_str data)
{
    channel *self = find(context, handle);
    if (self == NULL || self->broken) {
        return 0;
    }
    NACRE_ASSERT(is_open(self));
    size_t unsent = self->stage == CHANNEL_SECURE ? encrypt_and_send(self, data)
                                                  : below_of(self)->send(below_of(self)->context, self->socket, data);
    self->owes_drained |= unsent > 0;
    return unsent;
}

void channel_pause(void *context, nacre_socket handle, bool paused)
{
    const channel *self = find(context, handle);
    if (self != NULL && is_open(self)) {
        below_of(self)->pause(below_of(self)->context, self->socket, paused);
    }
}

void channel_close(void *context, nacre_socket handle, bool flush)
{
    channel *self = find(context, handle);
    if (self != NULL) {
        channel_destroy(self, flush && is_open(self));
    }
}
