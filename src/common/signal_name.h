/* Signal names and sets, as the kernel numbers them. */
#pragma once

#include "common/phrase.h"

#include <stdint.h>

/* Not the C library's SIGRTMIN: musl's is 35, but Docker, glibc and systemd all mean 34. */
enum { SIGNAL_RTMIN = 34, SIGNAL_MAX = 64 };

typedef uint64_t signal_set;

#define EVERY_SIGNAL (~(signal_set)0)

static inline signal_set signal_bit(int signal)
{
    return signal > 0 ? (signal_set)1 << (signal - 1) : 0;
}

/* "SIGTERM", "SIGRTMIN+3". */
struct phrase signal_name(int signal);

/* The signal for "TERM", "sigterm", "15", "RTMIN+3" or "RTMAX-1"; 0 if there is none. */
int signal_number(const char *text);
