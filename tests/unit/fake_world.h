/* The inside of the fake: its processes, its agenda, and the journal of all that really happened.
 */
#pragma once

#include "common/signal_name.h"
#include "fake_system.h"
#include "system/proc.h"

enum { MOST_FAKES = 4096 };

/* fake_system.h says what these mean. A time is NEVER for a trait that it does not have. */
struct traits {
    millis life, term, forwards, dying, pending, group, session, joins, execs, stops, pipe, code;
    millis once, waits, reexecs, deaf, guarded, missing, nofork, fork, hidden, neglects;
    millis background, listens, ready, pings, hangs, crashes;
    millis launches, kills, loops, busy, follows, carried, connects, drains, numb;
};

#define HAS(process, trait) ((process)->traits.trait != NEVER)

struct fake_process {
    struct process is;
    char name[24], description[224];
    struct traits traits;
    struct fake_process *parent;  /* NULL if that is outside the namespace */
    struct fake_process *founder; /* the ancestor that lastcall started, if any; maybe itself */
    struct fake_process *writer;  /* of its standard input */
    signal_set pending;
    millis started, stopped, ended;
    int status;
    bool starting; /* between fork and exec */
    bool told;     /* its handler has run */
    bool waiting;  /* for its children or its requests, to exit */
    bool doomed;   /* a signal has settled its status */
    bool reaped;
    bool says_ready, says_alive; /* and lastcall has not read it yet */
};

extern struct world {
    millis now, frozen_until;
    struct fake_process all[MOST_FAKES];      /* in the order of birth */
    struct fake_process *present[MOST_FAKES]; /* those not yet reaped, in the order of their pids */
    int count, present_count;
    struct fake_process *lastcall;
    pid_t last_pid;
    bool pids_wrapped;
    signal_set signals; /* that lastcall has not read yet */
    bool woken;         /* something has happened that ends lastcall's sleep */
    bool racing;        /* what happens now, happens between two of its system calls */
    int64_t working_set, oom_kills;
} world;

/* NOLINTBEGIN(bugprone-macro-parentheses): it is the name of a variable */
#define EACH_PRESENT(process)                                                                      \
    for (struct fake_process **at_##process = world.present, *process;                             \
         at_##process < world.present + world.present_count && (process = *at_##process);          \
         at_##process++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool during(struct spell spell)
{
    return spell.from <= world.now && world.now < spell.until;
}

/* fake_world.c: the kernel. A NULL sender is the platform, and the target is as for kill. */
void world_reset(void);
struct fake_process *world_create(const char *description, struct fake_process *parent);
struct fake_process *world_find(pid_t pid);
void world_regroup(struct fake_process *process, pid_t group, pid_t session);
void world_signal(struct fake_process *process, int signal, const struct fake_process *sender,
                  pid_t target);
void world_take_signals(struct fake_process *process);
void world_end(struct fake_process *process, int status);
void world_reap(struct fake_process *process);

/* The child of lastcall's that it descends from, or is. NULL for a stranger. */
struct fake_process *world_root(struct fake_process *process);

/* fake_programs.c: what a process does, by its traits. */
void program_read_traits(struct fake_process *process);
void program_begin(struct fake_process *process);
void program_handle(struct fake_process *process, int signal);
void program_notice_death(struct fake_process *process, const struct fake_process *dead);
void program_notice_answer(struct fake_process *server);
void program_fork(struct fake_process *parent, const char *description);
void program_forget_offspring(void);

/* fake_agenda.c: what is to happen. The plans of a stopped process wait until it goes on. */
struct plan {
    millis time;
    void (*act)(const struct plan *plan);
    struct fake_process *process;
    int64_t number;
    const char *name, *description;
};

void agenda_reset(void);
void agenda_add(struct plan plan);
void agenda_cancel(const struct fake_process *process);
void agenda_postpone(const struct fake_process *process, millis duration);
millis agenda_next(void);

/* Moves the clock on, and lets all happen that is due by then. */
void agenda_run(millis until);

/* fake_system.c: each of lastcall's system calls begins with this. */
void system_call(void);

/* Returns whether it ended before `until`. */
bool sleep_until(millis until, bool for_log_alone);

/* fake_calls.c: the process, if /proc shows it. */
const struct fake_process *shown(pid_t pid);

/* fake_network.c */
void network_reset(void);
struct fake_process *network_server(millis port); /* the living process that listens there */
int network_in_flight(const struct fake_process *server);
millis network_oldest_call(const struct fake_process *server); /* in flight; or NEVER */
millis network_came(int call);
void network_notice_death(struct fake_process *dead);

/* Visits the inode of each of its sockets. */
void network_each_socket(const struct fake_process *process, void (*visit)(void *, uint32_t),
                         void *context);

/* fake_output.c */
extern bool awaits_log;
bool log_is_full(void);
void empty_the_log(void);

/* fake_control.c */
void control_forget_clients(void);

/* fake_journal.c */
struct entry {
    enum {
        BORN,
        EXECED,
        REGROUPED,
        ADOPTED,
        SIGNALLED, /* number: the signal */
        REFUSED,   /* likewise */
        STOPPED,
        CALLED,      /* a request has come to the process; number: the call */
        ANSWERED,    /* likewise */
        DROPPED,     /* likewise: it has died with the request in flight */
        DIED,        /* number: the status */
        REAPED,      /* by lastcall */
        FORK_FAILED, /* text: the command; number: the errno */
        SIGNAL_READ, /* by lastcall */
        LOGGED,      /* text: the line, whether or not it is ever written */
        WRITTEN,     /* likewise */
        NOTIFIED,    /* number: whether READY=1, else WATCHDOG=1 */
        ASKED,       /* number: the client; text: its words */
        GRANTED,     /* likewise, with the answer */
        DENIED,      /* likewise */
        JUMPED,      /* number: by how much; it is frozen too */
        FROZEN,      /* number: until when */
        RESTS,       /* likewise: lastcall sleeps of its own accord, and nothing happens */
        SLEEPS,      /* lastcall has done all that it means to for now */
        WAKES,       /* number: whether for a cause other than its own timer */
    } kind;
    struct fake_process *process;
    int64_t number;
    const char *text;
    const struct fake_process *sender;
    pid_t target;
    char *const *environment; /* of a child that lastcall starts; only for the witness */
    millis time;
    bool racing;
};

extern struct journal {
    struct entry *entries; /* without the last three kinds, which only the witness gets */
    int count;
    void (*witness)(const struct entry *entry);
} journal;

void journal_reset(void);
void journal_add(struct entry entry);

/* A copy that lasts until the next reset. */
const char *journal_keep(const char *text, size_t length);

/* Fails the test. Each user of the fake defines it. */
__attribute__((noreturn, format(printf, 1, 2))) void fake_fault(const char *format, ...);
