#include "common/clock.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Raw, as the first use of the vDSO takes two page faults, which the main process would wait for.
 */
millis clock_now(void)
{
    long now[2]; /* the kernel's timespec */

    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, now);
    return now[0] * SECOND + now[1] / 1000000;
}
