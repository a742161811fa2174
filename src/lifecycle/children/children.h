/*
 * What the rest of the lifecycle asks of the children. A file here calls only those that are listed
 * above it. The other way round it goes through a child's role.
 */
#pragma once

#include "lifecycle/run.h"

/* child.c: the life of any child. */
void children_tend(struct run *run);

/* Finds out, without waiting, whether a child that has been forked has come to its program. */
void child_confirm(struct run *run, struct child *child);

/* Records an exit. Returns NULL if the process was an orphan. */
struct child *child_reaped(struct run *run, pid_t pid, int status);

/* At the final limit: kills and ends every child that is still active, and waits for none. */
void children_cut_off(struct run *run);

/* Kills a child whose limit has come. */
void child_enforce_limit(struct run *run, struct child *child);

/* Its exit code, or 128 plus its signal. Only SIGKILL leaves a child unreaped at its end. */
int child_code(const struct child *child);

/* Logs that a sidecar or a service has failed for good, and starts a stop. */
void child_fail_run(struct run *run, struct child *child, const char *how);

/* launch.c. A child that cannot be started has exited at once, and its `start` says why. */
void child_start(struct run *run, struct child *child);

/* task.c */
void task_tend(struct run *run, struct child *task);

/* Counts its interval, or follows its schedule, from now on. */
void task_plan(const struct run *run, struct child *task);

/* The time until its next run is due, or NEVER. */
millis task_next_run(const struct run *run, const struct child *task);

/* A try has ended. That finishes the run, unless it is worth another. */
void task_ended(struct run *run, struct child *task);
void task_finish(struct run *run, struct child *task, enum result result);

static inline bool task_under_way(const struct child *task)
{
    return task->task.begun > task->task.finished;
}

/* main_process.c */
void main_start(struct run *run);
bool services_remain(const struct run *run);

/* Whether the main process lives or, with no main command, the services stand in for it. */
bool main_serving(const struct run *run);

bool workload_has_started(const struct run *run);

/* Whether it was started or, with no main command, a service was. */
bool main_has_run(const struct run *run);

/* hooks.c: the hook that has the phase's name is to start as soon as it may. */
void hooks_want_for_phase(struct run *run);

/* Starts the interval of a hook that has one, unless that is running. */
void hooks_plan(struct run *run, enum hook_kind kind);

/* At the end: a hook whose last run failed is a problem. */
void hooks_note_failures(struct run *run);

/* No hook is running or waiting to. */
bool hooks_idle(struct run *run);

/* A hook is running or waiting that holds the drain open, as what it leaves is workload. */
bool hooks_serving_workload(const struct run *run);

/* readiness.c: for each start of a program that is no task. */
void readiness_await(struct run *run, struct child *child);

/* programs.c: sidecars and services. */
void program_start(struct run *run, struct child *child);
void program_stop(struct run *run, struct child *child, enum wish wish);

/* A graceful stop and a new start. */
void program_restart(struct run *run, struct child *child);

/* Undoes WISH_HELD, and starts a program that is no task unless it is running. */
void program_resume(struct run *run, struct child *child);

/* order.c. The phase says whether the programs to bring up are the sidecars or the services. */
void children_create(struct run *run);
void programs_bring_up(struct run *run);
bool programs_are_up(struct run *run);
void sidecars_bring_down(struct run *run);
bool sidecars_are_down(const struct run *run);
