/*
 * O_NONBLOCK belongs to the open file description, which the workload shares, so setting it on
 * stderr would break the workload's writes. Each kind of descriptor has its own way round that.
 */
#include "log/queue.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_WRITE_NS = 10 * 1000 * 1000 };

static void examine(struct sink *sink)
{
    struct stat status = {0};
    int fd = sink->fd;

    fstat(fd, &status);
    sink->kind = SINK_PRIVATE;
    if (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode))
        sink->kind = S_ISREG(status.st_mode) ? SINK_FILE : SINK_SOCKET;
    else if (fd <= STDERR_FILENO) /* Reopened, a pipe or terminal has a description of its own. */
        sink->fd = open(fd == STDOUT_FILENO ? "/proc/self/fd/1" : "/proc/self/fd/2",
                        O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (sink->fd >= 0)
        return;
    *sink = (struct sink){fd, SINK_SHARED, -1};
    /* Raw, as the C library's timer_create is many times larger. */
    syscall(SYS_timer_create, CLOCK_MONOTONIC,
            &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPIPE}, &sink->timer);
}

/* Raw, as the C library will not block the signals that it reserves. */
static void interrupt_every(int timer, long nanoseconds)
{
    uint64_t mask = ~(nanoseconds ? (uint64_t)1 << (SIGPIPE - 1) : 0);

    /* The kernel's itimerspec is four longs: the period, then the first expiry. */
    syscall(SYS_timer_settime, timer, 0, (long[]){0, nanoseconds, 0, nanoseconds}, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

/*
 * The last resort. poll may find room that the workload then takes, so a timer interrupts the
 * write. It uses SIGPIPE, the one signal that a write is expected to raise anyway.
 */
static ssize_t write_shared(const struct sink *sink, const char *bytes, size_t length)
{
    if (poll(&(struct pollfd){sink->fd, POLLOUT, 0}, 1, 0) == 0)
        return 0;
    interrupt_every(sink->timer, LONGEST_WRITE_NS);

    ssize_t written = write(sink->fd, bytes, length);
    int error = errno;

    interrupt_every(sink->timer, 0);
    errno = error;
    return written;
}

/* A full disk takes the start of a line. That is cut off again, unless more has followed it. */
static ssize_t write_file(int fd, const char *bytes, size_t length)
{
    ssize_t written = write(fd, bytes, length);
    struct stat status;

    if (written < 0 || (size_t)written == length)
        return written;

    off_t end = lseek(fd, 0, SEEK_CUR);

    if (fstat(fd, &status) == 0 && status.st_size == end && ftruncate(fd, end - written) == 0)
        lseek(fd, end - written, SEEK_SET);
    errno = ENOSPC;
    return -1;
}

ssize_t sink_write(struct sink *sink, const char *bytes, size_t length)
{
    ssize_t written;

    if (sink->kind == SINK_UNEXAMINED)
        examine(sink);
    if (sink->kind == SINK_FILE)
        written = write_file(sink->fd, bytes, length);
    else if (sink->kind == SINK_SOCKET)
        written = send(sink->fd, bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
    else if (sink->kind == SINK_PRIVATE)
        written = write(sink->fd, bytes, length);
    else
        written = write_shared(sink, bytes, length);
    return written < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : written;
}
