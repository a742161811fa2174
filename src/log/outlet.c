/*
 * O_NONBLOCK belongs to the open file description, which the workload shares, so setting it on
 * stderr would break the workload's writes. Each kind of descriptor has its own way round that.
 */
#include "log/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define OPEN_FLAGS (O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)

enum { LONGEST_WRITE_NS = 10 * 1000 * 1000 };

static int descriptor = STDERR_FILENO;
static enum { UNEXAMINED, REGULAR_FILE, SOCKET, PRIVATE, SHARED } kind;
static int timer = -1; /* for SHARED */

/* O_NOFOLLOW guards only the last part of a path, so the directories are opened one by one. */
static int open_without_links(const char *path, int flags)
{
    int directory = open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);

    while (directory >= 0) {
        char part[NAME_MAX + 2];

        path += strspn(path, "/");

        size_t length = strcspn(path, "/");
        bool last = path[length] == '\0';

        snprintf(part, sizeof part, "%.*s", (int)length, path);
        path += length;

        int next = openat(directory, part, O_NOFOLLOW | (last ? flags : O_PATH | O_CLOEXEC), 0644);
        int error = errno;
        struct stat status;

        if (next >= 0 && fstat(next, &status) == 0 && S_ISLNK(status.st_mode)) {
            close(next);
            next = -1;
            error = ELOOP;
        }
        close(directory);
        errno = error;
        if (last)
            return next;
        directory = next;
    }
    return -1;
}

/* Reopening a pipe or a terminal gives a description of lastcall's own. */
static bool make_private(void)
{
    int private =
        open(descriptor == STDOUT_FILENO ? "/proc/self/fd/1" : "/proc/self/fd/2", OPEN_FLAGS);

    if (private >= 0)
        descriptor = private;
    return private >= 0;
}

static int open_named(const char *file, bool follow_links, int flags)
{
    if (strcmp(file, "stderr") == 0 || strcmp(file, "stdout") == 0)
        return strcmp(file, "stdout") == 0 ? STDOUT_FILENO : STDERR_FILENO;
    return follow_links ? open(file, flags, 0644) : open_without_links(file, flags);
}

int outlet_open(const char *file, bool follow_links)
{
    int fd = open_named(file, follow_links, OPEN_FLAGS | O_CREAT | O_APPEND);

    if (fd < 0)
        return errno;
    descriptor = fd;
    return 0;
}

int outlet_try(const char *file, bool follow_links)
{
    int fd = open_named(file, follow_links, O_PATH | O_CLOEXEC);
    char path[PATH_MAX];

    if (fd < 0 && errno != ENOENT)
        return errno;
    if (fd > STDERR_FILENO)
        close(fd);
    else if (fd >= 0)
        return 0;
    snprintf(path, sizeof path, "%s", file);
    return access(fd < 0 ? dirname(path) : path, W_OK) == 0 ? 0 : errno;
}

/* Left until the first use, which on most runs is after the main process has been started. */
static void examine(void)
{
    struct stat status = {0};

    if (kind != UNEXAMINED)
        return;
    fstat(descriptor, &status);
    if (S_ISREG(status.st_mode))
        kind = REGULAR_FILE;
    else if (S_ISSOCK(status.st_mode))
        kind = SOCKET;
    else
        kind = descriptor > STDERR_FILENO || make_private() ? PRIVATE : SHARED;
    /* Raw, as the C library's timer_create would link in all of its threads. */
    if (kind == SHARED)
        syscall(SYS_timer_create, CLOCK_MONOTONIC,
                &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPIPE}, &timer);
}

int outlet_descriptor(void)
{
    examine();
    return descriptor;
}

/* The kernel's itimerspec is four longs: the period, then the first expiry. */
static void set_timer(long nanoseconds)
{
    syscall(SYS_timer_settime, timer, 0, (long[]){0, nanoseconds, 0, nanoseconds}, NULL);
}

static void interrupt(int signal)
{
    (void)signal;
}

/*
 * The last resort. poll may find room that the workload then takes, so a timer interrupts the
 * write. It uses SIGPIPE, the one signal that a write is expected to raise anyway.
 */
static ssize_t write_shared(const char *bytes, size_t length)
{
    struct sigaction found;
    sigset_t pipe_only;

    if (poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, 0) == 0)
        return 0;

    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = interrupt}, &found);
    sigprocmask(SIG_UNBLOCK, &pipe_only, NULL);
    set_timer(LONGEST_WRITE_NS);

    ssize_t written = write(descriptor, bytes, length);
    int error = errno;

    set_timer(0);
    sigprocmask(SIG_BLOCK, &pipe_only, NULL);
    sigaction(SIGPIPE, &found, NULL);
    errno = error;
    return written;
}

/* A full disk takes the start of a line. That is cut off again, unless more has followed it. */
static ssize_t write_file(const char *bytes, size_t length)
{
    ssize_t written = write(descriptor, bytes, length);
    struct stat status;

    if (written < 0 || (size_t)written == length)
        return written;

    off_t end = lseek(descriptor, 0, SEEK_CUR);

    if (fstat(descriptor, &status) == 0 && status.st_size == end &&
        ftruncate(descriptor, end - written) == 0)
        lseek(descriptor, end - written, SEEK_SET);
    errno = ENOSPC;
    return -1;
}

ssize_t outlet_write(const char *bytes, size_t length)
{
    ssize_t written;

    examine();
    if (kind == REGULAR_FILE)
        written = write_file(bytes, length);
    else if (kind == SOCKET)
        written = send(descriptor, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    else if (kind == PRIVATE)
        written = write(descriptor, bytes, length);
    else
        written = write_shared(bytes, length);
    return written < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : written;
}
