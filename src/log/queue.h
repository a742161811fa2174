/* Lines on their way to the outlet. When it is full they are held, then dropped and counted. */
#pragma once

#include "common/millis.h"

#include <stdbool.h>
#include <stddef.h>

/* The line ends in a newline. Returns false, and counts it as dropped, if there is no room. */
bool queue_add(const char *line, size_t length);

/* Writes what the outlet will take, waiting up to `patience` for room. Returns whether all went. */
bool queue_flush(millis patience);

/* Drops the held lines, but for the rest of one that is half written. */
void queue_discard(void);

/* How many lines were dropped or lost since the last call. */
int64_t queue_take_dropped(void);
