/* The configuration in plain text, for --help and --check. */
#pragma once

#include "config/config.h"

#include <stdio.h>

/* Prints one line, with nothing in it that a terminal would obey. */
__attribute__((format(printf, 2, 3))) void describe_line(FILE *stream, const char *format, ...);

/* Prints the problems of that kind or a later one on stderr. Returns whether there were any. */
bool describe_problems(const struct config *config, enum problem_kind least, const char *prefix);

void describe_options(void);

/* Each effective setting, with its origin. Nothing is expanded, and nothing secret is shown. */
void describe_settings(const struct config *config);

void describe_timeline(const struct config *config);
void describe_schedules(const struct config *config);
