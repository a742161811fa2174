/* Captured output: children write to pipes, and lastcall passes on whole lines. */
#pragma once

#include <stdbool.h>

/* Without this call output is inherited, and all else here does nothing. The log must be open. */
void relay_start(bool with_names);

/*
 * Gives the write ends for a child's stdout and stderr, which are to be closed once the child has
 * them. An end is -1 if that stream is to be inherited. A pipe is read until its last writer goes.
 */
void relay_open(const char *name, int output[2]);

/* Passes on what the pipes hold now: a child's last words belong before the line on its exit. */
void relay_catch_up(void);

/*
 * For the end of the run: from the first call, nothing more is taken than the pipes hold already.
 * Returns whether all of that has gone. Until it has, loop_wait goes on with it.
 */
bool relay_drain(void);

/* Gives up waiting, if relay_drain has begun to. */
void relay_interrupt(void);

/* Gives up what has not gone, and reports all that was lost. Returns whether nothing was. */
bool relay_finish(void);
