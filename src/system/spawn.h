/* Starting children. All that may block or allocate is done in the child, after the fork. */
#pragma once

#include "config/config.h"
#include "system/program.h"

#include <sys/types.h>

/* user.c: the accounts that children run as, from /etc/passwd and /etc/group. */
struct account {
    const char *missing; /* why it cannot be used, or NULL */
    char *home;          /* "HOME=..." */
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    size_t group_count;
};

/* Looks up "user[:group]" as the files are now, good until the next call. NULL is for NULL. */
const struct account *user_find(const char *spec);

/* In a child: takes on the account, unless it is NULL. Returns 0 or an errno value. */
int user_become(const struct account *account);

/* Runs a test, if any, in a child that has become the account. False also if it could not. */
bool user_test(const struct account *account, bool (*test)(const void *subject),
               const void *subject);

/* spawn.c */
struct launch {
    const char *command;    /* as it is configured: it is expanded in the child's own environment */
    char *const *argv;      /* if there is no command */
    char *const *variables; /* lastcall's own for this start, which win over all others */
    const struct setup *setup;
    const struct setup *shared; /* that of [main], whose env_file is for every child */
    bool shared_may_be_missing;
    int output[2]; /* for stdout and stderr, or -1 to inherit; spawn closes them */

    /*
     * The main process leads a new group and inherits what lastcall did. Any other child gets a
     * session of its own and a clean start.
     */
    bool is_main;
    signal_set reset; /* for the main process: signals to unblock and give their default action */
};

/* Whether a child has come as far as its program. The loop wakes when that is settled. */
struct start {
    enum { START_NONE, START_PENDING, START_DONE, START_FAILED } state;
    int report; /* while pending: the pipe on which the child would say why it failed */
    struct start_failure failure;
    bool transient; /* there was no room for a process, which may change */
};

/* In a child: takes on the launch's user, folder and variables, and if that works, goes on. */
void spawn_set_up(const struct launch *launch, struct start_failure *failure,
                  void (*go_on)(const struct launch *launch, struct start_failure *failure));

/* Returns the child's pid, or 0 if the start has failed already. */
pid_t spawn(const struct launch *launch, struct start *start);

/* Settles a pending start if it can, without waiting. Once the child has exited, it can. */
void spawn_confirm(struct start *start);

/* Stops waiting for a pending start. */
void spawn_abandon(struct start *start);
