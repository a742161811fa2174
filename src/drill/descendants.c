#include "drill/descendants.h"

#include "drill/fatal.h"
#include "system/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Deeper than any real tree. It ends a climb that reused pids have bent into a circle. */
enum { MOST_GENERATIONS = 4096 };

struct table {
    struct descendant *items;
    size_t count, room;
};

static struct table elders;

static void append(struct table *table, const struct descendant *process)
{
    if (table->count == table->room) {
        table->room = 2 * table->room + 16;
        table->items = needed(reallocarray(table->items, table->room, sizeof *table->items));
    }
    table->items[table->count++] = *process;
}

/* The fields of /proc/PID/stat are numbered as in proc(5), from the name's closing bracket on. */
static int field(const char *bracket, int number)
{
    for (int at = 2; bracket && at < number; at++)
        bracket = strchr(bracket + 1, ' ');
    return bracket ? (int)strtol(bracket, NULL, 10) : 0;
}

bool descendant_read(pid_t pid, struct descendant *process)
{
    enum { PARENT = 4, GROUP = 5, THREADS = 20 };
    char text[512];

    if (!kernel_read(text, sizeof text, "/proc/%d/stat", pid) || !strrchr(text, ')'))
        return false;

    const char *name = strchr(text, '(') + 1;
    const char *bracket = strrchr(text, ')');

    *process = (struct descendant){
        .pid = pid,
        .parent = field(bracket, PARENT),
        .group = field(bracket, GROUP),
        .state = bracket[2],
        .dead = strchr("ZX", bracket[2]) && field(bracket, THREADS) <= 1,
    };
    snprintf(process->name, sizeof process->name, "%.*s", (int)(bracket - name), name);
    return true;
}

static bool is_elder(pid_t pid)
{
    for (size_t i = 0; i < elders.count; i++)
        if (elders.items[i].pid == pid)
            return true;
    return false;
}

static bool descends(struct descendant process)
{
    for (int climbed = 0; climbed < MOST_GENERATIONS && process.parent > 0; climbed++) {
        if (process.parent == getpid())
            return !is_elder(process.pid);
        /* A parent that has just been reaped has handed this process on. */
        if (!descendant_read(process.parent, &process) && !descendant_read(process.pid, &process))
            break;
    }
    return false;
}

static bool note(void *table, int pid)
{
    struct descendant process;

    if (descendant_read(pid, &process) && !process.dead && descends(process))
        append(table, &process);
    return true;
}

void descendants_prepare(void)
{
    struct table found = {0};
    char self[16] = "";

    if (readlink("/proc/self", self, sizeof self - 1) < 0 || strtol(self, NULL, 10) != getpid() ||
        !kernel_each_entry("/proc", note, &found))
        fatal("it needs the /proc of its own PID namespace");
    elders = found;
}

struct descendants descendants_list(void)
{
    static struct table found;

    found.count = 0;
    kernel_each_entry("/proc", note, &found);
    return (struct descendants){found.items, found.count};
}

static bool in_mask(const char *line, int signal)
{
    return line && strtoull(strchr(line, ':') + 1, NULL, 16) >> (signal - 1) & 1;
}

enum handling descendant_handling(pid_t pid, int signal)
{
    char status[8192];

    if (!kernel_read(status, sizeof status, "/proc/%d/status", pid) ||
        !strstr(status, "\nSigCgt:") || in_mask(strstr(status, "\nSigIgn:"), signal) ||
        in_mask(strstr(status, "\nSigBlk:"), signal))
        return HANDLING_OTHER;
    return in_mask(strstr(status, "\nSigCgt:"), signal) ? HANDLING_CAUGHT : HANDLING_DEFAULT;
}
