/* Where the log goes: its file, and the queue of lines for it. */
#pragma once

#include "log/log.h"

/* Opens the log: "stderr", "stdout" or a path to append to. Returns 0 or an errno value. */
int outlet_open(const char *file, bool follow_links);

/* What outlet_open would return, without making or opening the file. */
int outlet_try(const char *file, bool follow_links);

/* open(2), for a file of the log's: it does not block, and follows no link unless it may. */
int outlet_open_path(const char *file, bool follow_links, int flags);
