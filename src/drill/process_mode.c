#include "drill/worker.h"

#include "common/millis.h"
#include "drill/isolation.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

#define LONGEST_START ((millis)250)

static struct child child;
static bool isolated;
static millis started_at;

static void start(struct worker *worker)
{
    child_start(&child, worker->options->words, isolated, &worker->output, NULL);
    worker->child = &child;
    started_at = clock_now();
}

/* PID 1 loses a TERM that comes before its first instructions, and no program can help that. */
static void await_first_instructions(void)
{
    struct descendant process;

    for (; clock_now() < started_at + LONGEST_START; poll(NULL, 0, 1))
        if (!descendant_read(child.pid, &process) || !strchr("RD", process.state) ||
            descendant_handling(process.pid, SIGTERM) != HANDLING_DEFAULT)
            break;
}

/* lastcall does not reap such a process, so its log cannot show that one died. */
static void find_unprepared(struct worker *worker)
{
    struct descendants list = descendants_list();

    for (size_t i = 0; i < list.count; i++) {
        const struct descendant *process = &list.items[i];
        struct descendant parent;

        if (descendant_read(process->parent, &parent) && parent.group == process->group &&
            descendant_handling(parent.pid, SIGTERM) == HANDLING_CAUGHT &&
            descendant_handling(process->pid, SIGTERM) == HANDLING_DEFAULT)
            memcpy(worker->unprepared, process->name, sizeof process->name);
    }
}

static bool send_signal(struct worker *worker, int signal)
{
    if (signal == SIGTERM) {
        await_first_instructions();
        find_unprepared(worker);
    }
    if (signal == SIGKILL && !isolated)
        children_kill_all();
    else
        kill(child.pid, signal);
    return true;
}

/* A container ends with its first process, and takes the rest along. */
static void finish(struct worker *worker)
{
    children_kill_all();
    child_finish(&child);
    children_clear();
    worker->status = child.status;
    worker->stop_signal = SIGTERM;
}

const struct mode *process_mode(void)
{
    static const struct mode in_namespace = {"namespace", "as PID 1 of a namespace", start,
                                             send_signal, finish};
    static const struct mode as_subreaper = {"subreaper",
                                             "under a subreaper, as no PID namespace can be made "
                                             "here: it is not PID 1, and KILL is less sudden",
                                             start, send_signal, finish};

    isolated = isolation_works();
    return isolated ? &in_namespace : &as_subreaper;
}
