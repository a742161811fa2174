/* Parsers for the text of /proc and of the cgroup files. They make no system call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* When a process started: its clock tick, then its pid for the order within a tick. */
typedef uint64_t birth;

static inline birth birth_at(uint64_t tick, pid_t pid)
{
    return tick << 24 | ((uint64_t)pid & 0xffffff);
}

static inline pid_t birth_pid(birth born)
{
    return (pid_t)(born & 0xffffff);
}

struct process {
    birth born;
    pid_t pid, parent, group, session;
    char state; /* the letter in /proc/PID/stat */
    bool dead;  /* a zombie; not one whose first thread has ended while others run */
};

enum { PROCESS_NAME_MAX = 16 };

/* Parses /proc/PID/stat. The name may be NULL. */
bool proc_parse_stat(const char *text, struct process *process, char name[PROCESS_NAME_MAX]);

/* Finds "KEY number" or "KEY:\tnumber" at the start of a line. */
bool proc_parse_field(const char *text, const char *key, int base, uint64_t *value);

/* From /proc/PID/status: "ignored", "blocked", "caught", "default" or "unknown". */
const char *proc_parse_handling(const char *status, int signal);
