/* The configuration in plain text, on standard output. */
#pragma once

#include "config/config.h"

void describe_options(void);

/* Each effective setting, with its origin. Commands are shown as written, never expanded. */
void describe_settings(struct config *config);

void describe_timeline(const struct config *config);
