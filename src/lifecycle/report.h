/* The parts of log lines that several events share. */
#pragma once

#include "log/log.h"
#include "system/program.h"

#include <sys/types.h>
#include <sys/wait.h>

/* exit_code or signal, from a wait status, if `known`. */
#define ENDING_FIELDS(known, status)                                                               \
    NUMBER_IF((known) && WIFEXITED(status), "exit_code", WEXITSTATUS(status)),                     \
        SIGNAL((known) && WIFSIGNALED(status) ? WTERMSIG(status) : 0)

struct phrase {
    char text[320];
};

/* "exited with 3" or "was ended by SIGTERM". */
struct phrase report_ending(int status);

/* A command as the log may show it: never expanded, and above debug level only its first word. */
struct phrase report_command(const char *command);
struct phrase report_argv(char *const *argv);

/* The severity for the first 20 that are counted, and debug for the rest. */
enum severity report_first_few(int *count, enum severity severity);

/* process_exited. The name is a sidecar's, or NULL. */
void report_exit(enum severity severity, const char *role, const char *name, pid_t pid, int status);

/* start_failed, as in "cannot start the `what` `which` (`command`): cause". */
void report_start_failure(const char *what, const char *which, const char *command,
                          const struct start_failure *failure);
