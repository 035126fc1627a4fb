/* Runs a fuzz target on the files named, with any compiler. */
#include <stdio.h>

#include <nacre/buf.h>

#include "fuzz.h"

int main(int count, char **paths)
{
    if (count < 2) {
        fprintf(stderr, "usage: %s FILE...\n", paths[0]);
        return 2;
    }
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        if (file == NULL) {
            perror(paths[i]);
            return 1;
        }
        nacre_buf input = {0};
        for (int c; (c = getc(file)) != EOF;) {
            nacre_buf_add_char(&input, (char)c);
        }
        fclose(file);
        fprintf(stderr, "%s\n", paths[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.size);
        nacre_buf_free(&input);
    }
    return 0;
}
