/* What children say by sd_notify: readiness, a status, and the main process's watchdog. */
#include "control/control.h"
#include "lifecycle/parts.h"
#include "lifecycle/stop.h"

#include <stdio.h>

enum { NOTICES_A_TURN = 16, WATCHDOG_TICKS = 10 };

static void miss(struct run *run, const char *how, const char *time)
{
    const char *saying = run->main->saying;

    log_event(SEVERITY_ERROR, "watchdog_missed", FIELDS(TEXT("status", *saying ? saying : NULL)),
              "the main process %s%s%s%s", how, time, *saying ? "; its last status: " : "", saying);
    outcome_note(run, "service_failed", "main", "the main process hung (see watchdog)");
    stop_request(run, REASON_WATCHDOG, 0);
}

static void keep_status(struct child *child, const char *status)
{
    if (snprintf(child->saying, sizeof child->saying, "%s", status) >= (int)sizeof child->saying)
        child->saying[utf8_cut(status, sizeof child->saying - 1)] = '\0';
}

static void ignore(struct run *run, const struct child *child, const char *why)
{
    log_event(report_first_few(&run->logged.notices, SEVERITY_WARNING), "notify_ignored",
              FIELDS(TEXT("name", child->name)), "ignored a message for %s: %s", child->name, why);
}

static void take(struct run *run, struct child *child, const struct notice *notice)
{
    child->said_ready |= notice->ready;
    if (notice->status)
        keep_status(child, notice->status);
    if (child != run->main || stop_requested(run))
        return;
    if (notice->watchdog)
        run->watchdog.interval = notice->watchdog;
    if (notice->watchdog || (notice->alive && !notice->from_helper))
        run->watchdog = (struct watchdog){run->watchdog.interval, .counted = run->now};
    else if (notice->alive && run->watchdog.interval != NEVER)
        ignore(run, child, "only its own WATCHDOG=1 counts");
    if (notice->hung)
        miss(run, "sent WATCHDOG=trigger", "");
}

/* Silence is counted a tick at a time, so a freeze of the container, however long, is one tick. */
static void count_silence(struct run *run)
{
    struct watchdog *dog = &run->watchdog;
    millis tick = dog->interval / WATCHDOG_TICKS + 1;

    dog->silence += millis_min(run->now - millis_max(dog->counted, run->main->started), tick);
    dog->counted = run->now;
    if (dog->silence >= dog->interval)
        miss(run, "has sent no WATCHDOG=1 for ", duration_text(dog->interval).text);
    else
        wake_by(run, run->now + millis_min(tick, dog->interval - dog->silence));
}

void notices_tend(struct run *run)
{
    struct notice notice;
    const char *wrong;

    for (struct child *child = run->main; child < run->probes; child++) {
        for (int i = 0; i < NOTICES_A_TURN && child->notifies &&
                        notify_receive(child->mailbox, child->pid, &notice, &wrong);
             i++) {
            if (wrong)
                ignore(run, child, wrong);
            else
                take(run, child, &notice);
        }
    }
    if (run->watchdog.interval != NEVER && run->main->pid && !stop_requested(run))
        count_silence(run);
}
