/* What /proc tells of a fake process: system/inspect.h. */
#include "fake_world.h"
#include "system/inherited.h"
#include "system/proc.h"

#include <stdio.h>
#include <string.h>

/* Ids of pipes are kept apart from the inodes of sockets, and descriptors from lastcall's own. */
enum { FIRST_PIPE = 1 << 30, FIRST_FOLLOWER = 1000 };

signal_set inspect_pending(pid_t pid)
{
    const struct fake_process *process = shown(pid);

    return process ? process->pending : 0;
}

bool inspect_waits_for(pid_t pid, const char *call)
{
    (void)pid, (void)call;
    return false;
}

millis inspect_delay(pid_t pid)
{
    (void)pid;
    return 0;
}

/* Its name in the scenario stands for the arguments that tell it from its namesakes. */
size_t inspect_arguments(pid_t pid, char *text, size_t size)
{
    const struct fake_process *process = shown(pid);
    size_t length = (size_t)snprintf(text, size, "%s", process ? process->is.name : "") + 1;

    if (process && strcmp(text, "sleep") == 0)
        length +=
            (size_t)snprintf(text + length, size - length, "%.3f",
                             HAS(process, life) ? (double)process->traits.life / SECOND : 1e6) +
            1;
    else if (process)
        length += (size_t)snprintf(text + length, size - length, "%s", process->name) + 1;
    return length;
}

void inspect_program(pid_t pid, char *path, size_t size)
{
    const struct fake_process *process = shown(pid);

    snprintf(path, size, "/bin/%s", process ? process->is.name : "");
}

static void list_socket(void *context, uint32_t inode)
{
    const struct listing *listing = context;

    listing->visit(listing->context, &(struct descriptor){inode, 3, IS_SOCKET});
}

/* A process may have two pipes of its own: its input, 0, and its output, 1. */
static void list_pipe(const struct listing *listing, const struct fake_process *whose, int which,
                      int fd, enum descriptor_kind kind)
{
    uint64_t id = FIRST_PIPE + 2 * (uint64_t)(whose - world.all) + (uint64_t)which;

    listing->visit(listing->context, &(struct descriptor){id, fd, kind, true});
}

void inspect_descriptors(struct listing *listing)
{
    const struct fake_process *process = shown(listing->pid);

    if (!process || process->is.dead)
        return;
    listing->has_input = true;
    network_each_socket(process, list_socket, listing);
    if (listing->sockets_only || process->starting)
        return;
    if (process->writer)
        list_pipe(listing, process, 0, 0, READS);
    else if (HAS(process, background))
        listing->visit(listing->context, &(struct descriptor){.kind = READS_NULL});
    if (HAS(process, carried))
        list_pipe(listing, process, 1, 1, WRITES);
    EACH_PRESENT (other) {
        if (other->writer == process)
            list_pipe(listing, other, 0, 1, WRITES);
        if (other->parent == process && HAS(other, carried))
            list_pipe(listing, other, 1, 3, READS);
    }
}

/* The last line stays in the pipe until the reader has passed it on, and exits. */
int inspect_pipe(pid_t pid, int fd, bool enlarge)
{
    const struct fake_process *process = shown(pid);

    (void)fd, (void)enlarge;
    return process && !process->is.dead && process->writer && process->writer->is.dead;
}

int inspect_zombie(pid_t pid)
{
    const struct fake_process *process = shown(pid);

    return process && process->is.dead ? process->status : STATUS_UNKNOWN;
}

int inspect_follow(pid_t pid)
{
    const struct fake_process *process = world_find(pid);

    return process ? FIRST_FOLLOWER + (int)(process - world.all) : -1;
}

int inspect_ending(int fd)
{
    const struct fake_process *process = &world.all[fd - FIRST_FOLLOWER];

    return process->reaped && !fake.no_pidfd ? process->status : STATUS_UNKNOWN;
}

/* A fake lastcall comes with no children. */
void descriptors_await_readers(millis patience)
{
    (void)patience;
}
