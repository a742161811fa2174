#pragma once

#include <stdbool.h>

/* Whether something accepts TCP connections on this port of 127.0.0.1 or ::1. */
bool port_accepts(int port);

/* Whether an earlier such connection was never taken up: the kernel accepts for a hung server. */
bool port_is_neglected(int port);
