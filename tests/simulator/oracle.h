/*
 * The oracle holds a run to the manual. It includes nothing of lifecycle/ or config/: it knows the
 * settings as they were drawn, and what really happened from the fake's journal, entry by entry.
 *
 * What must never happen is checked when it happens (signals.c, starts.c). What must happen by some
 * time is a duty (duties.c). A duty is overdue only by the time that lastcall sleeps of its own
 * accord, so a freeze is never its fault. How the run is reported is checked last (ending.c,
 * problems.c). A check is waived only where lastcall could not know: for a process that is out of
 * its sight, or that changed between two of its system calls.
 */
#pragma once

#include "scenario.h"

#include <signal.h>

#define PROMISE(kept, ...) ((kept) ? (void)0 : fake_fault(__VA_ARGS__))
#define WHO(process) (process)->name, (process)->is.pid

/* NOLINTBEGIN(bugprone-macro-parentheses): it is the name of a variable */
#define EACH_EVER(process)                                                                         \
    for (struct fake_process *process = world.all; process < world.all + world.count; process++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A process this close to the first signal may count as older or as younger. */
#define CLOSE ((millis)25)

/* Two looks of 20 ms: one that just missed it, and the next. */
#define LOOKS ((millis)45)

/* UNSURE is for the time between the end of a hook or a sidecar and that of what goes with it. */
enum standing { STRANGER, HELPER, UNSURE, WORK };

enum { MOST_DUTIES = 16 };

/* What the oracle notes of one process. A time is NEVER for what has not happened. */
struct notes {
    enum part part; /* its founder's */
    int index;      /* of that sidecar or service */
    millis turn;    /* when lastcall woke for the turn in which it was born */
    millis changed; /* when it was born, or last started a program, moved or was adopted */
    millis retired; /* when it died, or was asked to restart */
    millis timeout; /* the earliest that its run can be out of time */
    bool asked;     /* to restart */
    bool said_ready;
    bool shaded;  /* it, or an ancestor at its birth, was hidden */
    bool strayed; /* it or an ancestor was adopted outside its founder's session */
    bool raced;   /* it changed between two of lastcall's system calls */

    /* The signals that lastcall sent it, or tried to. */
    unsigned char told[32]; /* how often it has had each stop signal since its last exec */
    int steps;              /* and how many in all */
    bool ever_told, told_since_exec, told_while_stopped;
    bool maybe_swept, cut_off_by_sweep;
    millis killed, paused, last_signal;
    millis kin_killed; /* the first of all that it has founded */

    /* What it plainly was when lastcall first signalled it (order.c). */
    bool is_launcher, is_worker, is_server, is_idler;
    bool is_clean_up;   /* its parent had been told when it was born */
    bool carries;       /* the output of a child */
    bool execed_late;   /* during the stop */
    bool left_a_zombie; /* for lastcall to read */
    millis first_fork;
    millis last_call;     /* before the wait for quiet was over */
    millis last_busy;     /* when a request to it last ended */
    bool dropped_request; /* that had been in flight long enough to be seen */

    bool heard; /* a signal from another, since its last exec */
    millis heard_at;
    millis armed; /* when it last got its handlers */
    millis overdue[MOST_DUTIES];
};

/* The runs of one command. */
struct runs {
    struct fake_process *latest;
    int tries;        /* whether or not a process came of them */
    int failures;     /* in a row, counting those that may have been */
    int excused;      /* of those, how many a useful life may have wiped out */
    millis first_try; /* of a program's first life, or of a hook's or a task's latest run */
    millis ended;     /* when lastcall last reaped a process of it */
    bool unforked;    /* the latest try */
    bool retries;     /* that was for want of room, and it has not been given up */
    bool restart_due; /* by a request */
    bool succeeded, had_no_time, said_to_fail;
    bool cut_short, maybe_cut_short; /* by a SIGKILL during the stop */
    millis overdue;
};

/* lastcall reads its clock at some moment between waking and going back to sleep. */
struct between {
    millis earliest, latest;
};

extern struct facts {
    /* lastcall's loop. */
    millis woke;
    bool asleep;    /* in the loop, and not in a wait for the log on its way out */
    bool disturbed; /* it has been frozen */
    int freezes, turns, idle_turns;
    millis overdue;

    /* What has come in. */
    int last_read;
    millis read_at;
    int reading;   /* the signal that it may now be passing on */
    int received;  /* the first that asks for a stop */
    bool stop_due; /* for a SIGQUIT that would kill the main process, or is its own way to stop */
    bool asked_to_stop;
    int forwards_due, unanswered;
    millis pinged;  /* when the main process last showed life, less the jumps of the clock */
    millis silence; /* how long lastcall has slept since */

    struct runs parts[SIDECAR], programs[MOST_PROGRAMS], probes[MOST_PROGRAMS];
    bool running; /* all has been started */

    /* The stop. */
    char reason[24];  /* as announced */
    bool was_serving; /* when it began */
    struct between began, deadline, final_limit;
    millis first_told;              /* of the workload */
    millis stirred;                 /* when any process last changed */
    bool work_killed, maybe_killed; /* as `outcome` means it */
    bool work_lost;                 /* to any SIGKILL during the stop */
    bool outlived;                  /* the deadline, and lastcall could not see it to kill it */
    bool oom_killed, swept_blindly;

    millis all_may_be_told; /* when the delay and the pre-stop hook were over */

    /* Requests. */
    millis quiet_over, last_traffic;
    bool any_call, inner_traffic;

    /* The log. */
    const char *last_logged, *last_written;
    bool log_was_full; /* for that line */
    bool said_waiting;
} facts;

static inline bool stopping(void)
{
    return facts.began.earliest != NEVER;
}

static inline struct fake_process *the_main_process(void)
{
    return facts.parts[MAIN].latest;
}

static inline bool main_is_there(void)
{
    return the_main_process() && !the_main_process()->reaped;
}

/* facts.c */
void oracle_begin(void);
void note_final_limit(millis earliest);

/* The least time that the delay takes, and the most. */
struct between delay_length(void);

/* A request that came a whole grace before the stop is not waited for. */
bool is_a_stream(millis came);

/* The text after "KEY": in a log line, or "". */
const char *field(const char *line, const char *key);
bool has_value(const char *line, const char *key, const char *value);

/* who.c */
struct notes *notes_of(const struct fake_process *process);
struct runs *runs_of(enum part part, int index);
enum standing standing_of(struct fake_process *process);

/* What a child that would not die goes on to fork is the main process's workload. */
bool may_be_given_up(const struct fake_process *founder);
bool is_called(const struct fake_process *process, const char *name);

/* The part, and the number after it, that a command's name begins with. */
enum part part_named(const char *name, int *index);

/* Its exit code, or 128 plus its signal. */
int code_of(const struct fake_process *process);

/* Whether /proc has worked all along, and shows it and its ancestors. */
bool in_sight(const struct fake_process *process);

/* It is neither dead nor dying, and lastcall has not tried to kill it. */
bool lives(const struct fake_process *process);

/* It was born well before the stop. */
bool is_old(const struct fake_process *process);

/* It stems from a process that holds the first drain open, so it cannot turn up after that. */
bool is_early(const struct fake_process *process);

/* It is what a service has left, or is part of one that is restarted or out of time. */
bool is_retiring(const struct fake_process *process);

/* How it is stopped: as the main process, or as its service. NULL if it may be either. */
const struct stopping *stopping_of(const struct fake_process *process);
struct fake_process *leader_of(const struct fake_process *process);

/* What the scope comes to on this platform. */
enum told_by scope_of(const struct stopping *stopping);
bool is_auto(const struct fake_process *process);

/* It has a row in the manual's table of programs. */
bool is_known(const struct fake_process *process);
bool before_the_sweep(void);

/* The main process lives or, where there is none, a service does. */
bool is_serving(void);

/* signals.c and duties.c */
void check_signal(const struct entry *entry);
void check_duties(const struct entry *entry);

/* order.c */
bool is_settled(const struct fake_process *process);
bool is_plain_launcher(const struct fake_process *process);
bool is_plain_worker(const struct fake_process *process);
bool is_on_its_own(const struct fake_process *process); /* there are only launchers above it */
bool workload_is_idle(void);
millis server_due(const struct fake_process *server);
void check_relay(const struct fake_process *process, int signal);
void check_whose_turn(const struct fake_process *process);

/* starts.c */
void check_start(const struct entry *entry);
void check_reason(void);
void check_no_time(enum part part);
void check_giving_up(void);
void check_failure(int index);
bool all_services_failed(void);

/* requests.c */
void note_question(const struct entry *entry);
void check_answer(const struct entry *entry);

/* ending.c and problems.c */
bool reason_is(const char *name);
bool main_has_started(void);
void check_ending(int status);
void check_problems(const char *line);

/* verdict.c. The first strikes what it has checked from the list of problems. */
void check_losses(char *reported);
bool may_be_the_result(int code); /* of the main process or, if it only launched, of its workers */
