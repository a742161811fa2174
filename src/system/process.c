#include "system/process.h"

#include "system/proc.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    int signal;
    pid_t parent;
} death_notice;
static bool reaper = true, traces;

int process_signal(pid_t target, int signal)
{
    if (target == -1 ? getpid() != 1 : target == 0 || target == 1 || target == -getpgrp())
        return EINVAL;
    if (traces && signal == SIGCONT)
        ptrace(PTRACE_DETACH, target, NULL, NULL);
    return kill(target, signal) == 0 ? 0 : errno;
}

/* gVisor hangs up on a stopped process's group when another member is reaped, if it takes the
 * group for an orphan. One that a tracer has interrupted does not count as stopped. */
int process_freeze(pid_t pid)
{
    if (tree_shows_handlers())
        return process_signal(pid, SIGSTOP);
    traces = true;
    return ptrace(PTRACE_SEIZE, pid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, pid, NULL, NULL)
               ? errno
               : 0;
}

pid_t process_self(void)
{
    static pid_t self;

    return self ? self : (self = getpid());
}

pid_t process_group(pid_t pid)
{
    return getpgid(pid);
}

pid_t process_session(pid_t pid)
{
    return getsid(pid);
}

/* The kernel sends nothing for a parent that is dead already. */
static void ask_for_death_notice(void)
{
    if (!death_notice.signal)
        return;
    prctl(PR_SET_PDEATHSIG, (unsigned long)death_notice.signal);
    if (getppid() != death_notice.parent)
        kill(getpid(), death_notice.signal);
}

bool process_become_reaper(int parent_death_signal, pid_t parent)
{
    death_notice.signal = parent_death_signal;
    death_notice.parent = parent;
    ask_for_death_notice();
    reaper = getpid() == 1 || prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0;
    return reaper;
}

bool process_is_reaper(void)
{
    return reaper;
}

/* A change of user clears the parent-death signal, and closes /proc/1/fd to others. */
void process_ask_as_owner(pid_t pid, void (*ask)(void *context), void *context)
{
    char status[512];
    uint64_t uid, gid;

    errno = 0;
    ask(context);
    if (errno != EACCES || !kernel_read(status, sizeof status, "/proc/%d/status", pid) ||
        !proc_parse_field(status, "Uid", 10, &uid) || !proc_parse_field(status, "Gid", 10, &gid))
        return;

    bool dumpable = prctl(PR_GET_DUMPABLE) == 1;
    uid_t own_uid = geteuid();
    gid_t own_gid = getegid();

    death_notice.parent = getppid();
    if (setegid((gid_t)gid) == 0 && seteuid((uid_t)uid) == 0)
        ask(context);
    (void)!seteuid(own_uid);
    (void)!setegid(own_gid);
    prctl(PR_SET_DUMPABLE, (unsigned long)dumpable);
    ask_for_death_notice();
}

static void lower_priority(void *pid)
{
    if (setpriority(PRIO_PGRP, (id_t)getpgid(*(pid_t *)pid), PRIO_MAX) != 0)
        errno = EACCES;
}

void process_give_way(pid_t pid)
{
    if (getpgid(pid) != getpgrp())
        process_ask_as_owner(pid, lower_priority, &pid);
}
