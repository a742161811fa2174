#include "system/proc.h"

#include "system/process.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

bool tree_visible(void)
{
    static enum { UNKNOWN, OURS, NOT_OURS } proc;
    char name[16];

    if (proc == UNKNOWN)
        proc = kernel_link(name, sizeof name, "/proc/self") && strtol(name, NULL, 10) == getpid()
                   ? OURS
                   : NOT_OURS;
    return proc == OURS && process_is_reaper();
}

/* lastcall blocks every signal, so its own mask is empty only where masks are not shown. */
bool tree_shows_handlers(void)
{
    static struct process self;

    if (!self.pid)
        tree_read(process_self(), &self);
    return self.blocked != 0;
}

bool tree_each_pid(number_visitor *visit, void *context)
{
    return tree_visible() && kernel_each_entry("/proc", visit, context);
}

static bool visit_number(void *context, const char *word)
{
    const struct number_walk *walk = context;

    return walk->visit(walk->context, (int)strtol(word, NULL, 10));
}

/* That file lists one thread's children, and lastcall has one thread. */
void tree_each_child(number_visitor *visit, void *context)
{
    if (tree_visible())
        kernel_each_piece("/proc/thread-self/children", ' ', visit_number,
                          &(struct number_walk){visit, context});
}

pid_t tree_last_pid(void)
{
    char text[16];

    kernel_read(text, sizeof text, "/proc/sys/kernel/ns_last_pid");
    return (pid_t)strtol(text, NULL, 10);
}

/* An old gVisor gives no tick, and there a process is as old as the first sight of it. */
static millis time_of(uint64_t tick)
{
    struct timespec up;

    clock_gettime(CLOCK_BOOTTIME, &up);

    millis age =
        up.tv_sec * SECOND + up.tv_nsec / 1000000 - (millis)tick * SECOND / sysconf(_SC_CLK_TCK);

    return clock_now() - (tick ? age : 0);
}

bool tree_read(pid_t pid, struct process *process)
{
    char text[640];

    errno = 0;
    if (!tree_visible() || !kernel_read(text, sizeof text, "/proc/%d/stat", pid) ||
        !proc_parse_stat(text, process))
        return false;
    process->born = time_of(process->tick);
    return true;
}
