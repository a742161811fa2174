/* Sends a signal and logs it. */
#pragma once

#include "lifecycle/run.h"

struct target {
    enum { TO_PROCESS, TO_GROUP, TO_EVERYONE } kind;
    pid_t id;
};

/* The process's group if that is wanted and safe to signal, else the process alone. */
struct target target_for(pid_t pid, bool whole_group);

/* Returns 0 or an errno value, and logs nothing. */
int send_quietly(struct target target, int signal);

/* Logs signal_sent or signal_failed; a target that is already gone is neither. */
void send_signal(struct run *run, struct target target, int signal);

/* Logs signal_forwarded in place of signal_sent. */
void send_forwarded(struct run *run, struct target target, int signal);
