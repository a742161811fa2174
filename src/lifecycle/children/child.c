/* The life that all children share, from the fork to the result. */
#include "common/exit_status.h"
#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/stop.h"
#include "relay/relay.h"
#include "system/loop.h"
#include "system/process.h"

void child_confirm(struct run *run, struct child *child)
{
    if (child->start.state != START_PENDING)
        return;
    spawn_confirm(&child->start);
    if (child->start.state == START_DONE && child->role->started)
        child->role->started(run, child);
}

struct child *child_reaped(struct run *run, pid_t pid, int status)
{
    struct child *child = run->main;

    while (child < run->end && child->pid != pid)
        child++;
    if (child == run->end)
        return NULL;
    child_confirm(run, child);
    relay_catch_up();
    child->pid = 0;
    child->status = status;
    child->exited = run->now;
    if (child_running(child))
        child->state = CHILD_EXITED;
    observe_remnant(run, pid);
    if (child->role->reaped)
        child->role->reaped(run, child);
    return child;
}

int child_code(const struct child *child)
{
    if (child->status == NOT_REAPED)
        return STATUS_KILLED;
    return WIFSIGNALED(child->status) ? STATUS_SIGNAL_BASE + WTERMSIG(child->status)
                                      : WEXITSTATUS(child->status);
}

void child_enforce_limit(struct run *run, struct child *child)
{
    if ((child_running(child) || child->state == CHILD_STOPPING) && reached(run, child->limit))
        drain_kill(run, child, WHY_TIMEOUT);
}

void child_fail_run(struct run *run, struct child *child, const char *how)
{
    report_program(SEVERITY_ERROR, child, "failed", how);
    outcome_note(run, report_event(child, "failed").text, child->name, "the %s %s",
                 report_title(child).text, how);
    stop_request(run, child->role->workload ? REASON_SERVICE_FAILED : REASON_SIDECAR_FAILED, 0);
}

static enum result result_of(const struct child *child)
{
    if (child->start.state == START_FAILED)
        return RESULT_NOT_STARTED;
    /* Exiting with 0 just as the time runs out is a success all the same. */
    if (child->status == 0)
        return RESULT_OK;
    if (child->state == CHILD_KILLED && child->drain.kill_why == WHY_UNWANTED)
        return RESULT_NONE;
    return child->state == CHILD_KILLED && child->drain.kill_why == WHY_TIMEOUT ? RESULT_TIMEOUT
                                                                                : RESULT_FAILED;
}

static void end_life(struct run *run, struct child *child)
{
    if (child->start.state == START_PENDING)
        spawn_abandon(&child->start);
    child->result = result_of(child);
    child->state = CHILD_IDLE;
    child->pid = 0;
    child->role->ended(run, child);
    drain_look_soon(run);
    wake_by(run, run->now);
}

void children_cut_off(struct run *run)
{
    for (struct child *child = run->hooks; child < run->end; child++) {
        if (child_active(child))
            drain_kill(run, child,
                       child->state == CHILD_KILLED ? child->drain.kill_why : WHY_TIMEOUT);
        child->drain.reach = REACH_ALL; /* no later drain will take the rest */
    }
    /* When PID 1 exits, the kernel does the killing. */
    if (process_self() != 1 && !loop_childless()) {
        drain_kill(run, run->main, WHY_UNWANTED);
        drain_tend(run);
    }
    for (struct child *child = run->hooks; child < run->end; child++) {
        if (!child_active(child))
            continue;
        child->drain.cut_short |= child->pid != 0;
        child->wish = WISH_DOWN;
        end_life(run, child);
    }
}

/* A shell dies of the stop signal at once, while the program behind it is still flushing. */
static bool may_linger(const struct child *child)
{
    return child->state == CHILD_STOPPING &&
           (child->drain.reach == REACH_ALL ||
            (WIFSIGNALED(child->status) &&
             child->drain.sent & signal_bit(WTERMSIG(child->status))));
}

/* If no process has been made since the task's own, it has left none, and that needs no scan. */
static bool has_left_nothing(const struct child *child)
{
    return child->state == CHILD_EXITED && child_is_task(child) &&
           tree_last_pid() == child->session;
}

/* Until they are gone, the dying must not be mistaken for workload. */
static void deal_with_leftovers(struct run *run, struct child *child)
{
    if (child->role->left == LEFT_TO_THE_STOP || !child_active(child))
        return;
    if (child_draining(child) && !child->pid && child->drain.left == 0) {
        end_life(run, child);
    } else if (child->state == CHILD_KILLED) {
        if (drain_gives_up(run, child))
            end_life(run, child);
    } else if (!child->pid) {
        if (child->role->left == LEFT_AS_WORKLOAD || !child->session || has_left_nothing(child))
            end_life(run, child);
        else if (child->role->left == LEFT_ARE_KILLED && !may_linger(child))
            drain_kill(run, child, WHY_LEFTOVER);
    }
}

/*
 * Services that were forked together are reported in their order, whichever is first to exec. But
 * none is left to miss its ready_timeout for another's sake.
 */
static void confirm_starts(struct run *run)
{
    bool earlier_is_pending = false;

    for (struct child *child = run->main; child < run->end; child++) {
        bool is_coming_up = run->phase == SERVICES_UP && child->role == &role_service;

        if (!is_coming_up || !earlier_is_pending ||
            run->now >= after(child->unready_since, child->program->ready_timeout))
            child_confirm(run, child);
        earlier_is_pending |= is_coming_up && child->lives == 1 && !child_is_task(child) &&
                              child->start.state == START_PENDING;
    }
}

/* Every result is in before any role acts, or finds that a time is up. */
void children_tend(struct run *run)
{
    confirm_starts(run);
    for (struct child *child = run->main; child < run->end; child++)
        deal_with_leftovers(run, child);
    for (struct child *child = run->main; child < run->end; child++)
        child->role->tend(run, child);
}
