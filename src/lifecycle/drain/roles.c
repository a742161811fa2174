/*
 * The model of scope = auto. One rule: tell a process when nothing that is still working needs it.
 * At the sweep, tell the rest.
 *
 * Each process gets one role when a drain first sees it (this file):
 *   A worker does the work, and is told at once.
 *   A launcher has started other programs and only waits for them. It is frozen, so that it cannot
 *     kill, signal or restart them or begin the next job, and is told once they have gone. One that
 *     carries its only child's output runs on, and has a moment to exit by itself.
 *   A manager stops its own children, and is told at once.
 *   A job has no handler, and will end by itself. It is left until the sweep.
 *   An idler holds no work, and is told at once.
 *   A provider is a worker that another process needs. It is told once that has gone.
 *
 * Whose turn it is follows at each look (turns.c):
 *   A needs B if it writes what B reads, or has a connection to B (needs.c). That it will yet
 *     connect to a listener is a guess, made in one direction only: from workers and front servers,
 *     through application servers, other listeners and those in the background, to stores.
 *   The children of a worker or a manager are left to it, as their keeper. While a keeper is told,
 *     those that have handlers are paused, so that a signal which it passes on shows as pending.
 *     They are told by lastcall only if the keeper goes without having done so, if it signals only
 *     a launcher of theirs, or if it is a script whose trap does nothing about them.
 *   What a process starts once it has been told is a clean-up, and is left until the sweep.
 *   A server is held until it is quiet (../quiet.c).
 *
 * Both files are pure functions of the snapshot. What /proc cannot show is in known.c.
 */
#include "lifecycle/drain/drain.h"

#define MUCH_LATER ((millis)1500)

/* A launcher's start-up can keep two cores busy, and its waiting can cost a hundredth of one. */
static bool has_worked_since(const struct snapshot *snapshot, const struct member *parent,
                             const struct member *kid)
{
    millis start_up = 2 * (kid->is.born - parent->is.born) + 100;

    return parent->is.cpu > start_up + (snapshot->now - kid->is.born) / 100;
}

/* It began in the second half of its parent's life, and not merely after a slow start-up. */
static bool is_young(const struct snapshot *snapshot, const struct member *member)
{
    const struct member *parent = member->parent;
    millis gap = parent ? member->is.born - parent->is.born : 0;

    return gap > snapshot->now - member->is.born && parent &&
           gap - millis_min(parent->is.cpu, gap / 4) - parent->history.delay > MUCH_LATER;
}

/* `command &` ignores INT and QUIT, and reads /dev/null. bash and ash may ignore QUIT anyway. */
static bool is_background(const struct member *member)
{
    const struct member *parent = member->parent;
    const struct ends *ends = &member->history.ends;
    signal_set ignored = member->is.ignored & ~parent->is.ignored, sigint = signal_bit(SIGINT);
    bool is_marked = ignored & (member_has(member, SHELL) ? sigint : signal_bit(SIGQUIT));
    bool null_input = ends->null_input && !parent->history.ends.null_input;

    /* Another parent was once such a shell, or does the like for reasons of its own. */
    if (!member_has(parent, SHELL))
        return null_input
                   ? is_marked || member->below.listens
                   : is_marked && ignored & sigint && (ends->null_input || ends->piped_input);
    return is_marked || ignored & sigint || null_input;
}

static bool has_trap(const struct member *member)
{
    return member_has(member, SHELL) && member_heeds(member);
}

/* A script with a trap expects the command that it waits for to end, as does a loop over a pipe. */
static bool expects_an_end(const struct member *member)
{
    return has_trap(member) ||
           (member_has(member, SHELL) && member->is.forked && member->history.ends.piped_input);
}

/* A run is one of many that its parent starts, and so can be expected to end by itself. */
static void find_run(const struct snapshot *snapshot, struct member *member)
{
    const struct member *parent = member->parent;

    if (!parent || !parent->stopping) {
        bool is_work_of_a_task =
            child_is_task(member->owner) && member->owner->role->workload &&
            (member->owner->wish == WISH_DOWN || !child_draining(member->owner));

        member->run =
            is_work_of_a_task || member->is.session == snapshot->pre_stop ? IS_A_RUN : NO_RUN;
        return;
    }
    if (member_has(parent, SHELL) || !member_heeds(parent) || member_has(parent, HOLLOW))
        member->run = parent->run;
    if (member_has(parent, RUNS_JOBS))
        member->run = IS_A_RUN;
    if (member->run == IS_A_RUN || member->history.nature.wakes)
        return;
    if (is_young(snapshot, member))
        member->run = has_trap(parent) && !is_background(member) ? IS_A_RUN : SEEMS_A_RUN;
    else if (expects_an_end(parent) && !is_background(member) &&
             snapshot->now < member->is.born + MINUTE)
        member->run = SEEMS_A_RUN;
}

/* A sleep that will end in time is work in a run, and in what a program has begun. */
static bool idles(const struct snapshot *snapshot, const struct member *member)
{
    millis wakes = member->history.nature.wakes;
    millis limit = millis_min(member->owner->limit, snapshot->now + MINUTE);
    bool in_script = member->parent && member_has(member->parent, SHELL);
    const struct member *step = in_script ? member->parent : member, *program = step->parent;
    bool is_helper = program && program->stopping && !member_has(program, SHELL) &&
                     is_young(snapshot, step) &&
                     (in_script ? snapshot->now < step->is.born + MINUTE : member_heeds(program));

    if (!wakes)
        return member_has(member, RUNS_JOBS | IDLE_ALONE) && !member->first_child &&
               !(member->is.forked && member->parent) && member->is.state == 'S' &&
               !member->history.nature.program;
    return wakes >= limit - SECOND || (member->run != IS_A_RUN && !is_helper);
}

static bool is_job(const struct member *member)
{
    return member->run && member->below.works && !member->below.saves && !member->below.listens;
}

static void sum_up(const struct snapshot *snapshot, struct member *member)
{
    bool is_shell = member_has(member, SHELL), is_idle = idles(snapshot, member);
    /* Where handlers are hidden, what began lately is likelier a job than a worker. */
    bool is_recent = snapshot->now < member->is.born + MINUTE && !member_is_late(member);
    bool is_doubted = snapshot->handlers_hidden
                          ? member->run == IS_A_RUN || (member->run && is_recent)
                          : member->run == IS_A_RUN && member_has(member, HOLLOW);
    bool handler_counts = !member_has(member, RUNS_JOBS) && !is_doubted;

    member->below.saves = member_heeds(member) && handler_counts && !is_idle;
    member->below.works = !is_idle && (!is_shell || (member->run && !member->first_child));
    member->below.listens = member->history.ends.listens;
    member->below.serves = member->history.ends.serves;
    EACH_KID (kid, member) {
        member->below.saves |= kid->below.saves;
        member->below.works |= kid->below.works;
        member->below.listens |= kid->below.listens;
        member->below.serves |= kid->below.serves;
        member->below.job |= kid->below.job;
    }
    member->below.job |= is_job(member);
}

/* A shell runs its trap only between commands, so it can act only if it waits for none. */
static bool trap_can_run(const struct member *shell)
{
    EACH_KID (kid, shell)
        if (!is_background(kid) && !kid->history.nature.wakes)
            return false;
    return member_heeds(shell);
}

/* A script that only sleeps is nobody's helper. */
static bool is_worth_a_wait(const struct member *kid)
{
    return kid->below.saves || kid->below.job ||
           (member_has(kid, SHELL) && kid->first_child && !kid->below.works && !kid->run);
}

/* Many libraries give a child three pipes unasked, and then its input is no sign of a dialogue. */
static bool talks_to_a_child(const struct member *member)
{
    const struct ends *ends = &member->history.ends;

    if (ends->carries_errors && !ends->converses)
        return false;
    return ends->talks && (member_heeds(member) || !ends->carries);
}

/* The tree cannot tell a launcher from a worker with a helper, so this goes by evidence. */
static bool launches(const struct snapshot *snapshot, const struct member *member)
{
    const struct ends *ends = &member->history.ends;
    bool heeds = member_heeds(member), waits_for_one = false;

    if (member_has(member, SHELL))
        return !trap_can_run(member);
    if (member->history.nature.program || member_has(member, MANAGES) || ends->serves ||
        ends->connects || talks_to_a_child(member))
        return false;
    EACH_KID (kid, member) {
        bool is_helper =
            is_young(snapshot, kid) && !member_has(kid, SHELL) && !member_has(member, RUNS_JOBS);

        if (has_worked_since(snapshot, member, kid) ||
            (heeds && kid->is.forked && !kid->first_child))
            return false;
        waits_for_one |= !is_background(kid) && (!heeds || (!is_helper && is_worth_a_wait(kid)));
    }
    return waits_for_one;
}

static enum process_role role_of(const struct snapshot *snapshot, const struct member *member)
{
    bool has_forks = false;

    if (member->is.state == UNSEEN)
        return WORKER;
    if (idles(snapshot, member))
        return IDLER;
    if (is_job(member))
        return JOB;
    if (launches(snapshot, member))
        return LAUNCHER;
    EACH_KID (kid, member)
        has_forks |= kid->is.forked;
    if (has_trap(member) || (has_forks && member_heeds(member)) ||
        (member_has_kids(member) &&
         (member_has(member, MANAGES) || member->history.nature.program)))
        return MANAGER;
    return WORKER;
}

/* A supervisor that is woken may start its worker again before it heeds its own signal. */
static bool is_clean_up(const struct snapshot *snapshot, const struct member *member)
{
    const struct member *parent = member->parent;

    for (int i = 0; i < REMEMBERED_WORKERS && !member->is.forked; i++)
        if (member->history.nature.words &&
            snapshot->workers_told[i] == member->history.nature.words)
            return false;
    /* A loop with no trap cannot have been told, so its next sleep is only that. */
    if (member->history.nature.wakes && parent && parent->history.role == LAUNCHER &&
        !member_heeds(parent) && !parent->history.round && !parent->history.is_clean_up)
        return false;
    return member_is_late(member) &&
           (!parent || parent->history.round || parent->history.is_clean_up ||
            (parent->history.was_kept && parent->history.role != JOB));
}

void roles_assign(struct snapshot *snapshot)
{
    EACH_STOPPING (member, snapshot) {
        find_run(snapshot, member);
        if (!member->history.role)
            member->history.is_clean_up = is_clean_up(snapshot, member);
    }
    for (size_t i = snapshot->descendant_count; i-- > 0;) {
        struct member *member = snapshot->descendants[i];

        if (!member->stopping)
            continue;
        sum_up(snapshot, member);
        if (!member->history.role)
            member->history.role = role_of(snapshot, member);
    }
}
