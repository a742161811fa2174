/*
 * The state of one run. Signals and exits only record what has happened. After each, every part
 * is "tended": it compares what is wanted with what is, acts, and says when to look again.
 */
#pragma once

#include "config/config.h"
#include "system/proc_parse.h"

#include <sys/types.h>

enum reason {
    REASON_NONE,
    REASON_SIGNAL,
    REASON_MAIN_EXITED,
    REASON_START_FAILED,
    /* The rest are lastcall's own. */
    REASON_MAX_RUNTIME,
    REASON_MEMORY,
    REASON_HEARTBEAT_FAILED,
    REASON_SIDECAR_FAILED,
    REASON_PRE_START_FAILED,
};

struct stop {
    enum reason reason;
    int signal; /* that asked for it, or 0 */
    millis began, grace, deadline, final_limit;
    int signals_logged, orphans_logged, repeats_logged;
};

struct main_process {
    pid_t pid; /* while it lives */
    bool started;
    bool by_itself;     /* it exited before any stop began */
    int code;           /* its exit code, or 128 + the signal that ended it */
    int start_status;   /* 125 to 127 if it could not be started */
    int suspect_signal; /* the last one forwarded that images use as STOPSIGNAL */
    millis suspect_time;
};

/* A child in a session of its own: a hook, a sidecar or a readiness probe. */
struct job {
    bool active;
    int slot;
    pid_t pid; /* also its session and its group; 0 if there never was a process */
    bool exited;
    int status;
    millis started;
    millis give_up; /* NEVER until it has been killed */
};

struct hook {
    struct job job;
    const char *wanted; /* it is to start as soon as it may, with this as LASTCALL_REASON */
    millis cutoff;      /* when its timeout ends */
    millis next;        /* its next run at an interval */
    bool timed_out, cancelled;
    bool ran, succeeded;
    int failures; /* in a row */
};

struct sidecar {
    enum {
        SIDECAR_UNSTARTED,
        SIDECAR_RUNNING,
        SIDECAR_RESTING,
        SIDECAR_STOPPING,
        SIDECAR_DOWN
    } state;
    struct job job;
    int restarts; /* in a row */
    millis since; /* when it began to rest or to stop */
};

struct sidecars {
    struct sidecar each[SIDECAR_MAX];
    int ready_count; /* the one at this position is being started */
    struct job probe;
    millis waiting_since, next_probe;
    bool probe_failure_logged;
};

enum { KNOWN_GROUPS = 16 };

struct workload {
    pid_t known_groups[KNOWN_GROUPS]; /* all there is to go by without /proc */
    int known_count;
    bool killed;   /* the deadline found some of it alive */
    bool given_up; /* what is left will not die */
    millis next_kill;
    millis margin; /* to the deadline, when it was first gone */
    bool ended;
};

struct drain {
    int step;        /* how many signals of the sequence have gone out */
    int signal;      /* the latest of them */
    signal_set sent; /* all that the main process has been sent in this stop */
    bool killed;     /* the sequence has come to a SIGKILL */
    millis step_time;
    birth first_mark; /* processes born after the first signal are spared */
    birth sweep_mark;
    bool swept;
    bool check_stopped;
    millis next_look, earliest_look;
};

struct watch {
    millis began;
    millis last_awake;
    millis thawed; /* when lastcall last found that it had been frozen */
    millis next_sample;
    int64_t limit, stop_at, checkpoint_at; /* bytes; the thresholds are 0 when off */
    bool warm, above_checkpoint;
    int64_t oom_kills; /* -1 while unknown */
};

struct run {
    const struct config *config;
    millis now;
    millis wake; /* the earliest time that any part is waiting for */
    int phase;   /* see lifecycle.c */
    millis phase_began;
    struct stop stop;
    struct main_process main;
    struct hook hooks[HOOK_COUNT];
    bool required_hook_failed;
    struct sidecars sidecars;
    struct workload workload;
    struct drain drain;
    struct watch watch;
};

static inline void wake_by(struct run *run, millis time)
{
    run->wake = millis_min(run->wake, time);
}

/* Whether a time has come. If it has not, the loop will wake for it. */
static inline bool reached(struct run *run, millis time)
{
    if (time > run->now)
        wake_by(run, time);
    return time <= run->now;
}

static inline bool stopping(const struct run *run)
{
    return run->stop.reason != REASON_NONE;
}
