/*
 * The benchmark's stopwatch, and the children that it times inits with.
 *
 *   measure start COUNT COMMAND...     from exec to exit
 *   measure term COUNT COMMAND...      from SIGTERM to exit
 *   measure forward COUNT COMMAND...   from SIGUSR2 to the child's answer
 *   measure eight COUNT COMMAND...     from exec until eight children run; from SIGTERM to exit
 *   measure read COUNT COMMAND...      from exec to the end of its output; the bytes of that
 *   measure noop | wait | deaf         children: exits; answers SIGUSR2; also ignores SIGTERM
 *   measure lines | blocks COUNT       children: write lines of 80 bytes, singly or 800 at a time
 *
 * It prints a figure a line, times in microseconds. The command's stderr is a pipe, as in a
 * container.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PROGRAMS = 8, LINE_BYTES = 80, BLOCK_LINES = 800 };

static int answers[2], errors[2];

static bool is(const char *word, const char *name)
{
    return strcmp(word, name) == 0;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int be_child(const char *kind)
{
    sigset_t set;

    if (is(kind, "noop"))
        return 0;
    if (is(kind, "deaf"))
        signal(SIGTERM, SIG_IGN);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    sigprocmask(SIG_BLOCK, &set, NULL);
    while (write(STDOUT_FILENO, "", 1) == 1 &&
           sigtimedwait(&set, NULL, &(struct timespec){60, 0}) > 0)
        continue;
    return 1;
}

static int write_lines(long count, long at_a_time)
{
    static char block[BLOCK_LINES * LINE_BYTES];
    ssize_t length = at_a_time * LINE_BYTES;

    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (i + 1) % LINE_BYTES ? 'x' : '\n';
    for (; count > 0; count -= at_a_time)
        if (write(STDOUT_FILENO, block, (size_t)length) != length)
            return 1;
    return 0;
}

static pid_t start(char **command)
{
    posix_spawn_file_actions_t actions;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, answers[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors[1], STDERR_FILENO);
    if (posix_spawn(&pid, command[0], &actions, NULL, command, environ) != 0)
        exit(1);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static void await_answer(void)
{
    char byte;

    if (read(answers[0], &byte, 1) != 1)
        exit(1);
}

static double sample(const char *what, char **command)
{
    double began = now();
    pid_t pid = start(command);
    double took = 0;
    int status;

    if (!is(what, "start")) {
        await_answer();
        usleep(10000); /* for the init to fall asleep */
        began = now();
        if (is(what, "forward")) {
            kill(pid, SIGUSR2);
            await_answer();
            took = now() - began;
        }
        kill(pid, SIGTERM);
    }
    waitpid(pid, &status, 0);
    /* An init that failed at once would look fast. */
    if (is(what, "start") ? status != 0 : WEXITSTATUS(status) <= 128)
        exit(1);
    return took > 0 ? took : now() - began;
}

static void await_success(pid_t pid)
{
    int status;

    if (waitpid(pid, &status, 0) != pid || status != 0)
        exit(1);
}

static void sample_eight(char **command)
{
    double began = now();
    pid_t pid = start(command);

    for (int i = 0; i < PROGRAMS; i++)
        await_answer();
    printf("%.1f\n", now() - began);
    usleep(50000); /* for the supervisor to fall asleep */
    began = now();
    kill(pid, SIGTERM);
    await_success(pid);
    printf("%.1f\n", now() - began);
}

static void sample_output(char **command)
{
    static char block[128 * 1024];
    double began = now();
    pid_t pid = start(command);
    long bytes = 0;
    ssize_t length;

    close(answers[1]);
    answers[1] = -1;
    while ((length = read(answers[0], block, sizeof block)) > 0)
        bytes += length;
    printf("%.1f\n%ld\n", now() - began, bytes);
    await_success(pid);
}

int main(int argc, char **argv)
{
    char discarded[65536];

    /* From a #! line, more words follow. */
    if (argc == 2 || (argc > 2 && is(argv[1], "wait")))
        return be_child(argv[1]);
    if (argc == 3)
        return write_lines(strtol(argv[2], NULL, 10), is(argv[1], "blocks") ? BLOCK_LINES : 1);
    if (argc < 4 || pipe2(errors, O_CLOEXEC) != 0)
        return 1;
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        if (pipe2(answers, O_CLOEXEC) != 0)
            return 1;
        alarm(60);
        if (is(argv[1], "eight"))
            sample_eight(argv + 3);
        else if (is(argv[1], "read"))
            sample_output(argv + 3);
        else
            printf("%.1f\n", sample(argv[1], argv + 3));
        close(answers[0]);
        close(answers[1]);
        while (read(errors[0], discarded, sizeof discarded) > 0)
            continue;
    }
    return 0;
}
