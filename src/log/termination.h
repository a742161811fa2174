/* The termination message: a few plain lines, in a file, on a run that has ended badly. */
#pragma once

#include "log/log.h"

/* NULL for no path. Only a file that the user chose is created, or complained of. */
log_witness *termination_prepare(const char *path, bool chosen, bool follow_links);
