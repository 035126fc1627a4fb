#include "cli/command.h"

#include <errno.h>
#include <stdio.h>

#include <nacre/status.h>

#include "cli/client.h"
#include "host/log.h"
#include "settings/flags.h"
#include "settings/suggestion.h"

static exit_code print_version(char *const *arguments)
{
    nacre_error error;
    if (flags_parse(arguments, NULL, 0, NULL, NULL, &error) != NACRE_OK) {
        log_failure(LOG_TEXT, error.message);
        return EXIT_USAGE;
    }
    nacre_buf text = {0};
    nacre_buf_printf(&text, "nacre %s\n", nacre_version());
    return command_print(&text);
}

static const command version_command = {.name = "version", .summary = "Print the release", .run = print_version};

static const command program = {
    .name = "nacre",
    .summary = "A service registry and config centre for Nacos's clients",
    .verbs = (const command *const[]){&serve_command, &cluster_command, &reset_admin_command, &rotate_key_command,
                                      &version_command, NULL},
};

exit_code command_print(nacre_buf *text)
{
    bool written = fwrite(text->data, 1, text->size, stdout) == text->size && fflush(stdout) == 0;
    if (!written) {
        nacre_error error;
        nacre_fail(&error, NACRE_IO, "cannot write to standard output: %s", strerror(errno));
        log_failure(LOG_TEXT, error.message);
    }
    nacre_buf_free(text);
    return written ? EXIT_DONE : EXIT_FAILED;
}

static nacre_buf help_of(const command *chosen, nacre_str path)
{
    nacre_buf out = {0};
    const char *operands = chosen->verbs != NULL ? "COMMAND" : chosen->operands;
    nacre_buf_printf(&out, "%s.\n\nUsage: %.*s%s%s\n", chosen->summary, NACRE_SHOW(path), operands != NULL ? " " : "",
                     operands != NULL ? operands : "");
    if (chosen->verbs != NULL) {
        nacre_buf_add_text(&out, "\nCommands:\n");
        for (const command *const *verb = chosen->verbs; *verb != NULL; verb++) {
            nacre_buf_printf(&out, "  %-16s %s\n", (*verb)->name, (*verb)->summary);
        }
        nacre_buf_printf(&out, "\n%.*s COMMAND --help says more.\n", NACRE_SHOW(path));
    }
    if (chosen->add_help != NULL) {
        chosen->add_help(&out);
    }
    if (chosen->client != NULL) {
        client_add_help(chosen->client, &out);
    }
    return out;
}

static const command *find_verb(const command *parent, const char *name)
{
    for (const command *const *verb = parent->verbs; verb != NULL && *verb != NULL && name != NULL; verb++) {
        if (strcmp((*verb)->name, name) == 0) {
            return *verb;
        }
    }
    return NULL;
}

static exit_code refuse_verb(const command *parent, nacre_str path, const char *name)
{
    if (name == NULL) {
        nacre_buf help = help_of(parent, path);
        (void)fwrite(help.data, 1, help.size, stderr);
        nacre_buf_free(&help);
        return EXIT_USAGE;
    }
    suggestion nearest = {.typed = nacre_str_of(name)};
    for (const command *const *verb = parent->verbs; *verb != NULL; verb++) {
        suggestion_consider(&nearest, (*verb)->name);
    }
    nacre_error error;
    if (nearest.best != NULL) {
        nacre_fail(&error, NACRE_INVALID, "unknown command \"%s\"; did you mean %.*s %s?", name, NACRE_SHOW(path),
                   nearest.best);
    } else {
        nacre_fail(&error, NACRE_INVALID, "unknown command \"%s\"; %.*s --help lists the commands", name,
                   NACRE_SHOW(path));
    }
    log_failure(LOG_TEXT, error.message);
    return EXIT_USAGE;
}

static bool has_argument(char *const *arguments, const char *wanted)
{
    while (*arguments != NULL && strcmp(*arguments, wanted) != 0) {
        arguments++;
    }
    return *arguments != NULL;
}

exit_code command_run(char *const *arguments)
{
    nacre_str first = nacre_str_of(*arguments);
    if (nacre_str_is(first, "--version")) {
        return print_version(arguments + 1);
    }
    bool helps = nacre_str_is(first, "help") || has_argument(arguments, "--help") || has_argument(arguments, "-h");
    arguments += nacre_str_is(first, "help");

    const command *chosen = &program;
    nacre_buf path = {0};
    nacre_buf_add_text(&path, program.name);
    for (const command *verb; (verb = find_verb(chosen, *arguments)) != NULL; arguments++) {
        chosen = verb;
        nacre_buf_printf(&path, " %s", verb->name);
    }
    exit_code code;
    if (helps) {
        nacre_buf help = help_of(chosen, nacre_buf_str(&path));
        code = command_print(&help);
    } else if (chosen->client != NULL) {
        code = client_run(chosen->client, arguments);
    } else {
        code = chosen->run != NULL ? chosen->run(arguments) : refuse_verb(chosen, nacre_buf_str(&path), *arguments);
    }
    nacre_buf_free(&path);
    return code;
}
