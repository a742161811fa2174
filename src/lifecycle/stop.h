/* The request for a stop, the times that follow from it, and how it ended. */
#pragma once

#include "lifecycle/report.h"

/* The first reason stands. The signal is 0 for any reason but REASON_SIGNAL. */
void stop_request(struct run *run, enum reason reason, int signal);

/* After each sleep: if a CPU quota has made lastcall late, brings the stop's times forward. */
void stop_allow_for_quota(struct run *run);

/* The stop signal goes out by then, whatever the hooks do. */
millis stop_signal_due(const struct run *run);

/* Just short of the final limit, so that lastcall has exited when it comes. */
millis stop_exit_due(const struct run *run);

/* The reader of the captured output is waited for until then. */
millis stop_output_due(const struct run *run);

/* Just short of the exit, so that a child killed then can be reaped and logged. */
millis stop_last_kill(const struct run *run);

/* What to add to a message that names the grace: nothing, unless the grace is a guess. */
struct phrase stop_grace_note(const struct config *config);

/* outcome.c: "drained", "killed" or "not_started". */
const char *outcome_name(const struct run *run);

/*
 * Records a problem for the last line, as "kind" or "kind:name", unless it is there already. The
 * words say what went wrong, and which setting bears on it.
 */
__attribute__((format(printf, 4, 5))) void outcome_note(struct run *run, const char *kind,
                                                        const char *name, const char *format, ...);

/* Logs shutdown_complete and returns lastcall's exit status. */
int outcome_report(struct run *run, bool output_is_whole);
