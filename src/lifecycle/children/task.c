/*
 * Tasks: when a run starts, how long it may take, and what it comes to. Runs never overlap, and
 * those that were missed are not made up for. The task_rules of each role supply the rest.
 */
#include "lifecycle/children/children.h"

#define RETRY ((millis)50)

/* A clock that is set back does not bring the latest run again. */
static void make_appointment(struct child *task, millis wall)
{
    const struct schedule *schedule = &task->program->schedule;
    int64_t second = schedule_next(schedule, wall / SECOND);

    if (second * SECOND == task->task.kept)
        second = schedule_next(schedule, second);
    task->task.appointment = second * SECOND;
    task->task.planned = wall;
}

void task_plan(const struct run *run, struct child *task)
{
    task->next = after(run->now, task->task.every);
    if (task->role == &role_service && task->program->schedule.minutes)
        make_appointment(task, clock_wall());
}

millis task_next_run(const struct run *run, const struct child *task)
{
    if (!task->role->tasks->may_run(run, task))
        return NEVER;
    return millis_max(
        0, millis_min(before(task->next, run->now), before(task->task.appointment, clock_wall())));
}

static bool is_due(struct run *run, struct child *task)
{
    if (task->task.appointment == NEVER)
        return reached(run, task->next);

    millis wall = clock_wall();

    if (wall < task->task.planned)
        make_appointment(task, wall);
    if (wall < task->task.appointment) {
        run->alarm = millis_min(run->alarm, task->task.appointment);
        return false;
    }
    task->task.kept = task->task.appointment;
    return true;
}

void task_finish(struct run *run, struct child *task, enum result result)
{
    task->result = task->task.result = result;
    task->task.retry = NEVER;
    task->task.finished++;
    task->failures = result == RESULT_OK ? 0 : task->failures + (result != RESULT_NONE);
    task->role->tasks->finished(run, task);
    wake_by(run, run->now);
}

/* At a full process limit, room may come at any moment. */
void task_ended(struct run *run, struct child *task)
{
    if (task->result == RESULT_NOT_STARTED && task->start.transient && run->phase != DONE)
        task->task.retry = run->now + RETRY;
    else
        task_finish(run, task, task->task.overdue ? RESULT_TIMEOUT : task->result);
}

static void retry(struct run *run, struct child *task)
{
    millis first_try = task->started;
    millis last = task->limit == NEVER ? first_try + FALLBACK_GRACE : task->limit;

    if (reached(run, last) || !task->role->tasks->may_run(run, task)) {
        task_finish(run, task, RESULT_NOT_STARTED);
    } else if (reached(run, task->task.retry)) {
        task->role->tasks->launch(run, task);
        task->task.retry = NEVER;
        task->started = first_try;
    }
}

static void start(struct run *run, struct child *task)
{
    task->task.reason = task->task.wanted;
    task->task.wanted = NULL;
    task->task.overdue = false;
    task->task.begun++;
    task->started = run->now;
    task->limit = task->role->tasks->limit(run, task);
    task_plan(run, task);
    if (task->limit <= run->now)
        task_finish(run, task, RESULT_NOT_STARTED);
    else
        task->role->tasks->launch(run, task);
}

void task_tend(struct run *run, struct child *task)
{
    if (task->task.retry != NEVER)
        retry(run, task);
    if (!task->role->tasks->may_run(run, task)) {
        task->task.wanted = NULL;
        return;
    }
    if (task_under_way(task))
        return;
    if (!task->task.wanted && is_due(run, task))
        task->task.wanted = "interval";
    if (task->task.wanted)
        start(run, task);
}
