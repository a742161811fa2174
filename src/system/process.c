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

static bool seize(pid_t thread)
{
    bool is_seized = false;

    AS_OWNER (thread)
        if (!(is_seized = ptrace(PTRACE_SEIZE, thread, NULL, NULL) == 0))
            errno = EACCES;
    return is_seized;
}

struct holding {
    pid_t first;
    int patience_ms;
};

/* Waits while it could yet take a pending signal. One that runs could not be let go again. */
static bool hold_thread(void *context, int thread)
{
    struct holding *holding = context;
    struct process its = {0};

    while (tree_read(thread, &its) && its.state == 'R' &&
           inspect_pending(thread) & ~(signal_set)its.blocked && holding->patience_ms-- > 0)
        usleep(1000);
    if (thread != holding->first && its.state == 'T')
        seize(thread);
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
    kernel_each_entry(threads.text, hold_thread, &(struct holding){pid, 100});

    int error = process_signal(pid, SIGCONT);

    hold_thread(&(struct holding){pid, 100}, pid);
    kernel_each_entry(threads.text, release_thread, NULL);
    return error;
}

/* gVisor hangs up on a stopped process's group when another member is reaped, if it takes the
 * group for an orphan. One that a tracer has interrupted does not count as stopped. */
int process_freeze(pid_t pid)
{
    traces = !tree_shows_handlers();
    return traces && seize(pid) && ptrace(PTRACE_INTERRUPT, pid, NULL, NULL) == 0
               ? 0
               : process_signal(pid, SIGSTOP);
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
        uid_t real_uid, uid;
        gid_t real_gid, gid;
    } own;

    if (!own.is_away && errno == EACCES) {
        id_t uid = inspect_id(pid, "Uid"), gid = inspect_id(pid, "Gid");

        own = (struct self){true,     prctl(PR_GET_DUMPABLE) == 1, getuid(), geteuid(), getgid(),
                            getegid()};
        death_notice.parent = getppid();
        if (setresgid(gid, gid, (gid_t)-1) == 0 && setresuid(uid, uid, (uid_t)-1) == 0)
            return true;
    }
    if (own.is_away) {
        (void)!setresuid(own.real_uid, own.uid, (uid_t)-1);
        (void)!setresgid(own.real_gid, own.gid, (gid_t)-1);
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
