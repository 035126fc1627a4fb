/* UDP, for pushes to 1.x clients and their acknowledgements. */
#include "host/net/internal.h"

static void lend_buffer(uv_handle_t *handle, size_t suggested_size, uv_buf_t *buffer)
{
    (void)suggested_size;
    network *self = handle->data;
    *buffer = uv_buf_init(self->read_buffer, READ_BUFFER_BYTES);
}

static void receive(uv_udp_t *handle, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *from, unsigned flags)
{
    (void)flags;
    network *self = handle->data;
    if (size <= 0) {
        return;
    }
    host_advance(self->host);
    nacre_address_text text;
    self->options.datagram(self->options.context, ip_describe((const ip_address *)(const void *)from, &text),
                           nacre_str_at(buffer->base, (size_t)size));
}

/* NULL if the server is bound to one address of the other family, or the socket cannot be opened now. */
static uv_udp_t *open_socket(network *self, sa_family_t family)
{
    ip_address source = ip_with_port(self->options.datagram_source, 0);
    if (ip_is_wildcard(&source)) {
        source = (ip_address){.v6 = {.sin6_family = family}};
    }
    if (source.any.sa_family != family) {
        return NULL;
    }
    uv_udp_t *handle = NACRE_NEW(uv_udp_t);
    uv_udp_init(&self->host->uv, handle);
    handle->data = self;
    if (uv_udp_bind(handle, &source.any, 0) != 0 || uv_udp_recv_start(handle, lend_buffer, receive) != 0) {
        uv_close((uv_handle_t *)handle, network_free_handle);
        return NULL;
    }
    return handle;
}

void datagram_send(void *context, nacre_address address, nacre_str data)
{
    network *self = context;
    ip_address target;
    if (!ip_parse(address, &target)) {
        return;
    }
    uv_udp_t **handle = &self->datagram_sockets[target.any.sa_family == AF_INET6];
    if (*handle == NULL) {
        *handle = open_socket(self, target.any.sa_family);
    }
    if (*handle != NULL) {
        (void)uv_udp_try_send(*handle, &(uv_buf_t){(char *)data.data, data.size}, 1, &target.any);
    }
}

void datagram_close(network *self)
{
    for (size_t i = 0; i < NACRE_COUNT(self->datagram_sockets); i++) {
        if (self->datagram_sockets[i] != NULL) {
            uv_close((uv_handle_t *)self->datagram_sockets[i], network_free_handle);
        }
    }
}
