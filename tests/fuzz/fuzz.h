/* What the libFuzzer targets share. Each checks a property, besides not crashing. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* The input as a string, in an allocation of just its size. A target may change it. */
static void fuzz(char *text, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);

    REQUIRE(text);
    memcpy(text, data, size);
    fuzz(text, size);
    free(text);
    return 0;
}
