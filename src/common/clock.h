/* The monotonic clock. The lifecycle's tests link a fake one. */
#pragma once

#include "common/millis.h"

millis clock_now(void);
