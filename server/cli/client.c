#include "cli/client.h"

#include <nettle/base64.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/ip.h"
#include "settings/flags.h"
#include "settings/table.h"
#include "settings/text_file.h"

enum {
    CODE_CONFLICT = 20005 /* Nacos's "resource conflict" */
};

static const struct {
    flag flag;
    const char *variable;
    const char *fallback;
    const char *help;
} options[OPTION_COUNT] = {
    [OPTION_SERVER] = {{"server", "HOST:PORT,..."},
                       "NACRE_SERVER",
                       "127.0.0.1:8848",
                       "members to try in turn; http[s]://HOST:PORT/PATH for TLS, or a context path other than /nacos"},
    [OPTION_USER] = {{"user", "NAME"}, "NACRE_USER", NACRE_ADMIN_NAME, "to log in as, with the next"},
    [OPTION_PASSWORD_FILE] = {{"password-file", "FILE"},
                              "NACRE_PASSWORD_FILE",
                              NULL,
                              "its first line is the password; or put a token in NACRE_TOKEN"},
    [OPTION_CACERT] = {{"cacert", "FILE"},
                       "NACRE_CACERT",
                       NULL,
                       "the authorities to trust in place of the system's; with it, HOST:PORT means https://"},
    [OPTION_CLIENT_CERT] = {{"client-cert", "FILE"},
                            "NACRE_CLIENT_CERT",
                            NULL,
                            "for a server that asks for a certificate"},
    [OPTION_CLIENT_KEY] = {{"client-key", "FILE"},
                           "NACRE_CLIENT_KEY",
                           NULL,
                           "its key, unless that is in the same file"},
    [OPTION_SECRET_FILE] = {{"cluster-secret-file", "FILE"},
                            "NACRE_CLUSTER_SECRET_FILE",
                            NULL,
                            "needed if the members have a secret; the secret itself is never sent"},
    [OPTION_DATA_DIR] = {{"data-dir", "DIR"}, "NACRE_DATA_DIR", "./data", "of the member"},
    [OPTION_DRY_RUN] = {.flag = {"dry-run", NULL}, .help = "say what would happen, and change nothing"},
    [OPTION_REVOKE] = {.flag = {"revoke", NULL}, .help = "refuse every earlier token, so that all must log in again"},
    [OPTION_YES] = {.flag = {"yes", NULL}, .help = "do not ask; required without a terminal"},
    [OPTION_JSON] = {.flag = {"json", NULL}, .help = "print results and errors as JSON"},
};

static bool takes(const client_command *chosen, size_t which)
{
    return (chosen->options >> which & 1) != 0;
}

void client_add_help(const client_command *chosen, nacre_buf *out)
{
    nacre_buf_add_text(out, "\nFlags:\n");
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (!takes(chosen, i)) {
            continue;
        }
        nacre_buf_printf(out, "  --%s", options[i].flag.name);
        if (options[i].flag.placeholder != NULL) {
            nacre_buf_printf(out, " %s, or %s", options[i].flag.placeholder, options[i].variable);
        }
        if (options[i].fallback != NULL) {
            nacre_buf_printf(out, "  (default %s)", options[i].fallback);
        }
        nacre_buf_printf(out, "\n      %s\n", options[i].help);
    }
}

static nacre_status take_value(client *self, size_t which, const char *given)
{
    if (options[which].flag.placeholder != NULL) {
        const char *variable = getenv(options[which].variable);
        const char *otherwise = variable != NULL && *variable != '\0' ? variable : options[which].fallback;
        self->values[which] = given != NULL ? given : otherwise;
        return NACRE_OK;
    }
    bool on = false;
    if (given != NULL && !setting_parse_switch(nacre_str_of(given), &on)) {
        return nacre_fail(&self->error, NACRE_INVALID, "--%s: \"%s\" is not true or false", options[which].flag.name,
                          given);
    }
    self->values[which] = on ? given : NULL;
    return NACRE_OK;
}

static bool read_options(client *self, const client_command *chosen, char *const *arguments)
{
    flag flags[OPTION_COUNT] = {0};
    const char *given[OPTION_COUNT] = {0};
    size_t count = 0;
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (takes(chosen, i)) {
            flags[count++] = options[i].flag;
        }
    }
    const char **operand = chosen->takes_operand ? &self->operand : NULL;
    bool valid = flags_parse(arguments, flags, count, given, operand, &self->error) == NACRE_OK;
    for (size_t i = 0, next = 0; i < OPTION_COUNT; i++) {
        valid &= !takes(chosen, i) || take_value(self, i, given[next++]) == NACRE_OK;
    }
    return valid;
}

exit_code client_run(const client_command *chosen, char *const *arguments)
{
    client self = {0};
    exit_code code = read_options(&self, chosen, arguments) ? chosen->run(&self) : EXIT_USAGE;
    if (self.out.size > 0 && command_print(&self.out) != EXIT_DONE) {
        code = EXIT_FAILED;
    }
    if (self.error.status != NACRE_OK) {
        log_failure(self.values[OPTION_JSON] != NULL ? LOG_JSON : LOG_TEXT, self.error.message);
    }
    nacre_arena_free(&self.arena);
    return code;
}

static tls_recipe recipe_of(const client *self)
{
    return (tls_recipe){
        .role = TLS_FOR_COMMAND,
        .cert = {nacre_str_of(self->values[OPTION_CLIENT_CERT]), "--client-cert"},
        .key = {nacre_str_of(self->values[OPTION_CLIENT_KEY]), "--client-key"},
        .ca = {nacre_str_of(self->values[OPTION_CACERT]), "--cacert"},
        .trusts_any_server = self->server_is_local,
    };
}

static bool aim(client *self, nacre_str server, const tls_recipe *tls, http_call *call)
{
    nacre_str unused;
    bool is_url = nacre_str_cut(server, NACRE_STR("://"), &unused, &unused);
    const char *scheme = tls->ca.path.size > 0 || tls->cert.path.size > 0 ? "https" : "http";
    nacre_str url = is_url ? server : nacre_arena_printf(&self->arena, "%s://%.*s", scheme, NACRE_SHOW(server));
    call->tls = http_is_secure(url) ? tls : NULL;
    nacre_str context;
    if (http_may_hold_password(url)) {
        nacre_fail(&self->error, NACRE_INVALID, "--server takes no user or password; pass --user and --password-file");
        return false;
    }
    if (!http_parse_url(url, MAIN_PORT_DEFAULT, &call->server, &context)) {
        nacre_fail(&self->error, NACRE_INVALID, "--server: \"%.*s\" is not HOST:PORT or http[s]://HOST:PORT/PATH",
                   NACRE_SHOW(server));
        return false;
    }
    if (nacre_str_ends_with(url, NACRE_STR("/"))) {
        context.size--;
    } else if (nacre_str_is(context, "/")) {
        context = NACRE_STR("/nacos");
    }
    call->target = nacre_arena_printf(&self->arena, "%.*s%.*s", NACRE_SHOW(context), NACRE_SHOW(call->target));
    return true;
}

static exit_code code_of(unsigned status)
{
    switch (status) {
    case 403:
        return EXIT_DENIED;
    case 404:
        return EXIT_NOT_FOUND;
    case 503:
        return EXIT_UNAVAILABLE;
    case 504:
        return EXIT_UNKNOWN;
    default:
        return EXIT_FAILED;
    }
}

static exit_code read_answer(client *self, const http_call *call, const http_answer *answer, json_t **data)
{
    json_t *body = json_loadb(answer->body.data, answer->body.size, 0, NULL);
    json_t *payload = json_object_get(body, "data");
    exit_code code = EXIT_FAILED;
    if (answer->status == 200 && payload != NULL) {
        *data = json_incref(payload);
        self->error.status = NACRE_OK;
        code = EXIT_DONE;
    } else if (json_is_string(payload)) {
        bool anonymous = answer->status == 403 && call->credentials.size == 0 &&
                         nacre_str_starts_with(nacre_str_of(json_string_value(payload)), NACRE_STR("user not found"));
        nacre_fail(&self->error, NACRE_INVALID, "%s",
                   anonymous ? "the server needs a login; pass --password-file, or set NACRE_TOKEN"
                             : json_string_value(payload));
        code = json_integer_value(json_object_get(body, "code")) == CODE_CONFLICT ? EXIT_CONFLICT
                                                                                  : code_of(answer->status);
    } else {
        nacre_fail(&self->error, NACRE_INVALID,
                   "%s answered %.*s with status %u, and not as Nacre does; check the address and the context path",
                   nacre_address_print(call->server).text, NACRE_SHOW(call->target), answer->status);
    }
    json_decref(body);
    return code;
}

static nacre_status find_credentials(client *self, nacre_str *credentials)
{
    const char *path = self->values[OPTION_PASSWORD_FILE];
    nacre_str text = nacre_str_trim(nacre_str_of(getenv("NACRE_TOKEN")));
    nacre_str line = {0};
    if (path != NULL && text_file_read(&self->arena, path, "--password-file", &text, &self->error) != NACRE_OK) {
        return self->error.status;
    }
    text_next_line(&text, &line);
    if (path != NULL) {
        nacre_str pair = nacre_arena_printf(&self->arena, "%s:%.*s", self->values[OPTION_USER], NACRE_SHOW(line));
        char *encoded = nacre_arena_alloc(&self->arena, BASE64_ENCODE_RAW_LENGTH(pair.size) + 1);
        base64_encode_raw(encoded, pair.size, (const uint8_t *)pair.data);
        *credentials = nacre_arena_printf(&self->arena, "Basic %s", encoded);
    } else if (line.size > 0) {
        *credentials = nacre_arena_printf(&self->arena, "Bearer %.*s", NACRE_SHOW(line));
    }
    return NACRE_OK;
}

exit_code client_call(client *self, http_call call, json_t **data)
{
    if (find_credentials(self, &call.credentials) != NACRE_OK) {
        return EXIT_USAGE;
    }
    tls_recipe tls = recipe_of(self);
    nacre_str servers = nacre_str_of(self->values[OPTION_SERVER]);
    for (nacre_str server; nacre_str_next(&servers, ',', &server);) {
        http_call aimed = call;
        if (!aim(self, nacre_str_trim(server), &tls, &aimed)) {
            return EXIT_USAGE;
        }
        http_answer answer;
        nacre_status status = http_send(&self->arena, &aimed, &answer, &self->error);
        if (status == NACRE_OK) {
            return read_answer(self, &aimed, &answer, data);
        }
        if (status == NACRE_INVALID) {
            return EXIT_USAGE;
        }
        /* A change that may have arrived is not sent again. */
        if (status == NACRE_UNKNOWN && strcmp(call.method, "GET") != 0) {
            return EXIT_UNKNOWN;
        }
    }
    return EXIT_UNAVAILABLE;
}

exit_code client_confirm(client *self, const char *consequence)
{
    if (self->values[OPTION_YES] != NULL) {
        return EXIT_DONE;
    }
    if (!isatty(STDIN_FILENO)) {
        nacre_fail(&self->error, NACRE_INVALID, "%s; pass --yes to confirm", consequence);
        return EXIT_USAGE;
    }
    (void)fprintf(stderr, "nacre: %s. Go on? [y/N] ", consequence);
    char line[16];
    nacre_str reply = nacre_str_trim(nacre_str_of(fgets(line, sizeof line, stdin)));
    if (nacre_str_equal_fold(reply, NACRE_STR("y")) || nacre_str_equal_fold(reply, NACRE_STR("yes"))) {
        return EXIT_DONE;
    }
    nacre_fail(&self->error, NACRE_INVALID, "nothing was changed");
    return EXIT_FAILED;
}

void client_say(client *self, nacre_str sentence)
{
    bool json = self->values[OPTION_JSON] != NULL;
    nacre_buf_add_text(&self->out, json ? "{\"result\":\"" : "");
    log_escape(&self->out, json ? LOG_JSON : LOG_TEXT, sentence);
    nacre_buf_add_text(&self->out, json ? "\"}\n" : "\n");
}

void client_add_json(client *self, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    nacre_buf_printf(&self->out, "%s\n", text);
    free(text);
}
