/* What lastcall must have done by some time. Each function says from when its duty is due. */
#include "oracle.h"

#define LONGEST_PAUSE ((millis)1500)
#define NOT_DUE NEVER

static bool untold(const struct fake_process *process)
{
    const struct stopping *how = stopping_of(process);

    return lives(process) && !notes_of(process)->ever_told && (!how || scope_of(how) != NOBODY);
}

/* Neither the sweep nor any other signal is owed once the deadline may have come. */
static millis unless_too_late(millis due)
{
    return world.now < facts.deadline.earliest ? due : NOT_DUE;
}

/* Under auto it may be a launcher, a provider or a server, and so have to wait for its turn. */
static bool may_wait_its_turn(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);
    const struct stopping *how =
        its->part == SIDECAR ? &drawn.programs[its->index].stopping : stopping_of(process);

    return how->scope == AUTO && (its->first_fork != NEVER || HAS(process, listens) ||
                                  is_called(process, "sh") || its->paused != NEVER ||
                                  (its->part == SERVICE && is_task(&drawn.programs[its->index]) &&
                                   (!HAS(process, term) || fake.hides_handlers)));
}

static millis tell_main_in_time(struct fake_process *process)
{
    if (process != leader_of(process) || !untold(process) || may_wait_its_turn(process) ||
        notes_of(process)->raced)
        return NOT_DUE;
    return unless_too_late(before(facts.deadline.latest, 2 * drawn.sweep));
}

static bool a_hook_may_linger(void)
{
    EACH_PRESENT (process)
        if (is_early(process) && standing_of(process) != WORK)
            return true;
    return fake.forks_fail.until || (!in_sight(world.lastcall) && facts.parts[PRE_STOP].latest);
}

static millis tell_main_promptly(struct fake_process *process)
{
    if (process != leader_of(process) || !untold(process) || may_wait_its_turn(process) ||
        notes_of(process)->raced)
        return NOT_DUE;
    return unless_too_late(facts.all_may_be_told);
}

static millis tell_a_worker_promptly(struct fake_process *process)
{
    return untold(process) && !notes_of(process)->heard && is_auto(process) &&
                   is_plain_worker(process)
               ? unless_too_late(facts.all_may_be_told)
               : NOT_DUE;
}

static millis tell_a_quiet_server(struct fake_process *process)
{
    return facts.all_may_be_told != NEVER && untold(process) && !notes_of(process)->heard
               ? unless_too_late(server_due(process))
               : NOT_DUE;
}

static millis stop_an_idle_workload(struct fake_process *process)
{
    return facts.all_may_be_told != NEVER && notes_of(process)->part != SIDECAR &&
                   workload_is_idle()
               ? unless_too_late(facts.all_may_be_told)
               : NOT_DUE;
}

static millis tell_for_restart(struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    return its->asked && untold(process) && drawn.programs[its->index].stopping.scope != NOBODY &&
                   !may_wait_its_turn(process)
               ? its->retired
               : NOT_DUE;
}

static millis tell_at_the_timeout(struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    if (its->timeout == NEVER || !untold(process) || stopping() ||
        (its->first_fork != NEVER && may_wait_its_turn(process)) ||
        (HAS(process, listens) && may_wait_its_turn(process)) || its->paused != NEVER)
        return NOT_DUE;
    return process->started + drawn.programs[its->index].timeout;
}

static millis finish_the_sequence(struct fake_process *process)
{
    const struct stopping *how = stopping_of(process);

    /* Under auto, a step is left out if the next falls due while the children are being paused. */
    if (process != leader_of(process) || !lives(process) || how->scope >= AUTO ||
        notes_of(process)->steps >= how->steps || facts.disturbed)
        return NOT_DUE;
    return unless_too_late(before(facts.deadline.latest, drawn.sweep));
}

static bool is_plain_work(struct fake_process *process)
{
    return lives(process) && is_early(process) && in_sight(process) && !notes_of(process)->raced &&
           standing_of(process) == WORK;
}

static bool group_may_wait(const struct fake_process *process)
{
    EACH_PRESENT (other)
        if (other->is.group == process->is.group && world_root(other) &&
            (world_root(other)->writer || other->starting))
            return true;
    return false;
}

static millis tell_the_scope(struct fake_process *process)
{
    const struct stopping *how = stopping_of(process);
    const struct fake_process *leader = leader_of(process);
    bool in_scope = false;

    if (facts.first_told == NEVER || !how || is_retiring(process) || !untold(process) ||
        !is_old(process) || !is_plain_work(process) || group_may_wait(process))
        return NOT_DUE;
    if (how->scope == CASCADE)
        in_scope = process->parent == world.lastcall && (!leader || leader->reaped);
    if (how->scope == GROUP)
        EACH_PRESENT (other)
            in_scope |= other->parent == world.lastcall && other->is.group == process->is.group &&
                        !other->is.dead && standing_of(other) == WORK;
    return in_scope ? unless_too_late(world.now) : NOT_DUE;
}

static millis sweep(struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    bool of_a_hook = its->part != MAIN && its->part != SERVICE;

    if (!drawn.sweeps || (fake.hides_handlers ? its->ever_told : its->told_since_exec) ||
        its->shaded || (process->founder && may_be_given_up(process->founder)) ||
        ((its->heard || process->told) &&
         (!stopping_of(process) || stopping_of(process)->scope == AUTO)) ||
        !stopping() || its->changed >= before(facts.deadline.earliest, drawn.sweep) ||
        (of_a_hook && a_hook_may_linger()) || !is_plain_work(process) ||
        (of_a_hook &&
         process->founder->ended + LOOKS >= before(facts.deadline.earliest, drawn.sweep)))
        return NOT_DUE;
    return unless_too_late(before(facts.deadline.latest, drawn.sweep));
}

/* What is born after it has been given up is beyond help, or waits for the post-stop hook. */
static millis kill_at_the_deadline(struct fake_process *process)
{
    if (world.now >= after(facts.deadline.earliest, drawn.reserve / 2) || !lives(process) ||
        (process != leader_of(process) &&
         (!is_plain_work(process) || facts.parts[POST_STOP].tries)))
        return NOT_DUE;
    return process == leader_of(process) ? before(facts.deadline.latest, LOOKS)
                                         : facts.deadline.latest;
}

static millis kill_at_the_timeout(struct fake_process *process)
{
    enum part part = notes_of(process)->part;
    const struct fake_process *hook = process->founder;

    if (part == MAIN || part >= SIDECAR || !lives(process) || hook->is.dead ||
        (process != hook &&
         (process->is.session != hook->is.pid || notes_of(process)->strayed || !in_sight(process) ||
          notes_of(process)->shaded || notes_of(process)->raced ||
          process->started >= notes_of(hook)->killed)))
        return NOT_DUE;
    return after(hook->started, drawn.hooks[part].timeout);
}

static millis say_whom_it_waits_for(struct fake_process *process)
{
    if (facts.said_waiting || facts.first_told == NEVER || !is_plain_work(process))
        return NOT_DUE;
    return unless_too_late(
        millis_max(millis_max(facts.first_told, facts.stirred), world.frozen_until) + 2 * SECOND);
}

static millis wake_the_told(struct fake_process *process)
{
    return process->is.state == 'T' && process->pending && notes_of(process)->told_while_stopped &&
                   !HAS(process, guarded) && !notes_of(process)->strayed &&
                   !notes_of(process)->raced && notes_of(process)->paused == NEVER &&
                   (in_sight(process) || process->founder == process)
               ? world.now
               : NOT_DUE;
}

static bool has_living_children(const struct fake_process *process)
{
    EACH_PRESENT (child)
        if (child->parent == process && !child->is.dead)
            return true;
    return false;
}

/* A launcher stays frozen for as long as what it launched lives. Nothing else does. */
static millis resume_the_paused(struct fake_process *process)
{
    const struct notes *its = notes_of(process);
    bool may_launch = is_called(process, "sh") || !is_settled(process) ||
                      network_server(process->traits.listens) != process;

    if (process->is.state != 'T' || its->paused == NEVER ||
        (may_launch && has_living_children(process)))
        return NOT_DUE;
    return its->is_launcher ? world.now : its->paused + LONGEST_PAUSE;
}

static const struct {
    millis (*due)(struct fake_process *process);
    millis slack;
    const char *failure;
} duties[] = {
    {tell_main_in_time, 0, "was not told two sweeps before the deadline"},
    {tell_main_promptly, LOOKS, "was not told, with no hook to wait for"},
    {tell_a_worker_promptly, LOOKS, "is a worker that nothing needs, and was not told"},
    {tell_a_quiet_server, LOOKS, "is a quiet server, and was not told"},
    {stop_an_idle_workload, 2 * LOOKS, "is part of an idle workload, and is still there"},
    {tell_for_restart, LOOKS, "was not told to stop for its restart"},
    {tell_at_the_timeout, LOOKS, "was not told at its timeout"},
    {finish_the_sequence, LOOKS, "has not had all of its stop_signal by the sweep"},
    {say_whom_it_waits_for, LOOKS, "is waited for in silence"},
    {tell_the_scope, LOOKS, "is in the scope, and was not told"},
    {sweep, 0, "was left out of the sweep"},
    {kill_at_the_deadline, LOOKS, "was not killed at the deadline"},
    {kill_at_the_timeout, LOOKS, "was not killed at the hook's timeout"},
    {wake_the_told, 100 + LOOKS, "was told, and left stopped"},
    {resume_the_paused, 50 + LOOKS, "was left paused"},
};

_Static_assert(sizeof duties / sizeof *duties <= MOST_DUTIES, "raise MOST_DUTIES");

/* Returns whether it is still within its slack. */
static bool keep_count(millis *overdue, millis due, millis until, millis slack)
{
    *overdue = due >= until ? 0 : *overdue + until - millis_max(due, world.now);
    return *overdue <= slack;
}

/* Only sidecars whose turn has not come are left, so nothing is being waited for. */
static bool all_is_done(void)
{
    if (!stopping() || fake.forks_fail.until ||
        (!drawn.has_main && world.now < facts.began.latest + drawn.delay))
        return false;
    EACH_PRESENT (process)
        if (world_root(process) &&
            (notes_of(process)->part != SIDECAR || !lives(process->founder) ||
             drawn.programs[notes_of(process)->index].stopping.scope >= AUTO ||
             notes_of(process->founder)->ever_told || standing_of(process) != HELPER))
            return false;
    return true;
}

/* Its rest starts at 100 ms and doubles, and counts from when all of its last life is gone. */
static millis restart(int index)
{
    const struct program_settings *program = &drawn.programs[index];
    const struct runs *runs = &facts.programs[index];

    if (stopping() || !runs->latest ||
        (!runs->restart_due &&
         (runs->unforked || program->on_exit != RESTARTS || is_task(program))))
        return NOT_DUE;
    EACH_PRESENT (process)
        if (process->founder == runs->latest ||
            (process->founder && notes_of(process)->part == notes_of(runs->latest)->part &&
             notes_of(process)->index == index &&
             (notes_of(process)->ever_told || notes_of(process)->killed != NEVER)))
            return NOT_DUE;
    return millis_max(runs->ended, world.frozen_until) + (50 << runs->failures);
}

void check_duties(const struct entry *entry)
{
    millis until = entry->number;

    PROMISE(until <= facts.final_limit.latest || (!facts.asleep && world.frozen_until > facts.woke),
            "lastcall sleeps past the final limit");
    PROMISE(stopping() || until <= drawn.max_runtime, "lastcall sleeps past max_runtime");
    if (!facts.asleep)
        return;
    if (!stopping() || a_hook_may_linger())
        facts.all_may_be_told = NEVER;
    else if (facts.all_may_be_told == NEVER)
        facts.all_may_be_told = millis_max(world.now, facts.began.latest + delay_length().latest);
    PROMISE(keep_count(&facts.overdue, all_is_done() ? world.now : NOT_DUE, until, 100),
            "lastcall waits for nothing");
    PROMISE(keep_count(&facts.silence, main_is_there() && !stopping() ? world.now : NOT_DUE, until,
                       after(drawn.watchdog, LOOKS)),
            "the watchdog sleeps");
    for (enum part part = PRE_START; part < SIDECAR; part++)
        PROMISE(keep_count(&facts.parts[part].overdue,
                           facts.parts[part].retries ? fake.forks_fail.until : NOT_DUE, until, 100),
                "%s was not tried again", part_names[part]);
    for (int i = 0; i < drawn.program_count; i++)
        PROMISE(keep_count(&facts.programs[i].overdue, restart(i), until, 2 * LOOKS),
                "program %d was neither restarted nor reported", i);
    EACH_PRESENT (process) {
        if (process->is.dead || process->doomed || !world_root(process))
            continue;
        for (size_t i = 0; i < sizeof duties / sizeof *duties; i++)
            PROMISE(keep_count(&notes_of(process)->overdue[i], duties[i].due(process), until,
                               duties[i].slack),
                    "%s (%d) %s", WHO(process), duties[i].failure);
    }
}
