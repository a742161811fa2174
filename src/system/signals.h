/* lastcall's own signal state, and the state that its children start with. */
#pragma once

#include "common/signal_name.h"

/* Blocks every signal. PID 1 loses any that is neither caught nor blocked, so this comes first. */
void signals_block_all(void);

/* A signalfd for every signal, or -1. */
int signals_open(void);

/* In a child: the mask and the ignored signals as found, but for those in `reset`. */
void signals_restore(signal_set reset);
