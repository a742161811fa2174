/* The controlling terminal, if there is one. */
#pragma once

#include <stdbool.h>

void terminal_find(void);

bool terminal_present(void);

/* Moves the caller's group to the foreground, if lastcall had it when it started. */
void terminal_take(void);
