/* SIGTTOU is blocked throughout, which is what lets a background process move the foreground. */
#include "system/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int terminal = -1;
static bool in_foreground;

void terminal_find(void)
{
    terminal = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);

    /* ENXIO says that there is none. Any other failure says only that /dev is unusual. */
    bool unsure = terminal < 0 && errno != ENXIO;

    for (int fd = 0; unsure && terminal < 0 && fd <= STDERR_FILENO; fd++)
        if (tcgetpgrp(fd) >= 0)
            terminal = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    /* Started with & from a shell, lastcall has no foreground to give. */
    in_foreground = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();
}

bool terminal_present(void)
{
    return terminal >= 0;
}

void terminal_take(void)
{
    if (in_foreground)
        tcsetpgrp(terminal, getpgrp());
}
