/* Sending signals. Every kill call of the init is in process.c, with its guards. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/types.h>

/* Each returns 0 or an errno value. The signal 0 asks whether the target exists. */
int process_signal(pid_t pid, int signal);
int process_signal_group(pid_t group, int signal);

static inline bool process_group_exists(pid_t group)
{
    return process_signal_group(group, 0) != ESRCH;
}

/* kill(-1), which is refused unless lastcall is PID 1. */
int process_signal_everyone(int signal);

/* A descendant's process group, or 0 if that could hold processes which are not descendants. */
pid_t process_group(pid_t pid);

pid_t process_session(pid_t pid);

bool process_is_init(void);

/* Makes orphans come to lastcall, and asks for a signal, if not 0, when its parent dies. */
bool process_become_reaper(int parent_death_signal, pid_t parent);
