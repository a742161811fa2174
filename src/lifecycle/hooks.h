/* When each hook runs, and what its result means. hook_runner.c runs them. */
#pragma once

#include "lifecycle/run.h"

void hooks_want_pre_start(struct run *run);
void hooks_start_intervals(struct run *run);
void hooks_want_checkpoint(struct run *run, const char *reason);
void hooks_want_pre_stop(struct run *run);
void hooks_want_post_stop(struct run *run);

void hooks_interrupt_pre_start(struct run *run);

/* Starts the hooks that are due, kills those that are out of time, and acts on results. */
void hooks_tend(struct run *run);

/* No hook is running or waiting to. */
bool hooks_idle(struct run *run);

/* Nothing is left that the stop signal must wait for. */
bool hooks_allow_stop_signal(struct run *run);

/* A hook is running that holds the drain open, as what it leaves behind is workload. */
bool hooks_serving_workload(struct run *run);
