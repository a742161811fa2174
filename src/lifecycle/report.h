/* The parts of log lines that several events share. */
#pragma once

#include "lifecycle/run.h"
#include "log/log.h"

#include <sys/wait.h>

/* exit_code or signal, from a wait status, if `known`. */
#define ENDING_FIELDS(known, status)                                                               \
    NUMBER_IF((known) && WIFEXITED(status), "exit_code", WEXITSTATUS(status)),                     \
        SIGNAL((known) && WIFSIGNALED(status) ? WTERMSIG(status) : 0)

/* "exited with 3" or "was ended by SIGTERM". */
struct phrase report_ending(int status);

extern const char *const result_names[];

/* A command as the log may show it: never expanded, and above debug level only its first word. */
struct phrase report_command(const struct run *run, const struct child *child);

/* "main process", "pre_stop hook" or "sidecar proxy". */
struct phrase report_title(const struct child *child);

/* The name of an event of the child's role, such as "sidecar_ready". */
struct phrase report_event(const struct child *child, const char *what);

/* Logs such an event, with no field but the name: "the sidecar proxy", and then how. */
void report_program(enum severity severity, const struct child *child, const char *what,
                    const char *how);

/* The severity for the first 20 that are counted, and debug for the rest. */
enum severity report_first_few(int *count, enum severity severity);

/* process_exited. The name is a sidecar's, or NULL. */
void report_exit(enum severity severity, const char *role, const char *name, pid_t pid, int status);

void report_start_failure(const struct run *run, const struct child *child);
