/* What /proc tells of one process beyond its stat file. Nothing here allocates. */
#pragma once

#include "common/millis.h"
#include "common/signal_name.h"

#include <stdbool.h>
#include <sys/types.h>

/* What the process does with a signal, in the words of proc_parse_handling. */
const char *inspect_handling(pid_t pid, int signal);

signal_set inspect_pending(pid_t pid);

/* Whether it sleeps in a function of the kernel that has this in its name. */
bool inspect_waits_for(pid_t pid, const char *call);

/* How long it has waited for a CPU, in all. */
millis inspect_delay(pid_t pid);

/* The start of its arguments, each ending in a NUL. Returns their length, which is never 0. */
size_t inspect_arguments(pid_t pid, char *text, size_t size);

/* The path of the file that it runs, or an empty text. */
void inspect_program(pid_t pid, char *path, size_t size);

struct descriptor {
    uint64_t id; /* a socket's inode, or else a hash of the name of the pipe, terminal or file */
    int fd;
    enum descriptor_kind {
        READS,
        WRITES,
        IS_SOCKET,
        READS_NULL,       /* as its standard input, and opened for reading alone */
        READS_OUR_OUTPUT, /* the other end of lastcall's standard output or error */
    } kind;
    bool is_pipe;
};

/* A walk over the descriptors of one process. It leaves out the streams that lastcall handed down.
 */
struct listing {
    pid_t pid;
    bool sockets_only;
    void (*visit)(void *context, const struct descriptor *descriptor);
    void *context;
    int allowance; /* what it may yet cost, in readings of one link. It ends when that is spent */
    bool has_input;
};

void inspect_descriptors(struct listing *listing);

/* Whether the pipe that is its standard input has anything in it. */
bool inspect_unread(pid_t pid);

/* Makes as much room in a pipe as the kernel allows. */
void inspect_enlarge_pipe(pid_t pid, int fd);

/* The wait status of another's zombie, or STATUS_UNKNOWN. */
int inspect_zombie(pid_t pid);

/* A descriptor that keeps its wait status once its parent has reaped it (Linux 6.15), or -1. */
int inspect_follow(pid_t pid);

/* Closes that descriptor. Returns the status, or STATUS_UNKNOWN. */
int inspect_ending(int fd);
