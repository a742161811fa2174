/* --check: shows what a run would do, and whether its commands can be run. Starts nothing. */
#pragma once

#include "config/config.h"

/* Returns the exit status. */
int check(struct config *config);
