#include "common/phrase.h"

#include <stdio.h>
#include <string.h>

size_t utf8_cut(const char *text, size_t length)
{
    for (size_t back = 1; back < 4 && back <= length; back++)
        if ((unsigned char)text[length - back] >= (back == 1 ? 0xc0 : back == 2 ? 0xe0 : 0xf0))
            return length - back;
    return length;
}

void phrase_write(char *text, size_t size, const char *format, va_list arguments)
{
    if (vsnprintf(text, size, format, arguments) >= (int)size)
        memcpy(text + utf8_cut(text, size - sizeof "..."), "...", sizeof "...");
}

struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;

    va_start(arguments, format);
    phrase_write(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}
