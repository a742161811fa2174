/* As much of Linux as an init meets: pids, groups, signals, death and adoption. */
#include "fake_world.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* The kernel counts a start time in these. */
#define TICK ((millis)10)

struct world world;

void world_reset(void)
{
    world.now = world.frozen_until = world.working_set = world.oom_kills = 0;
    world.count = world.present_count = world.last_pid = 0;
    world.pids_wrapped = false;
    world.signals = 0;
    network_reset();
    world.woken = world.racing = false;
}

struct fake_process *world_find(pid_t pid)
{
    EACH_PRESENT (process)
        if (process->is.pid == pid)
            return process;
    return NULL;
}

struct fake_process *world_root(struct fake_process *process)
{
    while (process && process->parent != world.lastcall)
        process = process->parent;
    return process;
}

/* Going round all the pids takes time, so one that was freed a moment ago does not come up. */
static bool is_taken(pid_t pid)
{
    for (const struct fake_process *at = world.all; at < world.all + world.count; at++)
        if ((at->is.pid == pid || at->is.group == pid || at->is.session == pid) &&
            (!at->reaped || at->ended + 5 * TICK > world.now || world.frozen_until >= world.now))
            return true;
    return false;
}

struct fake_process *world_create(const char *description, struct fake_process *parent)
{
    if (world.count == MOST_FAKES)
        fake_fault("there are too many processes");
    while (is_taken(++world.last_pid))
        continue;

    struct fake_process *process = &world.all[world.count++];
    pid_t pid = world.last_pid;
    int place = world.present_count++;

    *process = (struct fake_process){
        .is = {pid, parent ? parent->is.pid : 0, parent ? parent->is.group : pid,
               parent ? parent->is.session : pid, .state = 'S', .forked = true,
               .tick = 1 + (uint64_t)(world.now / TICK), .stack = 1,
               .born = world.now / TICK * TICK},
        .parent = parent,
        .founder = parent ? parent->founder : NULL,
        .started = world.now,
        .ended = NEVER,
    };
    strncpy(process->description, description, sizeof process->description - 1);
    program_read_traits(process);
    for (; place > 0 && world.present[place - 1]->is.pid > pid; place--)
        world.present[place] = world.present[place - 1];
    world.present[place] = process;
    return process;
}

void world_regroup(struct fake_process *process, pid_t group, pid_t session)
{
    process->is.group = group;
    process->is.session = session;
    journal_add((struct entry){REGROUPED, process, group});
}

static void dies(const struct plan *plan)
{
    world_end(plan->process, 0);
}

static void doom(struct fake_process *process, int signal, millis duration)
{
    agenda_cancel(process);
    process->doomed = true;
    process->status = signal;
    process->is.state = duration ? 'D' : 'R';
    agenda_add((struct plan){world.now + duration, dies, process});
}

void world_take_signals(struct fake_process *process)
{
    for (int signal = 1; process->pending && !process->doomed; signal++) {
        signal_set bit = signal_bit(signal);

        if (!(process->pending & bit))
            continue;
        process->pending &= ~bit;
        if (process->is.caught & bit)
            program_handle(process, signal);
        else if (!(process->is.ignored & bit) && signal != SIGWINCH)
            doom(process, signal, 0);
    }
}

/* A parent that is stopped reaps nothing until it goes on. */
static void tell_parent(struct fake_process *zombie)
{
    const struct fake_process *parent = zombie->parent;

    if (parent == world.lastcall)
        world.woken = true;
    else if (!parent || (!HAS(parent, neglects) && parent->is.state != 'T'))
        world_reap(zombie);
}

static void stop_or_resume(struct fake_process *process, int signal)
{
    if (signal == SIGSTOP && process->is.state != 'T') {
        process->is.state = 'T';
        process->stopped = world.now;
        journal_add((struct entry){STOPPED, process});
    } else if (signal == SIGCONT && process->is.state == 'T') {
        process->is.state = process->starting ? 'R' : 'S';
        agenda_postpone(process, world.now - process->stopped);
        for (struct fake_process *child = process; child < world.all + world.count; child++)
            if (child->parent == process && child->is.dead && !child->reaped)
                tell_parent(child);
    }
}

void world_signal(struct fake_process *process, int signal, const struct fake_process *sender,
                  pid_t target)
{
    journal_add((struct entry){SIGNALLED, process, signal, .sender = sender, .target = target});
    if (process->is.dead || process->doomed)
        return;
    if (signal == SIGKILL)
        doom(process, signal, HAS(process, dying) ? process->traits.dying : 0);
    else if (signal == SIGSTOP || signal == SIGCONT)
        stop_or_resume(process, signal);
    else if (!(process->is.ignored & signal_bit(signal)))
        process->pending |= signal_bit(signal);
    if (process->is.state != 'T' && !process->is.blocked)
        world_take_signals(process);
}

void world_reap(struct fake_process *process)
{
    int kept = 0;

    process->reaped = true;
    process->ended = world.now;
    EACH_PRESENT (other)
        if (other != process)
            world.present[kept++] = other;
    world.present_count = kept;
}

/* The orphans of a stranger go to PID 1, so they are lastcall's if it is that. */
void world_end(struct fake_process *process, int status)
{
    struct fake_process *heir = world_root(process) ? world.lastcall : world.all;

    agenda_cancel(process);
    if (!process->doomed)
        process->status = status;
    process->is.dead = true;
    process->is.state = 'Z';
    journal_add((struct entry){DIED, process, process->status});
    network_notice_death(process);
    for (struct fake_process *other = world.all; other < world.all + world.count; other++) {
        if (other->parent == process && !other->reaped) {
            other->parent = heir;
            other->is.parent = heir->is.pid;
            journal_add((struct entry){ADOPTED, other});
            if (other->is.dead)
                tell_parent(other);
        }
        if (!other->is.dead && !other->doomed)
            program_notice_death(other, process);
    }
    tell_parent(process);
}
