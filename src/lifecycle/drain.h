/* The drain: who is sent the stop signal, and when. */
#pragma once

#include "lifecycle/run.h"

/* Sends the first stop signal, or takes up the drain again for processes left after it. */
void drain_begin(struct run *run);

/* Tells newly adopted children, sends the next signal of a sequence, and sweeps. */
void drain_tend(struct run *run);

/* A child has exited, so its children may have been adopted. */
void drain_look_soon(struct run *run);
