/* The event loop. Three things happen to an init: signals come, children exit, time passes. */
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

/* Reports what has happened, without waiting: first signals, then exits. */
void loop_collect(const struct loop_listener *listener);

/* Flushes the log, sleeps until something happens but not past `until`, and collects. */
void loop_wait(millis until, const struct loop_listener *listener);

/* Whether the last collection found that no child is left, and none has been started since. */
bool loop_childless(void);

void loop_child_started(void);
