/* Whether the end of a process has lost work, as far as lastcall can see. */
#include "lifecycle/drain/drain.h"

#include "lifecycle/stop.h"

/* A process that ends this soon after its signal has not stopped to finish anything. */
#define ABRUPTLY ((millis)150)

/* A signal that drops requests has done so by then. */
#define DROPPING_TAKES ((millis)700)

enum { MOST_FOLLOWED = 64 };

/* /proc may hide it. */
static const char *program_of(const struct member *member)
{
    return *member->is.name ? member->is.name : "unknown";
}

static const char *name_of(const struct member *member)
{
    return member->history.leads ? member->history.owner->name : program_of(member);
}

static void note_dropped(struct run *run, const struct member *server, const char *how)
{
    outcome_note(run, "requests_dropped", NULL, "%s (pid %d) %s with requests in flight (see %s)",
                 server->is.name, server->is.pid, how,
                 server->history.owner->drain.scope == SCOPE_AUTO ? "quiet and window" : "scope");
}

/* A script that is cut between two commands, or in a short sleep, has not succeeded. */
static bool speaks_for_main(const struct member *member)
{
    if (member->history.role == IDLER)
        return member->parent && member->history.nature.wakes >= member->is.born + HOUR;
    return member->history.role && member->history.role != LAUNCHER;
}

/* From the youngest back, so that in a large tree it is the workers that are followed. */
void losses_look(struct run *run)
{
    const struct snapshot *snapshot = run->looks.latest;

    for (size_t i = snapshot->descendant_count; i-- > 0;) {
        struct member *member = snapshot->descendants[i];
        struct history *history = &member->history;

        run->problems.main_had_workers |= member->owner == run->main &&
                                          member->is.session != snapshot->pre_stop &&
                                          speaks_for_main(member);
        history->helps_serve |=
            history->ends.serves && member->parent && member->parent->history.ends.serves;
        history->leads |= member->owner && member_leads(member);
        history->ran_another = member->first_child && member->verdict.why != WHY_SWEEP;
        if (member->verdict.why == WHY_DEADLINE && history->in_flight)
            note_dropped(run, member, "was killed");
        if (history->in_flight < history->at_risk)
            note_dropped(run, member, "was told to stop");
        if (snapshot->now > history->told_at + DROPPING_TAKES)
            history->at_risk = 0;
        /* A parent that is awake will reap it before lastcall has seen how it ended. */
        if (member->stopping && member->parent && !history->follower && !history->is_clean_up &&
            history->role != IDLER && history->role != LAUNCHER && stop_requested(run) &&
            member->parent->is.state != 'T' && run->looks.followed < MOST_FOLLOWED) {
            history->follower = inspect_follow(member->is.pid);
            run->looks.followed += history->follower > 0;
        }
    }
}

static void note_sequence_kill(struct run *run, struct member *member)
{
    struct child *owner = member->owner;

    member->history.killed = true;
    if (owner != run->main && !(owner->role->workload && owner->wish == WISH_DOWN)) {
        owner->drain.cut_short = true;
    } else if (!run->looks.killed) {
        run->looks.killed = KILLED_BY_SEQUENCE;
        outcome_note(run, "workload_killed", NULL, "the workload got the SIGKILL of stop_signal");
    }
}

/* A sleep that a clean-up has started is a part of that. */
static bool holds_work(const struct member *member)
{
    /* What a job's script was running is judged in its place. */
    if (member->history.role == JOB && !member->history.swept && member->history.ran_another)
        return false;
    if (member->history.role == IDLER)
        return member->history.is_clean_up && member->parent;
    return member->history.is_clean_up || member->history.role != LAUNCHER;
}

void losses_note_signal(struct run *run, struct member *member)
{
    struct history *history = &member->history;
    const struct child *hook = &run->hooks[HOOK_PRE_STOP], *owner = member->owner;
    const struct known_program *program = history->nature.program;
    int signal = history->signal;
    bool is_ungraceful = program && program->signal != signal && signal == SIGTERM;

    history->was_fed = member->flowing;
    history->may_hear_twice =
        member->parent && member_heeds(member->parent) && owner->drain.scope != SCOPE_AUTO;
    if (signal == SIGKILL)
        note_sequence_kill(run, member);
    if (!stop_requested(run))
        return;
    bool cuts_clients_off = program && program->idle_title && signal == program->follow_up &&
                            !member->clients_idle && !member->keeper && !member->is.forked;

    if (cuts_clients_off || (history->in_flight && signal == SIGKILL))
        note_dropped(run, member, "was told to stop");
    history->at_risk = is_ungraceful || member_has(member, DROPS) ? history->in_flight : 0;
    /* What turns up after the sweep is not spared either, and has even less time. */
    if (member->verdict.why == WHY_SWEEP ||
        (owner->drain.sweep == SWEEP_DONE && history->is_clean_up))
        history->swept =
            signal != SIGKILL && holds_work(member) && !(member->is.ignored & signal_bit(signal));
    else if (member->is.pid < EVERYONE && owner->drain.scope == SCOPE_CASCADE)
        outcome_note(
            run, "unseen", NULL,
            "without /proc, scope = cascade told a whole group, and could spare no clean-up");
    else if ((history->judged = hook->result == RESULT_OK && member->is.session == hook->session &&
                                !history->had_handler && member->is.state != UNSEEN &&
                                !run->looks.latest->handlers_hidden && history->role != IDLER))
        outcome_note(
            run, "hook_failed", hook->name,
            "the stop signal ended %s, which the %s hook did not wait for (see command in [%s])",
            member->is.name, hook->name, hook->name);
    else if (is_ungraceful && !member->history.ends.listens && !member->keeper &&
             owner->role->workload)
        outcome_note(run, "no_handler", name_of(member),
                     "%s (pid %d) finishes its work only on %s (see scope and stop_signal)",
                     member->is.name, member->is.pid, signal_name(program->signal).text);
}

static bool is_crash(int status)
{
    signal_set faults = signal_bit(SIGKILL) | signal_bit(SIGSEGV) | signal_bit(SIGBUS) |
                        signal_bit(SIGABRT) | signal_bit(SIGILL) | signal_bit(SIGFPE);

    return status != STATUS_UNKNOWN && WIFSIGNALED(status) && faults & signal_bit(WTERMSIG(status));
}

/* An end that lastcall did not bring about, and that no program chooses. */
static void note_crash(struct run *run, const struct child *owner, bool itself, int status)
{
    /* The stop signal has ended the reader of its output, and so cut its clean-up short. */
    bool lost_its_reader = itself && owner->drain.step > 0 && WTERMSIG(status) == SIGPIPE;

    if ((owner->role->workload || owner->role == &role_sidecar) &&
        owner->drain.kill_why == WHY_NONE && (is_crash(status) || lost_its_reader) &&
        !(owner->drain.sent & signal_bit(WTERMSIG(status))))
        outcome_note(run, owner->program ? report_event(owner, "failed").text : "workload_killed",
                     owner->program ? owner->name : NULL, "%sthe %s %s, not from lastcall",
                     itself ? "" : "a descendant of ", report_title(owner).text,
                     report_ending(status).text);
}

/* 128 plus a stop signal is how a JVM, or a script, says that it has handled one. */
static bool is_failure(const struct run *run, const struct child *owner, int code)
{
    signal_set stops = owner->drain.sent | signal_bit(SIGTERM) | signal_bit(run->stop.signal);

    return code && !status_set_has(&run->config->success_codes, code) &&
           !(code > 128 && code <= 128 + SIGNAL_MAX && stops & signal_bit(code - 128));
}

/* A program may raise the signal again after its handler. Some have one only for that. */
static bool died_unprepared(const struct run *run, const struct member *member, int signal)
{
    const struct history *history = &member->history;
    bool hollow =
        member_has(member, HOLLOW) || (signal != SIGTERM && member_has(member, INTERPRETER));

    if (history->signal == signal ? !history->had_handler : !member_catches(member, signal))
        return true;
    return history->may_hear_twice || run->looks.latest->handlers_hidden ||
           (hollow && (!history->round || run->now < history->told_at + ABRUPTLY));
}

static void note_failure(struct run *run, int code)
{
    run->problems.first_failure = run->problems.first_failure ? run->problems.first_failure : code;
}

/* Its users had gone. One that is no server and then fails may have had work of its own. */
static bool is_spent_provider(const struct member *member, int signal)
{
    const struct history *history = &member->history;

    return history->role == PROVIDER && !history->was_fed &&
           (history->ends.listens || !history->had_handler || (signal && signal != SIGPIPE));
}

/* A helper with no handler, a fork that ignores SIGTERM, or one of a server that was quiet. */
static bool is_expendable(const struct member *member)
{
    if (!(member->is.forked || member->history.helps_serve) || !member->history.was_kept)
        return !member_catches(member, SIGTERM);
    return member->is.ignored & signal_bit(SIGTERM) ||
           (member->history.ends.serves && !(member->parent && member->parent->history.in_flight));
}

/* How a keeper ends its forks and helpers is its own business, unless it resorts to SIGKILL. */
static void judge_work(struct run *run, const struct member *member, int status)
{
    const struct history *history = &member->history;
    int signal = status != STATUS_UNKNOWN && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    int code = signal ? 128 + signal : status == STATUS_UNKNOWN ? 0 : WEXITSTATUS(status);
    bool is_fresh = member->is.born > run->stop.began && run->now < member->is.born + SECOND;

    if (!holds_work(member) || history->is_clean_up ||
        status_set_has(&run->config->success_codes, code) || is_spent_provider(member, signal) ||
        (history->was_kept && member->is.forked && !history->by_lastcall && signal != SIGKILL))
        return;
    if (is_crash(status)) {
        if (!is_expendable(member))
            note_crash(run, history->owner, false, status);
        if (!is_expendable(member) || signal != SIGKILL)
            note_failure(run, code);
    } else if (signal && history->swept) {
        note_failure(run, code);
    } else if (signal && !member->history.ends.listens && !is_fresh &&
               died_unprepared(run, member, signal)) {
        outcome_note(run, "no_handler", name_of(member), "%s (pid %d) died of %s in its work (%s)",
                     member->is.name, member->is.pid, signal_name(signal).text,
                     history->had_handler && history->may_hear_twice ? "told twice: see scope"
                                                                     : "give it a handler");
        note_failure(run, code);
    } else if (!signal && (history->round || (!history->was_kept && !is_fresh)) &&
               is_failure(run, history->owner, code)) {
        outcome_note(run, "exit_failed", name_of(member),
                     "%s (pid %d) exited with %d (see success_codes)", program_of(member),
                     member->is.pid, code);
        note_failure(run, code);
    }
}

/* Where the kernel has not kept it, one that was told and had no handler has died of that. */
static int status_of(struct run *run, struct history *history, int status)
{
    if (history->follower > 0) {
        int followed = inspect_ending(history->follower);

        status = status == STATUS_UNKNOWN ? followed : status;
        run->looks.followed--;
    }
    history->follower = -1;
    return status == STATUS_UNKNOWN && history->by_lastcall && !history->had_handler &&
                   !run->looks.latest->handlers_hidden
               ? history->signal
               : status;
}

static void judge(struct run *run, struct member *member, int seen_status)
{
    struct history *history = &member->history;
    int status = status_of(run, history, seen_status);
    bool abrupt = history->round && run->now < history->told_at + ABRUPTLY;
    bool died = status != STATUS_UNKNOWN && WIFSIGNALED(status) &&
                died_unprepared(run, member, WTERMSIG(status));

    if (history->judged || !history->role || history->killed || !stop_requested(run))
        return;
    history->judged = true;
    if (history->swept && member->is.state == UNSEEN)
        outcome_note(run, "swept", NULL, "the sweep ended processes that it could not see");
    else if (history->swept)
        outcome_note(
            run, "swept", NULL,
            "the sweep ended %s (pid %d) shortly before the deadline (see window and grace)%s",
            member->is.name, member->is.pid, stop_grace_note(run->config).text);
    if (!history->owner->role->workload ||
        (member->is.state == UNSEEN && (status == STATUS_UNKNOWN || WIFSIGNALED(status))))
        return;
    if ((history->in_flight && died) || (history->slow && abrupt) || history->at_risk)
        note_dropped(run, member, "ended");
    run->problems.cut_between_jobs |=
        history->role == JOB && !history->round && !history->was_kept && !history->is_filter &&
        member->parent && !member_heeds(member->parent) && member->parent->history.role == LAUNCHER;
    judge_work(run, member, status);
}

void losses_note_gone(struct run *run, struct member *old, struct member *zombie)
{
    bool is_wanted = zombie && old->history.role && !old->history.judged;

    /* gVisor shows 0 for any zombie, but lastcall may yet reap it. */
    if (is_wanted && run->looks.latest->handlers_hidden)
        return;
    judge(run, old, is_wanted ? inspect_zombie(old->is.pid) : STATUS_UNKNOWN);
    if (zombie)
        zombie->history = old->history;
}

/* Its SIGKILL may have been its parent's last act, unless it was seen to outlive that parent. */
static void note_crash_of_orphan(struct run *run, const struct member *seen, int status)
{
    struct child *owner = seen && seen->history.owner ? seen->history.owner : run->main;
    bool killed = WTERMSIG(status) == SIGKILL;

    for (struct child *child = run->programs; !seen && child < run->probes; child++)
        if (child->state == CHILD_KILLED && child->drain.left > 0)
            owner = child;
    /* Only the status shows whether a sidecar's leftover was dying of the stop signal anyway. */
    if (killed && owner->drain.kill_why == WHY_LEFTOVER && (!seen || seen->history.killed))
        owner->drain.cut_short = true;
    if (!killed || (seen && seen->history.outlived_parent && !seen->history.killed))
        note_crash(run, owner, false, status);
}

/* A launcher's end on lastcall's own signal says nothing of the work. */
static void judge_main(struct run *run, const struct member *seen, int status)
{
    const struct child *main = run->main;
    int code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    bool by_itself = run->stop.reason == REASON_MAIN_EXITED;
    bool launched = seen && (seen->history.role == LAUNCHER ||
                             (seen->history.role == MANAGER && member_has(seen, SHELL)));
    bool kept_open = seen && seen->history.role == IDLER;
    /* One that runs on may pass on the end of a launcher below it. Python has that negated. */
    bool passed_on = launched && !by_itself && !member_has(seen, SHELL) &&
                     (code == 128 + SIGTERM || code == 256 - SIGTERM);
    /* Such as rake, which dies of the signal with the status 1 while its command runs on. */
    bool gave_way = launched && seen->history.by_lastcall && member_has(seen, RAISES) &&
                    seen->history.ran_another;

    if ((launched || kept_open) && (seen->history.by_lastcall || passed_on) &&
        main->drain.scope == SCOPE_AUTO && !is_crash(status) &&
        (!is_failure(run, main, code) || !member_has(seen, SHELL)))
        run->problems.main_only_launched =
            run->problems.first_failure ||
            (run->problems.main_had_workers && !run->problems.cut_between_jobs);
    else if (main->start.state != START_FAILED && !is_crash(status) && !gave_way &&
             !(launched && run->problems.first_failure) &&
             (by_itself ? code && !status_set_has(&run->config->success_codes, code)
                        : WIFEXITED(status) && is_failure(run, main, code)))
        outcome_note(run, "exit_failed", main->name, "the main process %s",
                     report_ending(status).text);
}

void losses_note_exit(struct run *run, const struct child *child, pid_t pid, int status)
{
    struct member *seen = run->looks.latest ? snapshot_find(run->looks.latest, pid) : NULL;

    if (!stop_requested(run))
        return;
    if (WIFSIGNALED(status) && child)
        note_crash(run, child, true, status);
    else if (WIFSIGNALED(status))
        note_crash_of_orphan(run, seen, status);
    if (seen)
        judge(run, seen, status);
    if (child && child == run->main)
        judge_main(run, seen, status);
}
