/* The one record for every child, and the rules of its role. */
#pragma once

#include "system/spawn.h"

/* What a process is to a stop (drain/roles.c), and why it gets a signal (drain/act.c). */
enum process_role { NO_ROLE, WORKER, LAUNCHER, MANAGER, PROVIDER, JOB, IDLER };

enum why {
    WHY_NONE,
    WHY_MAIN,
    WHY_ROLE, /* it is the turn of a process with its role */
    WHY_ADOPTED,
    WHY_GROUP,
    WHY_FOLLOW_UP,
    WHY_SWEEP,
    WHY_STOPPED,
    /* For SIGKILL. */
    WHY_DEADLINE,
    WHY_TIMEOUT,
    WHY_LEFTOVER,
    WHY_UNWANTED,
    /* For a pause, and for what it has shown. */
    WHY_WATCH,
    WHY_RELAYED,
    WHY_NOT_RELAYED,
};

struct run;

enum child_state {
    CHILD_IDLE,     /* it may be started */
    CHILD_STARTING, /* it has a process, which is not ready yet */
    CHILD_READY,
    CHILD_EXITED,    /* and what it left has not been dealt with */
    CHILD_STOPPING,  /* what belongs to it is being told */
    CHILD_KILLED,    /* and is being waited for */
    CHILD_ABANDONED, /* the workload would not die */
    CHILD_DOWN,      /* it is not started again */
};

/* How a child's latest life ended. */
enum result { RESULT_NONE, RESULT_OK, RESULT_FAILED, RESULT_TIMEOUT, RESULT_NOT_STARTED };

/* What is wanted of a sidecar or a service, as apart from what is. */
enum wish {
    WISH_UP,
    WISH_RESTART,
    WISH_HELD, /* down until a client asks for it again */
    WISH_DOWN, /* for good, as the run is ending */
};

/* How much of what belongs to a child is stopped along with it. The rest becomes workload. */
enum reach { REACH_GROUP, REACH_SESSION, REACH_ALL };

/* The stopping of one child. drain/drain.c writes it. */
struct drain {
    enum scope scope;
    enum reach reach;
    const struct signal_sequence *sequence;
    int step;        /* how many signals of the sequence have gone out */
    int signal;      /* the latest of them */
    signal_set sent; /* all that the child itself has been sent */
    unsigned round;  /* a process that was told in this round or a later one has had the signal */
    unsigned first_look, sweep_look;
    millis began, step_time;
    enum { SWEEP_TO_COME, SWEEP_NOW, SWEEP_DONE } sweep;
    enum why kill_why;
    bool cut_short;   /* a SIGKILL of its own has ended work of a sidecar's or a service's */
    millis killed_at; /* NEVER until the SIGKILLs are out */
    int left;         /* processes within reach, at the latest look */
};

/* The runs of a child that is meant to end. task.c schedules, limits and judges them. */
struct task {
    millis every;        /* from one start to the next, or NEVER */
    millis appointment;  /* on the wall clock: the next run of a schedule, or NEVER */
    millis planned;      /* likewise: when that was worked out */
    millis kept;         /* likewise: the latest appointment that a run was started for */
    const char *wanted;  /* it is to start as soon as it may, for this reason */
    const char *reason;  /* and what that was for its latest run */
    millis retry;        /* when a run that found no room for a process tries again */
    bool overdue;        /* this run was told to stop at its limit */
    int begun, finished; /* runs, each counted once however many tries it took */
    int doublings;       /* of a probe's time limit, one for each try that has hung */
    bool said_missing;   /* the log has said that a probe's command does not start */
    enum result result;  /* of the latest to finish */
};

#define NOT_REAPED (-1)

struct child {
    const char *name;
    const struct role *role;
    const char *command;
    const struct setup *setup;
    const struct hook_config *hook;       /* of a hook */
    const struct program_config *program; /* of a sidecar or a service, and of its probe */

    enum child_state state;
    pid_t pid;     /* until it is reaped */
    pid_t session; /* the pid that it had, which names its group and its session */
    struct start start;
    int status; /* from wait, or NOT_REAPED */
    millis started, exited;
    millis limit; /* when its time is up */
    millis next;  /* when it is due to be started */
    enum result result;
    int failures; /* in a row */
    int lives;    /* how often it has been started */
    int restarts; /* in all */
    int kills;    /* how many of its lives a SIGKILL of lastcall's has cut short */
    enum wish wish;
    millis unready_since; /* of a program: its start, or a failed try; NEVER while it is ready */
    bool was_ready;       /* ever. A step that runs once is ready when it has succeeded */
    bool notifies;        /* it has a socket for sd_notify */
    int mailbox;          /* the number of that */
    bool said_ready;      /* by sd_notify, in this life */
    char saying[160];     /* its STATUS, likewise */
    struct task task;
    struct drain drain;
};

/* What sets one role's tasks apart from another's. */
struct task_rules {
    bool (*may_run)(const struct run *run, const struct child *task); /* if not, a wish lapses */
    millis (*limit)(const struct run *run, const struct child *task); /* of a run that starts now */
    void (*launch)(struct run *run, struct child *task); /* one try: child_start, or task_finish */
    void (*finished)(struct run *run, struct child *task); /* the run has its result */
};

/* Each role has a file of its own, which ends in one of these. */
struct role {
    const char *name;
    bool workload;
    enum reach reach;
    /* What becomes of the processes within reach when the child itself has exited. */
    enum { LEFT_TO_THE_STOP, LEFT_AS_WORKLOAD, LEFT_ARE_KILLED, LEFT_ARE_DRAINED } left;

    void (*tend)(struct run *run, struct child *child);
    void (*started)(struct run *run, struct child *child); /* its program is running; may be NULL */
    void (*reaped)(struct run *run, struct child *child);  /* may be NULL */
    void (*ended)(struct run *run, struct child *child);   /* it has its result, and is idle */
    const struct task_rules *tasks;
};

extern const struct role role_main, role_service, role_hook, role_sidecar, role_probe;

/* A hook, a probe, or a program with once, every or schedule. */
static inline bool child_is_task(const struct child *child)
{
    return child->hook || child->role == &role_probe ||
           (child->program && (child->program->once || program_is_periodic(child->program)));
}

/* Whether processes may belong to it. */
static inline bool child_active(const struct child *child)
{
    return child->state != CHILD_IDLE && child->state != CHILD_DOWN;
}

static inline bool child_running(const struct child *child)
{
    return child->state == CHILD_STARTING || child->state == CHILD_READY;
}

static inline bool child_draining(const struct child *child)
{
    return child->state == CHILD_STOPPING || child->state == CHILD_KILLED;
}

/* Whether its program has been started, or is about to be. */
static inline bool child_has_started(const struct child *child)
{
    return child->start.state == START_PENDING || child->start.state == START_DONE;
}
