/* Finding a program, running it, and saying why it will not run. */
#pragma once

#include "common/phrase.h"

#include <stdbool.h>

struct start_failure {
    int status; /* what lastcall exits with if this was the main process; 0 if nothing failed */
    struct phrase cause;
};

#define START_FAILURE(status, ...) ((struct start_failure){status, phrase_of(__VA_ARGS__)})

/* Searches PATH as a shell would. Returns only on failure. */
void program_exec(char *const *argv, struct start_failure *failure);

/* Finds what program_exec would fail on. Returns whether it would hand the file to the shell. */
bool program_check(const char *name, struct start_failure *failure);
