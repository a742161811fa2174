#include "lifecycle/send.h"

#include "lifecycle/report.h"
#include "system/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

struct target target_for(pid_t pid, bool whole_group)
{
    pid_t group = whole_group ? process_group(pid) : 0;

    return group ? (struct target){TO_GROUP, group} : (struct target){TO_PROCESS, pid};
}

int send_quietly(struct target target, int signal)
{
    if (target.kind == TO_PROCESS)
        return process_signal(target.id, signal);
    if (target.kind == TO_GROUP)
        return process_signal_group(target.id, signal);
    return process_signal_everyone(signal);
}

static void send_and_log(struct run *run, struct target target, int signal, bool forwarded)
{
    int error = send_quietly(target, signal);
    enum severity severity = error ? SEVERITY_WARNING : forwarded ? SEVERITY_DEBUG : SEVERITY_INFO;
    char whom[32] = "every process";

    if (error == ESRCH)
        return;
    if (stopping(run) && severity != SEVERITY_DEBUG)
        severity = report_first_few(&run->stop.signals_logged, severity);
    if (!log_wants(severity))
        return;
    if (target.kind != TO_EVERYONE)
        snprintf(whom, sizeof whom, target.kind == TO_GROUP ? "process group %d" : "process %d",
                 target.id);
    log_event(severity,
              error       ? "signal_failed"
              : forwarded ? "signal_forwarded"
                          : "signal_sent",
              FIELDS(SIGNAL(signal), NUMBER(target.kind == TO_GROUP ? "pgid" : "pid", target.id),
                     TEXT("error", error ? strerror(error) : NULL)),
              "%s %s to %s",
              error       ? "could not send"
              : forwarded ? "forwarded"
                          : "sent",
              signal_name(signal).text, whom);
}

void send_signal(struct run *run, struct target target, int signal)
{
    send_and_log(run, target, signal, false);
}

void send_forwarded(struct run *run, struct target target, int signal)
{
    send_and_log(run, target, signal, true);
}
