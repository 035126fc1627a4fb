/* The input is a script of requests, as for the target `node`. Here they are only decoded: forms, multipart bodies,
 * long-poll records, envelopes and JSON. The linker turns nacre_node_submit() into the check below, so no state is
 * kept, and a request takes microseconds. */
#include "api/src/core.h"
#include "fuzz.h"
#include "mutator.h"
#include "site.h"

void __wrap_nacre_node_submit(nacre_node *node, nacre_request *submitted);

static nacre_api_connection connection;

static void assert_same_params(const nacre_call *call, const nacre_call *again)
{
    NACRE_ASSERT(again->refusal == NACRE_OK && again->param_count == call->param_count);
    for (size_t i = 0; i < call->param_count; i++) {
        NACRE_ASSERT(nacre_utf8_valid(call->params[i].name) && nacre_utf8_valid(call->params[i].value));
        NACRE_ASSERT(nacre_str_equal(again->params[i].name, call->params[i].name));
        NACRE_ASSERT(nacre_str_equal(again->params[i].value, call->params[i].value));
    }
}

/* However they came, the parameters read the same from a form that is written from them. */
static void check_params(const nacre_call *call)
{
    nacre_buf form = {0};
    for (size_t i = 0; i < call->param_count; i++) {
        nacre_url_encode(&form, call->params[i].name);
        nacre_buf_add_char(&form, '=');
        nacre_url_encode(&form, call->params[i].value);
        nacre_buf_add_char(&form, '&');
    }
    nacre_call *again = nacre_call_new(&connection, 0);
    nacre_params_add_form(again, nacre_buf_str(&form));
    assert_same_params(call, again);
    nacre_call_free(again);
    nacre_buf_free(&form);
}

static void check_poll(const nacre_config_request *poll)
{
    NACRE_ASSERT(poll->listen_count > 0);
    for (const nacre_config_listen *each = poll->listens; each < poll->listens + poll->listen_count; each++) {
        const nacre_str fields[] = {each->key.data_id, each->key.group, each->md5, each->key.space};
        for (size_t i = 0; i < NACRE_COUNT(fields); i++) {
            NACRE_ASSERT(nacre_utf8_valid(fields[i]));
            NACRE_ASSERT(fields[i].size == 0 || (memchr(fields[i].data, 1, fields[i].size) == NULL &&
                                                 memchr(fields[i].data, 2, fields[i].size) == NULL));
        }
    }
}

void __wrap_nacre_node_submit(nacre_node *node, nacre_request *submitted)
{
    (void)node;
    const nacre_call *call = NACRE_OWNER(submitted, nacre_call, request);
    if (call->refusal == NACRE_OK) {
        check_params(call);
    }
    if (submitted->operation == &nacre_op_config_poll) {
        check_poll(&submitted->config);
    }
    submitted->reply(submitted, &(nacre_reply){.status = NACRE_UNAVAILABLE});
}

/* Any bytes are written as a JSON string, and UTF-8 reads back as it was. */
static void check_quoting(nacre_str bytes)
{
    nacre_buf quoted = {0};
    nacre_json_str(&quoted, NULL, bytes);
    json_t *read = json_loadb(quoted.data, quoted.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    NACRE_ASSERT(json_is_string(read));
    nacre_str text = nacre_str_at(json_string_value(read), json_string_length(read));
    NACRE_ASSERT(nacre_str_equal(text, bytes) == nacre_utf8_valid(bytes));
    json_decref(read);
    nacre_buf_free(&quoted);
}

static void decode(script *text, request asked)
{
    if (request_is_http(&asked)) {
        nacre_http_request http = {
            .method = asked.verb, .headers = asked.headers, .header_count = asked.header_count, .body = asked.body};
        nacre_str_cut(asked.target, NACRE_STR("?"), &http.path, &http.query);
        nacre_routes_serve(&connection, 0, &http);
    } else if (nacre_str_is(asked.verb, "call")) {
        nacre_rpc_serve(nacre_call_new(&connection, 0), request_envelope(text, &asked));
    } else if (nacre_str_is(asked.verb, "udp")) {
        nacre_api_receive_datagram(connection.api, connection.remote, asked.target);
    } else {
        check_quoting(asked.body);
    }
    NACRE_ASSERT(connection.calls.first == NULL && connection.api->scratch.size == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static site server;
    if (server.node == NULL) {
        site_open(&server);
        server.api_options.context_path = NACRE_STR("");
        NACRE_ASSERT(site_start(&server));
        connection = (nacre_api_connection){.api = server.api, .remote = {server.users.host->name, 1}, .session = 1};
    }
    bool guarded = size % 4 == 0;
    server.api->guards = (nacre_api_guards){.clients = guarded, .admin = guarded, .console = guarded};
    server.fake.log.size = 0;
    script text = script_open(data, size);
    for (nacre_str verb, line; script_next(&text, &verb, &line);) {
        decode(&text, request_read(&text, verb, line));
    }
    script_close(&text);
    return 0;
}

/* Requests are independent here, so a script's offspring is one of its lines. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed)
{
    return mutate_script(data, size, size_max, seed, true);
}
