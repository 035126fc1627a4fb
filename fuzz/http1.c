/* The input is what a client sends. It must be served alike whether it arrives whole or in pieces. */
#include "echo_server.h"
#include "fuzz.h"

enum {
    HELD_REQUESTS_MAX = 4
};

/* Returns the answers, up to a refusal: where a request has two flaws, the pieces decide which is named. */
static nacre_str converse(nacre_str input, size_t piece_bytes_max)
{
    static echo_server server;
    echo_server_open(&server);
    server.limits.body_bytes_max = 200;
    server.limits.unsent_bytes_max = 500;
    server.network.window_bytes = 100;
    echo_fill(&server, 1000);

    fake_end client;
    echo_connect(&server, &client);
    server.network.piece_bytes_max = piece_bytes_max;
    fake_end_send(&client, input);
    for (int i = 0; i < HELD_REQUESTS_MAX; i++) {
        fake_env_settle(&server.fake);
        nacre_http_respond(server.http, server.held, &(nacre_http_response){.status = 204});
    }
    fake_env_wait(&server.fake, server.limits.idle_timeout_ms);

    nacre_str answers;
    nacre_str refusal;
    nacre_str_cut(nacre_buf_str(&client.received), NACRE_STR("HTTP/1.1 4"), &answers, &refusal);
    answers = nacre_str_clone(answers);
    fake_end_close(&client);
    echo_server_close(&server);
    return answers;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nacre_str input = nacre_str_at(data, size);
    if (nacre_str_starts_with(input, NACRE_STR("PRI "))) {
        return 0;
    }
    nacre_str whole = converse(input, 0);
    nacre_str pieces = converse(input, 1 + size % 40);
    NACRE_ASSERT(nacre_str_equal(whole, pieces));
    nacre_str_free(whole);
    nacre_str_free(pieces);
    return 0;
}
