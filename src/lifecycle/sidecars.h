/* Sidecars: started in order before the workload, kept alive, and stopped in reverse after it. */
#pragma once

#include "lifecycle/run.h"

/* Starts the next one when the one before it is ready. */
void sidecars_bring_up(struct run *run);
bool sidecars_all_ready(struct run *run);

/* Restarts those that exit before their turn. */
void sidecars_tend(struct run *run);

/* Stops the last one that is still up. */
void sidecars_bring_down(struct run *run);
bool sidecars_all_down(struct run *run);
