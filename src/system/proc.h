/* What /proc shows. Nothing here allocates. */
#pragma once

#include "common/millis.h"
#include "common/signal_name.h"

#include <stdbool.h>
#include <sys/types.h>

/* kernel_file.c. Reads a file's start as a string. On failure errno says why. */
__attribute__((format(printf, 3, 4))) bool kernel_read(char *text, size_t size, const char *format,
                                                       ...);

/* Likewise the target of a link. */
bool kernel_link(char *text, size_t size, const char *path);

/* A visitor returns false to end the walk. */
typedef bool number_visitor(void *context, int number);

struct number_walk {
    number_visitor *visit;
    void *context;
};

/* Visits each entry whose name is a number. Returns false if the directory cannot be read. */
bool kernel_each_entry(const char *directory, number_visitor *visit, void *context);

/* Visits the first 255 bytes of each piece of a file, such as a line, that the given byte ends. */
void kernel_each_piece(const char *path, char end, bool (*visit)(void *context, const char *piece),
                       void *context);

/* proc_parse.c, which makes no system call. */
enum { PROCESS_NAME_MAX = 16, STATUS_UNKNOWN = -1 };

struct process {
    pid_t pid, parent, group, session;
    char name[PROCESS_NAME_MAX];
    char state; /* the letter in /proc/PID/stat */
    bool dead;  /* a zombie; not one whose first thread has ended while others run */
    bool exiting;
    bool threaded;
    bool forked; /* it has started no program since it was forked */
    int status;  /* of a zombie: as from wait, or STATUS_UNKNOWN */
    millis cpu;
    uint32_t blocked, ignored, caught; /* the signals up to 31, as signal_bit numbers them */
    uint64_t tick;  /* when it started, since the boot. Tells it from another with its pid */
    uint64_t stack; /* an address that moves with every exec, or 0 where it is kept secret */
    millis born;    /* the tick on lastcall's clock; tree_read fills it in */
};

/* Parses /proc/PID/stat. */
bool proc_parse_stat(const char *text, struct process *process);

/* Finds "KEY number" or "KEY:\tnumber" at the start of a line. */
bool proc_parse_field(const char *text, const char *key, int base, uint64_t *value);

/* The number in a descriptor's link if that starts with the kind, such as "pipe:[". Else 0. */
uint64_t proc_parse_inode(const char *link, const char *kind);

/*
 * tree.c. Whether /proc is there, is this PID namespace's, and can show whose orphans are
 * lastcall's. If not, the others of that file report failure.
 */
bool tree_visible(void);

/* Whether it shows signal handlers and mere forks, which gVisor's does not. */
bool tree_shows_handlers(void);

/* Visits every pid that is not hidden, in order. Returns false if it cannot. */
bool tree_each_pid(number_visitor *visit, void *context);

/* Visits lastcall's own children, hidden ones and zombies too, if the kernel lists them. */
void tree_each_child(number_visitor *visit, void *context);

/* The pid that this namespace gave out last, or 0 if the kernel does not say. */
pid_t tree_last_pid(void);

/* On failure errno says why. */
bool tree_read(pid_t pid, struct process *process);

/* inspect.c. The signals that it has been sent, and has yet to take. */
signal_set inspect_pending(pid_t pid);

/* Its real "Uid" or "Gid", or -1. */
id_t inspect_id(pid_t pid, const char *key);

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

/* A walk over a process's descriptors, but for the streams that lastcall handed down. */
struct listing {
    pid_t pid;
    bool sockets_only;
    void (*visit)(void *context, const struct descriptor *descriptor);
    void *context;
    int allowance; /* what it may yet cost, in readings of one link. It ends when that is spent */
    bool has_input;
};

void inspect_descriptors(struct listing *listing);

/* How much is unread in one of its pipes, which can first be given all the room that there is. */
int inspect_pipe(pid_t pid, int fd, bool enlarge);

/* The wait status of another's zombie, or STATUS_UNKNOWN. */
int inspect_zombie(pid_t pid);

/* A descriptor that keeps its wait status once its parent has reaped it (Linux 6.15), or -1. */
int inspect_follow(pid_t pid);

/* Closes that descriptor. Returns the status, or STATUS_UNKNOWN. */
int inspect_ending(int fd);
