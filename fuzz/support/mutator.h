/* Mutations that know a script's lines, words and numbers. */
#ifndef FUZZ_MUTATOR_H
#define FUZZ_MUTATOR_H

#include <nacre/check.h>

/* libFuzzer calls this in place of its own mutator, if a target defines it. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t size_max, unsigned seed);

/* For that definition. With `one_line`, the result is a mutation of a single line. */
size_t mutate_script(uint8_t *data, size_t size, size_t size_max, unsigned seed, bool one_line);

#endif
