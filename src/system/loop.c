/*
 * libev does the waiting. Its signal and child watchers are not used: the first merges and
 * reorders signals, which must be forwarded one for one, and the second reaps behind our back.
 */
#include "system/loop.h"

#include "common/clock.h"
#include "log/log.h"
#include "log/outlet.h"
#include "system/signals.h"

#include <errno.h>
#include <ev.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A turn is bounded, so that no storm of signals or orphans keeps a deadline waiting. */
enum { SIGNALS_A_TURN = 16, EXITS_A_TURN = 512 };

enum { ARENA_BYTES = 4096 };

/* A storm is this many turns in a row that reap, each within the gap of the last. In seconds. */
enum { STORM_TURNS = 16 };
#define STORM_GAP 0.002
#define STORM_PAUSE 0.001

static struct ev_loop *loop;
static ev_io signal_watcher, log_watcher;
static ev_timer timer;
static bool childless, reaped, more_to_reap;

/* Waking the loop is all that the watchers are for. */
static void on_io(struct ev_loop *woken, ev_io *watcher, int events)
{
    (void)woken, (void)watcher, (void)events;
}

static void on_timer(struct ev_loop *woken, ev_timer *watcher, int events)
{
    (void)woken, (void)watcher, (void)events;
}

/* An idle libev wakes every minute to look for clock jumps, until it has a timerfd to do that. */
static void stop_idle_wakeups(void)
{
    ev_periodic periodic;

    ev_periodic_init(&periodic, NULL, 0., 0., NULL);
    ev_periodic_start(loop, &periodic);
    ev_periodic_stop(loop, &periodic);
}

/*
 * libev aborts if it cannot allocate. All that it ever needs here fits in a small arena, which is
 * also cheaper than starting malloc. Only a descriptor with a high number takes more.
 */
static void *allocate(void *block, long size)
{
    static max_align_t arena[ARENA_BYTES / sizeof(max_align_t)];
    static size_t used;
    size_t units = ((size_t)size + sizeof *arena - 1) / sizeof *arena;
    size_t offset = (uintptr_t)block - (uintptr_t)arena;

    if (block && offset >= sizeof arena)
        return realloc(block, (size_t)size);
    if (size == 0)
        return NULL;

    bool fits = used + units <= sizeof arena / sizeof *arena;
    void *moved = fits ? arena + used : malloc((size_t)size);

    /* Blocks only grow, so copying too much of the arena is harmless. */
    if (block && moved)
        memmove(moved, block,
                (size_t)size < sizeof arena - offset ? (size_t)size : sizeof arena - offset);
    used += fits ? units : 0;
    return moved;
}

/* Left until the first wait, so that it is done while the first child is starting. */
static void start_libev(void)
{
    ev_set_allocator(allocate);
    loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
    ev_io_init(&log_watcher, on_io, outlet_descriptor(), EV_WRITE);
    ev_timer_init(&timer, on_timer, 0., 0.);
    ev_io_start(loop, &signal_watcher);
}

bool loop_open(void)
{
    ev_io_init(&signal_watcher, on_io, signals_open(), EV_READ);
    return signal_watcher.fd >= 0;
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
    ssize_t length = read(signal_watcher.fd, infos, sizeof infos);

    for (ssize_t i = 0; i < length / (ssize_t)sizeof *infos; i++)
        if (infos[i].ssi_signo != SIGCHLD && !is_self_inflicted(&infos[i]))
            listener->signal(listener->context, (int)infos[i].ssi_signo);
}

static void reap(const struct loop_listener *listener)
{
    pid_t pid = 1;

    reaped = false;
    for (int count = 0; pid > 0 && count < EXITS_A_TURN; count++) {
        int status;

        pid = waitpid(-1, &status, WNOHANG | __WALL);
        childless = pid < 0 && errno == ECHILD;
        reaped |= pid > 0;
        if (pid > 0)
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

static void set_timer(millis until)
{
    static bool has_idled;
    millis left = until == NEVER ? NEVER : until - clock_now();

    if (left >= MINUTE - SECOND && !has_idled) {
        stop_idle_wakeups();
        has_idled = true;
    }
    ev_timer_stop(loop, &timer);
    if (until == NEVER)
        return;

    /* The kernel lets a wait run up to 0.5% late. A long one ends early here, and is resumed. */
    left -= left / 100;
    ev_now_update(loop);
    ev_timer_set(&timer, (double)left / SECOND, 0.);
    ev_timer_start(loop, &timer);
}

/* Waking costs more than reaping, so in a storm of exits libev lets a few gather first. */
static void pace_storm(void)
{
    static ev_tstamp last_turn;
    static int turns;

    if (!reaped || ev_now(loop) - last_turn > STORM_GAP)
        turns = 0;
    else if (turns < STORM_TURNS)
        turns++;
    last_turn = ev_now(loop);
    ev_set_io_collect_interval(loop, turns == STORM_TURNS ? STORM_PAUSE : 0.);
}

void loop_wait(millis until, const struct loop_listener *listener)
{
    bool flushed = log_flush(0);

    if (!loop)
        start_libev();
    if (flushed)
        ev_io_stop(loop, &log_watcher);
    else
        ev_io_start(loop, &log_watcher);
    if (!more_to_reap) {
        pace_storm();
        set_timer(until);
        ev_run(loop, EVRUN_ONCE);
    }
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
