/* lastcall's view of the fake processes: system/spawn.h, process.h and tree.h. */
#include "config/command.h"
#include "fake_world.h"
#include "system/loop.h"
#include "system/proc.h"
#include "system/process.h"
#include "system/sockets.h"
#include "system/spawn.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static pid_t fail_to_fork(const char *command, struct start *start, int error)
{
    journal_add(
        (struct entry){FORK_FAILED, NULL, error, journal_keep(command, strcspn(command, " "))});
    *start = (struct start){START_FAILED, .failure = {126, {"a fake"}}, error == EAGAIN};
    return 0;
}

pid_t spawn(const struct launch *launch, struct start *start)
{
    char command[sizeof world.all->description] = "";
    static struct words words;

    if (launch->command && command_expand(launch->command, launch->variables, &words))
        fake_fault("a command cannot be expanded");
    for (char *const *word = launch->command ? words.argv : launch->argv; *word; word++) {
        strncat(command, *word, sizeof command - strlen(command) - 1);
        strncat(command, word[1] ? " " : "", sizeof command - strlen(command) - 1);
    }
    system_call();
    if (strstr(command, "nofork") || during(fake.forks_fail))
        return fail_to_fork(command, start, during(fake.forks_fail) ? EAGAIN : ENOMEM);

    struct fake_process *process = world_create(command, world.lastcall);

    process->founder = process;
    process->is.blocked = UINT32_MAX;
    if (launch->is_main)
        process->is.group = process->is.pid;
    *start = (struct start){START_PENDING, (int)(process - world.all)};
    loop_child_started();
    journal_add((struct entry){BORN, process, .environment = launch->variables});
    program_begin(process);
    return process->is.pid;
}

void spawn_confirm(struct start *start)
{
    const struct fake_process *process = &world.all[start->report];

    if (process->starting && !process->is.dead)
        return;
    if (HAS(process, missing) && !process->starting)
        *start = (struct start){START_FAILED, .failure = {127, {"a fake"}}};
    else
        start->state = START_DONE;
}

void spawn_abandon(struct start *start)
{
    start->state = START_DONE;
}

static bool is_target(const struct fake_process *process, pid_t target)
{
    return process != world.lastcall &&
           (target == -1 || target == process->is.pid || target == -process->is.group);
}

int process_signal(pid_t target, int signal)
{
    int error = ESRCH;

    if (target == -1
            ? fake.not_init
            : (target >= 0 && target <= process_self()) || target == -world.lastcall->is.group) {
        if (signal)
            fake_fault("lastcall aimed signal %d at %d, which includes itself", signal, target);
        return EINVAL;
    }
    system_call();
    EACH_PRESENT (process) {
        if (!is_target(process, target))
            continue;
        /* kill(-1) does not say that it was refused. */
        error = !HAS(process, guarded) || target == -1 || !error ? 0 : EPERM;
        if (signal && HAS(process, guarded))
            journal_add((struct entry){REFUSED, process, signal, NULL, world.lastcall, target});
        else if (signal)
            world_signal(process, signal, world.lastcall, target);
    }
    return error;
}

int process_signal_first_thread(pid_t pid, int signal)
{
    return process_signal(pid, signal);
}

int process_freeze(pid_t pid)
{
    return process_signal(pid, SIGSTOP);
}

bool port_accepts(int port)
{
    return fake_now() >= port;
}

pid_t process_self(void)
{
    return world.lastcall->is.pid;
}

bool process_is_reaper(void)
{
    return true;
}

pid_t process_group(pid_t pid)
{
    const struct fake_process *process = pid ? world_find(pid) : world.lastcall;

    return process ? process->is.group : -1;
}

pid_t process_session(pid_t pid)
{
    const struct fake_process *process = pid ? world_find(pid) : world.lastcall;

    return process ? process->is.session : -1;
}

bool tree_visible(void)
{
    return !fake.no_proc;
}

bool tree_shows_handlers(void)
{
    return !fake.hides_handlers;
}

static bool proc_opens(void)
{
    system_call();
    errno = fake.no_proc ? 0 : during(fake.proc_fails) ? EMFILE : ENOENT;
    return errno == ENOENT;
}

const struct fake_process *shown(pid_t pid)
{
    const struct fake_process *process = proc_opens() ? world_find(pid) : NULL;

    return process && !HAS(process, hidden) ? process : NULL;
}

bool tree_read(pid_t pid, struct process *process)
{
    const struct fake_process *found = shown(pid);

    if (!found)
        return false;
    *process = found->is;
    if (fake.hides_handlers) {
        process->stack = process->caught = process->ignored = process->blocked = 0;
        process->forked = false;
    }
    process->exiting = found->doomed || found->is.dead;
    process->cpu = HAS(found, busy) ? world.now - found->started : 0;
    return true;
}

/* One read gives the whole list, which may be out of date by the time that it is gone through. */
static bool list(bool children, number_visitor *visit, void *context)
{
    pid_t pids[MOST_FAKES];
    int count = 0;

    if (!proc_opens())
        return false;
    EACH_PRESENT (process)
        if (children ? process->parent == world.lastcall : !HAS(process, hidden))
            pids[count++] = process->is.pid;
    for (int i = 0; i < count && visit(context, pids[i]); i++)
        continue;
    return true;
}

bool tree_each_pid(number_visitor *visit, void *context)
{
    fake.scans++;
    return list(false, visit, context);
}

void tree_each_child(number_visitor *visit, void *context)
{
    list(true, visit, context);
}

pid_t tree_last_pid(void)
{
    return proc_opens() ? world.last_pid : 0;
}
