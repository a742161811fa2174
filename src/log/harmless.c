#include "log/harmless.h"

#include "log/json.h"

#include <string.h>

size_t harmless_step(char out[HARMLESS_GROWTH], const char **text)
{
    static const char hex[] = "0123456789abcdef";
    const unsigned char *at = (const unsigned char *)*text;
    size_t length = utf8_length(at);

    if (length == 0 || (utf8_is_control(at) && *at != '\t')) {
        memcpy(out, (char[]){'\\', 'x', hex[*at >> 4], hex[*at & 15]}, HARMLESS_GROWTH);
        ++*text;
        return HARMLESS_GROWTH;
    }
    memcpy(out, at, length);
    *text += length;
    return length;
}

size_t harmless_copy(char *out, size_t size, const char *text)
{
    size_t length = 0;

    while (*text && length + HARMLESS_GROWTH < size)
        length += harmless_step(out + length, &text);
    out[length] = '\0';
    return length;
}
