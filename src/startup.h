/* The steps between reading the configuration and running it. What fails joins its problems. */
#pragma once

#include "config/settings.h"

#include <stdio.h>

/*
 * Claims what the file and the variables would start, and switches off what another lastcall runs.
 * Returns false for an inner one whose only work was the services.
 */
bool once_claim(struct config *config);

/* That one has to stay, since its exit would stop the outer one. */
void once_wait_for_stop(const struct config *config);

void startup_check_users(struct config *config);

/* Reports each command that would not start now, but for those that are about to be started. */
bool check_commands(struct config *config);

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

/* describe.c. Prints one line, with nothing in it that a terminal would obey. */
__attribute__((format(printf, 2, 3))) void describe_line(FILE *stream, const char *format, ...);

/* Prints the problems of that kind or a later one on stderr. Returns whether there were any. */
bool describe_problems(const struct config *config, enum problem_kind least, const char *prefix);

void describe_options(void);

/* Each effective setting, with its origin. Nothing is expanded, and nothing secret is shown. */
void describe_settings(const struct config *config);

void describe_timeline(const struct config *config);
void describe_schedules(const struct config *config);
