#include "system/process.h"

#include "system/proc.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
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

enum { LONGEST_WAIT_MS = 100 };

/* One that is not stopped could not be let go again. */
static bool hold_thread(void *first, int thread)
{
    struct process its = {0};

    for (int waited = 0; tree_read(thread, &its) && its.state == 'R' && waited < LONGEST_WAIT_MS &&
                         inspect_pending(thread);
         waited++)
        usleep(1000);
    AS_OWNER (thread)
        if (thread != *(pid_t *)first && its.state == 'T' &&
            ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0)
            errno = EACCES;
    return true;
}

static bool release_thread(void *unused, int thread)
{
    (void)unused;
    ptrace(PTRACE_DETACH, thread, NULL, NULL);
    return true;
}

/* SIGCONT does not wake a thread that a tracer holds. */
int process_signal_first_thread(pid_t pid, int signal)
{
    struct phrase threads = phrase_of("/proc/%d/task", pid);

    if (signal != SIGCONT)
        return syscall(SYS_tgkill, pid, pid, signal) == 0 ? 0 : errno;
    kernel_each_entry(threads.text, hold_thread, &pid);

    int error = process_signal(pid, SIGCONT);

    for (int waited = 0; waited < LONGEST_WAIT_MS && inspect_pending(pid); waited++)
        usleep(1000);
    kernel_each_entry(threads.text, release_thread, NULL);
    return error;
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
bool process_retry_as_owner(pid_t pid)
{
    static struct self {
        bool is_away, dumpable;
        uid_t uid;
        gid_t gid;
    } own;

    if (!own.is_away && errno == EACCES) {
        own = (struct self){true, prctl(PR_GET_DUMPABLE) == 1, geteuid(), getegid()};
        death_notice.parent = getppid();
        if (setegid(inspect_id(pid, "Gid")) == 0 && seteuid(inspect_id(pid, "Uid")) == 0)
            return true;
    }
    if (own.is_away) {
        (void)!seteuid(own.uid);
        (void)!setegid(own.gid);
        prctl(PR_SET_DUMPABLE, (unsigned long)own.dumpable);
        ask_for_death_notice();
    }
    return own.is_away = false;
}

void process_give_way(pid_t pid)
{
    AS_OWNER (pid)
        if (getpgid(pid) != getpgrp() && setpriority(PRIO_PGRP, (id_t)getpgid(pid), PRIO_MAX) != 0)
            errno = EACCES;
}
