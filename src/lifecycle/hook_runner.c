#include "lifecycle/hook_runner.h"

#include "lifecycle/job.h"
#include "lifecycle/outcome.h"
#include "lifecycle/report.h"
#include "lifecycle/workload.h"

#include <inttypes.h>

/* A heartbeat that works is routine. */
static enum severity routine(enum hook_kind kind)
{
    return kind == HOOK_HEARTBEAT ? SEVERITY_DEBUG : SEVERITY_INFO;
}

static void report_finish(const struct run *run, enum hook_kind kind, enum severity severity,
                          const char *result, const char *words)
{
    const struct job *job = &run->hooks[kind].job;
    millis duration = run->now - job->started;
    bool ran = job->pid && job->exited && !job_failure(job);

    log_event(severity, "hook_finished",
              FIELDS(TEXT("hook", hook_names[kind]), TEXT("result", result),
                     ENDING_FIELDS(ran, job->status), NUMBER("duration_ms", duration)),
              "after %s the %s hook %s", duration_text(duration).text, hook_names[kind], words);
}

static void fill_variables(const struct run *run, enum hook_kind kind, const char *reason,
                           millis time_left, struct variables *variables)
{
    variables_begin(variables);
    variables_add(variables, "LASTCALL_HOOK=%s", hook_names[kind]);
    if (run->main.pid)
        variables_add(variables, "LASTCALL_MAIN_PID=%d", run->main.pid);
    if (*reason)
        variables_add(variables, "LASTCALL_REASON=%s", reason);
    if (time_left != NEVER)
        variables_add(variables, "LASTCALL_TIME_LEFT_MS=%" PRId64, time_left);
    if (kind == HOOK_POST_STOP && run->main.started)
        variables_add(variables, "LASTCALL_MAIN_EXIT_CODE=%d", run->main.code);
    if (kind == HOOK_POST_STOP)
        variables_add(variables, "LASTCALL_OUTCOME=%s", outcome_name(run));
}

enum hook_result hook_start(struct run *run, enum hook_kind kind, millis timeout, millis cutoff)
{
    struct hook *hook = &run->hooks[kind];
    const char *command = run->config->hooks[kind].command;
    const char *reason = hook->wanted;
    millis time_left = millis_min(timeout, before(cutoff, run->now));
    struct variables variables;

    *hook = (struct hook){
        .job.started = run->now,
        .cutoff = after(run->now, timeout),
        .next = hook->next,
        .failures = hook->failures,
        .ran = true,
    };
    if (time_left <= 0) {
        report_finish(run, kind, SEVERITY_WARNING, "not_started",
                      "was not started: the stop had no time left for it");
        return HOOK_FAILED;
    }
    fill_variables(run, kind, reason, time_left, &variables);
    log_event(routine(kind), "hook_started",
              FIELDS(TEXT("hook", hook_names[kind]), TEXT("command", report_command(command).text),
                     TEXT("reason", *reason ? reason : NULL),
                     NUMBER_IF(time_left != NEVER, "timeout_ms", time_left)),
              "starting the %s hook; its time limit is %s", hook_names[kind],
              duration_text(time_left).text);
    job_start(run, &hook->job,
              &(struct launch){.slot = SLOT_HOOKS + (int)kind,
                               .command = command,
                               .user = run->config->user,
                               .variables = variables.list});
    return HOOK_NO_RESULT;
}

static enum hook_result conclude(struct run *run, enum hook_kind kind)
{
    struct hook *hook = &run->hooks[kind];
    const struct job *job = &hook->job;

    if (job_failure(job)) {
        report_start_failure(hook_names[kind], "hook",
                             report_command(run->config->hooks[kind].command).text,
                             job_failure(job));
        report_finish(run, kind, SEVERITY_WARNING, "not_started", "failed to start");
        return HOOK_FAILED;
    }
    /* Exiting with 0 just as the time runs out is a success all the same. */
    if (job->exited && job->status == 0) {
        hook->succeeded = true;
        report_finish(run, kind, routine(kind), "ok", "succeeded");
        return HOOK_OK;
    }
    if (hook->cancelled) {
        report_finish(run, kind, SEVERITY_DEBUG, "cancelled",
                      "was killed, as the workload is gone");
        return HOOK_NO_RESULT;
    }
    if (hook->timed_out && kind == HOOK_HEARTBEAT && run->watch.thawed > job->started) {
        report_finish(run, kind, SEVERITY_INFO, "timeout",
                      "timed out, which does not count: lastcall was frozen");
        return HOOK_NO_RESULT;
    }
    if (hook->timed_out)
        report_finish(run, kind, SEVERITY_WARNING, "timeout", "ran out of time and was killed");
    else
        report_finish(run, kind, SEVERITY_WARNING, "failed", report_ending(job->status).text);
    return HOOK_FAILED;
}

enum hook_result hook_tend(struct run *run, enum hook_kind kind, millis cutoff)
{
    struct hook *hook = &run->hooks[kind];

    if (job_running(&hook->job) && reached(run, millis_min(hook->cutoff, cutoff))) {
        hook->timed_out = true;
        job_kill_session(run, &hook->job);
    }
    if (!job_ended(run, &hook->job))
        return HOOK_NO_RESULT;
    workload_remember(run, hook->job.pid);
    return conclude(run, kind);
}

void hook_cancel(struct run *run, enum hook_kind kind)
{
    struct hook *hook = &run->hooks[kind];

    if (job_running(&hook->job)) {
        hook->cancelled = true;
        job_kill_session(run, &hook->job);
    }
}
