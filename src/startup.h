/* The steps between reading the configuration and running it. What fails joins its problems. */
#pragma once

#include "config/settings.h"

/*
 * Claims what the file and the variables would start, and switches off what another lastcall runs.
 * Returns false for an inner one whose only work was the services.
 */
bool once_claim(struct config *config);

/* That one has to stay, since its exit would stop the outer one. */
void once_wait_for_stop(const struct config *config);

void startup_check_users(struct config *config);

/* Adds a warning for each hook, periodic task and ready command that would not start now. */
void check_at_start(struct config *config);

/* The log stays on stderr if there has been a mistake, so that it is seen. */
void startup_open_log(struct config *config);

void startup_prepare_system(struct config *config, pid_t parent);
void startup_open_sockets(struct config *config);

/* For --check: what opening the log and the sockets would run into. Nothing is made. */
void startup_try(struct config *config);

/* Logs the problems. If one is an error, that ends the log, and the result is false. */
bool startup_report(const struct config *config);

/* In place of a run, each with its exit status: --check, and --install into a file or a folder. */
int check(struct config *config);
int install(const char *path);
