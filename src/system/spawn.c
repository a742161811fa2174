#include "system/spawn.h"

#include "common/exit_status.h"
#include "config/command.h"
#include "config/text.h"
#include "system/inherited.h"
#include "system/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_named(const char *entry, const char *name_and_sign)
{
    return strncmp(entry, name_and_sign, strlen(name_and_sign)) == 0;
}

static bool names_lastcall(const char *name)
{
    const char *pid = variable_value(environ, name);

    return pid && strtol(pid, NULL, 10) == getppid();
}

/* An outer supervisor's watchdog passes only to a main process that reports to that supervisor. */
static bool inherits_watchdog(const struct launch *launch)
{
    return launch->is_main && !variable_value(launch->variables, "NOTIFY_SOCKET") &&
           variable_value(environ, "WATCHDOG_USEC") &&
           (!variable_value(environ, "WATCHDOG_PID") || names_lastcall("WATCHDOG_PID"));
}

static bool inherits_sockets(const struct launch *launch)
{
    return launch->is_main && names_lastcall("LISTEN_PID");
}

static bool is_stale(const struct launch *launch, const char *entry)
{
    return variable_is_for_children(entry) || is_named(entry, "WATCHDOG_PID=") ||
           (is_named(entry, "WATCHDOG_USEC=") && !inherits_watchdog(launch)) ||
           (is_named(entry, "LISTEN_PIDFDID=") && inherits_sockets(launch));
}

/* Adds those whose names are still free. With a launch, leaves out what is stale for it. */
static void add_variables(char **environment, char *const *entries, const struct launch *launch)
{
    char **stronger_end = environment + variables_count(environment), **end = stronger_end;

    for (; entries && *entries; entries++) {
        bool taken = launch && is_stale(launch, *entries);

        for (char **other = environment; other < stronger_end && !taken; other++)
            taken = strncmp(*other, *entries, strcspn(*entries, "=") + 1) == 0;
        if (!taken)
            *end++ = *entries;
    }
    *end = NULL;
}

static bool read_env_file(const struct setup *setup, bool may_be_missing, struct env_file *file,
                          struct start_failure *failure)
{
    static char text[ENV_FILE_BYTES + 2];
    ssize_t length = text_read(setup->env_file, text, ENV_FILE_BYTES + 1);
    int line = 0;

    if (length < 0 && errno == ENOENT && may_be_missing)
        return true;

    const char *wrong =
        length < 0 ? strerror(errno) : env_file_parse(text, (size_t)length, environ, file, &line);

    if (wrong && line)
        *failure = START_FAILURE(STATUS_CONFIG, "%s:%d: %s", setup->env_file_shown, line, wrong);
    else if (wrong)
        *failure = START_FAILURE(STATUS_CONFIG, "%s: %s", setup->env_file_shown, wrong);
    return !wrong;
}

/* The messages leave out the values, which may have come from variables. */
static bool move_in(const struct launch *launch, const struct account *account,
                    struct start_failure *failure)
{
    const struct setup *setup = launch->setup;

    if (account && launch->is_main)
        terminal_give(account->uid);

    int error = user_become(account);

    if (setup->umask >= 0)
        umask((mode_t)setup->umask);
    if (account && error)
        *failure = START_FAILURE(STATUS_CONFIG, "cannot switch to its user: %s",
                                 account->missing ? account->missing : strerror(error));
    else if (setup->directory && chdir(setup->directory) != 0)
        *failure =
            START_FAILURE(STATUS_CANNOT_RUN, "cannot enter its directory: %s", strerror(errno));
    else
        return true;
    return false;
}

/* The files are read first, with lastcall's rights, so that a secret can be closed to the user. */
void spawn_set_up(const struct launch *launch, struct start_failure *failure,
                  void (*go_on)(const struct launch *launch, struct start_failure *failure))
{
    static struct env_file own_file, shared_file;
    const struct account *account = user_find(launch->setup->user);
    bool shares = launch->shared->env_file,
         owns = launch->setup != launch->shared && launch->setup->env_file;

    if ((shares &&
         !read_env_file(launch->shared, launch->shared_may_be_missing, &shared_file, failure)) ||
        (owns && !read_env_file(launch->setup, false, &own_file, failure)) ||
        !move_in(launch, account, failure))
        return;

    bool watched = variable_value(launch->variables, "WATCHDOG_USEC") || inherits_watchdog(launch);
    /* systemd's protocols name the one process that a watchdog or a socket is for. */
    struct phrase watchdog = phrase_of("WATCHDOG_PID=%d", getpid());
    struct phrase sockets = phrase_of("LISTEN_PID=%d", getpid());
    char *environment[variables_count(launch->variables) +
                      variables_count(launch->setup->environment) + variables_count(environ) +
                      (size_t)(owns + shares) * ENV_FILE_ENTRIES + 4];

    variables_copy(environment, launch->variables);
    add_variables(environment, (char *[]){watched ? watchdog.text : NULL, NULL}, NULL);
    add_variables(environment, (char *[]){inherits_sockets(launch) ? sockets.text : NULL, NULL},
                  NULL);
    add_variables(environment, launch->setup->environment, NULL);
    add_variables(environment, (char *[]){account ? account->home : NULL, NULL}, NULL);
    add_variables(environment, environ, launch);
    add_variables(environment, owns ? own_file.entries : NULL, launch);
    add_variables(environment, shares ? shared_file.entries : NULL, launch);
    environ = environment;
    go_on(launch, failure);
}

static void expand_and_exec(const struct launch *launch, struct start_failure *failure)
{
    static struct words words;
    const char *wrong = launch->command ? command_expand(launch->command, environ, &words) : NULL;

    if (wrong)
        *failure = START_FAILURE(STATUS_CANNOT_RUN, "%s", wrong);
    else
        program_exec(launch->command ? words.argv : launch->argv, failure);
}

/*
 * Signals stay blocked until the group exists, so one that comes early waits and is not lost.
 * Returns, with the status to exit with, only if the program did not start.
 */
static int run_child(const struct launch *launch, int report)
{
    struct start_failure failure;

    for (int i = 0; i < 2; i++)
        if (launch->output[i] >= 0)
            dup2(launch->output[i], STDOUT_FILENO + i);
    if (launch->is_main) {
        setpgid(0, 0);
        terminal_take();
        descriptors_reopen_null();
        signals_restore(launch->reset);
    } else {
        setsid();
        descriptors_drop_inherited();
        signals_restore(EVERY_SIGNAL);
    }
    spawn_set_up(launch, &failure, expand_and_exec);
    (void)!write(report, &failure, sizeof failure);
    return failure.status;
}

pid_t spawn(const struct launch *launch, struct start *start)
{
    int ends[2] = {-1, -1};

    /* With no descriptors to spare, a failed start shows only in its exit status. */
    (void)!pipe2(ends, O_CLOEXEC | O_NONBLOCK);

    pid_t pid = fork();
    int error = errno;

    if (pid == 0)
        _exit(run_child(launch, ends[1]));
    close(ends[1]);
    close(launch->output[0]);
    close(launch->output[1]);
    if (pid < 0) {
        close(ends[0]);
        *start = (struct start){START_FAILED, .transient = error == EAGAIN};
        start->failure =
            START_FAILURE(STATUS_CANNOT_RUN, "cannot create a process: %s", strerror(error));
        return 0;
    }
    *start = (struct start){START_PENDING, ends[0]};
    loop_child_started();
    if (launch->is_main) {
        /* The group must exist from now on, whichever of the two runs first. */
        setpgid(pid, pid);
        descriptors_drop_inherited();
    }
    return pid;
}

void spawn_abandon(struct start *start)
{
    start->state = START_DONE;
    loop_forget(start->report);
    close(start->report);
}

void spawn_confirm(struct start *start)
{
    ssize_t length = read(start->report, &start->failure, sizeof start->failure);

    if (length < 0 && errno == EAGAIN) {
        loop_watch(start->report, READABLE, NULL, NULL);
        return;
    }
    spawn_abandon(start);
    if (length > 0)
        start->state = START_FAILED;
}
