#include "lifecycle/drain.h"

#include "common/clock.h"
#include "config/timeline.h"
#include "lifecycle/job.h"
#include "lifecycle/ledger.h"
#include "lifecycle/workload.h"
#include "system/process.h"

#include <signal.h>

/* Adoption raises no signal, so the drain looks for it. What dies at once needs no look. */
#define FIRST_LOOK ((millis)5)
#define LOOK_INTERVAL ((millis)20)

enum { BATCH = 256 };

/* Children are judged before any is signalled: whether one is spared can depend on another. */
struct look {
    struct run *run;
    birth mark;
    int count;
    struct due {
        struct target target;
        bool stopped;
    } due[BATCH];
};

static void tell(struct run *run, struct target target, bool stopped)
{
    send_signal(run, target, run->drain.signal);
    /* A stopped process cannot act on the signal. Who in a group is stopped takes a scan to see. */
    if (target.kind == TO_PROCESS && stopped)
        send_signal(run, target, SIGCONT);
    run->drain.check_stopped |= target.kind != TO_PROCESS || target.id == run->main.pid;
}

static void tell_batch(struct look *look)
{
    for (int i = 0; i < look->count; i++)
        tell(look->run, look->due[i].target, look->due[i].stopped);
    look->count = 0;
}

/* A group is as old as its id, which for one that has lost its leader is all there is to go by. */
static bool started_after(birth mark, const struct process *child, struct target target)
{
    return child->born > mark && (target.id == child->pid || target.id > birth_pid(mark));
}

static bool is_spared(const struct run *run, const struct process *child, struct target target)
{
    const struct drain *drain = &run->drain;

    /* After the sweep nobody is spared, but it has told all who were there. */
    if (drain->swept)
        return !started_after(drain->sweep_mark, child, target);
    return started_after(drain->first_mark, child, target) ||
           (run->config->scope == SCOPE_CASCADE && tree_is_fed(child->pid));
}

static bool judge_child(void *context, pid_t pid)
{
    struct look *look = context;
    struct target target = target_for(pid, look->run->config->scope == SCOPE_GROUP);
    struct process child;

    if (ledger_knows(target) || !tree_read(pid, &child) || child.dead)
        return true;
    if (is_spared(look->run, &child, target))
        return ledger_note_spared(target);
    /* What a full ledger cannot note is left to the sweep. */
    if (!ledger_note_told(target, look->mark))
        return false;
    look->due[look->count++] = (struct due){target, child.state == 'T'};
    if (look->count == BATCH)
        tell_batch(look);
    return true;
}

/* Without /proc there are only the groups that lastcall made, and no way to see who is stopped. */
static void tell_known_groups(struct run *run)
{
    for (int i = workload_prune_groups(run) - 1; i >= 0; i--) {
        struct target group = {TO_GROUP, run->workload.known_groups[i]};

        if (!ledger_knows(group) && ledger_note_told(group, UINT64_MAX)) {
            send_signal(run, group, run->drain.signal);
            send_quietly(group, SIGCONT);
        }
    }
}

static void tell_children(struct run *run)
{
    enum scope scope = run->config->scope;
    struct look look;

    if (scope == SCOPE_MAIN || (scope == SCOPE_CASCADE && run->main.pid))
        return;
    look.run = run;
    look.count = 0;
    look.mark = tree_mark();
    if (workload_each_child(run, judge_child, &look))
        tell_batch(&look);
    else
        tell_known_groups(run);
}

static void wake_stopped(struct run *run)
{
    struct process_list list;

    run->drain.check_stopped = false;
    if (!workload_list(run, &list) && run->main.pid)
        send_quietly(target_for(run->main.pid, run->config->scope == SCOPE_GROUP), SIGCONT);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].state == 'T' && ledger_has_told(&list.items[i]))
            send_signal(run, (struct target){TO_PROCESS, list.items[i].pid}, SIGCONT);
}

/* kill(-1) is all that reaches an unseen process, and it would reach the jobs too. */
static bool sweep_blindly(struct run *run)
{
    if (process_is_init() && !job_any_active(run)) {
        send_signal(run, (struct target){TO_EVERYONE, -1}, run->drain.signal);
        process_signal_everyone(SIGCONT);
        return true;
    }
    tell_known_groups(run);
    return !process_is_init();
}

/* Returns false if it must be tried again. */
static bool sweep(struct run *run)
{
    struct process_list list;

    run->drain.sweep_mark = tree_mark();
    if (!workload_list(run, &list))
        return sweep_blindly(run);
    for (size_t i = 0; i < list.count; i++)
        if (!ledger_has_told(&list.items[i]))
            tell(run, (struct target){TO_PROCESS, list.items[i].pid}, list.items[i].state == 'T');
    return true;
}

static void send_next_signal(struct run *run)
{
    const struct signal_sequence *sequence = &run->config->stop_signal;
    struct drain *drain = &run->drain;
    bool exists = workload_exists(run);
    /* What a hook or a sidecar has started may yet become workload. */
    birth mark = exists || job_any_active(run) ? tree_mark() : 0;

    if (sequence->count)
        drain->signal = sequence->steps[drain->step].signal;
    else
        drain->signal = run->stop.signal ? run->stop.signal : SIGTERM;
    if (drain->step++ == 0)
        drain->first_mark = mark;
    drain->sent |= signal_bit(drain->signal);
    drain->killed |= exists && drain->signal == SIGKILL;
    drain->step_time = run->now;
    drain->swept = false;
    drain->next_look = run->now;
    ledger_clear();
    if (run->main.pid) {
        struct target target = target_for(run->main.pid, run->config->scope == SCOPE_GROUP);

        tell(run, target, false);
        ledger_note_told(target, mark);
        drain->next_look += FIRST_LOOK;
    }
}

static millis next_signal_time(const struct run *run)
{
    const struct drain *drain = &run->drain;

    if (drain->step >= run->config->stop_signal.count)
        return NEVER;
    return timeline_signal_time(run->config, drain->step, drain->step_time, run->stop.deadline);
}

static millis sweep_time(const struct run *run)
{
    return run->drain.swept || run->config->sweep == NEVER
               ? NEVER
               : before(run->stop.deadline, run->config->sweep);
}

/* With thousands of processes a look takes time, and looks are spaced out to match. */
static void look(struct run *run)
{
    struct drain *drain = &run->drain;

    tell_children(run);
    if (drain->check_stopped)
        wake_stopped(run);
    if (run->now >= sweep_time(run))
        drain->swept = sweep(run);

    millis end = clock_now();

    drain->earliest_look = end + 4 * (end - run->now);
    drain->next_look = millis_max(end + LOOK_INTERVAL, drain->earliest_look);
}

void drain_begin(struct run *run)
{
    run->drain.swept = false;
    if (run->drain.step == 0)
        send_next_signal(run);
}

void drain_tend(struct run *run)
{
    if (!workload_exists(run))
        return;
    while (reached(run, next_signal_time(run)))
        send_next_signal(run);
    /* Past the deadline there is nothing to be gained by telling more. */
    if (run->now >= run->stop.deadline)
        return;
    if (reached(run, run->drain.next_look))
        look(run);
    if (sweep_time(run) > run->now)
        run->drain.next_look = millis_min(run->drain.next_look, sweep_time(run));
    wake_by(run, run->drain.next_look);
}

void drain_look_soon(struct run *run)
{
    run->drain.next_look = millis_min(run->drain.next_look, run->drain.earliest_look);
}
