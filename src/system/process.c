#include "system/process.h"

#include "system/tree.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { DEEPEST_ANCESTRY = 4096 };

static int send(pid_t target, int signal)
{
    return kill(target, signal) == 0 ? 0 : errno;
}

int process_signal(pid_t pid, int signal)
{
    return pid > 1 ? send(pid, signal) : EINVAL;
}

/* kill would read the groups 0 and 1 as "lastcall's own" and "everyone". */
int process_signal_group(pid_t group, int signal)
{
    return group > 1 && group != getpgrp() ? send(-group, signal) : EINVAL;
}

int process_signal_everyone(int signal)
{
    return process_is_init() ? send(-1, signal) : EINVAL;
}

static bool is_stranger(pid_t pid)
{
    struct process process;

    for (int depth = 0; depth < DEEPEST_ANCESTRY && tree_read(pid, &process); depth++) {
        if (process.parent == getpid())
            return false;
        if (process.parent <= 1)
            return true;
        pid = process.parent;
    }
    return false;
}

pid_t process_group(pid_t pid)
{
    pid_t group = getpgid(pid);

    if (group == pid)
        return group;
    if (group <= 1 || group == getpgrp())
        return 0;
    /* A session that a descendant made holds only descendants. lastcall's own may hold others. */
    return getsid(pid) == getsid(0) && is_stranger(group) ? 0 : group;
}

pid_t process_session(pid_t pid)
{
    return getsid(pid);
}

bool process_is_init(void)
{
    return getpid() == 1;
}

bool process_become_reaper(int parent_death_signal, pid_t parent)
{
    if (parent_death_signal) {
        prctl(PR_SET_PDEATHSIG, (unsigned long)parent_death_signal);
        /* The kernel sends nothing for a parent that is dead already. */
        if (getppid() != parent)
            send(getpid(), parent_death_signal);
    }
    if (process_is_init() || prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0)
        return true;
    tree_distrust();
    return false;
}
