/* The clock, the loop and the log's outlet, and a run of lastcall on them. */
#include "../support/loading.h"
#include "common/millis.h"
#include "fake_world.h"
#include "lifecycle/run.h"
#include "log/log.h"
#include "system/inherited.h"
#include "system/loop.h"
#include "system/process.h"
#include "system/sockets.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TURNS = 200000, MOST_READINGS_A_TURN = 100000 };

struct fake_switches fake;

static struct config config;
static bool childless;
static int turns, readings;
static uint32_t dice;
static millis alarm_time;

void fake_reset(void)
{
    turns = readings = 0;
    dice = 0;
    awaits_log = false;
    fake = (struct fake_switches){0};
    world_reset();
    agenda_reset();
    program_forget_offspring();
    control_forget_clients();
    journal_reset();
    empty_the_log();
    journal_reset();
}

millis clock_now(void)
{
    if (++readings > MOST_READINGS_A_TURN)
        fake_fault("lastcall goes round without ever waiting");
    return world.now;
}

millis clock_wall(void)
{
    return fake.wall_clock + world.now;
}

static void set_clock(const struct plan *plan)
{
    fake.wall_clock += plan->number;
    world.woken |= alarm_time != NEVER;
}

void fake_set_clock(millis time, millis forward)
{
    agenda_add((struct plan){time, set_clock, .number = forward});
}

int fake_wakings(void)
{
    return turns;
}

millis fake_now(void)
{
    return world.now;
}

static void thaw(void)
{
    while (world.now < world.frozen_until)
        agenda_run(world.frozen_until);
}

void system_call(void)
{
    if (!fake.hiccups)
        return;
    dice = dice * 1664525U + 1013904223U + fake.hiccups;
    if ((dice >> 8) % fake.hiccups == 0) {
        world.racing = true;
        agenda_run(world.now + (dice >> 31));
        thaw();
        world.racing = false;
    }
}

bool sleep_until(millis until, bool for_log_alone)
{
    for (;;) {
        agenda_run(world.now);
        thaw();
        if (world.now >= until)
            return world.woken;
        if ((world.woken && !for_log_alone) || (awaits_log && !log_is_full()))
            return true;

        millis next = millis_min(until, agenda_next());

        if (awaits_log)
            next = millis_min(next, fake.log_full_until);
        if (next == NEVER)
            fake_fault("lastcall would wait for ever");
        journal_add((struct entry){RESTS, .number = next});
        world.now = next;
    }
}

void loop_collect(const struct loop_listener *listener)
{
    agenda_run(world.now);
    world.woken = false;
    for (int signal = 1; world.signals; signal = signal % SIGNAL_MAX + 1) {
        if (world.signals & signal_bit(signal)) {
            world.signals &= ~signal_bit(signal);
            journal_add((struct entry){SIGNAL_READ, .number = signal});
            listener->signal(listener->context, signal);
        }
    }
    for (;;) {
        struct fake_process *zombie = NULL;

        system_call();
        childless = true;
        EACH_PRESENT (process) {
            childless &= process->parent != world.lastcall;
            if (!zombie && process->parent == world.lastcall && process->is.dead)
                zombie = process;
        }
        if (!zombie)
            return;
        world_reap(zombie);
        journal_add((struct entry){REAPED, zombie});
        listener->exit(listener->context, zombie->is.pid, zombie->status);
    }
}

/* Like the real loop, it wakes for a signal, for a child's exit, or at `until`, and no sooner. */
void loop_wait(millis until, millis alarm, const struct loop_listener *listener)
{
    if (++turns == MOST_TURNS)
        fake_fault("lastcall never comes to an end");
    readings = 0;
    alarm_time = alarm;
    until = millis_min(until, before(alarm, fake.wall_clock));
    journal_add((struct entry){SLEEPS});
    journal_add((struct entry){WAKES, .number = sleep_until(until, false)});
    loop_collect(listener);
}

bool loop_watch(int fd, enum readiness readiness, void (*ready)(void *context), void *context)
{
    (void)readiness, (void)ready, (void)context;
    awaits_log |= fd == log_queue.sink.fd;
    return true;
}

void loop_forget(int fd)
{
    awaits_log &= fd != log_queue.sink.fd;
}

bool loop_childless(void)
{
    return childless;
}

void loop_child_started(void)
{
    childless = false;
}

int64_t memory_limit(void)
{
    return (int64_t)1000 << 20;
}

int64_t memory_working_set(void)
{
    return world.working_set;
}

int64_t memory_oom_kills(void)
{
    return world.oom_kills;
}

bool cgroup_is_throttled(void)
{
    return false;
}

void process_give_way(pid_t pid)
{
    fake_fault("%d was slowed, with no CPU quota", pid);
}

bool port_is_neglected(int port)
{
    return !port_accepts(port);
}

bool terminal_present(void)
{
    return false;
}

static void start_lastcall(void)
{
    world.lastcall = world_create("lastcall", fake.not_init ? world_create("outer", NULL) : NULL);
    if (!fake.shares_group)
        world.lastcall->is.group = world.lastcall->is.pid;
    world.last_pid = fake.first_pid ? fake.first_pid - 1 : 2;
}

const struct config *fake_config(void)
{
    return &config;
}

int fake_run(const char *ini)
{
    load_anew(&config, ini, strlen(ini), (char *[]){NULL});
    for (const struct problem *problem = config.problems; problem; problem = problem->next)
        if (problem->kind != PROBLEM_WARNING)
            fake_fault("%s", problem->text);
    log_style = (struct log_style){config.log_level == LEVEL_DEBUG ? SEVERITY_DEBUG : SEVERITY_INFO,
                                   .labels_key = "labels", .stop_began = NEVER};
    start_lastcall();
    return lifecycle_run(&config);
}
