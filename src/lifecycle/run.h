/*
 * The model. Start reading here.
 *
 * A run goes through phases, by the table in lifecycle.c. Signals and exits only record what has
 * happened (arrivals.c). After each, every part is "tended": it compares what is wanted with what
 * is, acts, and says when to look again. So no event is lost by coming in the wrong phase.
 *
 * Whatever lastcall starts is a child, with one record (children/child.h). Its role (main process,
 * hook, service, sidecar or probe) says how it is started, judged and ended. Every descendant
 * belongs to one child: to the one in whose session it is, else to the main process. Those that
 * belong to a child with a workload role are the workload. A child that is meant to end is a task
 * (children/task.c): a hook, a probe, a periodic service or a step that runs once.
 *
 * To stop a child is to drain what belongs to it, whether that is the workload at a stop or a hook
 * that is out of time. While any child is being drained, lastcall looks again and again, in three
 * steps (drain/): it observes a snapshot of the processes, decides for each by a pure function, and
 * acts. What it sent is recorded with the process, and carried from one snapshot to the next.
 *
 * Each fact has one home, and is written there when it happens: the phase and the reason for the
 * stop here, a status in the child's record when it is reaped, a SIGKILL when it is delivered.
 * Nothing in this folder makes a system call, so the tests can run all of it on a fake system.
 */
#pragma once

#include "lifecycle/children/child.h"

enum phase {
    STAY, /* no phase: the table's word for no change */
    SIDECARS_UP,
    PRE_START,
    SERVICES_UP,
    RUNNING,
    DELAY,
    PRE_STOP,
    DRAIN,
    KILL,
    POST_STOP,
    SIDECARS_DOWN,
    DONE
};

enum reason {
    REASON_NONE,
    REASON_SIGNAL,
    REASON_MAIN_EXITED,
    REASON_START_FAILED,
    REASON_MAX_RUNTIME,
    REASON_MEMORY,
    REASON_HEARTBEAT_FAILED,
    REASON_SIDECAR_FAILED,
    REASON_PRE_START_FAILED,
    REASON_SERVICE_FAILED,
    REASON_SERVICE_EXITED,
    REASON_CONTROL,
    REASON_WATCHDOG,
};

/* The request for a stop. stop.c writes it, and workload.c what follows the drain. */
struct stop {
    enum reason reason;
    const char *name;  /* of that, in the log */
    int status;        /* that it calls for, or 0 for the main process's */
    int signal;        /* that asked for it, or 0 */
    bool is_inherited; /* that is the platform's or the image's habit, and not the program's wish */
    millis began, deadline, final_limit;
    millis deadline_moved, limit_moved; /* forward, under a CPU quota */
    millis drained; /* when the workload was first gone or given up; NEVER until then */
    millis margin;  /* what was left to the deadline then */
};

/* The limits that lastcall watches. watch.c writes it. */
struct watch {
    millis began;
    millis last_awake;
    millis thawed; /* when lastcall last found that it had been frozen */
    millis next_sample;
    int64_t limit, stop_at, checkpoint_at; /* bytes; the thresholds are 0 when off */
    bool above_checkpoint;
    int64_t oom_kills; /* -1 while unknown */
};

/* notices.c writes it. */
struct watchdog {
    millis interval;
    millis silence, counted; /* since the latest WATCHDOG=1, and up to when */
};

enum { MOST_REMNANTS = PROGRAM_MAX + 32, REMEMBERED_WORKERS = 16, REMEMBERED_SOCKETS = 256 };

/* The wait for servers to be between requests. quiet.c writes it. */
struct quiet {
    enum { QUIET_TO_COME, QUIET_AWAITED, QUIET_OVER } state;
    millis began, last_arrival;
    int64_t accepted; /* the kernel's count of connections, at the latest look */
    int first_in_flight;
};

/* The looks at the processes. drain/ writes it. */
struct looks {
    struct snapshot *latest;
    millis next, earliest, interval, took;
    millis next_reading; /* of the descriptors */
    struct quiet quiet;
    struct first_sight {
        uint32_t inode, packets_out, in_at_answer;
    } first_sights[REMEMBERED_SOCKETS]; /* of the connections that were busy when that began */
    uint64_t workers_told[REMEMBERED_WORKERS]; /* hashes of their arguments */
    int followed;                              /* processes whose status is kept by a descriptor */
    bool came_with_children;
    pid_t remnants[MOST_REMNANTS]; /* groups that outlived the child that led them */
    int remnant_count;
    int fewest;           /* of the workload's processes in this drain, and since when */
    millis fewest_since;  /* NEVER once that has been logged */
    bool main_came_alone; /* lastcall had no other child when it started the main process */
    unsigned rounds;      /* of signals, so far */
    enum { KILLED_NOTHING, KILLED_BY_SEQUENCE, KILLED_AT_DEADLINE } killed; /* of the workload */
};

/* What went wrong, for the last line. outcome.c writes it. */
struct problems {
    int count;
    const char *verdict;     /* the last line's message, once that is logged */
    bool main_only_launched; /* so the status is that of the first worker that failed, or 0 */
    bool cut_between_jobs; /* but a script may have had more steps to run, so that is no success */
    bool main_had_workers;
    int first_failure;
};

struct run {
    const struct config *config;
    millis now;
    millis wake;  /* the earliest time that any part is waiting for */
    millis alarm; /* likewise on the wall clock, which can be set meanwhile */
    enum phase phase;
    bool all_services_failed; /* and they stood in for the main process */
    struct stop stop;
    int suspect; /* the latest forwarded signal that may have been a STOPSIGNAL, and when */
    millis suspect_time;
    struct watch watch;
    struct watchdog watchdog;
    struct looks looks;
    struct problems problems;
    struct {
        int signals, orphans, repeats, forwards, notices; /* in full, of those with a limit */
        bool fallback;
    } logged;

    /* One array: the main process, the hooks by kind, the programs in their order, their probes. */
    struct child *main, *hooks, *programs, *probes, *end;
};

/* Runs the workload from its start to the last log line, and returns lastcall's exit status. */
int lifecycle_run(const struct config *config);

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

static inline bool stop_requested(const struct run *run)
{
    return run->stop.reason != REASON_NONE;
}
