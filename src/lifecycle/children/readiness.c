/* When a program is ready. Its probe is a task: each run tries the port, and then the command. */
#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/report.h"

#define PROBE_INTERVAL ((millis)100)
#define PORT_INTERVAL ((millis)10)
#define LONGEST_FIRST_TRY (10 * SECOND)

static struct child *subject_of(const struct run *run, const struct child *probe)
{
    return run->programs + (probe - run->probes);
}

void readiness_await(struct run *run, struct child *child)
{
    struct child *probe = run->probes + (child - run->programs);

    if (child->was_ready || !child->lives)
        child->unready_since = run->now;
    probe->task.every = PROBE_INTERVAL;
    probe->next = run->now;
}

/* Once the workload is being told, nothing waits for readiness any more. */
static bool may_run(const struct run *run, const struct child *probe)
{
    const struct child *child = subject_of(run, probe);

    return child_running(child) && child->start.state == START_DONE &&
           (!child->notifies || child->said_ready) && !stop_requested(run);
}

/* A try that hangs must not use up all of the time, and one that is only slow must get enough. */
static millis limit(const struct run *run, const struct child *probe)
{
    millis first = millis_min(probe->program->ready_timeout / 3, LONGEST_FIRST_TRY);

    return run->now + (millis_max(first, 1) << probe->task.doublings);
}

static void launch(struct run *run, struct child *probe)
{
    int port = probe->program->ready_port;
    bool starting = subject_of(run, probe)->state == CHILD_STARTING;

    if (port && ((!starting && port_is_neglected(port)) || !port_accepts(port))) {
        if (starting)
            probe->next = run->now + PORT_INTERVAL;
        task_finish(run, probe, RESULT_FAILED);
    } else if (probe->command) {
        child_start(run, probe);
    } else {
        task_finish(run, probe, RESULT_OK);
    }
}

static void become_ready(struct run *run, struct child *child, struct child *probe)
{
    log_event(SEVERITY_INFO, report_event(child, "ready").text,
              FIELDS(TEXT(child->role->name, child->name),
                     NUMBER("duration_ms", run->now - child->unready_since)),
              "the %s is ready%s", report_title(child).text,
              child->state == CHILD_READY ? " again" : "");
    child->state = CHILD_READY;
    child->was_ready = true;
    child->unready_since = NEVER;
    probe->task.every = child->program->ready_every;
    task_plan(run, probe);
}

/* A result counts only in the life that it was tried in. */
static void finished(struct run *run, struct child *probe)
{
    struct child *child = subject_of(run, probe);
    bool is_well = child->unready_since == NEVER;

    if (probe->result == RESULT_NOT_STARTED && !probe->task.said_missing)
        report_start_failure(run, probe);
    probe->task.said_missing |= probe->result == RESULT_NOT_STARTED;
    if (probe->result == RESULT_TIMEOUT && child->state != CHILD_READY &&
        probe->task.doublings < 20)
        probe->task.doublings++;
    if (!may_run(run, probe) || probe->started < child->started)
        return;
    if (probe->result == RESULT_OK && !is_well) {
        become_ready(run, child, probe);
    } else if (probe->result != RESULT_OK && is_well) {
        report_program(SEVERITY_WARNING, child, "unready",
                       probe->result == RESULT_TIMEOUT ? "is no longer ready: its try timed out"
                                                       : "is no longer ready: its try failed");
        child->unready_since = run->now;
    }
}

static const char *what_is_missing(const struct run *run, const struct child *child,
                                   const struct child *probe)
{
    if (child->notifies && !child->said_ready)
        return "sent no READY=1 within its ready_timeout";
    if (probe->result == RESULT_TIMEOUT ||
        (child_active(probe) && run->now - probe->started > PROBE_INTERVAL))
        return "is past its ready_timeout: ready is still running";
    return "was not ready within its ready_timeout";
}

static void tend(struct run *run, struct child *probe)
{
    struct child *child = subject_of(run, probe);

    if (child_running(probe) && !may_run(run, probe))
        drain_kill(run, probe, WHY_UNWANTED);
    child_enforce_limit(run, probe);
    task_tend(run, probe);
    /* The first start has one time limit for all its tries. Later, each life has its own. */
    if ((!child->was_ready || child->state == CHILD_STARTING) && !stop_requested(run) &&
        reached(run, after(child->unready_since, child->program->ready_timeout)))
        child_fail_run(run, child, what_is_missing(run, child, probe));
}

const struct role role_probe = {
    .name = "probe",
    .reach = REACH_SESSION,
    .left = LEFT_AS_WORKLOAD,
    .tend = tend,
    .ended = task_ended,
    .tasks = &(const struct task_rules){may_run, limit, launch, finished},
};
