/* The input is a byte of options, and then frames in a short form: size, type, flags and stream, a byte each, and the
 * payload. Types from 0x80 are not sent, but make the server's owner or the network act. */
#include "echo_server.h"
#include "fuzz.h"

enum {
    FIRST_ACTION = 0x80
};

static void act(echo_server *server, fake_end *client, uint8_t action, nacre_str payload)
{
    switch (action % 6) {
    case 0:
        fake_env_settle(&server->fake);
        break;
    case 1:
        fake_env_wait(&server->fake, server->limits.stall_timeout_ms / 2);
        break;
    case 2:
        fake_end_send(client, payload);
        break;
    case 3:
        if (client->socket != 0) {
            fake_net_pause(client->host, client->socket, payload.size > 0);
        }
        break;
    default:
        if (!server->holds_call) {
            nacre_header header = {payload, payload};
            nacre_http_respond(server->http, server->held, &(nacre_http_response){200, &header, 1, payload});
        } else if (action % 6 == 4) {
            nacre_grpc_send(server->http, server->held, &payload, 1);
        } else {
            nacre_grpc_finish(server->http, server->held, 2, payload);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static echo_server server;
    nacre_str input = nacre_str_at(data, size);
    uint8_t options = fuzz_byte(&input);
    echo_server_open(&server);
    server.limits.head_bytes_max = 600;
    server.limits.body_bytes_max = 100;
    server.limits.message_bytes_max = 100;
    server.limits.unsent_bytes_max = options & 0x40 ? 10 : 2000;
    server.limits.queued_bytes_max = options & 0x80 ? 10 : 5000;
    server.limits.streams_max = 8;
    server.network.window_bytes = 100;
    server.network.piece_bytes_max = options & 0x3f;
    echo_fill(&server, 1500);

    fake_end client;
    echo_connect(&server, &client);
    fake_end_send(&client, NACRE_STR("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"));
    while (input.size > 0) {
        uint8_t payload_bytes = fuzz_byte(&input);
        uint8_t header[9] = {0};
        header[3] = fuzz_byte(&input);
        header[4] = fuzz_byte(&input);
        header[8] = fuzz_byte(&input);
        nacre_str payload = fuzz_take(&input, payload_bytes);
        header[2] = (uint8_t)payload.size;
        if (header[3] >= FIRST_ACTION) {
            act(&server, &client, header[3] - FIRST_ACTION, payload);
        } else {
            fake_end_send(&client, nacre_str_at(header, sizeof header));
            fake_end_send(&client, payload);
        }
    }
    fake_env_settle(&server.fake);
    fake_end_close(&client);
    fake_env_settle(&server.fake);
    echo_server_close(&server);
    return 0;
}
