/* Short texts. They are returned by value, so one expression can hold several. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

struct phrase {
    char text[320];
};

/* As printf. What does not fit is cut between two characters, and ends in "...". */
__attribute__((format(printf, 1, 2))) struct phrase phrase_of(const char *format, ...);
void phrase_write(char *text, size_t size, const char *format, va_list arguments);

/* The length, less the start of a character that a cut there would split. */
size_t utf8_cut(const char *text, size_t length);
