/* The deadline: names whatever is left of the workload, and kills it until none is. */
#pragma once

#include "lifecycle/run.h"

void deadline_begin(struct run *run);
void deadline_tend(struct run *run);

/* When to stop waiting for a process that will not die. */
millis deadline_give_up_time(const struct run *run);

/* The workload is gone, or has been given up. */
void deadline_conclude(struct run *run);

/* On the way out: if the final limit has cut the stop short, kills whatever is still there. */
void deadline_abandon(struct run *run);
