/* What lastcall inherits and hands on: descriptors, signal state, and a terminal. */
#pragma once

#include "common/millis.h"
#include "common/signal_name.h"

#include <stdbool.h>
#include <sys/types.h>

/* descriptors.c. Opens /dev/null on any of 0 to 2 that is closed, so that no file lands there. */
void descriptors_fill_standard(void);

/* If stdin is /dev/null, opens it for writing too: then it differs from a background job's. */
void descriptors_reopen_null(void);

/* Lets a child that runs as another user open /dev/stdout and /dev/stderr for writing. */
void descriptors_share_output(void);

/* Swaps stdin for /dev/null, and closes every inherited descriptor above 2. */
void descriptors_drop_inherited(void);

/* Which of the standard streams that lastcall was given is the pipe with this inode, or -1. */
int descriptors_which_standard(uint64_t inode);

/* At the exit: ends lastcall's output, and waits for the children that were reading it. */
void descriptors_await_readers(millis patience);

/* signals.c. PID 1 loses any signal that is neither caught nor blocked, so this comes first. */
void signals_block_all(void);

/* A signalfd for every signal, or -1. */
int signals_open(void);

/* In a child: the mask and the ignored signals as found, but for those in `reset`. */
void signals_restore(signal_set reset);

/* terminal.c: the controlling terminal, if there is one. */
void terminal_find(void);

bool terminal_present(void);

/* Lets every user write to a container's terminal. */
void terminal_share(void);

/* In the main process: makes its user the owner of that terminal. */
void terminal_give(uid_t owner);

/* Moves the caller's group to the foreground, if lastcall had it when it started. */
void terminal_take(void);
