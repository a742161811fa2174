/*
 * A claim is a read lock on one byte of the file that stands for the mount namespace: the claim's
 * hash and the holder's pid make up the offset. Any user can take one, nothing is written, nobody
 * is locked out, and the kernel both names the holder and lets go when it dies.
 */
#include "system/process.h"

#include "common/hash.h"
#include "system/proc.h"

#include <fcntl.h>
#include <unistd.h>

enum { PID_BITS = 22 };

static int board = -1;

static pid_t holder_in(off_t start, off_t length)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = length};

    return fcntl(board, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

/* 0 if the parent is outside the namespace, and -1 if /proc does not say. */
static pid_t parent_of(pid_t pid)
{
    struct process process;

    if (pid == getpid())
        return getppid();
    return tree_read(pid, &process) ? process.parent : -1;
}

/* The ancestor that was started from outside: PID 1, or a visitor. Where unknown, PID 1. */
static pid_t root_of(pid_t pid)
{
    for (pid_t parent; (parent = parent_of(pid)) != 0; pid = parent)
        if (parent < 0)
            return 1;
    return pid;
}

bool claim_is_visitor(void)
{
    return root_of(getpid()) != 1;
}

static pid_t find_holder(off_t base)
{
    pid_t any = holder_in(base, (off_t)1 << PID_BITS);

    if (any <= 0)
        return 0;
    for (pid_t pid = getppid(); pid > 1; pid = parent_of(pid))
        if (holder_in(base + pid, 1) == pid)
            return pid;
    if (holder_in(base + 1, 1) == 1)
        return 1;
    return claim_is_visitor() && root_of(any) != root_of(getpid()) ? any : 0;
}

pid_t claim(const char *kind, const char *text)
{
    off_t base =
        (off_t)(hash_text(hash_text(HASH_START, kind), text) >> (PID_BITS + 2) << PID_BITS);
    struct flock mine = {.l_type = F_RDLCK, .l_start = base + getpid(), .l_len = 1};

    if (board < 0)
        board = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    /* With no /proc, the root directory is the next best mark of a container. */
    if (board < 0)
        board = open("/", O_RDONLY | O_CLOEXEC);

    pid_t holder = find_holder(base);

    if (!holder)
        fcntl(board, F_SETLK, &mine);
    return holder;
}
