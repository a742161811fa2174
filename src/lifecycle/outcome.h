/* How a run ended. */
#pragma once

#include "lifecycle/run.h"

/* "drained", "killed" or "not_started". */
const char *outcome_name(const struct run *run);

/* Logs shutdown_complete and returns lastcall's exit status. */
int outcome_report(const struct run *run);
