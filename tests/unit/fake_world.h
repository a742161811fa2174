/* The simulated process table, as fake_system.c drives it. */
#pragma once

#include "common/millis.h"

#include <stdbool.h>
#include <sys/types.h>

void world_reset(void);
void world_exit(const char *name, int code);
void world_fork(const char *parent, const char *description);

/* Lets die whatever is due to. */
void world_advance(void);
millis world_next_death(void);

bool world_has_zombie(void);

/* A child of lastcall that has exited, or 0. */
pid_t world_reap(int *status);
