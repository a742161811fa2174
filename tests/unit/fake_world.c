#include "fake_world.h"

#include "fake_system.h"
#include "system/loop.h"
#include "system/process.h"
#include "system/spawn.h"
#include "system/tree.h"
#include "unit.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { SELF = 1, FIRST_PID = 2, MOST_PROCESSES = 4096 };

static struct fake_process {
    struct process info;
    const char *description;
    bool reaped;
    int status;
    millis started, dies;
    millis first_signal[SIGNAL_MAX + 1];
    int signals[SIGNAL_MAX + 1];
} table[MOST_PROCESSES];

static int count;
static struct start_failure failures[SPAWN_SLOTS];

#define EACH(process)                                                                              \
    for (struct fake_process *process = table; process < table + count; process++) /* NOLINT */

void world_reset(void)
{
    count = 0;
}

static millis trait(const char *description, const char *key, millis otherwise)
{
    const char *found = strstr(description, key);

    return found ? strtol(found + strlen(key), NULL, 10) : otherwise;
}

static bool is_named(const struct fake_process *process, const char *name)
{
    return strcspn(process->description, " ") == strlen(name) &&
           strncmp(process->description, name, strlen(name)) == 0;
}

static struct fake_process *create(const char *description, pid_t parent, pid_t group,
                                   pid_t session)
{
    pid_t pid = FIRST_PID + count;

    assert_true(count < MOST_PROCESSES);
    table[count] = (struct fake_process){
        .info = {birth_at(1, pid), pid, parent, group ? group : pid, session ? session : pid, 'S',
                 false},
        .description = description,
        .status = (int)trait(description, "code=", 0) << 8,
        .started = fake_now(),
        .dies = after(fake_now(), trait(description, "life=", NEVER)),
    };
    return &table[count++];
}

static void doom(struct fake_process *process, millis time, int status)
{
    if (time < process->dies) {
        process->dies = time;
        process->status = status;
    }
}

void world_exit(const char *name, int code)
{
    EACH(process)
    if (is_named(process, name))
        doom(process, fake_now(), code << 8);
}

void world_fork(const char *parent, const char *description)
{
    bool own = strstr(description, "session");

    EACH(process)
    if (is_named(process, parent) && !process->info.dead)
        create(description, process->info.pid, own ? 0 : process->info.group,
               own ? 0 : process->info.session);
}

void world_advance(void)
{
    EACH(process)
    {
        if (process->info.dead || process->dies > fake_now())
            continue;
        process->info.dead = true;
        process->reaped = process->info.parent != SELF;
        EACH(child)
        if (child->info.parent == process->info.pid)
            child->info.parent = SELF;
    }
}

millis world_next_death(void)
{
    millis next = NEVER;

    EACH(process)
    next = process->info.dead ? next : millis_min(next, process->dies);
    return next;
}

bool world_has_zombie(void)
{
    EACH(process)
    if (process->info.dead && !process->reaped)
        return true;
    return false;
}

pid_t world_reap(int *status)
{
    EACH(process)
    {
        if (process->info.dead && !process->reaped) {
            process->reaped = true;
            *status = process->status;
            return process->info.pid;
        }
    }
    return 0;
}

bool loop_childless(void)
{
    EACH(process)
    if (!process->reaped)
        return false;
    return true;
}

pid_t spawn(const struct launch *launch)
{
    bool missing = strstr(launch->command, "missing");
    bool no_fork = strstr(launch->command, "nofork");

    failures[launch->slot] = (struct start_failure){no_fork   ? 126
                                                    : missing ? 127
                                                              : 0,
                                                    "it is a fake"};
    if (no_fork)
        return -1;

    struct fake_process *process = create(launch->command, SELF, 0, launch->is_main ? SELF : 0);

    if (missing)
        doom(process, fake_now(), 127 << 8);
    return process->info.pid;
}

const struct start_failure *spawn_failure(int slot)
{
    return failures[slot].status ? &failures[slot] : NULL;
}

static void deliver(struct fake_process *process, int signal)
{
    millis handling = trait(process->description, "term=", -1);

    if (process->signals[signal]++ == 0)
        process->first_signal[signal] = fake_now();
    if (signal == SIGKILL)
        doom(process, fake_now() + trait(process->description, "dying=", 0), SIGKILL);
    else if (signal != 0 && signal != SIGCONT && signal != SIGWINCH &&
             !strstr(process->description, "deaf"))
        doom(process, fake_now() + millis_max(handling, 0),
             handling < 0 ? signal : (int)trait(process->description, "code=", 0) << 8);
}

/* As kill takes it: a pid, a negated group, or -1. */
static int send(pid_t target, int signal)
{
    int error = ESRCH;

    EACH(process)
    {
        if (!process->reaped &&
            (target == -1 || target == process->info.pid || target == -process->info.group)) {
            deliver(process, signal);
            error = 0;
        }
    }
    return error;
}

int process_signal(pid_t pid, int signal)
{
    assert_true(pid > SELF);
    return send(pid, signal);
}

int process_signal_group(pid_t group, int signal)
{
    assert_true(group > SELF);
    return send(-group, signal);
}

int process_signal_everyone(int signal)
{
    assert_false(fake.not_init);
    return send(-1, signal);
}

pid_t process_group(pid_t pid)
{
    return table[pid - FIRST_PID].info.group;
}

pid_t process_session(pid_t pid)
{
    return table[pid - FIRST_PID].info.session;
}

bool process_is_init(void)
{
    return !fake.not_init;
}

bool tree_visible(void)
{
    return !fake.no_proc;
}

bool tree_read(pid_t pid, struct process *process)
{
    *process = table[pid - FIRST_PID].info;
    return !fake.no_proc && !table[pid - FIRST_PID].reaped;
}

bool tree_each_child(child_visitor *visit, void *context)
{
    EACH(process)
    if (!fake.no_proc && !process->reaped && process->info.parent == SELF &&
        !visit(context, process->info.pid))
        break;
    return !fake.no_proc;
}

bool tree_list(process_filter *excluded, void *context, struct process_list *list)
{
    static struct process items[MOST_PROCESSES];

    *list = (struct process_list){items, 0};
    EACH(process)
    {
        pid_t at = process->info.pid;

        while (at != SELF && !excluded(context, at, process_session(at)))
            at = table[at - FIRST_PID].info.parent;
        if (at == SELF && !process->info.dead && !fake.no_proc)
            items[list->count++] = process->info;
    }
    return !fake.no_proc;
}

void tree_prepare(void)
{
}

birth tree_mark(void)
{
    return birth_at(1, FIRST_PID + count - 1);
}

struct portrait tree_portrait(pid_t pid, int signal)
{
    (void)pid, (void)signal;
    return (struct portrait){"fake", "unknown"};
}

bool tree_is_fed(pid_t pid)
{
    (void)pid;
    return false;
}

static const struct fake_process *named(const char *name, int nth)
{
    EACH(process)
    if (is_named(process, name) && --nth == 0)
        return process;
    return NULL;
}

millis started_at(const char *name, int nth)
{
    return named(name, nth) ? named(name, nth)->started : -1;
}

int signal_count(const char *name, int signal)
{
    return named(name, 1) ? named(name, 1)->signals[signal] : 0;
}

millis signalled_at(const char *name, int signal)
{
    return signal_count(name, signal) ? named(name, 1)->first_signal[signal] : -1;
}

/* Not counting those that have had SIGKILL, which nothing more can be done about. */
int living_processes(void)
{
    int living = 0;

    EACH(process)
    living += !process->info.dead && !process->signals[SIGKILL];
    return living;
}
