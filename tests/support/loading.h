#pragma once

#include "config/settings.h"

/* Loads the text as the file test.ini, and frees the configuration that was loaded before. */
void load_anew(struct config *config, const char *text, size_t size, char *const *environment);
