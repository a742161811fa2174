/* The descriptor that the log goes to, and a way to write to it that cannot hang. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Opens "stderr", "stdout" or a path to append to. Returns 0 or an errno value. */
int outlet_open(const char *file, bool follow_links);

/* What outlet_open would return, without making or opening the file. */
int outlet_try(const char *file, bool follow_links);

int outlet_descriptor(void);

/* One write call. Returns the bytes taken, 0 if there is no room now, or -1 if they are lost. */
ssize_t outlet_write(const char *bytes, size_t length);
