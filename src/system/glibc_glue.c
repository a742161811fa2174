/*
 * Debian's libev.a and libinih.a were compiled against glibc's fortified headers. To link them
 * with musl takes these two functions. configure tests whether this file is needed, and enough.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(*-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the names are glibc's */
int __fprintf_chk(FILE *stream, int flag, const char *format, ...);
void *__memcpy_chk(void *to, const void *from, size_t length, size_t room);

__attribute__((format(printf, 3, 4))) int __fprintf_chk(FILE *stream, int flag, const char *format,
                                                        ...)
{
    va_list arguments;

    (void)flag;
    va_start(arguments, format);

    int written = vfprintf(stream, format, arguments);

    va_end(arguments);
    return written;
}

void *__memcpy_chk(void *to, const void *from, size_t length, size_t room)
{
    if (length > room)
        abort();
    return memcpy(to, from, length);
}
/* NOLINTEND(*-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
