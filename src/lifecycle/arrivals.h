/* What each signal and each exit means. The context is the run. */
#pragma once

#include <sys/types.h>

void arrival_of_signal(void *context, int signal);
void arrival_of_exit(void *context, pid_t pid, int status);
