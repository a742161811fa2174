#include "system/proc.h"

#include "common/hash.h"
#include "system/inherited.h"
#include "system/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LARGEST_PIPE = 1024 * 1024, COST_OF_FDINFO = 4 };

const char *inspect_handling(pid_t pid, int signal)
{
    char status[4096] = "";

    if (tree_visible())
        kernel_read(status, sizeof status, "/proc/%d/status", pid);
    return proc_parse_handling(status, signal);
}

signal_set inspect_pending(pid_t pid)
{
    signal_set pending = 0;
    char status[4096];

    kernel_read(status, sizeof status, "/proc/%d/status", pid);
    proc_parse_field(status, "ShdPnd", 16, &pending);
    return pending;
}

millis inspect_delay(pid_t pid)
{
    char text[80];

    kernel_read(text, sizeof text, "/proc/%d/schedstat", pid);
    return strtoll(text + strcspn(text, " "), NULL, 10) / 1000000;
}

size_t inspect_arguments(pid_t pid, char *text, size_t size)
{
    size_t length = size - 1;

    memset(text, 0, size);
    kernel_read(text, size, "/proc/%d/cmdline", pid);
    while (length > 0 && text[length - 1] == '\0')
        length--;
    return length + 1;
}

struct link {
    char path[48];
    char target[256];
    int opened;
};

static void read_link(void *context)
{
    struct link *link = context;
    ssize_t length = readlink(link->path, link->target, sizeof link->target - 1);

    link->target[length < 0 ? 0 : length] = '\0';
}

/* One who may not know reads 0. */
static void read_wchan(void *context)
{
    struct link *link = context;

    kernel_read(link->target, sizeof link->target, "%s", link->path);
    errno = strcmp(link->target, "0") == 0 ? EACCES : 0;
}

bool inspect_waits_for(pid_t pid, const char *call)
{
    struct link link;

    snprintf(link.path, sizeof link.path, "/proc/%d/wchan", pid);
    process_ask_as_owner(pid, read_wchan, &link);
    return strstr(link.target, call);
}

void inspect_program(pid_t pid, char *path, size_t size)
{
    struct link link;

    snprintf(link.path, sizeof link.path, "/proc/%d/exe", pid);
    process_ask_as_owner(pid, read_link, &link);
    snprintf(path, size, "%s", link.target);
}

/*
 * Neither stat, which would wait for a file server, nor the link's mode, which gVisor does not
 * keep. The master of a terminal reads what is written to the terminal of its index.
 */
static bool classify(struct listing *listing, char *target, struct descriptor *descriptor)
{
    uint64_t inode = descriptor->is_pipe ? strtoull(target + strlen("pipe:["), NULL, 10) : 0;
    int inherited = descriptors_which_standard(inode);
    bool is_null = strcmp(target, "/dev/null") == 0;
    /* It may have been closed since its link was read. */
    uint64_t flags = descriptor->is_pipe && descriptor->fd == 0 ? O_RDONLY : O_RDWR, index;
    char info[256];

    if (inherited == STDIN_FILENO || (descriptor->fd > 0 && is_null) ||
        (inherited > 0 && descriptor->fd > 0 && descriptor->fd <= STDERR_FILENO) ||
        (*target != '/' && !descriptor->is_pipe))
        return false;
    listing->allowance -= COST_OF_FDINFO;
    kernel_read(info, sizeof info, "/proc/%d/fdinfo/%d", listing->pid, descriptor->fd);
    proc_parse_field(info, "flags", 8, &flags);
    flags &= O_RDONLY | O_WRONLY | O_RDWR;
    if (proc_parse_field(info, "tty-index", 10, &index)) {
        sprintf(target, "/dev/pts/%d", (int)index);
        flags = O_RDONLY;
    } else if (strncmp(target, "/dev/pts/", strlen("/dev/pts/")) == 0) {
        flags = O_WRONLY;
    }
    descriptor->id = hash_text(HASH_START, target);
    descriptor->kind = flags == O_WRONLY ? WRITES
                       : is_null         ? READS_NULL
                       : inherited > 0   ? READS_OUR_OUTPUT
                                         : READS;
    return flags == O_RDONLY || (flags == O_WRONLY && !is_null);
}

static bool list_one(void *context, int fd)
{
    struct listing *listing = context;
    struct descriptor descriptor = {.fd = fd, .kind = IS_SOCKET};
    struct link link;

    if (--listing->allowance < 0)
        return false;
    snprintf(link.path, sizeof link.path, "/proc/%d/fd/%d", listing->pid, fd);
    read_link(&link);
    if (!*link.target)
        return errno != EACCES;
    listing->has_input |= fd == STDIN_FILENO;
    descriptor.is_pipe = strncmp(link.target, "pipe:[", strlen("pipe:[")) == 0;
    if (strncmp(link.target, "socket:[", strlen("socket:[")) == 0)
        descriptor.id = strtoull(link.target + strlen("socket:["), NULL, 10);
    else if (listing->sockets_only || !classify(listing, link.target, &descriptor))
        return true;
    listing->visit(listing->context, &descriptor);
    errno = 0;
    return true;
}

static void list_all(void *context)
{
    char directory[32];

    snprintf(directory, sizeof directory, "/proc/%d/fd", ((struct listing *)context)->pid);
    kernel_each_entry(directory, list_one, context);
}

void inspect_descriptors(struct listing *listing)
{
    process_ask_as_owner(listing->pid, list_all, listing);
}

static void open_link(void *context)
{
    struct link *link = context;

    link->opened = open(link->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
}

int inspect_pipe(pid_t pid, int fd, bool enlarge)
{
    struct link link;
    int count = 0;

    snprintf(link.path, sizeof link.path, "/proc/%d/fd/%d", pid, fd);
    process_ask_as_owner(pid, open_link, &link);
    if (fcntl(link.opened, enlarge ? F_SETPIPE_SZ : F_GETPIPE_SZ, LARGEST_PIPE) > 0)
        ioctl(link.opened, FIONREAD, &count);
    close(link.opened);
    return count;
}

static void read_zombie(void *context)
{
    struct process *process = context;

    if (!tree_read(process->pid, process) || process->status == STATUS_UNKNOWN)
        errno = EACCES;
}

int inspect_zombie(pid_t pid)
{
    struct process process = {pid, .status = STATUS_UNKNOWN};

    process_ask_as_owner(pid, read_zombie, &process);
    return process.status;
}

int inspect_follow(pid_t pid)
{
    enum { PIDFD_OPEN = 434 }; /* the same on every processor, and missing from older headers */

    return (int)syscall(PIDFD_OPEN, pid, 0);
}

int inspect_ending(int fd)
{
    /* struct pidfd_info, PIDFD_GET_INFO and PIDFD_INFO_EXIT of linux/pidfd.h. */
    struct {
        uint64_t mask;
        uint32_t others[13];
        int32_t status;
    } info = {.mask = 8};
    bool known = syscall(SYS_ioctl, fd, _IOWR(0xff, 11, info), &info) == 0 && info.mask & 8;

    close(fd);
    return known ? info.status : STATUS_UNKNOWN;
}
