#include "drill/isolation.h"

#include "common/exit_status.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);

    return fd >= 0 && dprintf(fd, "%s", text) > 0 && close(fd) == 0;
}

/* The worker keeps the ids that it would have had, and so the same access to files. */
static bool map_to_itself(const char *path, unsigned id)
{
    char map[40];

    snprintf(map, sizeof map, "%u %u 1", id, id);
    return write_file(path, map);
}

pid_t isolation_fork(void)
{
    uid_t uid = geteuid();
    gid_t gid = getegid();
    unsigned long flags = CLONE_NEWPID | CLONE_NEWNS | (uid ? CLONE_NEWUSER : 0) | SIGCHLD;
#ifdef __s390__
    pid_t pid = (pid_t)syscall(SYS_clone, NULL, flags, NULL, NULL, NULL);
#else
    pid_t pid = (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, NULL);
#endif

    if (pid != 0)
        return pid;
    if (uid &&
        !(write_file("/proc/self/setgroups", "deny") && map_to_itself("/proc/self/uid_map", uid) &&
          map_to_itself("/proc/self/gid_map", gid)))
        _exit(STATUS_CONFIG);
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0 ||
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
        _exit(STATUS_CONFIG);
    return 0;
}

bool isolation_works(void)
{
    pid_t pid = isolation_fork();
    int status;

    if (pid == 0)
        _exit(0);
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}
