/* Times and durations, in milliseconds. A time is a reading of the monotonic clock. */
#pragma once

#include <stdint.h>

typedef int64_t millis;

#define SECOND ((millis)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

/* A time that never comes, and a duration that is switched off. */
#define NEVER INT64_MAX

static inline millis millis_min(millis a, millis b)
{
    return a < b ? a : b;
}

static inline millis millis_max(millis a, millis b)
{
    return a > b ? a : b;
}

static inline millis after(millis time, millis duration)
{
    return time == NEVER || duration == NEVER ? NEVER : time + duration;
}

static inline millis before(millis time, millis duration)
{
    return time == NEVER ? NEVER : time - duration;
}

/* clock.c, which the lifecycle's tests replace: the monotonic clock. */
millis clock_now(void);

/* Since 1970, by the clock that can be set. Only a schedule follows it. */
millis clock_wall(void);
