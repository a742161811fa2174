/* What happens when. Nothing in this folder makes a system call of its own. */
#pragma once

#include "config/config.h"

/* Runs the workload from its start to the last log line, and returns lastcall's exit status. */
int lifecycle_run(const struct config *config);
