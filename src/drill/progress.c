#include "drill/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static bool showing;

void progress_clear(void)
{
    if (showing)
        fputs("\r\033[K", stderr);
    showing = false;
}

void progress_show(const char *format, ...)
{
    va_list arguments;

    if (!isatty(STDERR_FILENO))
        return;
    progress_clear();
    showing = true;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}
