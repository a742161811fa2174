#include "lifecycle/stop.h"

#include "common/exit_status.h"
#include "lifecycle/children/children.h"
#include "lifecycle/drain/snapshot.h"
#include "system/process.h"

#define TIME_TO_EXIT ((millis)15)
#define TIME_TO_REAP ((millis)15)
#define LATE ((millis)50)
#define LATEST_READING (2 * SECOND)

static const struct {
    const char *name, *words;
    int status;
} reasons[] = {
    [REASON_SIGNAL] = {"signal", "received "},
    [REASON_MAIN_EXITED] = {"main_exited", "the main process exited"},
    [REASON_START_FAILED] = {"start_failed", NULL},
    [REASON_MAX_RUNTIME] = {"max_runtime", "max_runtime has passed", STATUS_MAX_RUNTIME},
    [REASON_MEMORY] = {"memory", "the working set reached stop_at_memory", STATUS_OWN_STOP},
    [REASON_HEARTBEAT_FAILED] = {"heartbeat_failed", "the heartbeat keeps failing",
                                 STATUS_OWN_STOP},
    [REASON_SIDECAR_FAILED] = {"sidecar_failed", "a sidecar failed", STATUS_OWN_STOP},
    [REASON_PRE_START_FAILED] = {"pre_start_failed", "the pre-start hook failed", STATUS_OWN_STOP},
    [REASON_SERVICE_FAILED] = {"service_failed", "a service failed", STATUS_OWN_STOP},
    [REASON_SERVICE_EXITED] = {"service_exited", "a service has finished"},
    [REASON_CONTROL] = {"control", "a stop was asked for on the control socket"},
    [REASON_WATCHDOG] = {"watchdog", "the main process missed its watchdog", STATUS_OWN_STOP},
};

static void lower_workload_priority(const struct run *run)
{
    for (const struct child *child = run->main; child < run->probes; child++)
        if (child->pid && child->role->workload)
            process_give_way(child->pid);
    if (run->looks.latest)
        EACH_STOPPING (member, run->looks.latest)
            if (member->is.pid == member->is.group && !member->group->foreign)
                process_give_way(member->is.pid);
}

void stop_request(struct run *run, enum reason reason, int signal)
{
    const struct config *config = run->config;
    struct stop *stop = &run->stop;
    bool from_outside = reason == REASON_SIGNAL || reason == REASON_CONTROL;
    /* With grace = off, only a living main process is waited for without a limit. */
    millis grace = from_outside && main_serving(run) ? config->grace : config->bounded_grace;

    stop->deadline =
        millis_min(stop->deadline, stop->drained != NEVER ? NEVER : after(run->now, grace));
    if (from_outside)
        stop->final_limit = millis_min(
            stop->final_limit, after(run->now + config->reserve - FINAL_MARGIN, config->grace));
    wake_by(run, run->now);
    if (stop_requested(run))
        return;
    /* Beside 64 busy processes under a CPU quota, the first look would take seconds. */
    if (from_outside && tree_last_pid() != run->main->pid && cgroup_is_throttled())
        lower_workload_priority(run);
    stop->reason = reason;
    stop->name = reasons[reason].name;
    stop->status = reasons[reason].status;
    stop->signal = signal;
    stop->began = log_style.stop_began = run->now;
    if (reasons[reason].words)
        log_event(SEVERITY_INFO, "shutdown_requested",
                  FIELDS(TEXT("reason", stop->name), SIGNAL(signal),
                         NUMBER_IF(grace != NEVER, "grace_ms", grace)),
                  "%s%s; stopping %s%s", reasons[reason].words,
                  signal ? signal_name(signal).text : "",
                  grace == NEVER ? "with no deadline" : "within ",
                  grace == NEVER ? "" : duration_text(grace).text);
}

/*
 * The platform counts from its signal, which lastcall read late too: by no more than it has ever
 * waited for a CPU. And it will be late twice more, for the SIGKILL and for the last line.
 */
void stop_allow_for_quota(struct run *run)
{
    struct stop *stop = &run->stop;
    millis late = clock_now() - run->wake, grace = run->config->bounded_grace;

    if (stop->final_limit == NEVER || late < LATE || !cgroup_is_throttled())
        return;
    lower_workload_priority(run);
    if (!stop->limit_moved) {
        stop->limit_moved =
            1 + millis_min(inspect_delay(process_self()), millis_min(grace / 4, LATEST_READING));
        stop->final_limit -= stop->limit_moved;
        late = LATE;
    }

    millis more = millis_min(stop->limit_moved + 2 * late, grace / 2) - stop->deadline_moved;

    if (more < LATE || run->phase > DRAIN)
        return;
    stop->deadline_moved += more;
    stop->deadline -= more;
    log_event(stop->deadline_moved == more ? SEVERITY_WARNING : SEVERITY_DEBUG, "throttled",
              FIELDS(NUMBER("duration_ms", stop->deadline_moved)),
              "a CPU quota makes lastcall late, so the deadline is %s sooner",
              duration_text(stop->deadline_moved).text);
}

millis stop_signal_due(const struct run *run)
{
    return before(run->stop.deadline, timeline_drain_time(run->config));
}

millis stop_exit_due(const struct run *run)
{
    return before(run->stop.final_limit, TIME_TO_EXIT);
}

/* Only a workload that has ended by itself would have waited for its reader without lastcall. */
millis stop_output_due(const struct run *run)
{
    millis window = run->config->bounded_grace + run->config->reserve - FINAL_MARGIN;

    return millis_min(stop_exit_due(run), run->stop.status ? run->stop.began + window : NEVER);
}

millis stop_last_kill(const struct run *run)
{
    return before(stop_exit_due(run), TIME_TO_REAP);
}

struct phrase stop_grace_note(const struct config *config)
{
    if (!config->grace_is_guess)
        return (struct phrase){""};
    return phrase_of("; a window of %s is a guess (if wrong, set window or set grace)",
                     duration_text(config->window).text);
}
