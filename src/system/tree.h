/* lastcall's descendants, as /proc shows them. Nothing here allocates. */
#pragma once

#include "system/proc_parse.h"

#include <stddef.h>

/* Whether /proc is there and is this PID namespace's. If not, all else here reports failure. */
bool tree_visible(void);

/* For when orphans do not come to lastcall, so that the tree would not show all of the workload. */
void tree_distrust(void);

bool tree_read(pid_t pid, struct process *process);

/* A visitor returns false to end the walk. */
typedef bool child_visitor(void *context, pid_t pid);

/* Visits lastcall's own children, zombies included. Returns false if it cannot. */
bool tree_each_child(child_visitor *visit, void *context);

struct process_list {
    const struct process *items; /* good until the next call of anything here */
    size_t count;
};

typedef bool process_filter(void *context, pid_t pid, pid_t session);

/* Lists the living descendants, but for those that are excluded and all that descends from them. */
bool tree_list(process_filter *excluded, void *context, struct process_list *list);

/* Opens what tree_mark reads, so that the stop signal does not wait for that. */
void tree_prepare(void);

/* A birth that no existing process comes after, and every later one does. */
birth tree_mark(void);

struct portrait {
    char name[PROCESS_NAME_MAX];
    const char *handling; /* of the signal asked about */
};

struct portrait tree_portrait(pid_t pid, int signal);

/* Whether the process's stdin is a pipe that another descendant still writes to. */
bool tree_is_fed(pid_t pid);
