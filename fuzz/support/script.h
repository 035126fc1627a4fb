/* An input as a script: a step to a line, in a notation that docs/fuzzing.md describes. Any bytes are a script, and
 * sizes are computed as it is read, so a mutation changes one field of a message and leaves the rest readable. */
#ifndef FUZZ_SCRIPT_H
#define FUZZ_SCRIPT_H

#include <nacre/buf.h>
#include <nacre/memory.h>

enum {
    SCRIPT_NAMES_MAX = 16
};

/* Texts last until the script is closed. Each has a block of its exact size, so that the sanitizer sees an overrun. */
typedef struct script {
    nacre_str rest;
    size_t steps_left;
    size_t repeat_bytes_left;
    NACRE_ARRAY(char *) blocks;
    struct {
        const char *name;
        uint64_t value;
    } names[SCRIPT_NAMES_MAX];
} script;

script script_open(const uint8_t *data, size_t size);
void script_close(script *self);

/* The next line's first word and the rest of it, with each <COUNT*text> repeated. False at the end. */
bool script_next(script *self, nacre_str *verb, nacre_str *line);

/* Gives $name its value. `name` is a literal. */
void script_set(script *self, const char *name, uint64_t value);

/* Each takes its piece off `line`. What is absent is empty, or 0. */
nacre_str script_word(nacre_str *line);
uint64_t script_number(const script *self, nacre_str *line);

/* `text` with its backslash escapes resolved. */
nacre_str script_text(script *self, nacre_str text);
/* The bytes that `notation` spells. */
nacre_str script_bytes(script *self, nacre_str notation);
/* Moves the content of `buf` into the script's care. */
nacre_str script_keep(script *self, nacre_buf *buf);

#endif
