/*
 * libev does the waiting. Its signal and child watchers are not used: the first merges and
 * reorders signals, which must be forwarded one for one, and the second reaps behind our back.
 */
#include "system/loop.h"

#include "system/inherited.h"

#include <errno.h>
#include <ev.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A turn is bounded, so that no storm of signals or orphans keeps a deadline waiting. */
enum { SIGNALS_A_TURN = 16, EXITS_A_TURN = 512 };

enum { HIGHEST_DESCRIPTOR = 16383 };

/* libev keeps up to 48 bytes for each descriptor, in arrays that it doubles. */
enum { ARENA_BYTES = 4 * 48 * HIGHEST_DESCRIPTOR };

struct watch {
    ev_io io; /* its data is the context */
    void (*ready)(void *context);
};

static struct ev_loop *loop;
static struct watch watches[HIGHEST_DESCRIPTOR + 1];
static int signal_descriptor;
static ev_timer timer;
static ev_periodic alarm_clock;
static bool childless, more_to_reap;

static void on_io(struct ev_loop *woken, ev_io *io, int events)
{
    const struct watch *watch = (struct watch *)io;

    (void)woken, (void)events;
    if (watch->ready)
        watch->ready(io->data);
}

static void on_timer(struct ev_loop *woken, ev_timer *watcher, int events)
{
    (void)woken, (void)watcher, (void)events;
}

static void on_alarm(struct ev_loop *woken, ev_periodic *watcher, int events)
{
    (void)woken, (void)watcher, (void)events;
}

/* libev aborts if it cannot allocate, so it gets an arena that holds all it can ever ask for. */
static void *allocate(void *block, long size)
{
    static max_align_t arena[ARENA_BYTES / sizeof(max_align_t)];
    static size_t used;
    void *fresh = arena + used;

    if (size == 0 || (size_t)size > sizeof arena - used * sizeof *arena)
        return NULL;
    used += ((size_t)size + sizeof *arena - 1) / sizeof *arena;
    /* Blocks only grow, and what is copied from past the old one's end is never read. */
    return block ? memmove(fresh, block, (size_t)size) : fresh;
}

bool loop_open(void)
{
    ev_set_allocator(allocate);
    loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
    ev_init(&timer, on_timer);
    ev_init(&alarm_clock, on_alarm);
    signal_descriptor = signals_open();
    return loop_watch(signal_descriptor, READABLE, NULL, NULL);
}

bool loop_watch(int fd, enum readiness readiness, void (*ready)(void *context), void *context)
{
    if (fd < 0 || fd > HIGHEST_DESCRIPTOR)
        return false;
    watches[fd].ready = ready;
    watches[fd].io.data = context;
    ev_io_stop(loop, &watches[fd].io);
    ev_io_init(&watches[fd].io, on_io, fd, readiness == READABLE ? EV_READ : EV_WRITE);
    ev_io_start(loop, &watches[fd].io);
    return true;
}

void loop_forget(int fd)
{
    if (fd >= 0 && fd <= HIGHEST_DESCRIPTOR)
        ev_io_stop(loop, &watches[fd].io);
}

/* A write to a closed or oversized log raises a signal, and so does a CPU limit. */
static bool is_self_inflicted(const struct signalfd_siginfo *info)
{
    if (info->ssi_signo != SIGPIPE && info->ssi_signo != SIGXFSZ && info->ssi_signo != SIGXCPU)
        return false;
    return info->ssi_code == SI_KERNEL || info->ssi_code == SI_TIMER ||
           (pid_t)info->ssi_pid == getpid();
}

static void read_signals(const struct loop_listener *listener)
{
    struct signalfd_siginfo infos[SIGNALS_A_TURN];
    ssize_t length = read(signal_descriptor, infos, sizeof infos);

    for (ssize_t i = 0; i < length / (ssize_t)sizeof *infos; i++)
        if (infos[i].ssi_signo != SIGCHLD && !is_self_inflicted(&infos[i]))
            listener->signal(listener->context, (int)infos[i].ssi_signo);
}

static void reap(const struct loop_listener *listener)
{
    pid_t pid = 1;

    for (int count = 0; pid > 0 && count < EXITS_A_TURN; count++) {
        int status;

        pid = waitpid(-1, &status, WNOHANG | __WALL);
        childless = pid < 0 && errno == ECHILD;
        if (pid > 0 && !WIFSTOPPED(status))
            listener->exit(listener->context, pid, status);
    }
    more_to_reap = pid > 0;
}

/* A signal that was sent to every process at once thus starts the stop, and the exit does not. */
void loop_collect(const struct loop_listener *listener)
{
    read_signals(listener);
    reap(listener);
}

/* To libev, NEVER is a time like any other. */
void loop_wait(millis until, millis alarm, const struct loop_listener *listener)
{
    double seconds = (double)(until - clock_now()) / SECOND;

    ev_now_update(loop);
    ev_timer_stop(loop, &timer);
    /* The kernel lets a wait run up to 0.5% late. A long one ends early here, and is resumed. */
    ev_timer_set(&timer, seconds > 0.1 ? seconds * 0.99 : seconds, 0.);
    ev_timer_start(loop, &timer);
    /* This gives libev a timerfd, without which it would wake each minute to check the clock. */
    ev_periodic_set(&alarm_clock, (double)alarm / SECOND, 0., NULL);
    ev_periodic_again(loop, &alarm_clock);
    ev_run(loop, more_to_reap ? EVRUN_NOWAIT : EVRUN_ONCE);
    loop_collect(listener);
}

bool loop_childless(void)
{
    return childless;
}

void loop_child_started(void)
{
    childless = false;
}
