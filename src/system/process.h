/* lastcall among other processes. Every kill call of the init is in process.c, with its guards. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * As kill: to a pid, to a group's id negated, or to -1. Returns 0 or an errno value. It refuses
 * lastcall's own group, and -1 unless lastcall is PID 1.
 */
int process_signal(pid_t target, int signal);

/* For a stopped process. Its first thread takes the signal, or with SIGCONT what is pending. */
int process_signal_first_thread(pid_t pid, int signal);

/* Stops it until it is sent SIGCONT. Returns 0 or an errno value. */
int process_freeze(pid_t pid);

static inline bool process_exists(pid_t target)
{
    return process_signal(target, 0) != ESRCH;
}

pid_t process_self(void);

/* The pid 0 is lastcall. */
pid_t process_group(pid_t pid);
pid_t process_session(pid_t pid);

/* Makes orphans come to lastcall, and asks for a signal, if not 0, when its parent dies. */
bool process_become_reaper(int parent_death_signal, pid_t parent);
bool process_is_reaper(void);

/*
 * A container's root lacks the capabilities to look into a user's process, or to slow it down. So
 * if the statement that follows leaves EACCES in errno, it is run again as that user.
 */
#define AS_OWNER(pid) for (bool again = !(errno = 0); again; again = process_retry_as_owner(pid))
bool process_retry_as_owner(pid_t pid);

/* Gives the lowest priority to the group of that process. */
void process_give_way(pid_t pid);

/*
 * claim.c. Returns the pid of the lastcall that holds this claim, or takes it for life and returns
 * 0. A holder counts if it is an ancestor, or if the caller came into its container from outside.
 */
pid_t claim(const char *kind, const char *text);

/* Whether lastcall has come from outside its PID namespace, as by `docker exec`. */
bool claim_is_visitor(void);

/* cgroup.c: lastcall's cgroup, on v1 and v2. Each reading of memory is -1 where there is none. */
int64_t memory_limit(void);

/* Usage, less the file cache that the kernel can drop. */
int64_t memory_working_set(void);

int64_t memory_oom_kills(void);

/* Whether a container's CPU quota has ever held it up. */
bool cgroup_is_throttled(void);
