/* SIGTTOU is blocked throughout, which is what lets a background process move the foreground. */
#include "system/inherited.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static int terminal = -1;
static bool in_foreground;
static int shared = -1;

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

/* A terminal that came with the container goes with it. On a host it is some person's. */
void terminal_share(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        pid_t leader = tcgetsid(fd);

        if (leader == 1 || (leader == getpid() && getppid() == 0)) {
            fchmod(fd, S_IRUSR | S_IWUSR | S_IWGRP | S_IWOTH);
            shared = fd;
            return;
        }
    }
}

void terminal_give(uid_t owner)
{
    if (shared >= 0 && isatty(shared))
        (void)!fchown(shared, owner, (gid_t)-1);
}

void terminal_take(void)
{
    if (in_foreground)
        tcsetpgrp(terminal, getpgrp());
}
