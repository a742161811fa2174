/* When each hook runs, for how long, and what its result means. */
#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/stop.h"

#include <signal.h>

static enum hook_kind kind_of(const struct run *run, const struct child *hook)
{
    return (enum hook_kind)(hook - run->hooks);
}

/* A hook that may not run is skipped, which is no failure. */
static bool may_run(const struct run *run, const struct child *hook)
{
    switch (kind_of(run, hook)) {
    case HOOK_PRE_START:
        return !stop_requested(run);
    case HOOK_PRE_STOP:
        return main_serving(run);
    case HOOK_POST_STOP:
        /* A claim that failed must not be followed by the release of someone else's lease. */
        if (run->hooks[HOOK_PRE_START].command)
            return run->hooks[HOOK_PRE_START].result == RESULT_OK;
        return workload_has_started(run) && !run->all_services_failed;
    case HOOK_CHECKPOINT:
        return main_serving(run) && !stop_requested(run);
    default:
        return run->stop.drained == NEVER;
    }
}

/* When the stop, if there is one, needs the hook gone. */
static millis cutoff(const struct run *run, const struct child *hook)
{
    const struct config *config = run->config;

    switch (kind_of(run, hook)) {
    case HOOK_PRE_START:
        return run->stop.deadline;
    case HOOK_PRE_STOP:
        return timeline_pre_stop_cutoff(config, run->stop.deadline);
    case HOOK_POST_STOP:
        return config->sidecar_count ? before(run->stop.final_limit, config->reserve / 2)
                                     : stop_last_kill(run);
    case HOOK_CHECKPOINT:
        return before(timeline_pre_stop_cutoff(config, run->stop.deadline),
                      main_serving(run) ? timeline_pre_stop_least(config) : 0);
    default:
        return NEVER;
    }
}

static millis timeout_of(const struct run *run, const struct child *hook)
{
    if (hook->hook->timeout == DERIVED)
        return timeline_pre_stop_timeout(run->config, before(run->stop.deadline, run->now));
    return hook->hook->timeout;
}

void hooks_want_for_phase(struct run *run)
{
    struct child *checkpoint = &run->hooks[HOOK_CHECKPOINT];
    struct child *hook = &run->hooks[run->phase == PRE_START  ? HOOK_PRE_START
                                     : run->phase == PRE_STOP ? HOOK_PRE_STOP
                                                              : HOOK_POST_STOP];

    /* A checkpoint that is running may finish, within the pre-stop hook's timeout. */
    if (run->phase == PRE_STOP)
        checkpoint->limit = millis_min(checkpoint->limit, after(run->now, timeout_of(run, hook)));
    if (hook->command)
        hook->task.wanted = "phase";
}

void hooks_plan(struct run *run, enum hook_kind kind)
{
    struct child *hook = &run->hooks[kind];

    if (!hook->command || hook->next != NEVER)
        return;
    hook->task.every = hook->hook->every;
    task_plan(run, hook);
    wake_by(run, hook->next);
}

/* The severity of the lines that say that all is well. */
static enum severity routine(const struct run *run, const struct child *hook)
{
    return kind_of(run, hook) == HOOK_HEARTBEAT ? SEVERITY_DEBUG : SEVERITY_INFO;
}

static void report_finish(const struct run *run, const struct child *hook, enum severity severity,
                          const char *words)
{
    millis duration = run->now - hook->started;
    bool ran = hook->result != RESULT_NOT_STARTED && hook->status != NOT_REAPED;

    log_event(severity, "hook_finished",
              FIELDS(TEXT("hook", hook->name), TEXT("result", result_names[hook->result]),
                     ENDING_FIELDS(ran, hook->status), NUMBER("duration_ms", duration)),
              "after %s the %s hook %s", duration_text(duration).text, hook->name, words);
}

static void fail(struct run *run, struct child *hook, const char *words)
{
    report_finish(run, hook, SEVERITY_WARNING, words);
    if (kind_of(run, hook) == HOOK_PRE_START)
        stop_request(run, REASON_PRE_START_FAILED, 0);
    if (kind_of(run, hook) == HOOK_HEARTBEAT && hook->failures == hook->hook->failures)
        stop_request(run, REASON_HEARTBEAT_FAILED, 0);
}

static bool had_no_time(const struct child *hook)
{
    return hook->result == RESULT_NOT_STARTED && hook->limit <= hook->started;
}

void hooks_note_failures(struct run *run)
{
    for (const struct child *hook = run->hooks; hook < run->programs; hook++) {
        enum hook_kind kind = kind_of(run, hook);
        int too_many = kind == HOOK_HEARTBEAT ? hook->hook->failures : 1;

        if (kind == HOOK_HEARTBEAT && run->stop.reason == REASON_HEARTBEAT_FAILED)
            outcome_note(run, "hook_failed", hook->name,
                         "the heartbeat hook kept failing (see failures in [heartbeat])");
        else if (!too_many || hook->failures < too_many)
            continue;
        else if (hook->result == RESULT_TIMEOUT || had_no_time(hook))
            outcome_note(run, "hook_failed", hook->name,
                         "the %s hook ran out of time (see timeout in [%s], and %s)", hook->name,
                         hook->name, kind == HOOK_POST_STOP ? "reserve" : "window");
        else if (hook->drain.sequence)
            outcome_note(run, "hook_failed", hook->name, "the stop interrupted the %s hook",
                         hook->name);
        else
            outcome_note(
                run, "hook_failed", hook->name, "the %s hook %s (see command in [%s])", hook->name,
                hook->result == RESULT_FAILED ? report_ending(hook->status).text : "did not start",
                hook->name);
    }
}

static void finished(struct run *run, struct child *hook)
{
    if (hook->result == RESULT_OK) {
        report_finish(run, hook, routine(run, hook), "succeeded");
    } else if (hook->result == RESULT_NONE) {
        report_finish(run, hook, SEVERITY_DEBUG, "was killed, as the workload is gone");
    } else if (had_no_time(hook)) {
        fail(run, hook, "had no time left to start");
    } else if (hook->result == RESULT_NOT_STARTED) {
        report_start_failure(run, hook);
        fail(run, hook, "failed to start");
    } else if (hook->result == RESULT_FAILED) {
        fail(run, hook, report_ending(hook->status).text);
    } else if (kind_of(run, hook) == HOOK_HEARTBEAT && run->watch.thawed > hook->started) {
        hook->failures--;
        report_finish(run, hook, SEVERITY_INFO, "timed out while frozen, which does not count");
    } else {
        fail(run, hook, "ran out of time and was killed");
    }
}

static void launch(struct run *run, struct child *hook)
{
    millis time_left = before(hook->limit, run->now);

    if (kind_of(run, hook) != HOOK_CHECKPOINT)
        hook->task.reason = run->stop.name;
    if (hook->task.retry == NEVER)
        log_event(routine(run, hook), "hook_started",
                  FIELDS(TEXT("hook", hook->name), TEXT("command", report_command(run, hook).text),
                         TEXT("reason", hook->task.reason),
                         NUMBER_IF(time_left != NEVER, "timeout_ms", time_left)),
                  "starting the %s hook%s%s", hook->name,
                  time_left == NEVER ? "" : "; its time limit is ",
                  time_left == NEVER ? "" : duration_text(time_left).text);
    child_start(run, hook);
}

/* One that has waited until no time is left fails there and then. */
static bool must_wait(struct run *run, const struct child *hook)
{
    enum hook_kind kind = kind_of(run, hook);

    for (enum hook_kind other = 0; other < HOOK_COUNT; other++)
        if (task_under_way(&run->hooks[other]) &&
            (kind == HOOK_POST_STOP || (kind == HOOK_PRE_STOP && other == HOOK_CHECKPOINT)))
            return !reached(run, cutoff(run, hook));
    return false;
}

static millis limit(const struct run *run, const struct child *hook)
{
    return millis_min(after(run->now, timeout_of(run, hook)), cutoff(run, hook));
}

static void tend(struct run *run, struct child *hook)
{
    static const struct signal_sequence term = {1, {{0, SIGTERM}}};

    if (!hook->command)
        return;
    hook->limit = millis_min(hook->limit, cutoff(run, hook));
    child_enforce_limit(run, hook);
    if (kind_of(run, hook) == HOOK_PRE_START && child_running(hook) && run->phase >= DRAIN)
        drain_begin(run, hook, SCOPE_GROUP, &term);
    if (kind_of(run, hook) == HOOK_HEARTBEAT && child_running(hook) && !may_run(run, hook))
        drain_kill(run, hook, WHY_UNWANTED);
    if (!hook->task.wanted || !may_run(run, hook) || !must_wait(run, hook))
        task_tend(run, hook);
}

static bool is_busy(const struct child *hook)
{
    return task_under_way(hook) || hook->task.wanted;
}

bool hooks_idle(struct run *run)
{
    for (const struct child *hook = run->hooks; hook < run->programs; hook++)
        if (is_busy(hook))
            return false;
    return true;
}

bool hooks_serving_workload(const struct run *run)
{
    return is_busy(&run->hooks[HOOK_PRE_START]) || is_busy(&run->hooks[HOOK_PRE_STOP]) ||
           is_busy(&run->hooks[HOOK_CHECKPOINT]);
}

/* timeout(1) and a shell with job control make groups of their own inside the session. */
const struct role role_hook = {
    .name = "hook",
    .reach = REACH_SESSION,
    .left = LEFT_AS_WORKLOAD,
    .tend = tend,
    .ended = task_ended,
    .tasks = &(const struct task_rules){may_run, limit, launch, finished},
};
