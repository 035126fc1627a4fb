/* The input is what a client sends; or, if it starts as a response, what answers a health probe. It must be taken alike
 * whether it arrives whole or in pieces. */
#include <nacre/probe.h>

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

static void on_probed(void *context, nacre_probe_result result)
{
    *(nacre_probe_result *)context = result;
}

static nacre_probe_result probe(nacre_str answer, size_t piece_bytes_max)
{
    static fake_env fake;
    static fake_net network;
    fake_env_open(&fake, 1);
    fake_net_open(&network, fake.env.loop, 1);
    network.piece_bytes_max = piece_bytes_max;
    fake_end instance;
    fake_end_open(&instance, fake_net_host(&network, "instance"));
    fake_host_listen(instance.host, ECHO_PORT, fake_end_accept, &instance);

    nacre_probe_request request = {
        .address = {instance.host->name, ECHO_PORT}, .connect_timeout_ms = 1, .http = true, .answer_timeout_ms = 1};
    nacre_probe_result result = {0};
    nacre_probe_start(&fake.env, &fake_net_host(&network, "server")->net, &request, on_probed, &result);
    fake_env_settle(&fake);
    fake_end_send(&instance, answer);
    fake_env_wait(&fake, request.answer_timeout_ms);
    fake_end_close(&instance);
    fake_net_close(&network);
    fake_env_close(&fake);
    return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    nacre_str input = nacre_str_at(data, size);
    if (nacre_str_starts_with(input, NACRE_STR("PRI "))) {
        return 0;
    }
    if (nacre_str_starts_with(input, NACRE_STR("HTTP/"))) {
        nacre_probe_result whole = probe(input, 0);
        nacre_probe_result pieces = probe(input, 1 + size % 40);
        NACRE_ASSERT(whole.outcome == pieces.outcome && whole.status == pieces.status);
        return 0;
    }
    nacre_str whole = converse(input, 0);
    nacre_str pieces = converse(input, 1 + size % 40);
    NACRE_ASSERT(nacre_str_equal(whole, pieces));
    nacre_str_free(whole);
    nacre_str_free(pieces);
    return 0;
}
