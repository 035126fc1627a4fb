/* Pushes to 1.x clients over UDP, and their acknowledgements. */
#include <zlib.h>

#include "formats.h"

enum {
    PLAIN_BYTES_MAX = 1023,
    DATAGRAM_BYTES_MAX = 65507,
    HOSTS_MAX = 4096, /* more would not fit however well they compress */
    ACK_BYTES_MAX = 1024,
    GZIP_WINDOW = 15 + 16,
    GZIP_MEMORY_LEVEL = 8,
};

/* False if the result would not fit into a datagram. */
static bool compress_into(nacre_buf *out, nacre_str plain)
{
    z_stream stream = {
        .next_in = (Bytef *)plain.data,
        .avail_in = (uInt)plain.size,
        .next_out = (Bytef *)nacre_buf_reserve(out, DATAGRAM_BYTES_MAX),
        .avail_out = DATAGRAM_BYTES_MAX,
    };
    int status = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    NACRE_ASSERT(status == Z_OK);
    status = deflate(&stream, Z_FINISH);
    out->size = stream.total_out;
    deflateEnd(&stream);
    return status == Z_STREAM_END;
}

/* A list that is too large is not sent; the client gets it at its next poll. */
void nacre_api_send_datagram(void *context, nacre_address to, uint64_t id, const nacre_naming_push *push)
{
    const nacre_net *net = ((nacre_api *)context)->net;
    if (push->view->host_count > HOSTS_MAX) {
        return;
    }
    nacre_buf list = {0};
    nacre_write_service_info(&list, NULL, push, NACRE_LIST_UDP);
    nacre_buf plain = {0};
    nacre_json_object(&plain, NULL);
    nacre_json_text(&plain, "type", "dom");
    nacre_json_str(&plain, "data", nacre_buf_str(&list));
    nacre_json_uint(&plain, "lastRefTime", id);
    nacre_json_end_object(&plain);
    nacre_buf compressed = {0};
    if (plain.size <= PLAIN_BYTES_MAX) {
        net->send_datagram(net->context, to, nacre_buf_str(&plain));
    } else if (compress_into(&compressed, nacre_buf_str(&plain))) {
        net->send_datagram(net->context, to, nacre_buf_str(&compressed));
    }
    nacre_buf_free(&compressed);
    nacre_buf_free(&plain);
    nacre_buf_free(&list);
}

/* Java gives the id as a string, and Node.js as a number. */
void nacre_api_receive_datagram(nacre_api *api, nacre_address from, nacre_str data)
{
    (void)from;
    json_t *ack = data.size <= ACK_BYTES_MAX ? json_loadb(data.data, data.size, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const json_t *field = json_object_get(ack, "lastRefTime");
    uint64_t id = (uint64_t)json_integer_value(field);
    if (json_is_integer(field) || nacre_str_to_u64(nacre_str_of(json_string_value(field)), &id)) {
        nacre_node_acknowledge_datagram(api->node, id);
    }
    json_decref(ack);
}
