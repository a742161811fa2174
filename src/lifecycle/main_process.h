/* The main process: the user's command. */
#pragma once

#include "lifecycle/run.h"

/* If it cannot be started, a stop is requested. */
void main_start(struct run *run);

/* Passes a signal on, while the main process lives. */
void main_forward(struct run *run, int signal);

void main_exited(struct run *run, int status);
