/* Whose turn it is under scope = auto. roles.c has the model. */
#include "lifecycle/drain/drain.h"

#define PAUSE_TAKES ((millis)50)     /* for SIGSTOP to work, at most */
#define TRAP_TAKES ((millis)150)     /* for a script to act on its signal */
#define SHORT_WATCH ((millis)500)    /* the longest pause of a server, or of a worker's helper */
#define LONG_WATCH ((millis)1500)    /* and of a manager's child */
#define POLLING_WATCH ((millis)2500) /* Supervisor may take two polls to see its signal */
#define SETTLE ((millis)200)         /* for one that may have been told to show it */
#define TAIL_TAKES ((millis)100)     /* to show the last lines of a file that it follows */
#define SETTLE_AFTER_TRAP (3 * SECOND)
#define CARRIER_TAKES ((millis)300) /* to pass on the last of its child's output */

/* In a longer chain the signal would still be on its way when the watch ends. */
enum { DEEPEST_WATCH = 8 };

/* Each may yet connect to a listener of a later rank. */
enum rank { CLIENT, FRONT_SERVER, APPLICATION, PLUMBING, IN_BACKGROUND, DATA_STORE, RANKS };

static bool is_role(const struct member *member, enum process_role role)
{
    return member->history.role == role;
}

static bool is_a_waiting_trap(const struct member *member)
{
    return member && member->stopping && is_role(member, MANAGER) && member_has(member, SHELL);
}

/* A launcher that carries the output of several would act on the first one's exit. */
static bool must_run_on(const struct member *member)
{
    return member->history.ends.carries && member->history.stopped != FROZEN &&
           !(member->first_child && member->first_child->sibling);
}

/* After `one & exec other`, the other does not know its child, and so has passed nothing on. */
static bool was_inherited(const struct member *member)
{
    const struct member *parent = member->parent;
    const struct ends *ends = &member->history.ends, *its = &parent->history.ends;

    return member_has(member, INTERPRETER) && !member->is.forked && !member->below.listens &&
           !member_has(parent, SHELL | MANAGES) && ends->null_input && !its->null_input &&
           !its->carries && !its->talks && member->history.stopped == RESUMED &&
           member_told(parent);
}

/* A daemon has lost its parent, but the script that started it may know how to stop it. */
static void find_keeper(const struct snapshot *snapshot, struct member *member)
{
    struct member *parent = member->parent && member->parent->stopping ? member->parent : NULL;
    struct member *leader = snapshot_find(snapshot, member->owner->pid);

    if (parent)
        member->keeper = is_role(parent, LAUNCHER) && !parent->fed ? parent->keeper : parent;
    else if (leader != member && is_a_waiting_trap(leader) &&
             member->is.session != snapshot->pre_stop)
        member->keeper = leader;
    if (member->history.released || (parent && was_inherited(member)))
        member->keeper = NULL;
    member->head = !member->keeper ? member : parent ? parent->head : leader;
    member->depth = member->keeper && parent ? parent->depth + 1 : 0;
    member->history.was_kept |= member->keeper && !is_role(member->keeper, JOB);
    if (member->keeper)
        member->keeper->keeps_a_saver |= member->below.saves && !member->history.is_clean_up;
}

/*
 * A parent that is awake may take a stop for the end of its child, as script and job control do.
 * And the kernel hangs up on a group with a stopped member once its last tie to its session goes.
 */
static bool is_exposed(const struct member *member, pid_t own_session)
{
    const struct member *parent = member->parent;

    if (!parent || !parent->stopping || parent->is.session != member->is.session)
        return false;
    if (parent->is.group == member->is.group)
        return parent->exposed;
    if (is_role(parent, LAUNCHER) && !parent->keeper && !must_run_on(parent))
        return parent->exposed || (!is_role(member, LAUNCHER) && member->is.session != own_session);
    return member_has(parent, SHELL) || member->is.session != own_session;
}

static bool may_be_stopped(const struct member *member)
{
    const struct member *parent = member->parent;

    return member->history.stopped == NEVER_STOPPED && member->is.state != 'T' &&
           !member->exposed && !(parent && is_role(parent, LAUNCHER) && must_run_on(parent));
}

/* A front server that has answered its last request may wait for a stream for ever. */
static bool has_needs(const struct snapshot *snapshot, const struct member *user)
{
    const struct member *head = user->head ? user->head : user;
    millis half = millis_min(head->owner->limit - head->owner->drain.began, FALLBACK_GRACE) / 2;

    return !is_role(user, IDLER) &&
           !(member_has(head, FRONT) && member_told(head) && snapshot->sockets.is_timed &&
             !head->history.in_flight && snapshot->now > head->history.told_at + half);
}

static bool is_scripted(const struct member *member)
{
    return member_has(member, SHELL) || (member->parent && member_has(member->parent, SHELL));
}

/* Both ends of a need that counts, or false. A launcher only happens to hold its child's input. */
static bool is_in_force(const struct snapshot *snapshot, const struct need *need,
                        struct member **user, struct member **provider)
{
    *user = snapshot_find(snapshot, need->user);
    *provider = snapshot_find(snapshot, need->provider);
    return *user && (*user)->stopping && *provider && (*provider)->stopping &&
           has_needs(snapshot, *user) &&
           !(need->kind == BY_PIPE_TO_DESCENDANT &&
             (is_role(*user, LAUNCHER) || (member_has(*user, MANAGES) && is_scripted(*provider))));
}

static enum rank rank_of(const struct member *head)
{
    if (!head->below.listens)
        return CLIENT;
    if (member_has(head, FRONT | STORE))
        return member_has(head, FRONT) ? FRONT_SERVER : DATA_STORE;
    if (member_has(head, INTERPRETER | SHELL) && head->below.saves)
        return APPLICATION;
    return head->history.ends.null_input ? IN_BACKGROUND : PLUMBING;
}

static bool is_active_head(const struct member *member)
{
    return member->head == member && !is_role(member, LAUNCHER) && !is_role(member, IDLER);
}

/* An application that listens, if only for metrics, has work of its own to save. */
static bool guesses_at(enum rank user, enum rank provider)
{
    return provider > user && (user != CLIENT || provider > APPLICATION);
}

static void find_needs(struct snapshot *snapshot)
{
    struct member *user, *provider;
    bool working[RANKS] = {false}, anyone_can_end = false;

    for (size_t i = 0; i < snapshot->need_count; i++)
        if (is_in_force(snapshot, &snapshot->needs[i], &user, &provider) &&
            user->head != provider->head)
            provider->head->needed = true;
    EACH_STOPPING (member, snapshot) {
        if (is_active_head(member) && !member->needed && has_needs(snapshot, member))
            working[rank_of(member)] = true;
        anyone_can_end |= member->head == member && (!member->needed || member_told(member)) &&
                          (!is_role(member, LAUNCHER) || !turn_awaits_kids(member));
    }
    EACH_STOPPING (member, snapshot) {
        for (enum rank rank = CLIENT; rank < RANKS && is_active_head(member); rank++)
            member->needed |= working[rank] && guesses_at(rank, rank_of(member));
        /* They need each other in a circle. */
        member->needed &= anyone_can_end;
    }
}

bool turn_follows(const struct snapshot *snapshot, const struct member *member,
                  const struct member *other)
{
    struct member *user, *provider;

    if (member->keeper)
        return other == member->keeper;
    if (is_role(member, LAUNCHER) && other->parent == member)
        return !other->outlives_parent;
    for (size_t i = 0; member->needed && i < snapshot->need_count; i++)
        if (is_in_force(snapshot, &snapshot->needs[i], &user, &provider) &&
            provider->head == member && user->head == other && other != member)
            return true;
    return member->needed && is_active_head(other) && guesses_at(rank_of(other), rank_of(member));
}

static bool is_due(const struct snapshot *snapshot, const struct member *member)
{
    const struct history *history = &member->history;
    const struct member *parent = member->parent && member->parent->stopping &&
                                          !member->parent->history.is_clean_up &&
                                          !member->parent->keeper
                                      ? member->parent
                                      : NULL;

    if (member_told(member) || history->is_clean_up || is_role(member, JOB))
        return false;
    if (history->round || is_role(member, IDLER))
        return history->round || !member->fed;
    /* Until its launcher has stopped, that could still reap it, and its status would be lost. */
    if (parent && is_role(parent, LAUNCHER) && parent->is.state != 'T' && !must_run_on(parent) &&
        (may_be_stopped(parent) || (parent->history.stopped == FROZEN &&
                                    snapshot->now < parent->history.stopped_at + PAUSE_TAKES)))
        return false;
    /* A worker that is started again ignores what its parent did, until it has its handler. */
    if (member->is.ignored & signal_bit(member->signal) && member_is_late(member))
        return false;
    return !member->needed && !member->fed && snapshot->now >= history->not_before &&
           !(member->below.serves && snapshot->servers_held) && !member_starting(snapshot, member);
}

/* A mere fork is its parent's business, and so is all that it starts. */
static bool is_to_be_watched(const struct snapshot *snapshot, const struct member *member)
{
    const struct member *head = member->head;

    if (head == member || !head->due || head->history.round || !member_heeds(head) ||
        snapshot->handlers_hidden || member->depth > DEEPEST_WATCH)
        return false;
    /* A known manager waits for its own children, and Supervisor takes a second over each pause. */
    if (member_has(head, MANAGES) && member->parent == head && !is_role(member, LAUNCHER) &&
        !is_scripted(member))
        return false;
    for (const struct member *at = member; at && at != head; at = at->parent)
        if (at->is.forked && !member_has(at, SHELL))
            return false;
    return member->below.saves && (member_heeds(member) || is_role(member, LAUNCHER)) &&
           !member->fed && may_be_stopped(member);
}

static bool is_busy(const struct member *shell)
{
    EACH_KID (kid, shell)
        if (kid->history.is_clean_up || is_role(kid, IDLER))
            return true;
    return false;
}

/* It listens for its keeper alone, as ssh-agent does. */
static bool is_an_agent(const struct member *member)
{
    return member->keeper && !member_has(member->keeper, SHELL | MANAGES) &&
           member->history.ends.listens && !member->history.ends.serves &&
           !member_has(member, INTERPRETER | STORE);
}

/* What an earlier look has left open. */
static void conclude(const struct snapshot *snapshot, struct member *member)
{
    struct history *history = &member->history;

    if (is_a_waiting_trap(member) && member_told(member) && !history->may_have_told &&
        member->keeps_a_saver && !is_busy(member) && snapshot->now >= history->told_at + TRAP_TAKES)
        history->role = LAUNCHER;
    if (member->keeper && (member->head->history.round || member->head->due) &&
        history->stopped != PAUSED && member->below.saves && !history->round &&
        !is_role(member, LAUNCHER) && !member->fed && !is_to_be_watched(snapshot, member)) {
        bool by_trap = is_a_waiting_trap(member->keeper) && member->keeper->history.may_have_told;

        history->not_before = snapshot->now + (by_trap ? SETTLE_AFTER_TRAP : SETTLE);
    }
    if (is_role(member, LAUNCHER) && history->ends.carries && turn_awaits_kids(member))
        history->not_before = snapshot->now + CARRIER_TAKES;
    if ((member->needed || member->flowing || is_an_agent(member)) && is_role(member, WORKER) &&
        !history->round)
        history->role = PROVIDER;
}

/* It has nothing to do but wait for an idler's next line, as grep behind tail -f does. */
static void find_idle_filter(const struct snapshot *snapshot, const struct need *need)
{
    const struct member *writer = snapshot_find(snapshot, need->user);
    struct member *reader = snapshot_find(snapshot, need->provider);

    if (writer && reader && need->kind == BY_PIPE && is_role(writer, IDLER) &&
        is_role(reader, WORKER) && reader->is.state == 'S' && !reader->below.saves &&
        !member_has(reader, INTERPRETER))
        reader->history.role = PROVIDER;
}

void turns_find(struct snapshot *snapshot, pid_t own_session)
{
    struct member *user, *provider;

    for (const struct need *need = snapshot->needs; need < snapshot->needs + snapshot->need_count;
         need++) {
        find_idle_filter(snapshot, need);
        if (need->kind == BY_CONNECTION || !is_in_force(snapshot, need, &user, &provider))
            continue;
        provider->flowing = true;
        provider->outlives_parent |= need->kind == BY_OUTPUT_TO_DESCENDANT;
        provider->history.is_filter |=
            provider->history.ends.piped_input && need->kind != BY_PIPE_TO_DESCENDANT;
        provider->history.fed_until =
            snapshot->now + (is_role(provider, IDLER) ? TAIL_TAKES : FLUSH_TIME);
    }
    EACH_STOPPING (member, snapshot) {
        /* A filter with no handler ends by itself once its input has. */
        member->fed = snapshot->now < member->history.fed_until ||
                      (member->history.is_filter && !member->below.saves && !member->below.listens);
        find_keeper(snapshot, member);
        member->exposed = is_exposed(member, own_session);
    }
    find_needs(snapshot);
    EACH_STOPPING (member, snapshot) {
        conclude(snapshot, member);
        member->due = member->head == member && is_due(snapshot, member);
    }
    EACH_STOPPING (member, snapshot)
        member->head->watch_to_come |=
            is_to_be_watched(snapshot, member) ||
            (member->history.stopped == PAUSED && !member->history.seen_stopped &&
             snapshot->now < member->history.stopped_at + PAUSE_TAKES);
}

/* A launcher that has been signalled stays as it is, and what it launched is told in its place. */
static struct verdict end_watch(const struct snapshot *snapshot, const struct member *member)
{
    const struct member *keeper = member->keeper;

    if (is_role(member, LAUNCHER) && (member->signalled || !keeper))
        return (struct verdict){FREEZE, keeper ? WHY_RELAYED : WHY_ROLE, SIGSTOP};
    if (member->signalled)
        return (struct verdict){RESUME, WHY_RELAYED, SIGCONT};
    if (!keeper)
        return (struct verdict){RESUME, WHY_NOT_RELAYED, SIGCONT};

    millis longest = is_role(keeper, MANAGER) && !member->below.serves ? LONG_WATCH : SHORT_WATCH;

    if (member_has(keeper, MANAGES) && is_scripted(member) && !member->below.serves)
        longest = POLLING_WATCH;
    if (snapshot->now < member->history.stopped_at + longest)
        return NOTHING;
    return (struct verdict){RESUME, WHY_WATCH, SIGCONT};
}

/* What a launcher that runs on starts anew is no reason to wait. */
bool turn_awaits_kids(const struct member *launcher)
{
    EACH_KID (kid, launcher) {
        bool is_new = kid->history.first_look > launcher->owner->drain.first_look &&
                      launcher->owner->drain.sequence;

        if (!kid->outlives_parent && !(is_new && launcher->history.stopped != FROZEN))
            return true;
    }
    return false;
}

/* A traced process gets no further than its next signal while its tracer is frozen. */
static bool holds_up_a_child(const struct member *launcher)
{
    EACH_KID (kid, launcher)
        if (kid->is.state == 't')
            return true;
    return false;
}

/* It is frozen even with no child in sight, so that none can start between a look and a signal. */
static struct verdict judge_launcher(const struct snapshot *snapshot, const struct member *member)
{
    const struct history *history = &member->history;
    bool awaits = turn_awaits_kids(member), carries = history->ends.carries;

    if (may_be_stopped(member) && !must_run_on(member) && (awaits || !history->round))
        return (struct verdict){FREEZE, WHY_ROLE, SIGSTOP};
    if (history->stopped == FROZEN && holds_up_a_child(member))
        return (struct verdict){RESUME, WHY_ROLE, SIGCONT};
    if (awaits)
        return NOTHING;
    if (history->stopped == FROZEN && (member_told(member) || carries))
        return (struct verdict){RESUME, WHY_ROLE, SIGCONT};
    if (member_told(member) ||
        (carries && !member_has_kids(member) && snapshot->now < history->not_before))
        return NOTHING;
    return verdict_tell(member, WHY_ROLE);
}

/* Only a known program that lastcall has told with the signal of its row is told again. */
static struct verdict follow_up(const struct member *member)
{
    const struct history *history = &member->history;
    const struct known_program *program = history->nature.program;
    bool sweeps = member->owner->drain.sweep == SWEEP_NOW;

    if (!program || !program->follow_up || history->signal != program->signal ||
        member->owner->drain.sequence->count || history->followed_up || !history->by_lastcall ||
        history->execed || !(sweeps || member->clients_idle))
        return NOTHING;
    return (struct verdict){TELL, sweeps ? WHY_SWEEP : WHY_FOLLOW_UP, program->follow_up};
}

/* A script goes on when its sleep ends, unless it has the signal. A trap may wait for a loop. */
static bool may_wake(const struct member *idler)
{
    return member_told(idler->keeper) &&
           (member_has(idler->keeper, SHELL) || (idler->keeper == idler->parent && !idler->fed));
}

struct verdict turn_of(const struct snapshot *snapshot, const struct member *member)
{
    const struct history *history = &member->history;
    const struct member *keeper = member->keeper;

    if (history->stopped == PAUSED)
        return end_watch(snapshot, member);
    if (history->stopped == FROZEN ||
        (is_role(member, LAUNCHER) && !keeper && !history->is_clean_up && !member->fed &&
         !member_starting(snapshot, member)))
        return judge_launcher(snapshot, member);
    if (member_told(member))
        return follow_up(member);
    if (is_to_be_watched(snapshot, member))
        return (struct verdict){PAUSE, WHY_WATCH, SIGSTOP};
    if (keeper)
        return is_role(member, IDLER) && !history->is_clean_up && may_wake(member)
                   ? verdict_tell(member, WHY_ROLE)
                   : NOTHING;
    return member->due && !member->watch_to_come ? verdict_tell(member, WHY_ROLE) : NOTHING;
}
