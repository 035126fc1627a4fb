/* What commands share: their flags, their way to a server, and how they report a failure. */
#ifndef CLI_CLIENT_H
#define CLI_CLIENT_H

#include <jansson.h>

#include "cli/command.h"
#include "host/http_client.h"

typedef enum option {
    OPTION_SERVER,
    OPTION_USER,
    OPTION_PASSWORD_FILE,
    OPTION_CACERT,
    OPTION_CLIENT_CERT,
    OPTION_CLIENT_KEY,
    OPTION_SECRET_FILE,
    OPTION_DATA_DIR,
    OPTION_DRY_RUN,
    OPTION_REVOKE,
    OPTION_YES,
    OPTION_JSON,
    OPTION_COUNT
} option;

#define TAKES(option) (1U << OPTION_##option)
#define TAKES_CERTIFICATE (TAKES(CLIENT_CERT) | TAKES(CLIENT_KEY))
#define TAKES_SERVER (TAKES(SERVER) | TAKES(USER) | TAKES(PASSWORD_FILE) | TAKES(CACERT) | TAKES_CERTIFICATE)

/* One run of a command. */
typedef struct client {
    const char *values[OPTION_COUNT]; /* from a flag, a variable or the default; NULL for a switch that is off */
    const char *operand;
    bool server_is_local; /* the call never leaves this machine, so the server need not prove who it is */
    nacre_arena arena;
    nacre_error error;
    nacre_buf out; /* printed at the end */
} client;

typedef struct client_command {
    unsigned options; /* a bit for each option that it takes */
    bool takes_operand;
    exit_code (*run)(client *self); /* on a failure it fills `self->error` */
} client_command;

exit_code client_run(const client_command *chosen, char *const *arguments);
void client_add_help(const client_command *chosen, nacre_buf *out);

/* Sends `call` to the first server that takes it, with the context path before its target. With EXIT_DONE, `*data` is
 * a new reference to the answer's `data`. */
exit_code client_call(client *self, http_call call, json_t **data);

/* Asks on the terminal, unless --yes was given. */
exit_code client_confirm(client *self, const char *consequence);

/* Adds a sentence to the output, or with --json an object that holds it. */
void client_say(client *self, nacre_str sentence);

/* Adds `value` to the output as a line of JSON. */
void client_add_json(client *self, const json_t *value);

#endif
