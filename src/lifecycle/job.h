/* Jobs: the children that are not workload. Each has a session of its own while it runs. */
#pragma once

#include "lifecycle/run.h"
#include "system/spawn.h"

enum { SLOT_MAIN, SLOT_PROBE, SLOT_HOOKS, SLOT_SIDECARS = SLOT_HOOKS + HOOK_COUNT };

_Static_assert(SLOT_SIDECARS + SIDECAR_MAX <= SPAWN_SLOTS, "every child needs a slot");

/* The LASTCALL_* variables for one child. */
struct variables {
    char *list[SPAWN_VARIABLES + 1];
    char text[SPAWN_VARIABLES][48];
    int count;
};

/* Starts with the one that every child gets. */
void variables_begin(struct variables *variables);
__attribute__((format(printf, 2, 3))) void variables_add(struct variables *variables,
                                                         const char *format, ...);

/* A job that cannot be started ends at once, with job_failure saying why. */
void job_start(struct run *run, struct job *job, const struct launch *launch);

const struct start_failure *job_failure(const struct job *job);

/* Signals the job's group, and wakes its leader if that is stopped. */
void job_signal(struct run *run, const struct job *job, int signal);

/* Kills the job's whole group. Later calls do nothing. */
void job_kill(struct run *run, struct job *job);

/* The same, and then the other groups of its session. */
void job_kill_session(struct run *run, struct job *job);

/* Whether the job is active, and has neither exited nor been killed. */
bool job_running(const struct job *job);

/* Whether the job has exited unkilled, and its group lives on. If so, the loop will look again. */
bool job_lingers(struct run *run, const struct job *job);

/* True once, when the job ends: it has exited, and if it was killed, so has its group. */
bool job_ended(struct run *run, struct job *job);

/* Records an exit. Returns false if the process was not a job. */
bool job_reaped(struct run *run, pid_t pid, int status);

/* Whether a process belongs to an active job. */
bool job_owns(struct run *run, pid_t pid, pid_t session);

bool job_any_active(struct run *run);

/* Kills every job and waits for none. What is left of them counts as workload. */
void job_abandon_all(struct run *run);
