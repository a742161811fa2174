#include "log/log.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

/* O_NOFOLLOW guards only the last part of a path, so the directories are opened one by one. */
static int open_without_links(const char *path, int flags)
{
    char *rest = strdupa(path), target;
    int fd = open(*path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);

    while (fd >= 0 && rest) {
        const char *part = strsep(&rest, "/");
        int directory = fd, how = O_NOFOLLOW | (rest ? O_PATH | O_CLOEXEC : flags);
        bool is_link = readlinkat(directory, part, &target, 1) >= 0;

        fd = is_link ? -1 : openat(directory, *part ? part : ".", how, 0644);
        errno = is_link ? ELOOP : errno;
        close(directory);
    }
    return fd;
}

int outlet_open_path(const char *file, bool follow_links, int flags)
{
    flags |= O_NONBLOCK | O_CLOEXEC | O_NOCTTY;
    return follow_links ? open(file, flags, 0644) : open_without_links(file, flags);
}

static int open_named(const char *file, bool follow_links, int flags)
{
    if (strcmp(file, "stderr") == 0 || strcmp(file, "stdout") == 0)
        return strcmp(file, "stdout") == 0 ? STDOUT_FILENO : STDERR_FILENO;
    return outlet_open_path(file, follow_links, flags);
}

int outlet_open(const char *file, bool follow_links)
{
    log_queue.sink.fd = open_named(file, follow_links, O_WRONLY | O_CREAT | O_APPEND);
    return log_queue.sink.fd < 0 ? errno : 0;
}

int outlet_try(const char *file, bool follow_links)
{
    int fd = open_named(file, follow_links, O_PATH);

    if (fd < 0 && errno != ENOENT)
        return errno;
    if (fd > STDERR_FILENO)
        close(fd);
    else if (fd >= 0)
        return 0;
    return access(fd < 0 ? dirname(strdupa(file)) : file, W_OK) == 0 ? 0 : errno;
}
