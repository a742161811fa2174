#include "lifecycle/outcome.h"

#include "common/clock.h"
#include "common/exit_status.h"
#include "lifecycle/stop.h"
#include "log/log.h"

#include <stdio.h>

static bool needed_sigkill(const struct run *run)
{
    return run->workload.killed || run->drain.killed;
}

const char *outcome_name(const struct run *run)
{
    if (needed_sigkill(run))
        return "killed";
    return run->main.started ? "drained" : "not_started";
}

/* The first row that applies, as lastcall(8) lists them. */
static int exit_status(const struct run *run)
{
    const struct main_process *process = &run->main;
    int code = status_set_has(&run->config->success_codes, process->code) ? 0 : process->code;

    if (process->start_status)
        return process->start_status;
    if (needed_sigkill(run) && !process->by_itself)
        return STATUS_KILLED;
    if (run->stop.reason == REASON_MAX_RUNTIME)
        return STATUS_MAX_RUNTIME;
    if (process->by_itself && code != 0)
        return code;
    if (run->stop.reason > REASON_MAX_RUNTIME || run->required_hook_failed)
        return STATUS_OWN_STOP;
    return process->started ? code : STATUS_SIGNAL_BASE + run->stop.signal;
}

int outcome_report(const struct run *run)
{
    const struct workload *workload = &run->workload;
    int status = exit_status(run);
    millis patience =
        millis_max(0, millis_min(LOG_PATIENCE, before(stop_exit_due(run), clock_now())));
    char message[96];

    snprintf(message, sizeof message, "%s; exiting with %d",
             workload->killed    ? "the workload was killed at the deadline"
             : run->drain.killed ? "the workload got the SIGKILL of stop_signal"
             : run->main.started ? "the workload has ended"
                                 : "the main process was never started",
             status);
    log_finish(needed_sigkill(run) ? SEVERITY_WARNING : SEVERITY_INFO,
               FIELDS(TEXT("reason", stop_reason_name(run)), TEXT("outcome", outcome_name(run)),
                      NUMBER("exit_code", status),
                      NUMBER_IF(workload->margin != NEVER, "margin_ms",
                                workload->killed ? 0 : workload->margin)),
               message, patience);
    return status;
}
