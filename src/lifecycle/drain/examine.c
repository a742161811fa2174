/* The facts that the model needs of each process that is stopping, beyond its place in the tree. */
#include "lifecycle/drain/drain.h"

#include <string.h>

/* Those that a keeper passes on, or sends in place of the one that it got. */
#define TELLING_SIGNALS                                                                            \
    (signal_bit(SIGTERM) | signal_bit(SIGINT) | signal_bit(SIGQUIT) | signal_bit(SIGHUP) |         \
     signal_bit(SIGUSR1) | signal_bit(SIGUSR2) | signal_bit(SIGWINCH))

/* However many there are, reading them should take only a tenth of the time. */
enum { DESCRIPTORS_A_MS = 50 };

/* Where handlers are hidden, any program may have one, and a script is taken to have none. */
static void assume_handlers(struct member *member)
{
    const struct member *parent = member->parent;
    const struct nature *nature = &member->history.nature;

    member->is.caught = member_has(member, SHELL) || nature->wakes ? 0 : UINT32_MAX;
    member->is.forked = parent && parent->history.nature.words == nature->words;
    if (member->history.stopped && member->is.state == 't') /* by process_freeze */
        member->is.state = 'T';
}

/* A fork is the same program as its parent, so a crowd of them costs no reading. */
static void read_nature(const struct snapshot *snapshot, struct member *member)
{
    const struct member *parent = member->parent;
    struct history *history = &member->history;
    char arguments[256], file[256] = "";

    if (!history->round && history->stopped == NEVER_STOPPED)
        history->role = NO_ROLE;
    history->caught = 0;
    history->delay = member->first_child ? inspect_delay(member->is.pid) : 0;
    if (member->is.forked && parent && parent->history.nature.is_read &&
        strcmp(parent->is.name, member->is.name) == 0) {
        history->nature = parent->history.nature;
        return;
    }
    if (snapshot->handlers_hidden)
        member->is.caught = UINT32_MAX;
    /* sigwait unblocks the signals that it waits for. */
    history->awaits_signal = (!member_leads(member) || member->first_child) &&
                             !member_catches(member, SIGTERM) &&
                             inspect_waits_for(member->is.pid, "sigtimedwait");
    /* A program that sets its own title has handlers too. */
    if (member->is.caught)
        inspect_program(member->is.pid, file, sizeof file);
    history->nature = known_nature(&member->is, file, arguments,
                                   inspect_arguments(member->is.pid, arguments, sizeof arguments));
}

/* SIGINT may be only the habit of a platform or an image. Python catches it even to die of it. */
static int signal_for(const struct run *run, const struct member *member)
{
    const struct child *owner = member->owner;
    const struct signal_sequence *chosen =
        owner->program ? &owner->program->stop_signal : &run->config->stop_signal;
    int signal = owner->drain.signal ? owner->drain.signal
                 : chosen->count     ? chosen->steps[0].signal
                                     : SIGTERM;

    if (chosen->count || drain_scope(run, owner) != SCOPE_AUTO)
        return signal;
    if (member->history.nature.program)
        return member->history.nature.program->signal;
    if (signal == SIGINT && (member->is.ignored & signal_bit(SIGINT) ||
                             (run->stop.is_inherited && member_catches(member, SIGTERM))))
        return SIGTERM;
    return signal;
}

static bool clients_are_idle(const struct member *server)
{
    const struct known_program *program = server->history.nature.program;
    char title[256];

    if (!program || !program->idle_title)
        return false;
    EACH_KID (kid, server) {
        inspect_arguments(kid->is.pid, title, sizeof title);
        if (known_is_busy(program, title))
            return false;
    }
    return true;
}

static void read_signs(struct member *member)
{
    struct history *history = &member->history;

    /* Whoever resumes a child that lastcall paused has, like timeout(1), just signalled it. */
    if (history->stopped == PAUSED)
        member->signalled = inspect_pending(member->is.pid) & TELLING_SIGNALS ||
                            (history->seen_stopped && member->is.state != 'T');
    history->seen_stopped |= history->stopped == PAUSED && member->is.state == 'T';
    /* A handler that fires once is gone when it has. */
    if (member->owner->drain.scope == SCOPE_AUTO && !history->is_clean_up &&
        history->caught & ~member->is.caught & signal_bit(member->signal) &&
        (!history->round || history->execed)) {
        history->round = member->owner->drain.round;
        history->execed = false;
    }
    history->caught = member->is.caught;
    member->clients_idle = clients_are_idle(member);
}

/* A filter whose writer had gone before the first look may still have its last lines to write. */
static void note_backlog(const struct snapshot *snapshot, struct member *member)
{
    struct history *history = &member->history;

    if (history->ends.piped_input && !history->round && member_is_left_over(snapshot, member) &&
        (!history->fed_until || (!member_heeds(member) && inspect_pipe(member->is.pid, 0, false))))
        history->fed_until = snapshot->now + FLUSH_TIME;
    if (member_starting(snapshot, member) && history->stopped == NEVER_STOPPED && !history->round)
        history->role = NO_ROLE;
}

void examine(struct run *run, struct snapshot *snapshot)
{
    bool changed = !snapshot->needs, undecided = false, any_server = false, any_handler = false;

    EACH_STOPPING (member, snapshot)
        any_handler |= member->is.caught || member->is.ignored || member->is.stack;
    snapshot->handlers_hidden = !any_handler && !snapshot->blind && !tree_shows_handlers();
    EACH_STOPPING (member, snapshot) {
        /* A program that is still starting up has yet to show its handlers. */
        bool has_new_handler =
            member->is.caught & ~member->history.caught && !member->history.round;

        if (member->is.state != UNSEEN && (!member->history.nature.is_read || has_new_handler)) {
            read_nature(snapshot, member);
            changed = true;
        }
        if (snapshot->handlers_hidden)
            assume_handlers(member);
        member->is.blocked |= member->history.awaits_signal ? (uint32_t)TELLING_SIGNALS : 0;
        member->signal = signal_for(run, member);
        read_signs(member);
        undecided |= !member->history.round && member->owner->drain.sweep == SWEEP_TO_COME;
        any_server |= member->history.ends.serves;
    }
    /* The sockets are listed first, so that none is there whose holder has not been seen. */
    if (any_server)
        snapshot->sockets = sockets_read();
    if (!snapshot->needs || ((changed || undecided) && snapshot->now >= run->looks.next_reading))
        run->looks.next_reading = snapshot->now + needs_find(snapshot) / DESCRIPTORS_A_MS;
    EACH_STOPPING (member, snapshot)
        note_backlog(snapshot, member);
    roles_assign(snapshot);
}
