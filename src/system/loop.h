/* The event loop. Signals come, children exit, descriptors become ready, and time passes. */
#pragma once

#include "common/millis.h"

#include <stdbool.h>
#include <sys/types.h>

struct loop_listener {
    void *context;
    void (*signal)(void *context, int signal);
    void (*exit)(void *context, pid_t pid, int status);
};

/* Signals must be blocked already. */
bool loop_open(void);

enum readiness { READABLE, WRITABLE };

/*
 * Has loop_wait call `ready` whenever the descriptor is so, or has failed; NULL only wakes the
 * loop. It replaces an earlier watch. False if the number is above 16383.
 */
bool loop_watch(int fd, enum readiness readiness, void (*ready)(void *context), void *context);

/* Must come before a watched descriptor is closed. A callback may forget any descriptor. */
void loop_forget(int fd);

/* Reports what has happened, without waiting: first signals, then exits. */
void loop_collect(const struct loop_listener *listener);

/*
 * Sleeps until something happens but not past `until`, calls the watches, and collects. An alarm
 * other than NEVER is a time of clock_wall. It ends the sleep too, as does a setting of that clock.
 */
void loop_wait(millis until, millis alarm, const struct loop_listener *listener);

/* Whether the last collection found that no child is left, and none has been started since. */
bool loop_childless(void);

void loop_child_started(void);
