/* The commands of the `nacre` program. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <nacre/buf.h>

typedef enum exit_code {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_NOT_FOUND = 3,
    EXIT_CONFLICT = 4,
    EXIT_DENIED = 5,
    EXIT_UNAVAILABLE = 6, /* unreachable or unhealthy */
    EXIT_UNKNOWN = 7,     /* it may or may not have been done */
} exit_code;

/* A command has one of `run`, `client` and `verbs`, which is a list of further commands that ends with NULL. */
typedef struct command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    void (*add_help)(nacre_buf *out);
    exit_code (*run)(char *const *arguments);
    const struct client_command *client;
    const struct command *const *verbs;
} command;

extern const command serve_command;
extern const command cluster_command;
extern const command reset_admin_command;
extern const command rotate_key_command;

/* `arguments` follow the program's name, and end with NULL. */
exit_code command_run(char *const *arguments);

/* Writes to standard output, and frees `text`. */
exit_code command_print(nacre_buf *text);

#endif
