#include "lifecycle/job.h"

#include "lifecycle/send.h"
#include "lifecycle/stop.h"
#include "log/log.h"
#include "system/process.h"
#include "system/tree.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>

/* The death of a process that is not lastcall's child raises no signal. */
#define RECHECK ((millis)10)

void variables_begin(struct variables *variables)
{
    variables->count = 0;
    variables_add(variables, "LASTCALL_INSTANCE=%s", log_instance());
}

void variables_add(struct variables *variables, const char *format, ...)
{
    char *text = variables->text[variables->count];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof *variables->text, format, arguments);
    va_end(arguments);
    variables->list[variables->count++] = text;
    variables->list[variables->count] = NULL;
}

/* Walks every job that there can be; NULL past the last. */
static struct job *job_at(struct run *run, int index)
{
    if (index < HOOK_COUNT)
        return &run->hooks[index].job;
    index -= HOOK_COUNT;
    if (index < run->config->sidecar_count)
        return &run->sidecars.each[index].job;
    return index == run->config->sidecar_count ? &run->sidecars.probe : NULL;
}

void job_start(struct run *run, struct job *job, const struct launch *launch)
{
    /* The lines that lead up to a job belong before whatever it prints. */
    log_flush(0);

    pid_t pid = spawn(launch);

    *job = (struct job){
        .active = true,
        .slot = launch->slot,
        .pid = pid < 0 ? 0 : pid,
        .exited = pid < 0,
        .started = run->now,
        .give_up = NEVER,
    };
    wake_by(run, run->now);
}

const struct start_failure *job_failure(const struct job *job)
{
    return spawn_failure(job->slot);
}

/* A job that has only just been forked has no group yet, and no children either. */
static struct target target_of(const struct job *job)
{
    bool has_group = job->exited || process_session(job->pid) == job->pid;

    return (struct target){has_group ? TO_GROUP : TO_PROCESS, job->pid};
}

void job_signal(struct run *run, const struct job *job, int signal)
{
    struct process leader;

    if (!job_running(job))
        return;
    send_signal(run, target_of(job), signal);
    if (!tree_read(job->pid, &leader) || leader.state == 'T')
        send_quietly(target_of(job), SIGCONT);
}

void job_kill(struct run *run, struct job *job)
{
    if (!job->active || !job->pid || job->give_up != NEVER)
        return;
    /* The leader first: once it has the signal, it can no longer slip into a new group. */
    if (!job->exited)
        process_signal(job->pid, SIGKILL);
    process_signal_group(job->pid, SIGKILL);
    job->give_up = run->now + run->config->reserve / 2;
    wake_by(run, run->now + RECHECK);
}

static bool is_outside(void *job, pid_t pid, pid_t session)
{
    (void)pid;
    return session != ((const struct job *)job)->pid;
}

/* timeout(1) and a shell with job control make groups of their own inside the session. */
void job_kill_session(struct run *run, struct job *job)
{
    struct process_list list;

    job_kill(run, job);
    tree_list(is_outside, job, &list);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].group != job->pid)
            process_signal_group(list.items[i].group, SIGKILL);
}

bool job_running(const struct job *job)
{
    return job->active && !job->exited && job->give_up == NEVER;
}

bool job_lingers(struct run *run, const struct job *job)
{
    bool lingers =
        job->active && job->exited && job->give_up == NEVER && process_group_exists(job->pid);

    wake_by(run, lingers ? run->now + RECHECK : NEVER);
    return lingers;
}

bool job_ended(struct run *run, struct job *job)
{
    if (!job->active)
        return false;
    if (job->give_up == NEVER) {
        job->active = !job->exited;
    } else if (reached(run, millis_min(job->give_up, stop_exit_due(run)))) {
        job->active = false;
    } else {
        /* Until they are gone, the dying must not be mistaken for workload. */
        job->active = !job->exited || process_group_exists(job->pid);
        wake_by(run, job->active ? run->now + RECHECK : NEVER);
    }
    return !job->active;
}

bool job_reaped(struct run *run, pid_t pid, int status)
{
    struct job *job;

    for (int i = 0; (job = job_at(run, i)); i++) {
        if (job->active && !job->exited && job->pid == pid) {
            job->exited = true;
            job->status = status;
            return true;
        }
    }
    return false;
}

bool job_owns(struct run *run, pid_t pid, pid_t session)
{
    const struct job *job;

    for (int i = 0; (job = job_at(run, i)); i++)
        if (job->active && job->pid && (job->pid == session || job->pid == pid))
            return true;
    return false;
}

bool job_any_active(struct run *run)
{
    const struct job *job;

    for (int i = 0; (job = job_at(run, i)); i++)
        if (job->active)
            return true;
    return false;
}

void job_abandon_all(struct run *run)
{
    struct job *job;

    for (int i = 0; (job = job_at(run, i)); i++) {
        job_kill(run, job);
        job->active = false;
    }
}
