/* What every fuzz target defines, and how it reads choices from its input. */
#ifndef NACRE_FUZZ_H
#define NACRE_FUZZ_H

#include <nacre/str.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Takes `size` bytes off `input`, or as many as it has. */
static inline nacre_str fuzz_take(nacre_str *input, size_t size)
{
    nacre_str taken = nacre_str_slice(*input, 0, NACRE_MIN(size, input->size));
    *input = nacre_str_slice(*input, taken.size, input->size);
    return taken;
}

/* 0 at the end. */
static inline uint8_t fuzz_byte(nacre_str *input)
{
    nacre_str taken = fuzz_take(input, 1);
    return taken.size > 0 ? (uint8_t)taken.data[0] : 0;
}

#endif
