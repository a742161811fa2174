/* The facts about the processes at one moment, each with what is remembered of it. */
#pragma once

#include "lifecycle/children/child.h"
#include "lifecycle/drain/known.h"
#include "system/sockets.h"

#include <signal.h>

/* Static, so that a stop does not depend on malloc. Only the part in use is ever resident. */
enum { MOST_PROCESSES = 32768, MOST_NEEDS = 4096 };

/* Without /proc a member may stand for many, by kill's numbers: a group's negated, or this. */
enum { EVERYONE = -1 };

/* The state of a process that /proc does not show. */
#define UNSEEN '?'

struct verdict {
    enum { WAIT, TELL, TELL_GROUP, FREEZE, PAUSE, RESUME, WAKE, KILL_IT } action;
    enum why why;
    int signal;
};

#define NOTHING ((struct verdict){WAIT})

/* What its descriptors have shown. */
struct ends {
    bool listens, serves, connects; /* on any socket; on a TCP port; by TCP */
    bool null_input, piped_input;
    bool carries, carries_errors; /* it is no shell, and reads a descendant's output; its errors */
    bool talks, converses;        /* it writes to a descendant; and that seems to listen */
};

/* Carried from one snapshot to the next. */
struct history {
    unsigned first_look;
    struct child *owner;
    bool reads_our_output; /* so it ends after lastcall, and is no part of any stop */
    struct nature nature;
    struct ends ends;
    bool awaits_signal;
    uint32_t caught; /* at the look before */
    millis delay;    /* how long it had waited for a CPU when its nature was read */

    enum process_role role;
    bool is_clean_up;   /* something that had been told has started it */
    bool released;      /* a launcher that its keeper has signalled */
    bool may_have_told; /* a keeper that has signalled a child, or has outlasted the watch */
    millis not_before;  /* its keeper may have told it unseen, and it has until then to show that */
    millis fed_until;   /* it may be busy with the last of its input until then; 0 if it had none */
    bool is_filter;     /* its standard input was a pipe that another wrote to */

    unsigned round; /* the latest in which it was told, and then when and with what */
    millis told_at;
    int signal;
    bool had_handler, by_lastcall, followed_up, swept;
    bool execed; /* since it was told */
    enum { NEVER_STOPPED, PAUSED, FROZEN, RESUMED } stopped;
    millis stopped_at;
    bool seen_stopped, woken, killed, abandoned;

    /* For losses.c. */
    bool outlived_parent; /* it was seen asleep, and so not dying, once it had been adopted */
    bool leads, helps_serve, was_kept, was_fed, ran_another, may_hear_twice, judged;
    int follower;        /* the descriptor that will give its status, or 0 */
    int in_flight, slow; /* a server's requests, and those of them that have taken a while */
    int at_risk;         /* how many it had when it got a signal that may drop them */
};

struct group {
    pid_t id;
    unsigned round; /* the latest in which it was told as a whole, and when */
    unsigned told_look;
    millis told_at;
    bool has_old;             /* or has had: a member that is not late */
    struct child *last_owner; /* at the look before, if it had only one */
    bool foreign;             /* it holds a process that is no descendant, or has several owners */
    struct child *owner;

    /* Of the members within reach of a drain. */
    bool has_child, has_told, has_filter, has_starting;
    bool killed; /* in this look */
};

struct member {
    struct process is;
    struct member *parent, *first_child, *sibling;
    struct member *root; /* the child of lastcall's that it descends from; NULL for a stranger */
    struct group *group;
    struct child *owner; /* NULL unless it is a living descendant, or a child not yet reaped */
    struct history history;
    bool stopping; /* it lives, and its owner is being told */

    /* examine.c */
    int signal;        /* the one that suits it */
    bool signalled;    /* while it was paused */
    bool clients_idle; /* a known program's follow-up would cut nothing short */

    int in_flight, slow; /* quiet.c */

    /* roles.c */
    enum { NO_RUN, SEEMS_A_RUN, IS_A_RUN } run; /* one of many that its parent starts */
    struct {
        bool saves, works; /* has a handler that counts; is no idler or mere script */
        bool listens, serves, job;
    } below; /* whether it, or any descendant, does or is that */

    /* turns.c */
    struct member *keeper; /* the ancestor that it is left to, if any */
    struct member *head;   /* its topmost keeper, or itself */
    int depth;             /* below that */
    bool flowing, fed;     /* another writes to it; or did so a moment ago */
    bool outlives_parent;  /* it reads its parent's output */
    bool needed, due;      /* of a head: another needs it; its turn has come */
    bool watch_to_come;    /* likewise: but its children have yet to be paused */
    bool exposed;          /* to stop it would do harm */
    bool keeps_a_saver;

    struct verdict verdict;
};

/* The first writes what the second reads, or has a connection to it. */
struct need {
    pid_t user, provider;
    enum { BY_PIPE, BY_OUTPUT_TO_DESCENDANT, BY_PIPE_TO_DESCENDANT, BY_CONNECTION } kind;
};

struct snapshot {
    unsigned look; /* counts up from 1 */
    millis now;
    pid_t self;
    pid_t pre_stop; /* the session of that hook, or -1: a session that began outside shows as 0 */
    bool blind;     /* there is no /proc to be read */
    bool handlers_hidden, servers_held;
    struct sockets sockets; /* if there was a reason to read them */
    size_t count, descendant_count, group_count, need_count;
    struct member *members;      /* in the order of their pids */
    struct member **descendants; /* each after its parent */
    struct group *groups;
    const struct need *needs;
    const uint64_t *workers_told; /* hashes of their arguments */
    struct member *waking;        /* the launcher that was told last */
};

#define EACH_MEMBER(each, of)                                                                      \
    for (struct member * (each) = (of)->members; (each) < (of)->members + (of)->count; (each)++)

/* Those that are stopping, from the top down. */
#define EACH_STOPPING(each, of)                                                                    \
    for (struct member **at = (of)->descendants, *(each);                                          \
         at < (of)->descendants + (of)->descendant_count; at++)                                    \
        if (((each) = *at)->stopping)

#define EACH_KID(kid, of)                                                                          \
    for (struct member * (kid) = (of)->first_child; (kid); (kid) = (kid)->sibling)                 \
        if ((kid)->stopping)

struct member *snapshot_find(const struct snapshot *snapshot, pid_t pid);
void snapshot_add(struct snapshot *snapshot, struct process process);

/* Finds each member's parent and group, and takes over its history. */
void snapshot_relate(struct snapshot *snapshot, const struct snapshot *previous);

/* Gives each descendant to one of the children. */
void snapshot_assign(struct snapshot *snapshot, struct child *children, const struct child *end);

/* Whether its owner is being drained, and it is to go with it. */
bool member_in_reach(const struct member *member);

static inline bool member_is_child(const struct member *member)
{
    return member->root == member;
}

static inline bool member_leads(const struct member *member)
{
    return member->is.pid == member->owner->pid;
}

static inline bool member_has_kids(const struct member *member)
{
    EACH_KID (kid, member)
        return true;
    return false;
}

static inline bool member_told(const struct member *member)
{
    return member->history.round && member->history.round >= member->owner->drain.round;
}

static inline bool member_has(const struct member *member, enum trait trait)
{
    return member->history.nature.traits & trait;
}

/* /proc/PID/stat has no real-time signals. A program that expects one catches SIGTERM too. */
static inline bool member_catches(const struct member *member, int signal)
{
    return (member->is.caught | member->is.blocked) & signal_bit(signal < 32 ? signal : SIGTERM);
}

static inline bool member_heeds(const struct member *member)
{
    return member_catches(member, member->signal);
}

static inline struct verdict verdict_tell(const struct member *member, enum why why)
{
    return (struct verdict){TELL, why, member->signal};
}

/* It started after the first signal of the drain. */
bool member_is_late(const struct member *member);

/* What started it has ended: its owner's own process, or the pre-stop hook. */
bool member_is_left_over(const struct snapshot *snapshot, const struct member *member);

/* Such a one has just been forked, and may not have its pipes in place yet. */
bool member_starting(const struct snapshot *snapshot, const struct member *member);
