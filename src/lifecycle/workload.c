#include "lifecycle/workload.h"

#include "lifecycle/job.h"
#include "system/loop.h"
#include "system/process.h"

struct child_walk {
    struct run *run;
    child_visitor *visit;
    void *context;
    bool has_jobs;
};

static bool visit_if_workload(void *context, pid_t pid)
{
    struct child_walk *walk = context;

    if (walk->has_jobs && job_owns(walk->run, pid, process_session(pid)))
        return true;
    return walk->visit(walk->context, pid);
}

bool workload_each_child(struct run *run, child_visitor *visit, void *context)
{
    return tree_each_child(visit_if_workload,
                           &(struct child_walk){run, visit, context, job_any_active(run)});
}

static bool belongs_to_job(void *run, pid_t pid, pid_t session)
{
    return job_owns(run, pid, session);
}

bool workload_list(struct run *run, struct process_list *list)
{
    return tree_list(belongs_to_job, run, list);
}

static bool note_found(void *found, pid_t pid)
{
    (void)pid;
    *(bool *)found = true;
    return false;
}

static bool any_sidecar_active(const struct run *run)
{
    for (int i = 0; i < run->config->sidecar_count; i++)
        if (run->sidecars.each[i].job.active)
            return true;
    return false;
}

/* Whatever is left of the workload descends from a child of lastcall, if only from a zombie. */
bool workload_exists(struct run *run)
{
    bool found = false;

    if (run->workload.given_up)
        return false;
    /* Where lastcall could not become a subreaper, its groups outlive its children. */
    if (loop_childless())
        return workload_prune_groups(run) > 0 && !tree_visible();
    if (run->main.pid || !job_any_active(run))
        return true;
    if (workload_each_child(run, note_found, &found))
        return found;
    /*
     * Without /proc, a job hides whether there are other children. A hook will end and so tell.
     * A sidecar will not, so whatever it hides is waited for once it has been stopped.
     */
    return workload_prune_groups(run) > 0 || !any_sidecar_active(run);
}

void workload_remember(struct run *run, pid_t group)
{
    struct workload *workload = &run->workload;

    if (group && process_group_exists(group) && workload_prune_groups(run) < KNOWN_GROUPS)
        workload->known_groups[workload->known_count++] = group;
}

int workload_prune_groups(struct run *run)
{
    struct workload *workload = &run->workload;

    for (int i = workload->known_count - 1; i >= 0; i--)
        if (!process_group_exists(workload->known_groups[i]))
            workload->known_groups[i] = workload->known_groups[--workload->known_count];
    return workload->known_count;
}
