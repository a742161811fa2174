#include "drill/child.h"

#include "common/exit_status.h"
#include "common/millis.h"
#include "drill/fatal.h"
#include "drill/isolation.h"
#include "drill/progress.h"
#include "system/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_KILL (5 * SECOND)

static sigset_t found_mask;
static int signals = -1;
static int interrupted_by;
static bool interrupts_held;
static void (*meanwhile)(void);

/* All are stopped first, so that none can see another die and act on it. */
void children_kill_all(void)
{
    struct descendants list;

    for (millis end = clock_now() + LONGEST_KILL;
         (list = descendants_list()).count && clock_now() < end; poll(NULL, 0, 1)) {
        for (size_t i = 0; i < list.count; i++)
            kill(list.items[i].pid, SIGSTOP);
        for (size_t i = 0; i < list.count; i++)
            kill(list.items[i].pid, SIGKILL);
    }
}

void children_clear(void)
{
    children_kill_all();
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

void children_prepare(void)
{
    static const int watched[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigset_t set;

    sigemptyset(&set);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < sizeof watched / sizeof *watched; i++) {
        struct sigaction found;

        /* What nohup ignores stays ignored. */
        if (sigaction(watched[i], NULL, &found) == 0 && found.sa_handler != SIG_IGN)
            sigaddset(&set, watched[i]);
    }
    signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    /* A write that fails is then an error, and not the end of the drill before it has cleared up.
     */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, &found_mask);
    if (signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1UL) != 0)
        fatal("cannot watch over children: %s", strerror(errno));
    descendants_prepare();
    atexit(children_clear);
}

static void heed_interrupt(void)
{
    struct signalfd_siginfo info;

    while (read(signals, &info, sizeof info) > 0)
        if (info.ssi_signo != SIGCHLD)
            interrupted_by = (int)info.ssi_signo;
    if (interrupted_by && !interrupts_held) {
        progress_clear();
        exit(STATUS_SIGNAL_BASE + interrupted_by);
    }
}

void children_hold_interrupts(bool held)
{
    interrupts_held = held;
}

void children_meanwhile(void (*task)(void))
{
    meanwhile = task;
}

static void attend(void)
{
    heed_interrupt();
    if (meanwhile)
        meanwhile();
}

void children_pause(millis until)
{
    for (attend(); clock_now() < until; attend())
        poll(NULL, 0, 1);
}

/* In a session of its own, Ctrl-C reaches only the drill, which then clears up in order. */
static _Noreturn void run_child(char *const *argv, int output, int errors, int report)
{
    struct start_failure failure;
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

    setsid();
    prctl(PR_SET_PDEATHSIG, (unsigned long)SIGKILL);
    dup2(null, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &found_mask, NULL);
    program_exec(argv, &failure);
    _exit(write(report, &failure, sizeof failure) > 0 ? failure.status : STATUS_CANNOT_RUN);
}

static void make_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC) != 0)
        fatal("cannot make a pipe: %s", strerror(errno));
}

/* Returns the end that the child writes to. */
static int capture_open(struct capture *capture, struct output *output)
{
    int ends[2];

    make_pipe(ends);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *capture = (struct capture){ends[0], output};
    return ends[1];
}

/* Returns whether there may be more to read at once. */
static bool capture_read(struct capture *capture)
{
    char bytes[65536];
    ssize_t length = capture->pipe < 0 ? -1 : read(capture->pipe, bytes, sizeof bytes);

    if (length > 0)
        output_add(capture->output, bytes, (size_t)length);
    if (length == 0) {
        close(capture->pipe);
        capture->pipe = -1;
    }
    return length > 0;
}

static void capture_finish(struct capture *capture)
{
    /* Bounded, as something that the child left may still be writing. */
    for (int reads = 0; reads < 64 && capture_read(capture);)
        reads++;
    if (capture->pipe >= 0)
        close(capture->pipe);
    if (capture->output)
        output_finish(capture->output);
}

void child_start(struct child *child, char *const *argv, bool isolated, struct output *output,
                 struct output *errors)
{
    struct start_failure failure;
    int report[2];

    *child = (struct child){.status = -1, .errors.pipe = -1};

    int out_end = capture_open(&child->out, output);
    int errors_end = errors ? capture_open(&child->errors, errors) : out_end;

    make_pipe(report);
    child->pid = isolated ? isolation_fork() : fork();
    if (child->pid == 0)
        run_child(argv, out_end, errors_end, report[1]);
    if (child->pid < 0)
        fatal("cannot create a process: %s", strerror(errno));
    close(out_end);
    if (errors)
        close(errors_end);
    close(report[1]);
    if (read(report[0], &failure, sizeof failure) > 0)
        fatal("cannot run %s: %s", argv[0], failure.cause.text);
    close(report[0]);
}

bool child_wait(struct child *child, millis until)
{
    for (;;) {
        int status;

        attend();
        capture_read(&child->out);
        capture_read(&child->errors);
        if (!child->exited && waitpid(child->pid, &status, WNOHANG) == child->pid) {
            child->exited = true;
            child->status =
                WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
        }

        millis left = until - clock_now();

        if (child->exited || left <= 0)
            return child->exited;
        poll((struct pollfd[]){{signals, POLLIN, 0},
                               {child->out.pipe, POLLIN, 0},
                               {child->errors.pipe, POLLIN, 0}},
             3, (int)millis_min(left, meanwhile ? 1 : SECOND));
    }
}

void child_finish(struct child *child)
{
    if (!child->exited) {
        kill(child->pid, SIGKILL);
        child_wait(child, clock_now() + LONGEST_KILL);
    }
    capture_finish(&child->out);
    capture_finish(&child->errors);
}

int child_run(char *const *argv, millis limit, struct output *output)
{
    struct child child;

    child_start(&child, argv, false, output, NULL);

    bool in_time = child_wait(&child, clock_now() + limit);

    child_finish(&child);
    return in_time ? child.status : -1;
}
