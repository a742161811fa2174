#include "system/inherited.h"

#include "system/proc.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

/* Without /proc, descriptors are tried up to the highest guess. */
enum { HIGHEST_GUESS = 65536 };

static uint64_t pipes[3]; /* the inodes of the standard streams that lastcall was given, or 0 */

/* All below it are open, so the file lands there. An image with no /dev gets an empty pipe. */
static void open_null_on(int fd)
{
    int ends[2];

    close(fd);
    if (open("/dev/null", O_RDWR) < 0 && pipe(ends) == 0)
        close(ends[1]);
}

void descriptors_reopen_null(void)
{
    struct stat status;

    if ((fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_RDONLY &&
        fstat(STDIN_FILENO, &status) == 0 && S_ISCHR(status.st_mode) &&
        status.st_rdev == makedev(1, 3))
        open_null_on(STDIN_FILENO);
}

void descriptors_fill_standard(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open_null_on(fd);
}

/* Only a pipe with no name is changed, since its mode ends with it. */
void descriptors_share_output(void)
{
    struct statfs system;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstatfs(fd, &system) == 0 && system.f_type == PIPEFS_MAGIC)
            fchmod(fd, S_IRUSR | S_IWUSR | S_IWGRP | S_IWOTH);
}

/* By its link: under gVisor a host's pipe can have the inode of one inside the sandbox. */
static uint64_t pipe_at(int fd)
{
    char target[32];

    kernel_link(target, sizeof target, phrase_of("/proc/self/fd/%d", fd).text);
    return proc_parse_inode(target, "pipe:[");
}

/* lastcall's own descriptors are close-on-exec, and an inherited one cannot be. */
static bool close_if_inherited(void *context, int fd)
{
    (void)context;
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
        close(fd);
    return true;
}

void descriptors_drop_inherited(void)
{
    if (!kernel_each_entry("/proc/self/fd", close_if_inherited, NULL))
        for (long fd = 0, limit = sysconf(_SC_OPEN_MAX); fd < limit && fd < HIGHEST_GUESS; fd++)
            close_if_inherited(NULL, (int)fd);
    pipes[STDIN_FILENO] = pipe_at(STDIN_FILENO);
    open_null_on(STDIN_FILENO);
}

int descriptors_which_standard(uint64_t inode)
{
    static bool outputs_known;

    for (int fd = STDOUT_FILENO; inode && !outputs_known && fd <= STDERR_FILENO; fd++)
        pipes[fd] = pipe_at(fd);
    outputs_known |= inode != 0;
    for (int fd = STDERR_FILENO; inode && fd >= 0; fd--)
        if (pipes[fd] == inode)
            return fd;
    return -1;
}

static bool close_if_output(void *context, int fd)
{
    (void)context;
    if (descriptors_which_standard(pipe_at(fd)) > STDIN_FILENO)
        close(fd);
    return true;
}

void descriptors_await_readers(millis patience)
{
    pid_t reaped;

    kernel_each_entry("/proc/self/fd", close_if_output, NULL);
    while (patience > 0 && (reaped = waitpid(-1, NULL, WNOHANG)) >= 0)
        if (!reaped && poll(NULL, 0, 1) == 0)
            patience--;
}
