/* The passing of time, and what a test can have happen in it. */
#include "fake_world.h"

#include <signal.h>
#include <string.h>

enum { MOST_PLANS = 4096 };

/* In the order in which they were made, which settles a tie. */
static struct plan plans[MOST_PLANS];
static int count;

void agenda_reset(void)
{
    count = 0;
}

void agenda_add(struct plan plan)
{
    if (count == MOST_PLANS)
        fake_fault("the agenda is full");
    if (plan.time != NEVER)
        plans[count++] = plan;
}

void agenda_cancel(const struct fake_process *process)
{
    int kept = 0;

    for (int i = 0; i < count; i++)
        if (plans[i].process != process)
            plans[kept++] = plans[i];
    count = kept;
}

void agenda_postpone(const struct fake_process *process, millis duration)
{
    for (int i = 0; i < count; i++)
        if (plans[i].process == process)
            plans[i].time += duration;
}

static struct plan *first(void)
{
    struct plan *best = NULL;

    for (struct plan *plan = plans; plan < plans + count; plan++)
        if ((!best || plan->time < best->time) &&
            !(plan->process && plan->process->is.state == 'T'))
            best = plan;
    return best;
}

millis agenda_next(void)
{
    const struct plan *plan = first();

    return plan ? plan->time : NEVER;
}

void agenda_run(millis until)
{
    for (struct plan *next; (next = first()) && next->time <= until;) {
        struct plan plan = *next;

        memmove(next, next + 1, (size_t)(plans + --count - next) * sizeof *next);
        world.now = millis_max(world.now, plan.time);
        plan.act(&plan);
    }
    world.now = millis_max(world.now, until);
}

/* Not those that the act itself makes. */
static void for_each_named(const struct plan *plan,
                           void (*act)(struct fake_process *process, const struct plan *plan))
{
    for (struct fake_process *at = world.all, *end = at + world.count; at < end; at++)
        if (!at->is.dead && strcmp(at->name, plan->name) == 0)
            act(at, plan);
}

static void signal_comes(const struct plan *plan)
{
    world.signals |= signal_bit((int)plan->number);
    world.woken = true;
}

void fake_signal(millis time, int signal)
{
    agenda_add((struct plan){time, signal_comes, .number = signal});
}

static void signal_comes_to_all(const struct plan *plan)
{
    signal_comes(plan);
    EACH_PRESENT (process)
        if (world_root(process))
            world_signal(process, (int)plan->number, NULL, -1);
}

void fake_signal_everyone(millis time, int signal)
{
    agenda_add((struct plan){time, signal_comes_to_all, .number = signal});
}

static void exit_one(struct fake_process *process, const struct plan *plan)
{
    world_end(process, (int)plan->number << 8);
}

static void exits(const struct plan *plan)
{
    for_each_named(plan, exit_one);
}

void fake_exit(millis time, const char *name, int code)
{
    agenda_add((struct plan){time, exits, .number = code, .name = name});
}

static void oom_kill_one(struct fake_process *process, const struct plan *plan)
{
    (void)plan;
    if (process->doomed)
        return;
    world.oom_kills++;
    world_signal(process, SIGKILL, NULL, process->is.pid);
}

static void oom_kills(const struct plan *plan)
{
    for_each_named(plan, oom_kill_one);
}

void fake_oom_kill(millis time, const char *name)
{
    agenda_add((struct plan){time, oom_kills, .name = name});
}

static void fork_one(struct fake_process *process, const struct plan *plan)
{
    program_fork(process, plan->description);
}

static void forks(const struct plan *plan)
{
    for_each_named(plan, fork_one);
}

void fake_fork(millis time, const char *parent, const char *description)
{
    agenda_add((struct plan){time, forks, .name = parent, .description = description});
}

/* Where lastcall is not PID 1, its own parent starts the stranger, in its own group. */
static void stranger_comes(const struct plan *plan)
{
    program_begin(world_create(plan->description, world.lastcall->parent));
}

void fake_stranger(millis time, const char *description)
{
    agenda_add((struct plan){time, stranger_comes, .description = description});
}

static void memory_grows(const struct plan *plan)
{
    world.working_set = plan->number << 20;
}

void fake_memory(millis time, int64_t mebibytes)
{
    agenda_add((struct plan){time, memory_grows, .number = mebibytes});
}

static void pids_wrap(const struct plan *plan)
{
    (void)plan;
    world.last_pid = 2;
    world.pids_wrapped = true;
}

void fake_wrap_pids(millis time)
{
    agenda_add((struct plan){time, pids_wrap});
}

static void freezes(const struct plan *plan)
{
    world.frozen_until = millis_max(world.frozen_until, world.now + plan->number);
    journal_add((struct entry){FROZEN, .number = world.frozen_until});
}

void fake_freeze(millis time, millis duration)
{
    agenda_add((struct plan){time, freezes, .number = duration});
}

static void jumps(const struct plan *plan)
{
    journal_add((struct entry){JUMPED, .number = plan->number});
    freezes(&(struct plan){.number = plan->number + millis_max(0, world.frozen_until - world.now)});
    EACH_PRESENT (process)
        agenda_postpone(process, plan->number);
}

void fake_jump(millis time, millis duration)
{
    agenda_add((struct plan){time, jumps, .number = duration});
}
