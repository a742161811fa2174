/* The exit statuses that are lastcall's own. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

enum {
    STATUS_OWN_STOP = 123,
    STATUS_MAX_RUNTIME = 124,
    STATUS_CONFIG = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
    STATUS_KILLED = 137,
};

/* Passes an allocation through, or ends the program. For use before the first child only. */
static inline void *must_have(void *allocation)
{
    if (!allocation) {
        fputs("lastcall: out of memory\n", stderr);
        exit(STATUS_CONFIG);
    }
    return allocation;
}
