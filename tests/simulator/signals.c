/* What must hold of each signal that lastcall sends, at the moment that it sends it. */
#include "oracle.h"

static int times_in(const struct stopping *stopping, int signal)
{
    int count = 0;

    for (int i = 0; i < stopping->steps; i++)
        count += stopping->signals[i] == signal;
    return count;
}

static bool may_be_under_auto(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    return drawn.main.scope == AUTO || ((its->part == SIDECAR || its->part == SERVICE) &&
                                        drawn.programs[its->index].stopping.scope == AUTO);
}

static void check_forward(const struct entry *entry)
{
    const struct fake_process *main = the_main_process();

    PROMISE(entry->process == main ||
                (drawn.forwards_to_group && main && entry->process->is.group == main->is.pid),
            "%s (%d) got a signal that was for the main process", WHO(entry->process));
    notes_of(entry->process)->heard |= notes_of(entry->process)->paused != NEVER;
    if (!facts.reading)
        facts.forwards_due -= entry->process == main;
    else if (entry->process == main && entry->number != SIGQUIT && !notes_of(main)->raced &&
             !main->is.dead)
        PROMISE(drawn.main.steps == 0 && facts.first_told != NEVER &&
                    !notes_of(main)->told[entry->number],
                "a repeated stop signal was passed on");
}

static bool is_late(const struct fake_process *process, enum told_by scope)
{
    for (const struct fake_process *at = world.all; at < world.all + world.count; at++)
        if ((at == process || (scope == GROUP && (at->is.group == process->is.group ||
                                                  at->is.pid == process->is.group))) &&
            (at->started <= after(facts.first_told, CLOSE) || HAS(at, hidden)))
            return false;
    return true;
}

static void check_scope(struct fake_process *process, enum told_by scope, pid_t target)
{
    const struct fake_process *leader = leader_of(process);
    bool beside_a_child = false;

    PROMISE(scope != NOBODY || !before_the_sweep(), "%s (%d) was told under scope = none",
            WHO(process));
    if (process == leader || scope == AUTO || !before_the_sweep())
        return;
    EACH_PRESENT (other)
        beside_a_child |= other->parent == world.lastcall &&
                          (other->is.group == process->is.group || notes_of(other)->raced);
    PROMISE(scope != MAIN_ONLY, "%s (%d) is outside scope = main", WHO(process));
    PROMISE(scope != CASCADE || !leader || leader->reaped, "%s (%d) was told too soon for cascade",
            WHO(process));
    if (!in_sight(process) || notes_of(process)->raced || notes_of(world_root(process))->raced)
        return;
    PROMISE(scope == CASCADE ? process->parent == world.lastcall && target > 0 : beside_a_child,
            "%s (%d) is outside the scope", WHO(process));
    PROMISE(!is_late(process, scope) || facts.disturbed,
            "%s (%d) was started after the signal, and not spared", WHO(process));
}

/* A filter with no handler, whose writer has ended, still has the last line in it. */
static void check_filter(const struct fake_process *process)
{
    const struct fake_process *writer = process->writer;

    PROMISE(!writer || notes_of(process)->ever_told || writer != leader_of(process) ||
                !writer->reaped || !lives(process) || process->is.caught || process->is.ignored ||
                process->starting || is_called(process, "sleep") || process->is.state == 'T' ||
                !in_sight(process) || !before_the_sweep() || notes_of(process)->raced ||
                facts.disturbed || world.now >= writer->ended + 400,
            "%s (%d) was told before it had passed on its last line", WHO(process));
}

/* Under auto a known program has signals of its own, and Fly's SIGINT may become SIGTERM. */
static bool is_its_signal(const struct fake_process *process, const struct stopping *stopping,
                          int signal)
{
    const struct notes *its = notes_of(process);
    bool own = its->part == SIDECAR && stopping != &drawn.main;
    int asked = reason_is("signal") && facts.received == SIGINT && !own ? SIGINT : SIGTERM;

    if (stopping->steps)
        return times_in(stopping, signal);
    if (stopping->scope != AUTO ||
        (scope_of(stopping) == NOBODY && !is_retiring(process) && its->part != SIDECAR))
        return signal == asked || (stopping->scope == AUTO && its->ever_told);
    if (!in_sight(process) || fake.hides_handlers || its->raced || process->starting ||
        its->ever_told || its->heard || process->told || !is_early(process) || !before_the_sweep())
        return true;
    /* A fork is taken for what its parent was, which may have lacked nginx's handler. */
    if (process->is.caught && is_known(process))
        return signal == (is_called(process, "nginx") ? SIGQUIT : SIGTERM) ||
               (process->is.forked && signal == SIGTERM);
    if (process->is.ignored || (drawn.platform == FLY && process->is.caught))
        return signal == SIGTERM;
    return signal == asked;
}

static void check_telling_work(const struct entry *entry)
{
    struct fake_process *process = entry->process;
    const struct stopping *how = stopping_of(process);
    const struct runs *hook = &facts.parts[PRE_STOP];
    bool hurried = world.now >= before(facts.deadline.earliest, 2 * drawn.sweep);

    if (is_retiring(process))
        return;
    PROMISE(stopping(), "%s (%d) was told with no stop", WHO(process));
    /* A group's number that is used again between two looks passes for the old group's. */
    PROMISE(!how || is_its_signal(process, how, (int)entry->number) || entry->target == -1 ||
                (world.pids_wrapped && !process->founder) ||
                (process->founder && may_be_given_up(process->founder) &&
                 is_its_signal(process, &drawn.main, (int)entry->number)),
            "%s (%d) got the wrong signal", WHO(process));
    PROMISE(!is_serving() || hurried ||
                world.now >= facts.began.earliest + delay_length().earliest || !facts.was_serving,
            "%s (%d) was told during the delay", WHO(process));
    if (drawn.hooks[PRE_STOP].on && drawn.hooks[PRE_STOP].wait) {
        PROMISE(hurried || !lives(hook->latest), "%s (%d) was told beside the hook", WHO(process));
        PROMISE(hook->tries || hook->had_no_time || !is_serving() || hurried ||
                    !facts.was_serving || (drawn.has_main && HAS(the_main_process(), missing)),
                "the pre-stop hook was skipped");
    }
    if (how)
        check_scope(process, scope_of(how), entry->target);
    check_filter(process);
    if (!notes_of(process)->is_launcher || notes_of(process)->paused == NEVER)
        check_whose_turn(process);
    facts.first_told = millis_min(facts.first_told, world.now);
}

static void check_sidecars_turn(const struct fake_process *process)
{
    if (notes_of(process->founder)->asked)
        return;
    PROMISE(stopping() && !lives(facts.parts[POST_STOP].latest) && !lives(the_main_process()),
            "%s (%d) was stopped before its time", WHO(process));
    for (int later = notes_of(process)->index + 1; later < drawn.program_count; later++)
        PROMISE(!lives(facts.programs[later].latest), "%s (%d) was stopped out of order",
                WHO(process));
}

static void check_telling_helper(const struct fake_process *process, int signal)
{
    const struct notes *its = notes_of(process);

    if (its->part != SIDECAR) {
        PROMISE(its->part == PRE_START && signal == SIGTERM && stopping(),
                "%s (%d) is no workload, and got its signal", WHO(process));
        return;
    }
    check_sidecars_turn(process);
    PROMISE(times_in(&drawn.programs[its->index].stopping, signal) ||
                drawn.programs[its->index].stopping.scope == AUTO,
            "%s (%d) got the wrong signal", WHO(process));
}

/* Its causes: a step of a sequence, a new program, and kill(-1), which cannot spare anyone. */
static void check_once(const struct entry *entry)
{
    const struct fake_process *process = entry->process;
    const struct notes *its = notes_of(process);
    int signal = (int)entry->number;
    int allowed = times_in(&drawn.main, signal);

    if (its->part == SERVICE && stopping_of(process))
        allowed = 0;
    if (its->part == SIDECAR || its->part == SERVICE)
        allowed += times_in(&drawn.programs[its->index].stopping, signal);
    if (is_called(process, "nginx") && may_be_under_auto(process))
        allowed += !allowed + (signal == SIGTERM);
    /* The SIGTERM that interrupts the hook is no step of the sequence. */
    if (its->part == PRE_START && drawn.main.steps > 1)
        allowed += signal == SIGTERM;
    /* A sidecar that was restarted may have left it to the workload. */
    if (its->part == SIDECAR && notes_of(process->founder)->asked)
        allowed++;
    PROMISE(its->told[signal] < (allowed ? allowed : 1) || entry->target == -1 || its->raced ||
                ((its->shaded || !in_sight(process)) && process->founder != process),
            "%s (%d) was told twice", WHO(process));
    PROMISE(!is_auto(process) || its->shaded || fake.hides_handlers ||
                its->heard_at < its->armed + CLOSE || is_called(process, "nginx") ||
                is_called(process, "postgres") || drawn.platform == HEROKU ||
                stopping_of(process)->steps > 1 || !HAS(process, once) || !its->heard ||
                its->ever_told || !process->told || process->is.caught & signal_bit(signal) ||
                !lives(process) || its->raced || !is_old(process) ||
                process == leader_of(process) || notes_of(process)->heard_at <= facts.first_told ||
                is_retiring(process),
            "%s (%d) was killed by a second signal, after its parent had told it", WHO(process));
}

static void check_pause(struct fake_process *process)
{
    struct notes *its = notes_of(process);

    PROMISE(may_be_under_auto(process), "%s (%d) was paused outside scope = auto", WHO(process));
    PROMISE(its->raced || process->is.state != 'T' || its->paused != NEVER,
            "%s (%d) had stopped itself, and was paused", WHO(process));
    its->paused = HAS(process, guarded) ? NEVER : millis_min(its->paused, world.now);
}

static void check_resume(const struct entry *entry)
{
    const struct fake_process *process = entry->process;
    struct notes *its = notes_of(process);

    PROMISE(process->is.state != 'T' || its->paused != NEVER || its->ever_told ||
                its->killed != NEVER || its->heard_at != NEVER || its->heard || its->raced ||
                entry->target < 0 || !in_sight(process),
            "%s (%d) had stopped itself, and was woken without being told", WHO(process));
    if (its->paused != NEVER && process->pending && its->ever_told)
        check_whose_turn(process);
    its->paused = NEVER;
}

static void check_killing_helper(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);
    const struct fake_process *founder = process->founder;

    if (!lives(founder) || world.now >= facts.final_limit.earliest - 30)
        return;
    if (its->part == SIDECAR)
        check_sidecars_turn(founder);
    else if (its->part == PROBE)
        PROMISE(stopping() || !lives(facts.programs[its->index].latest) ||
                    notes_of(facts.programs[its->index].latest)->asked || fake.forks_fail.until ||
                    world.now >=
                        notes_of(founder)->turn + drawn.programs[its->index].ready_timeout / 3,
                "a probe was killed before its limit");
    else if (!stopping() || (its->part == POST_STOP && facts.final_limit.earliest == NEVER))
        PROMISE(world.now >=
                    after(facts.parts[its->part].first_try, drawn.hooks[its->part].timeout),
                "%s (%d) was killed before its timeout", WHO(process));
}

static bool has_kill_step(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    return (its->part == SERVICE && times_in(&drawn.programs[its->index].stopping, SIGKILL)) ||
           (stopping() && (!stopping_of(process) || its->part != SERVICE) &&
            times_in(&drawn.main, SIGKILL));
}

/* What a service leaves has a grace of its own, and its end before the stop is no part of that. */
static void check_kill(const struct entry *entry, enum standing standing)
{
    struct fake_process *process = entry->process;
    struct notes *its = notes_of(process);
    bool at_the_end = world.now >= facts.final_limit.earliest - 15;
    millis deadline = facts.deadline.earliest;

    if (is_retiring(process))
        deadline = millis_min(deadline, after(millis_min(notes_of(process->founder)->retired,
                                                         notes_of(process->founder)->timeout),
                                              drawn.grace));
    if (standing == HELPER && its->killed == NEVER)
        check_killing_helper(process);
    if (standing == WORK && lives(process) && !its->raced) {
        PROMISE(world.now >= deadline || has_kill_step(process) ||
                    (entry->target == -1 && times_in(&drawn.main, SIGKILL)),
                "%s (%d) was killed before the deadline", WHO(process));
        facts.work_killed |= entry->kind == SIGNALLED && !at_the_end &&
                             (!is_retiring(process) ||
                              (world.now >= after(facts.deadline.latest, 50) && !facts.disturbed));
    }
    facts.work_lost |=
        stopping() && entry->kind == SIGNALLED && standing == WORK && lives(process) && !its->raced;
    if (its->part == SIDECAR || its->part == SERVICE) {
        facts.programs[its->index].maybe_cut_short = true;
        facts.programs[its->index].cut_short |=
            stopping() && process == process->founder && lives(process) && entry->kind == SIGNALLED;
    }
    if (process->founder)
        notes_of(process->founder)->kin_killed =
            millis_min(notes_of(process->founder)->kin_killed, world.now);
    facts.maybe_killed |= (standing != HELPER || its->shaded) && stopping();
    its->killed = millis_min(its->killed, world.now);
}

static bool idles(const struct fake_process *process)
{
    return is_called(process, "sleep") &&
           after(process->started, process->traits.life) > world.now + SECOND - 20;
}

/* It is surely the sweep that tells one that was there before, long after the first signal. */
static void note_sweep(const struct entry *entry, enum standing standing)
{
    const struct fake_process *process = entry->process;
    struct notes *its = notes_of(process);
    millis sweep = before(facts.deadline.earliest, drawn.sweep);
    signal_set handled = process->is.caught | process->is.ignored | process->is.blocked;

    if (!drawn.sweeps)
        return;
    its->maybe_swept |= (world.now >= sweep || is_retiring(process) || its->part == SIDECAR) &&
                        !(idles(process) && is_old(process) && in_sight(process) &&
                          !HAS(process, life) && !its->raced && !is_retiring(process));
    its->cut_off_by_sweep |=
        standing == WORK && entry->kind == SIGNALLED && lives(process) && is_early(process) &&
        !(handled & signal_bit((int)entry->number)) && !is_called(process, "sleep") &&
        !is_retiring(process) && its->first_fork == NEVER && !is_called(process, "sh") &&
        process->is.state != 'T' && !its->raced && !its->ever_told && !its->heard &&
        in_sight(process) && world.now >= before(facts.deadline.latest, drawn.sweep) &&
        world.now < facts.deadline.earliest && process->parent != world.lastcall &&
        facts.first_told < sweep - 200 && its->changed < sweep - 50 && entry->target > 0 &&
        !facts.disturbed && stopping_of(process) && stopping_of(process)->scope != AUTO;
}

static void note_what_it_is(const struct fake_process *process)
{
    struct notes *its = notes_of(process);

    if (its->ever_told || its->heard || !is_settled(process) || !before_the_sweep())
        return;
    its->is_launcher = is_plain_launcher(process);
    its->is_worker = is_plain_worker(process);
    its->is_server = network_server(process->traits.listens) == process;
    its->is_idler = is_called(process, "sleep") && !HAS(process, life);
}

void check_signal(const struct entry *entry)
{
    struct fake_process *process = entry->process;
    struct notes *its = notes_of(process);
    enum standing standing = standing_of(process);
    int signal = (int)entry->number;

    /* The manual's exception: with no /proc, PID 1 sweeps and kills with kill(-1). */
    if (entry->target == -1) {
        PROMISE(!in_sight(world.lastcall) && !before_the_sweep(), "kill(-1) was not called for");
        facts.swept_blindly = true;
        facts.maybe_killed |= signal == SIGKILL;
        if (standing == STRANGER)
            return;
    }
    PROMISE(standing != STRANGER, "the stranger %s (%d) was signalled", WHO(process));
    its->last_signal = lives(process) ? world.now : its->last_signal;
    if (signal != SIGHUP && signal != SIGUSR2 && signal != facts.reading)
        note_what_it_is(process);
    if (signal == SIGHUP || signal == SIGUSR2 || signal == facts.reading) {
        check_forward(entry);
    } else if (process->is.dead && (!its->raced || its->changed < facts.woke) &&
               (signal != SIGKILL || in_sight(process))) {
        its->killed = signal == SIGKILL ? millis_min(its->killed, world.now) : its->killed;
    } else if (signal == SIGKILL) {
        check_kill(entry, standing);
    } else if (signal == SIGCONT) {
        check_resume(entry);
    } else if (signal == SIGSTOP) {
        check_pause(process);
    } else if (its->killed == NEVER) {
        if (standing == WORK)
            check_telling_work(entry);
        if (standing == HELPER)
            check_telling_helper(process, signal);
        check_once(entry);
        note_sweep(entry, standing);
    } else {
        /* A SIGKILL to its group may have reached it unseen. */
        its->maybe_swept |= its->shaded;
    }
    if ((signal == SIGTERM || signal == SIGINT || signal == SIGQUIT) &&
        (signal != facts.reading || (process == the_main_process() && signal != SIGQUIT))) {
        its->told[signal]++;
        its->steps += !facts.reading;
        its->ever_told = its->told_since_exec = true;
        its->told_while_stopped = process->is.state == 'T' && !facts.reading;
    }
}
