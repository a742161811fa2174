/*
 * Other users may be able to write in the folder, so no call here follows a link in it: the umask
 * gives a socket its mode, and nothing is ever chmodded, chowned or opened by name.
 */
#include "control/socket_file.h"

#include "control/control.h"
#include "system/loop.h"
#include "system/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_TRIES = 50, LOCK_PAUSE_MS = 2, DEEPEST_PEER = 32 };

static struct socket_file *files;

bool socket_file_address(const char *folder, const char *name, struct sockaddr_un *address)
{
    address->sun_family = AF_UNIX;
    errno = ENAMETOOLONG;
    return snprintf(address->sun_path, sizeof address->sun_path, "%s/%s", folder, name) <
           (int)sizeof address->sun_path;
}

/* Makes and opens the folder of a socket. An image built from scratch has not even a /run. */
static int open_folder(struct sockaddr_un copy)
{
    char *path = copy.sun_path;
    char *end = strrchr(path, '/');

    /* A slash at the end would have a link followed. */
    while (end > path + 1 && end[-1] == '/')
        end--;
    for (char *slash = path; slash < end;) {
        slash = strchr(slash + 1, '/');
        *slash = '\0';
        if (mkdir(path, 0755) != 0 && errno != EEXIST)
            return -1;
        *slash = slash < end ? '/' : '\0';
    }
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* A socket that refuses connections was left by a crash. A link has no business here at all. */
static void remove_if_stale(int folder, const char *name, const struct sockaddr_un *address,
                            int type)
{
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;

    int probe = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (S_ISLNK(status.st_mode) ||
        (S_ISSOCK(status.st_mode) &&
         connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
         errno == ECONNREFUSED))
        unlinkat(folder, name, 0);
    close(probe);
}

static bool claim(struct socket_file *file, int folder, const char *name, int type)
{
    struct stat status;

    /* Two that start together take turns. Anyone can hold this lock, so the wait is bounded. */
    for (int i = 0; i < LOCK_TRIES && flock(folder, LOCK_EX | LOCK_NB) && errno == EAGAIN; i++)
        poll(NULL, 0, LOCK_PAUSE_MS);
    remove_if_stale(folder, name, &file->address, type);
    umask(type == SOCK_STREAM ? 0177 : 0111);
    file->fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (file->fd < 0 || bind(file->fd, (struct sockaddr *)&file->address, sizeof file->address) ||
        fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW))
        return false;
    file->inode = status.st_ino;
    file->next = files;
    files = file;
    if (type == SOCK_STREAM ? listen(file->fd, SOMAXCONN)
                            : setsockopt(file->fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)))
        return false;
    errno = EMFILE;
    return loop_watch(file->fd, READABLE, NULL, NULL);
}

int socket_file_open(struct socket_file *file, const char *folder, const char *name, int type)
{
    mode_t mask = umask(0);
    int fd = socket_file_address(folder, name, &file->address) ? open_folder(file->address) : -1;
    int error = fd >= 0 && claim(file, fd, name, type) ? 0 : errno;

    if (error == EADDRINUSE)
        close(file->fd);
    close(fd);
    umask(mask);
    return error;
}

const char *socket_file_error(int error)
{
    switch (error) {
    case EADDRINUSE:
        return "a running lastcall has its socket there, or another file has the socket's name";
    case ENAMETOOLONG:
        return "a socket's whole path may take only 107 bytes";
    case ELOOP:
    case ENOTDIR:
        return "it is a symbolic link, or not a folder";
    default:
        return strerror(error);
    }
}

void control_close(void)
{
    struct stat status;

    /* If someone has deleted ours, the file may be another run's by now. */
    for (; files; files = files->next)
        if (lstat(files->address.sun_path, &status) == 0 && status.st_ino == files->inode)
            unlink(files->address.sun_path);
}

bool peer_belongs_to(pid_t peer, pid_t ancestor)
{
    struct process process;

    for (int depth = 0; peer > 0 && depth < DEEPEST_PEER; depth++) {
        if (peer == ancestor || getpgid(peer) == ancestor || getsid(peer) == ancestor)
            return true;
        peer = tree_read(peer, &process) ? process.parent : 0;
    }
    return false;
}
