/* The exit statuses that are lastcall's own. */
#pragma once

enum {
    STATUS_OWN_STOP = 123,
    STATUS_MAX_RUNTIME = 124,
    STATUS_CONFIG = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
    STATUS_KILLED = 137,
};
