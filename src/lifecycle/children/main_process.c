/* The main process: the user's command. */
#include "lifecycle/children/children.h"
#include "lifecycle/stop.h"
#include "system/loop.h"
#include "system/proc.h"
#include "system/process.h"

static void main_started(struct run *run, struct child *child)
{
    const struct config *config = run->config;
    struct phrase command =
        child->pid ? report_command(run, child) : (struct phrase){"the services"};

    log_event(SEVERITY_INFO, "started",
              FIELDS(NUMBER_IF(child->pid, "pid", child->pid),
                     TEXT("command", child->pid ? command.text : NULL),
                     TEXT("version", PACKAGE_VERSION), TEXT("platform", config->platform->name),
                     NUMBER_IF(config->grace != NEVER, "grace_ms", config->grace),
                     TEXT("scope", scope_names[config->scope]), FLAG("pid1", process_self() == 1)),
              "started %s; the grace is %s%s", command.text, duration_text(config->grace).text,
              config->grace_is_guess ? " (a guess: set window or set grace)" : "");
}

static void fail_start(struct run *run)
{
    report_start_failure(run, run->main);
    outcome_note(run, "start_failed", NULL, "the main process could not be started");
    stop_request(run, REASON_START_FAILED, 0);
}

static bool is_configured(const struct run *run)
{
    return run->main->command || run->config->argv;
}

/* A child whose program did not start is about to exit, and is reported then. */
void main_start(struct run *run)
{
    if (!is_configured(run)) {
        run->main->start.state = START_DONE;
        main_started(run, run->main);
        return;
    }
    run->looks.main_came_alone = loop_childless();
    child_start(run, run->main);
    run->looks.main_came_alone &= tree_last_pid() == run->main->pid;
    if (!run->main->pid)
        fail_start(run);
}

bool workload_has_started(const struct run *run)
{
    for (const struct child *child = run->main; child < run->probes; child++)
        if (child->role->workload && child_has_started(child))
            return true;
    return false;
}

bool main_has_run(const struct run *run)
{
    return is_configured(run) ? child_has_started(run->main) : workload_has_started(run);
}

bool services_remain(const struct run *run)
{
    for (const struct child *child = run->programs; child < run->probes; child++)
        if (child->role->workload && child->state != CHILD_DOWN)
            return true;
    return false;
}

bool main_serving(const struct run *run)
{
    return child_has_started(run->main) &&
           (is_configured(run) ? run->main->pid != 0 : services_remain(run));
}

/* A step that runs once only prepares for the others, so its success is not the run's. */
static void fail_unless_a_service_succeeded(struct run *run)
{
    for (const struct child *child = run->programs; child < run->probes; child++)
        if (child->role->workload && !child->program->once && child->result == RESULT_OK)
            return;
    for (struct child *child = run->programs; child < run->probes; child++) {
        if (child->role->workload && !child->program->once) {
            run->all_services_failed = true;
            child_fail_run(run, child, "has failed, and no service succeeded");
        }
    }
}

static void main_tend(struct run *run, struct child *child)
{
    if (child->state == CHILD_STARTING && child->start.state == START_DONE &&
        (!child->notifies || child->said_ready))
        child->state = CHILD_READY;
    if (child_has_started(child) && !main_serving(run) && run->stop.deadline == NEVER) {
        if (!stop_requested(run))
            fail_unless_a_service_succeeded(run);
        stop_request(run, REASON_SERVICE_EXITED, 0);
    }
    /* The deadline can move: with grace = off, the main process's exit brings one. */
    child->limit = run->stop.deadline;
}

/* nginx, httpd and haproxy images set a STOPSIGNAL, which images built on them inherit. */
static void warn_of_stop_signal(const struct run *run)
{
    if (run->suspect && run->hooks[HOOK_PRE_STOP].command &&
        run->now - run->suspect_time <= run->config->window)
        log_event(
            SEVERITY_WARNING, "config_warning", FIELDS(SIGNAL(run->suspect)),
            "the main process exited soon after a forwarded %s, so the pre-stop hook was skipped; "
            "if that is the image's STOPSIGNAL, add it to stop_on",
            signal_name(run->suspect).text);
}

static void main_reaped(struct run *run, struct child *child)
{
    int code = child_code(child);
    bool failed = code != 0 && !status_set_has(&run->config->success_codes, code);

    if (child->start.state == START_FAILED) {
        fail_start(run);
        return;
    }
    /* tini says nothing of its child's status. */
    report_exit(failed && !stop_requested(run) && !run->config->as_tini ? SEVERITY_ERROR
                                                                        : SEVERITY_INFO,
                "main", NULL, child->session, child->status);
    if (!stop_requested(run))
        warn_of_stop_signal(run);
    stop_request(run, REASON_MAIN_EXITED, 0);
}

const struct role role_main = {
    .name = "main",
    .workload = true,
    .reach = REACH_ALL,
    .left = LEFT_TO_THE_STOP,
    .tend = main_tend,
    .started = main_started,
    .reaped = main_reaped,
};
