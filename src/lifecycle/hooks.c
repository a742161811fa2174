#include "lifecycle/hooks.h"

#include "config/timeline.h"
#include "lifecycle/hook_runner.h"
#include "lifecycle/job.h"
#include "lifecycle/stop.h"

#include <signal.h>

static bool busy(const struct run *run, enum hook_kind kind)
{
    return run->hooks[kind].job.active || run->hooks[kind].wanted;
}

static millis timeout_of(const struct run *run, enum hook_kind kind)
{
    if (kind == HOOK_PRE_STOP)
        return timeline_pre_stop_timeout(run->config, before(run->stop.deadline, run->now));
    return run->config->hooks[kind].timeout;
}

static void want(struct run *run, enum hook_kind kind, const char *reason)
{
    if (run->config->hooks[kind].command)
        run->hooks[kind].wanted = reason;
}

void hooks_want_pre_start(struct run *run)
{
    want(run, HOOK_PRE_START, "");
}

void hooks_start_intervals(struct run *run)
{
    for (enum hook_kind kind = HOOK_CHECKPOINT; kind <= HOOK_HEARTBEAT; kind++)
        run->hooks[kind].next = after(run->now, run->config->hooks[kind].every);
}

void hooks_want_checkpoint(struct run *run, const char *reason)
{
    if (run->main.pid && !stopping(run))
        want(run, HOOK_CHECKPOINT, reason);
}

void hooks_want_pre_stop(struct run *run)
{
    struct hook *checkpoint = &run->hooks[HOOK_CHECKPOINT];

    /* A checkpoint that is running may finish, within the pre-stop hook's timeout. */
    checkpoint->cutoff =
        millis_min(checkpoint->cutoff, after(run->now, timeout_of(run, HOOK_PRE_STOP)));
    want(run, HOOK_PRE_STOP, stop_reason_name(run));
}

void hooks_want_post_stop(struct run *run)
{
    bool has_claim = run->config->hooks[HOOK_PRE_START].command;

    hook_cancel(run, HOOK_HEARTBEAT);
    /* A claim that failed must not be followed by the release of someone else's lease. */
    if (!run->hooks[HOOK_POST_STOP].ran &&
        (has_claim ? run->hooks[HOOK_PRE_START].succeeded : run->main.started))
        want(run, HOOK_POST_STOP, stop_reason_name(run));
}

void hooks_interrupt_pre_start(struct run *run)
{
    job_signal(run, &run->hooks[HOOK_PRE_START].job, SIGTERM);
}

/* The time at which the stop, if there is one, needs the hook to be gone. */
static millis stop_cutoff(const struct run *run, enum hook_kind kind)
{
    millis pre_stop =
        run->config->hooks[HOOK_PRE_STOP].wait ? stop_signal_due(run) : run->stop.deadline;

    switch (kind) {
    case HOOK_PRE_START:
        return run->stop.deadline;
    case HOOK_PRE_STOP:
        return pre_stop;
    case HOOK_CHECKPOINT:
        return before(pre_stop, run->main.pid ? timeline_pre_stop_least(run->config) : 0);
    case HOOK_POST_STOP:
        return run->config->sidecar_count ? before(run->stop.final_limit, run->config->reserve / 2)
                                          : stop_last_kill(run);
    default:
        return NEVER;
    }
}

/* A wish lapses when the moment for the hook has passed. That is a skip, not a failure. */
static bool still_wanted(const struct run *run, enum hook_kind kind)
{
    switch (kind) {
    case HOOK_PRE_START:
    case HOOK_CHECKPOINT:
        return !stopping(run);
    case HOOK_PRE_STOP:
        return run->main.pid && run->main.started;
    case HOOK_HEARTBEAT:
        return !run->workload.ended;
    default:
        return true;
    }
}

static bool must_wait(const struct run *run, enum hook_kind kind)
{
    for (enum hook_kind other = 0; other < HOOK_COUNT; other++)
        if (run->hooks[other].job.active && (other == kind || kind == HOOK_POST_STOP ||
                                             (kind == HOOK_PRE_STOP && other == HOOK_CHECKPOINT)))
            return true;
    return false;
}

static void count_heartbeat(struct run *run, enum hook_result result)
{
    struct hook *hook = &run->hooks[HOOK_HEARTBEAT];

    if (result == HOOK_OK)
        hook->failures = 0;
    else if (result == HOOK_FAILED &&
             ++hook->failures == run->config->hooks[HOOK_HEARTBEAT].failures)
        stop_request(run, REASON_HEARTBEAT_FAILED, 0);
}

static void act_on(struct run *run, enum hook_kind kind, enum hook_result result)
{
    if (kind == HOOK_HEARTBEAT)
        count_heartbeat(run, result);
    else if (result == HOOK_FAILED && kind == HOOK_PRE_START)
        stop_request(run, REASON_PRE_START_FAILED, 0);
    else if (result == HOOK_FAILED && run->config->hooks[kind].required)
        run->required_hook_failed = true;
}

/* An interval runs from one start to the next. Runs that were missed are not made up for. */
static void want_at_interval(struct run *run, enum hook_kind kind)
{
    if (run->config->hooks[kind].command && run->main.started && !busy(run, kind) &&
        still_wanted(run, kind) && reached(run, run->hooks[kind].next))
        want(run, kind,
             kind == HOOK_CHECKPOINT ? "interval"
             : stopping(run)         ? stop_reason_name(run)
                                     : "");
}

static void start_if_wanted(struct run *run, enum hook_kind kind)
{
    struct hook *hook = &run->hooks[kind];

    if (hook->wanted && !still_wanted(run, kind))
        hook->wanted = NULL;
    /* One that has waited until no time is left fails there and then. */
    if (!hook->wanted || (must_wait(run, kind) && !reached(run, stop_cutoff(run, kind))))
        return;
    hook->next = after(run->now, run->config->hooks[kind].every);
    act_on(run, kind, hook_start(run, kind, timeout_of(run, kind), stop_cutoff(run, kind)));
}

void hooks_tend(struct run *run)
{
    for (enum hook_kind kind = 0; kind < HOOK_COUNT; kind++)
        if (run->hooks[kind].job.active)
            act_on(run, kind, hook_tend(run, kind, stop_cutoff(run, kind)));
    want_at_interval(run, HOOK_CHECKPOINT);
    want_at_interval(run, HOOK_HEARTBEAT);
    for (enum hook_kind kind = 0; kind < HOOK_COUNT; kind++)
        start_if_wanted(run, kind);
}

bool hooks_idle(struct run *run)
{
    return !hooks_serving_workload(run) && !busy(run, HOOK_HEARTBEAT) && !busy(run, HOOK_POST_STOP);
}

bool hooks_allow_stop_signal(struct run *run)
{
    return !run->config->hooks[HOOK_PRE_STOP].wait || !hooks_serving_workload(run);
}

bool hooks_serving_workload(struct run *run)
{
    return busy(run, HOOK_PRE_START) || busy(run, HOOK_PRE_STOP) || busy(run, HOOK_CHECKPOINT);
}
