#include "common/millis.h"

#include <time.h>

static millis read_clock(clockid_t which)
{
    struct timespec now;

    clock_gettime(which, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

millis clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

millis clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}
