#include "lifecycle/parts.h"

#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/stop.h"
#include "system/loop.h"

#include <limits.h>

static bool sidecar_active(const struct run *run)
{
    for (const struct child *child = run->programs; child < run->probes; child++)
        if (!child->role->workload && child_active(child))
            return true;
    return false;
}

bool workload_exists(struct run *run)
{
    struct child *main = run->main;

    if (main->state == CHILD_ABANDONED)
        return false;
    /* While it is drained the looks keep count. That none is left is worth a fresh one. */
    if (main->pid || services_remain(run) ||
        (child_draining(main) && main->drain.left > 0 && !loop_childless()))
        return true;
    drain_count(run);
    /*
     * Without /proc, another child hides whether there is any. A hook will end and so tell. A
     * sidecar will not, so whatever it hides is waited for once it has been stopped.
     */
    return main->drain.left > 0 ||
           (run->looks.latest->blind && !loop_childless() && !sidecar_active(run));
}

/* What turns up after the drain gets a grace of its own: inside the reserve, half of the rest. */
static void renew_deadline(struct run *run)
{
    millis latest = millis_max(before(run->stop.final_limit, run->config->reserve),
                               run->now + (stop_last_kill(run) - run->now) / 2);
    millis renewed = millis_min(run->now + run->config->bounded_grace, latest);

    run->stop.deadline = millis_max(run->stop.deadline, renewed);
    if (run->looks.latest->blind && run->config->sidecar_count && !sidecar_active(run))
        outcome_note(
            run, "unseen", NULL,
            "without /proc, part of the workload was found only after its sidecars had stopped");
}

void workload_stop(struct run *run)
{
    if (run->stop.drained != NEVER)
        renew_deadline(run);
    run->looks.fewest = INT_MAX;
    run->looks.fewest_since = run->now;
    drain_begin(run, run->main, run->config->scope, &run->config->stop_signal);
    for (struct child *child = run->programs; child < run->probes; child++)
        if (child->role->workload)
            program_stop(run, child, WISH_DOWN);
}

void workload_kill(struct run *run)
{
    for (struct child *child = run->main; child < run->probes; child++)
        if (child->role->workload && child->state == CHILD_STOPPING)
            drain_kill(run, child, WHY_DEADLINE);
}

bool workload_given_up(struct run *run)
{
    return !services_remain(run) && drain_gives_up(run, run->main);
}

void workload_conclude(struct run *run)
{
    bool remains = run->main->state == CHILD_KILLED && run->main->drain.left > 0;

    run->main->state = remains ? CHILD_ABANDONED : CHILD_DOWN;
    if (run->stop.drained != NEVER)
        return;
    run->stop.drained = run->now;
    run->stop.margin = millis_max(0, before(run->stop.deadline, run->now));
}

void workload_abandon(struct run *run)
{
    bool anyone_left = !loop_childless();

    if (anyone_left && run->looks.came_with_children) {
        drain_count(run);
        anyone_left = false;
        EACH_MEMBER (member, run->looks.latest)
            anyone_left |= member->root && !member->root->history.reads_our_output;
    }
    if (anyone_left)
        outcome_note(run, "abandoned", NULL,
                     "processes were left at the final limit (see reserve)");
    children_cut_off(run);
}
