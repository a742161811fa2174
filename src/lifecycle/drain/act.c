#include "lifecycle/drain/drain.h"
#include "lifecycle/report.h"
#include "system/process.h"

#include <stdlib.h>

const char *const role_names[] = {NULL,       "worker", "launcher", "manager",
                                  "provider", "job",    "idler"};

static const struct {
    const char *name, *words;
} whys[] = {
    [WHY_MAIN] = {"main"},
    [WHY_ADOPTED] = {"adopted", "its parent is gone"},
    [WHY_GROUP] = {"group", "it is in a child's group"},
    [WHY_FOLLOW_UP] = {"follow_up", "its clients are idle"},
    [WHY_SWEEP] = {"sweep", "the deadline is near"},
    [WHY_STOPPED] = {"stopped", "it was stopped"},
    [WHY_DEADLINE] = {"deadline", "the grace is over"},
    [WHY_TIMEOUT] = {"timeout", "its time is up"},
    [WHY_LEFTOVER] = {"leftover", "its sidecar has exited"},
    [WHY_UNWANTED] = {"unwanted", "nothing waits for it"},
    [WHY_WATCH] = {"watch", "its parent may tell it"},
    [WHY_RELAYED] = {"relayed", "its parent has told it"},
    [WHY_NOT_RELAYED] = {"not_relayed", "its parent has not told it"},
};

/* What a stopped process is sent goes to whichever of its threads runs first. */
static int signal_member(const struct member *member, pid_t target, int signal)
{
    bool may_miss_it = member_has(member, ONE_HEARS) && member->is.threaded &&
                       member->history.stopped && clock_now() < member->owner->limit &&
                       !(member->is.blocked & signal_bit(member->signal));

    if (signal == SIGSTOP)
        return process_freeze(target);
    return may_miss_it && (signal != SIGCONT || member->signalled)
               ? process_signal_first_thread(target, signal)
               : process_signal(target, signal);
}

int act_signal(struct run *run, pid_t target, int signal, const struct member *member,
               enum severity severity)
{
    int error = member ? signal_member(member, target, signal) : process_signal(target, signal);
    enum why why = member ? member->verdict.why : WHY_NONE;
    const char *role = why == WHY_ROLE ? role_names[member->history.role] : NULL;
    const char *name = member && *member->is.name ? member->is.name : NULL;
    const char *event = member ? "signal_sent" : "signal_forwarded";
    const char *kind = target < 0 ? "process group" : role ? role : "process";
    const char *words = !member && severity != SEVERITY_DEBUG && !stop_requested(run)
                            ? "no stop began (see stop_on)"
                            : whys[why].words;

    severity = error && severity != SEVERITY_DEBUG ? SEVERITY_WARNING : severity;
    if (error == ESRCH)
        return error;
    if (stop_requested(run) && severity != SEVERITY_DEBUG)
        severity = report_first_few(&run->logged.signals, severity);

    struct phrase whom = phrase_of(target == EVERYONE ? "every process"
                                   : name             ? "%s %d (%s)"
                                                      : "%s %d",
                                   kind, abs(target), name);

    log_event(severity, error ? "signal_failed" : event,
              FIELDS(SIGNAL(signal),
                     NUMBER(target < -1 ? "pgid" : "pid", target < -1 ? -target : target),
                     TEXT("name", name), TEXT("why", role ? role : whys[why].name),
                     TEXT("error", error ? strerror(error) : NULL)),
              "%s %s to %s%s%s", error ? "could not send" : event + strlen("signal_"),
              signal_name(signal).text, whom.text, words ? ": " : "", words ? words : "");
    return error;
}

static void record_told(const struct run *run, struct member *member, int signal)
{
    struct history *history = &member->history;

    history->followed_up = member_told(member) && !history->execed;
    history->round = member->owner->drain.round;
    history->told_at = run->now;
    history->signal = signal;
    history->had_handler =
        member_catches(member, signal) || member->is.ignored & signal_bit(signal);
    history->execed = history->woken = false;
    member->owner->drain.sent |= member_leads(member) ? signal_bit(signal) : 0;
}

void act_release(struct member *member)
{
    if (member->history.stopped != PAUSED && member->history.stopped != FROZEN)
        return;
    process_signal(member->is.pid, SIGCONT);
    member->history.stopped = RESUMED;
}

/* At the sweep a frozen launcher gets its signal, but acts on it only when its turn has come. */
static void tell(struct run *run, struct member *member)
{
    struct snapshot *snapshot = run->looks.latest;
    struct group *group = member->group;
    unsigned round = member->owner->drain.round;
    pid_t target = member->verdict.action == TELL_GROUP ? -member->is.group : member->is.pid;
    int signal = member->verdict.signal;

    record_told(run, member, signal);
    if (target >= -1 || group->round != round) {
        if (target < -1)
            group->round = round, group->told_look = snapshot->look, group->told_at = snapshot->now;
        member->history.by_lastcall = !act_signal(run, target, signal, member, SEVERITY_INFO);
    } else {
        member->history.by_lastcall = process_signal(member->is.pid, 0) != EPERM;
    }
    if (member->history.by_lastcall)
        losses_note_signal(run, member);
    if (member->history.stopped == PAUSED || member->verdict.why != WHY_SWEEP)
        act_release(member);
    if (member->verdict.why == WHY_ROLE && member->parent && stop_requested(run) &&
        member->history.role != IDLER)
        run->looks.workers_told[member->is.pid % REMEMBERED_WORKERS] = member->history.nature.words;
    if (member->verdict.why == WHY_ROLE && member->history.role == LAUNCHER)
        snapshot->waking = member;
    if (target != EVERYONE)
        return;
    process_signal(EVERYONE, SIGCONT);
    EACH_MEMBER (other, snapshot)
        other->history.round = run->looks.rounds;
}

static void wake(struct run *run, struct member *member)
{
    bool group = member->group->round == member->history.round;

    member->history.woken = true;
    if (member->is.state == UNSEEN)
        process_signal(group ? -member->is.group : member->is.pid, SIGCONT);
    else
        act_signal(run, member->is.pid, SIGCONT, member, SEVERITY_INFO);
}

/* A keeper that signals one of its processes, or outlasts the pause, may tell others unseen. */
static void stop_or_resume(struct run *run, struct member *member)
{
    struct history *history = &member->history;
    struct verdict verdict = member->verdict;
    bool refused = act_signal(run, member->is.pid, verdict.signal, member, SEVERITY_DEBUG);

    if (history->stopped == PAUSED && member->keeper)
        member->keeper->history.may_have_told = true;
    if (verdict.why == WHY_RELAYED && verdict.action == RESUME)
        record_told(run, member, member->signal);
    history->released |= verdict.why == WHY_RELAYED && verdict.action == FREEZE;
    history->stopped = refused || verdict.action == RESUME ? RESUMED
                       : verdict.action == PAUSE           ? PAUSED
                                                           : FROZEN;
    history->stopped_at = run->now;
}

/* Only the first SIGKILL of each is logged. The end of a hook has a line of its own. */
static void kill_member(struct run *run, struct member *member)
{
    bool news = member->verdict.why == WHY_DEADLINE ||
                (member->verdict.why == WHY_TIMEOUT && member->owner->program &&
                 member->owner->role != &role_probe);

    if (member->history.killed)
        process_signal(member->is.pid, SIGKILL);
    else
        act_signal(run, member->is.pid, SIGKILL, member, news ? SEVERITY_INFO : SEVERITY_DEBUG);
    member->history.killed = true;
    member->owner->drain.cut_short |= member->verdict.why == WHY_TIMEOUT;
    /* A group dies all at once, so nothing in it can outrun the kill by forking. */
    if (!member->group->foreign && !member->group->killed)
        process_signal(-member->is.group, SIGKILL);
    member->group->killed = true;
}

/* Stops come first, then the children that lastcall started, so that none sees its own go first. */
bool act(struct run *run)
{
    static void (*const actions[])(struct run *, struct member *) = {
        [TELL] = tell,
        [TELL_GROUP] = tell,
        [FREEZE] = stop_or_resume,
        [PAUSE] = stop_or_resume,
        [RESUME] = stop_or_resume,
        [WAKE] = wake,
        [KILL_IT] = kill_member,
    };
    const struct snapshot *snapshot = run->looks.latest;
    bool acted = false;

    for (int turn = 0; turn < 3; turn++) {
        for (size_t i = 0; i < snapshot->descendant_count; i++) {
            struct member *member = snapshot->descendants[i];
            struct verdict verdict = member->verdict;

            if (verdict.action != WAIT && turn == (verdict.signal == SIGSTOP ? 0
                                                   : member_leads(member)    ? 1
                                                                             : 2)) {
                actions[verdict.action](run, member);
                acted = true;
            }
        }
    }
    return acted;
}

/* A stack of launchers is woken one by one. A look for each would take the square of its height. */
bool act_on_stack(struct run *run)
{
    struct snapshot *snapshot = run->looks.latest;
    struct member *kid = snapshot ? snapshot->waking : NULL, *parent = kid ? kid->parent : NULL;
    struct process now;

    if (!parent || parent->history.stopped != FROZEN || parent->first_child != kid ||
        kid->sibling || parent->owner->state != CHILD_STOPPING)
        return false;
    if (!tree_read(kid->is.pid, &now) || !now.dead)
        return true;
    snapshot->waking = NULL;
    kid->stopping = false;
    parent->verdict = turn_of(snapshot, parent);
    if (parent->verdict.action == TELL)
        tell(run, parent);
    return true;
}
