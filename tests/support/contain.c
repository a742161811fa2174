/*
 * Runs a command in PID and mount namespaces of its own, so that nothing it signals can be outside.
 *
 *   contain [OPTION]... -- COMMAND [ARG]...
 *
 *   --report FD       write the command's pid, as seen from outside, to FD; then "left N" with
 * --under
 *   --under           the command is not PID 1, but the child of a small init
 *   --proc none       cover /proc
 *   --proc foreign    keep the outer namespace's /proc
 *   --bind FROM TO    mount a file or folder over another
 *   --tmpfs SIZE DIR  mount a file system of that size
 *   --root DIR        change to a root that has no /proc or /dev
 */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FAILED = 99 };

static int report = -1;

static void must(bool done, const char *what)
{
    if (!done) {
        fprintf(stderr, "contain: %s: %s\n", what, strerror(errno));
        _exit(FAILED);
    }
}

static void write_map(const char *path, const char *format, unsigned id)
{
    int fd = open(path, O_WRONLY);

    must(fd >= 0 && dprintf(fd, format, id) > 0, path);
    close(fd);
}

static void enter_namespaces(void)
{
    unsigned uid = geteuid();
    unsigned gid = getegid();

    if (uid != 0) {
        must(unshare(CLONE_NEWUSER) == 0, "cannot make a user namespace");
        write_map("/proc/self/setgroups", "deny", 0);
        write_map("/proc/self/uid_map", "0 %u 1", uid);
        write_map("/proc/self/gid_map", "0 %u 1", gid);
    }
    must(unshare(CLONE_NEWNS | CLONE_NEWPID) == 0, "cannot make a PID namespace");
    must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "cannot make mounts private");
}

static _Noreturn void run(char **option)
{
    const char *proc = "own";
    char outer_pid[16] = "";

    must(readlink("/proc/self", outer_pid, sizeof outer_pid - 1) > 0, "/proc/self");
    for (; strcmp(*option, "--") != 0; option++) {
        char size[32];

        if (strcmp(*option, "--proc") == 0)
            proc = option[1];
        if (strcmp(*option, "--bind") == 0)
            must(mount(option[1], option[2], NULL, MS_BIND, NULL) == 0, option[2]);
        if (strcmp(*option, "--tmpfs") == 0) {
            snprintf(size, sizeof size, "size=%s", option[1]);
            must(mount("tmpfs", option[2], "tmpfs", 0, size) == 0, option[2]);
        }
        if (strcmp(*option, "--root") == 0) {
            must(chroot(option[1]) == 0 && chdir("/") == 0, option[1]);
            proc = "foreign";
        }
    }
    if (strcmp(proc, "foreign") != 0)
        must(mount("none", "/proc", strcmp(proc, "own") == 0 ? "proc" : "tmpfs",
                   MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0,
             "/proc");
    /* The sanitizers complain unless they find this much. */
    if (strcmp(proc, "none") == 0)
        must(mkdir("/proc/self", 0755) == 0 && symlink(option[1], "/proc/self/exe") == 0,
             "/proc/self");
    if (report >= 0) {
        dprintf(report, "%s\n", outer_pid);
        close(report);
    }
    execvp(option[1], option + 1);
    must(false, option[1]);
    _exit(FAILED);
}

/* Lets go of the command's descriptors, and returns its status as a shell would. */
static int wait_for(pid_t child)
{
    int status;

    must(child > 0, "fork");
    signal(SIGCHLD, SIG_DFL);
    for (int fd = 0; fd < 1024; fd++)
        if (fd != report)
            close(fd);
    must(waitpid(child, &status, 0) == child, "waitpid");
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* As PID 1, with the command gone: its leftovers are this process's children, dead or alive. */
static int count_left(void)
{
    int left = 0;

    kill(-1, SIGKILL);
    while (wait(NULL) > 0)
        left++;
    return left;
}

int main(int argc, char **argv)
{
    bool under = false;

    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        under |= strcmp(argv[i], "--under") == 0;
        if (strcmp(argv[i], "--report") == 0)
            report = (int)strtol(argv[i + 1], NULL, 10);
    }
    /* Whoever started this may die, and then nothing is to outlive it. */
    enter_namespaces();
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    pid_t init = fork();

    if (init != 0)
        return wait_for(init);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    must(getpid() == 1, "not PID 1");

    pid_t command = under ? fork() : 0;

    if (command == 0)
        run(argv + 1);

    int status = wait_for(command);

    dprintf(report, "left %d\n", count_left());
    return status;
}
