/* Sidecars and services: started, kept alive, and stopped. */
#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/stop.h"

#define FIRST_DELAY ((millis)100)
#define LONGEST_DELAY (5 * SECOND)
#define HEALTHY_LIFE (10 * SECOND)
#define USEFUL_LIFE SECOND

void program_start(struct run *run, struct child *child)
{
    if (!child_is_task(child)) {
        child->wish = WISH_UP;
        child->limit = child->next = NEVER;
        child->restarts += child->lives > 0;
        readiness_await(run, child);
    }
    child_start(run, child);
}

static void started(struct run *run, struct child *child)
{
    const char *role = child->role->name;

    log_event(SEVERITY_INFO, report_event(child, "started").text,
              FIELDS(TEXT(role, child->name), NUMBER("pid", child->pid),
                     TEXT("command", report_command(run, child).text),
                     NUMBER("restarts", child_is_task(child) ? 0 : child->failures)),
              "%s the %s %s", child->restarts ? "restarted" : "started", role, child->name);
    if (child_is_task(child) && child->state == CHILD_STARTING)
        child->state = CHILD_READY;
}

/* A queue worker exits after so many jobs, and counts on being started again. */
static bool has_done_its_jobs(const struct child *child)
{
    return child->status == 0 && child->exited - child->started >= USEFUL_LIFE;
}

static void reaped(struct run *run, struct child *child)
{
    /* The pre-stop hook, or the platform, may have asked it to quit. */
    if (child->role->workload && run->phase >= PRE_STOP)
        program_stop(run, child, WISH_DOWN);

    bool may_end = child_is_task(child) || child->program->on_exit != ON_EXIT_RESTART;
    bool expected =
        child->wish != WISH_UP || (may_end && child->status == 0) || has_done_its_jobs(child);

    if (child->start.state == START_FAILED)
        return;
    if (!child_is_task(child) && run->now - child->started >= HEALTHY_LIFE)
        child->failures = 0;
    report_exit(expected ? SEVERITY_INFO : SEVERITY_WARNING, child->role->name, child->name,
                child->session, child->status);
    /* The rest of the workload does not wait for what this one has left. */
    if (child->wish == WISH_UP && child->program->on_exit == ON_EXIT_STOP && child->status == 0)
        stop_request(run, REASON_SERVICE_EXITED, 0);
    else if (child->wish == WISH_UP && child->program->on_exit == ON_EXIT_STOP)
        child_fail_run(run, child, "has failed, and its on_exit is stop");
}

static millis restart_delay(int restarts)
{
    return restarts < 8 ? millis_min(FIRST_DELAY << restarts, LONGEST_DELAY) : LONGEST_DELAY;
}

/* Outside a stop, what a sidecar leaves when it crashes is no news. */
static void report_kill(struct run *run, const struct child *child)
{
    bool leftover = child->drain.kill_why == WHY_LEFTOVER;
    const char *how = leftover ? "left the rest of its group to be killed (see scope)"
                      : child->role->workload ? "was killed while stopping (see grace)"
                                              : "was killed while stopping (see stop_timeout)";

    if (leftover && child->wish != WISH_DOWN)
        return;
    report_program(SEVERITY_WARNING, child, "killed", how);
    if (stop_requested(run))
        outcome_note(run, child->role->workload ? "service_failed" : "sidecar_killed", child->name,
                     "the %s %s", report_title(child).text, how);
}

static void give_up(struct run *run, struct child *child)
{
    enum on_exit on_exit = child->program->on_exit;

    child->state = CHILD_DOWN;
    child->unready_since = NEVER;
    child->was_ready |= on_exit == ON_EXIT_IGNORE;
    if (child->wish == WISH_UP && on_exit == ON_EXIT_RESTART)
        child_fail_run(run, child,
                       child->result == RESULT_NOT_STARTED
                           ? "did not start, and has no restarts left"
                           : "has exited, and has no restarts left");
    else if (on_exit == ON_EXIT_STOP && child->result == RESULT_NOT_STARTED)
        child_fail_run(run, child, "did not start, and its on_exit is stop");
}

static void ended(struct run *run, struct child *child)
{
    bool comes_back = child->wish == WISH_UP && child->program->on_exit == ON_EXIT_RESTART;

    child->kills += child->drain.cut_short;
    if (child->drain.cut_short)
        report_kill(run, child);
    if (child_is_task(child)) {
        if (child->result == RESULT_FAILED && child->wish != WISH_UP)
            child->result = RESULT_NONE;
        task_ended(run, child);
        return;
    }
    if (child->result == RESULT_NOT_STARTED)
        report_start_failure(run, child);
    if (child->wish == WISH_RESTART || (comes_back && has_done_its_jobs(child))) {
        child->failures = 0;
        child->next = run->now;
    } else if (comes_back && child->failures < child->program->restarts) {
        child->next = run->now + restart_delay(child->failures++);
    } else if (child->wish != WISH_HELD) {
        give_up(run, child);
    }
}

/* When a sidecar's turn has come, it has an equal share of the time that is left by default. */
static millis stop_limit(const struct run *run, const struct child *child)
{
    millis since = child->drain.began;
    millis timeout = child->role->workload ? DERIVED : child->program->stop_timeout;
    millis last = stop_last_kill(run);
    int sharing = 1;

    if (child->role->workload && child->wish == WISH_DOWN)
        return run->stop.deadline;
    if (timeout != DERIVED)
        return millis_min(after(since, timeout), last);
    if (child->wish != WISH_DOWN)
        return since + run->config->bounded_grace;
    for (const struct child *earlier = run->programs; earlier < child; earlier++)
        sharing +=
            earlier->state != CHILD_DOWN && (earlier->wish != WISH_HELD || child_active(earlier));
    return since + (last == NEVER ? FALLBACK_GRACE : (last - since) / sharing);
}

void program_stop(struct run *run, struct child *child, enum wish wish)
{
    /* One that was being drained already gets a new limit, and so a new sweep. */
    if (child->state == CHILD_STOPPING && child->wish != wish)
        child->drain.sweep = SWEEP_TO_COME;
    child->wish = wish;
    if (wish == WISH_HELD) {
        child->next = child->task.appointment = NEVER;
        child->task.wanted = NULL;
    }
    if (!child_active(child) && wish == WISH_DOWN)
        child->state = CHILD_DOWN;
    if (!child_active(child) || child_draining(child))
        return;
    drain_begin(run, child, child->program->scope, &child->program->stop_signal);
    child->limit = stop_limit(run, child);
}

void program_restart(struct run *run, struct child *child)
{
    program_stop(run, child, WISH_RESTART);
    child->next = run->now;
    if (child_is_task(child))
        child->task.wanted = "control";
    if (child_active(child))
        return;
    child->state = CHILD_IDLE;
    child->wish = WISH_UP;
    child->failures = 0;
}

void program_resume(struct run *run, struct child *child)
{
    if (!child_is_task(child) && !child_running(child)) {
        program_restart(run, child);
    } else if (child->wish == WISH_HELD) {
        child->wish = WISH_UP;
        task_plan(run, child);
    }
}

/* These four are for tasks: steps that run once, and services with every or schedule. */
static bool may_run(const struct run *run, const struct child *task)
{
    return !stop_requested(run) && task->wish != WISH_HELD;
}

static millis run_limit(const struct run *run, const struct child *task)
{
    return after(run->now, task->program->timeout);
}

static void enforce_timeout(struct run *run, struct child *task)
{
    if (!child_running(task) || !reached(run, task->limit))
        return;
    log_event(SEVERITY_WARNING, "service_timeout",
              FIELDS(TEXT("service", task->name), NUMBER("timeout_ms", task->program->timeout)),
              "the %s is past its timeout of %s", report_title(task).text,
              duration_text(task->program->timeout).text);
    task->task.overdue = true;
    program_stop(run, task, task->wish);
}

/* Only the run that the start waits for can fail the start. A client may ask for others. */
static void run_finished(struct run *run, struct child *task)
{
    if (task->result == RESULT_NOT_STARTED)
        report_start_failure(run, task);
    if (task->result != RESULT_OK && !task->was_ready && task->wish == WISH_UP)
        child_fail_run(run, task,
                       task->result == RESULT_FAILED    ? report_ending(task->status).text
                       : task->result == RESULT_TIMEOUT ? "ran out of time (see its timeout)"
                                                        : "could not be started");
    task->was_ready |= task->result == RESULT_OK;
    if (task->wish == WISH_DOWN || (task->program->once && !task->task.wanted))
        task->state = CHILD_DOWN;
    if (task->wish == WISH_RESTART)
        task->wish = WISH_UP;
}

static void tend(struct run *run, struct child *child)
{
    /* What a service has left may be in the middle of its work, or hold its port. */
    if (child->state == CHILD_EXITED)
        program_stop(run, child, child->wish);
    if (child_is_task(child)) {
        enforce_timeout(run, child);
        task_tend(run, child);
    } else if (child->state == CHILD_IDLE && reached(run, child->next)) {
        program_start(run, child);
    }
    if (child->state != CHILD_STOPPING)
        return;
    child->limit = stop_limit(run, child);
    /* At a stop the workload has one deadline, which is a phase. */
    if (!child->role->workload || child->wish != WISH_DOWN)
        child_enforce_limit(run, child);
}

static const struct task_rules rules = {may_run, run_limit, program_start, run_finished};

const struct role role_service = {
    .name = "service",
    .workload = true,
    .reach = REACH_ALL,
    .left = LEFT_ARE_DRAINED,
    .tend = tend,
    .started = started,
    .reaped = reaped,
    .ended = ended,
    .tasks = &rules,
};

const struct role role_sidecar = {
    .name = "sidecar",
    .reach = REACH_GROUP,
    .left = LEFT_ARE_KILLED,
    .tend = tend,
    .started = started,
    .reaped = reaped,
    .ended = ended,
    .tasks = &rules,
};
