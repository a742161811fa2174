/*
 * The benchmark's stopwatch, and the children that it times inits with.
 *
 *   measure start COUNT COMMAND...     from exec to exit
 *   measure term COUNT COMMAND...      from SIGTERM to exit
 *   measure forward COUNT COMMAND...   from SIGUSR1 to the child's answer
 *   measure noop | wait | deaf         children: exits; answers SIGUSR1; also ignores SIGTERM
 *
 * It prints microseconds, a line a sample. The command's stderr is a pipe, as in a container.
 */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int answers[2], errors[2];

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int be_child(const char *kind)
{
    sigset_t set;

    if (strcmp(kind, "noop") == 0)
        return 0;
    if (strcmp(kind, "deaf") == 0)
        signal(SIGTERM, SIG_IGN);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    while (write(STDOUT_FILENO, "", 1) == 1 &&
           sigtimedwait(&set, NULL, &(struct timespec){60, 0}) > 0)
        continue;
    return 1;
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

    if (strcmp(what, "start") != 0) {
        await_answer();
        usleep(10000); /* for the init to fall asleep */
        began = now();
        if (strcmp(what, "forward") == 0) {
            kill(pid, SIGUSR1);
            await_answer();
            took = now() - began;
        }
        kill(pid, SIGTERM);
    }
    waitpid(pid, &status, 0);
    /* An init that failed at once would look fast. */
    if (strcmp(what, "start") == 0 ? status != 0 : WEXITSTATUS(status) <= 128)
        exit(1);
    return took > 0 ? took : now() - began;
}

int main(int argc, char **argv)
{
    char discarded[65536];

    if (argc == 2)
        return be_child(argv[1]);
    if (argc < 4 || pipe2(answers, O_CLOEXEC) != 0 || pipe2(errors, O_CLOEXEC) != 0)
        return 1;
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        alarm(60);
        printf("%.1f\n", sample(argv[1], argv + 3));
        while (read(errors[0], discarded, sizeof discarded) > 0)
            continue;
    }
    return 0;
}
