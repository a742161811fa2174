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

static uint64_t status_field(pid_t pid, const char *key, int base, uint64_t otherwise)
{
    char status[4096];
    uint64_t value;

    kernel_read(status, sizeof status, "/proc/%d/status", pid);
    return proc_parse_field(status, key, base, &value) ? value : otherwise;
}

signal_set inspect_pending(pid_t pid)
{
    return status_field(pid, "ShdPnd", 16, 0);
}

id_t inspect_id(pid_t pid, const char *key)
{
    return (id_t)status_field(pid, key, 10, UINT64_MAX);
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

/* One who may not know reads 0. */
bool inspect_waits_for(pid_t pid, const char *call)
{
    char name[128];

    AS_OWNER (pid)
        if (kernel_read(name, sizeof name, "/proc/%d/wchan", pid) && strcmp(name, "0") == 0)
            errno = EACCES;
    return strstr(name, call);
}

void inspect_program(pid_t pid, char *path, size_t size)
{
    AS_OWNER (pid)
        kernel_link(path, size, phrase_of("/proc/%d/exe", pid).text);
}

/*
 * Neither stat, which would wait for a file server, nor the link's mode, which gVisor does not
 * keep. The master of a terminal reads what is written to the terminal of its index.
 */
static bool classify(struct listing *listing, char *target, struct descriptor *descriptor)
{
    int inherited = descriptors_which_standard(proc_parse_inode(target, "pipe:["));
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
    char target[256];

    if (--listing->allowance < 0)
        return false;
    if (!kernel_link(target, sizeof target, phrase_of("/proc/%d/fd/%d", listing->pid, fd).text))
        return errno != EACCES;
    listing->has_input |= fd == STDIN_FILENO;
    descriptor.is_pipe = proc_parse_inode(target, "pipe:[");
    descriptor.id = proc_parse_inode(target, "socket:[");
    if (descriptor.id || (!listing->sockets_only && classify(listing, target, &descriptor)))
        listing->visit(listing->context, &descriptor);
    errno = 0;
    return true;
}

void inspect_descriptors(struct listing *listing)
{
    AS_OWNER (listing->pid)
        kernel_each_entry(phrase_of("/proc/%d/fd", listing->pid).text, list_one, listing);
}

int inspect_pipe(pid_t pid, int fd, bool enlarge)
{
    int opened = -1, count = 0;

    AS_OWNER (pid)
        opened = open(phrase_of("/proc/%d/fd/%d", pid, fd).text,
                      O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fcntl(opened, enlarge ? F_SETPIPE_SZ : F_GETPIPE_SZ, LARGEST_PIPE) > 0)
        ioctl(opened, FIONREAD, &count);
    close(opened);
    return count;
}

int inspect_zombie(pid_t pid)
{
    struct process process = {.status = STATUS_UNKNOWN};

    AS_OWNER (pid)
        if (!tree_read(pid, &process) || process.status == STATUS_UNKNOWN)
            errno = EACCES;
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
