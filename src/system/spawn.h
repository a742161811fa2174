/* Starting children. After spawn_prepare, nothing here allocates. */
#pragma once

#include "common/signal_name.h"
#include "system/program.h"

#include <sys/types.h>

/* A slot holds the outcome of one child's start, until the next child uses it. */
enum { SPAWN_SLOTS = 48, SPAWN_VARIABLES = 8 };

struct launch {
    int slot;
    const char *command; /* a configured command, or NULL for argv as it stands */
    char *const *argv;
    const char *user;       /* already resolved, or NULL */
    char *const *variables; /* up to SPAWN_VARIABLES of "NAME=value", then NULL */

    /*
     * The main process leads a new group and inherits what lastcall did. Any other child gets a
     * session of its own and a clean start.
     */
    bool is_main;
    signal_set reset; /* for the main process: signals to unblock and give their default action */

    /* Return only once the program has started or failed to. A hung file system then hangs
     * lastcall. */
    bool wait;
};

void spawn_prepare(void);

/* Returns the child's pid, or -1 if there is no child. */
pid_t spawn(const struct launch *launch);

/* Why the program did not start, or NULL. Without `wait`, ask once the child has exited. */
const struct start_failure *spawn_failure(int slot);
