/* A PID namespace for the worker, with or without root. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool isolation_works(void);

/* As fork, but the child is PID 1 of a new namespace, with a /proc of its own. */
pid_t isolation_fork(void);
