/*
 * These are raw system calls because a C library hides the real-time signals that it reserves,
 * and musl reserves 34, which is SIGRTMIN to everyone else.
 */
#include "system/inherited.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static signal_set found_mask;
static struct sigaction found_pipe, found_child;

static void set_mask(signal_set mask, signal_set *previous)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, previous, sizeof mask);
}

static void interrupt(int signal)
{
    (void)signal;
}

void signals_block_all(void)
{
    set_mask(EVERY_SIGNAL, &found_mask);
    /* For log/sink.c. With its first handler, musl unblocks the signals that it reserves. */
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = interrupt}, &found_pipe);
    set_mask(EVERY_SIGNAL, NULL);
    /* With SIGCHLD ignored the kernel would reap the children, and their statuses with them. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &found_child);
}

int signals_open(void)
{
    return (int)syscall(SYS_signalfd4, -1, &(signal_set){EVERY_SIGNAL}, sizeof(signal_set),
                        SFD_NONBLOCK | SFD_CLOEXEC);
}

void signals_restore(signal_set reset)
{
    /* All zeroes is SIG_DFL in every architecture's layout of the kernel's sigaction. */
    static const uint64_t default_action[4];

    sigaction(SIGPIPE, &found_pipe, NULL);
    sigaction(SIGCHLD, &found_child, NULL);
    for (int number = 1; number <= SIGNAL_MAX; number++)
        if (reset & signal_bit(number))
            syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof reset);
    set_mask(found_mask & ~reset, NULL);
}
