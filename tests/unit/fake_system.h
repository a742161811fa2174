/*
 * src/system and the clock, simulated, so that a ten-second stop takes no time.
 *
 * A fake process is described by its command: a name, then any of
 *   life=MS    exits by itself after this long      code=N   with this status
 *   term=MS    exits this long after a signal       deaf     ignores all but SIGKILL
 *   dying=MS   takes this long to die of SIGKILL    missing  cannot be started
 *   nofork     gets no process at all               session  (a descendant) leaves its group
 */
#pragma once

#include "common/millis.h"

#include <stdbool.h>

void fake_reset(void);

/* What the world does, at a time counted from the start of the run. */
void fake_signal(millis time, int signal);
void fake_exit(millis time, const char *name, int code);
void fake_fork(millis time, const char *parent, const char *description);
void fake_freeze(millis time, millis duration);
void fake_memory(millis time, int64_t mebibytes);

extern struct fake_switches {
    bool no_proc, not_init;
    millis log_full_until;
} fake;

/* Runs lastcall on an ini file, and returns its exit status. */
int fake_run(const char *ini);

/* What came of it. A time is -1 for something that never happened. */
millis fake_now(void);
millis started_at(const char *name, int nth);
millis signalled_at(const char *name, int signal);
int signal_count(const char *name, int signal);
int living_processes(void);

/* When a log line was written that has both of these in it. */
millis logged_at(const char *event, const char *detail);
const char *last_log_line(void);
