/* Finding a program, running it, and saying why it will not run. */
#pragma once

#include <stdbool.h>

struct start_failure {
    int status; /* what lastcall exits with if this was the main process; 0 if nothing failed */
    char cause[252];
};

__attribute__((format(printf, 3, 4))) void start_failure_set(struct start_failure *failure,
                                                             int status, const char *format, ...);

/* Searches PATH as a shell would. Returns only on failure. */
void program_exec(char *const *argv, struct start_failure *failure);

/* Whether program_exec looks set to succeed, without running anything. */
bool program_check(const char *name, struct start_failure *failure);
