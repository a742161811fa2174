/* The times of each drain, and of the looks. */
#include "lifecycle/drain/drain.h"

#include "lifecycle/stop.h"
#include "system/process.h"

/* Adoption and the death of a grandchild raise no signal, so the drain looks for them. */
#define LOOK_INTERVAL ((millis)20)

enum scope drain_scope(const struct run *run, const struct child *child)
{
    if (child->drain.sequence)
        return child->drain.scope;
    return (enum scope)(child->program ? child->program->scope : run->config->scope);
}

/* A drain that is taken up again, for what has turned up since, goes on where it was. */
void drain_begin(struct run *run, struct child *child, enum scope scope,
                 const struct signal_sequence *sequence)
{
    /* Such a platform has told every process itself. */
    if (scope == SCOPE_AUTO && child->role->workload && run->stop.signal &&
        run->config->platform->signals_all)
        scope = SCOPE_NONE;
    if (!child->drain.sequence)
        child->drain = (struct drain){
            .scope = scope,
            .reach = scope == SCOPE_GROUP ? child->role->reach : REACH_ALL,
            .sequence = sequence,
            .first_look = run->looks.latest ? run->looks.latest->look + 1 : 1,
            .began = run->now,
        };
    child->state = CHILD_STOPPING;
    child->drain.sweep = SWEEP_TO_COME;
    child->drain.left = 1;
    run->looks.next = run->now;
}

void drain_kill(struct run *run, struct child *child, enum why why)
{
    if (!child->drain.sequence)
        child->drain.reach = child->role->reach;
    child->state = CHILD_KILLED;
    child->drain.kill_why = why;
    child->drain.killed_at = NEVER;
    child->drain.left = 1;
    run->looks.next = run->now;
}

/* Whatever else becomes of a process, it is not left stopped. */
void drain_count(struct run *run)
{
    struct snapshot *previous = run->looks.latest;
    struct snapshot *snapshot = run->looks.latest = observe(run);

    for (struct child *child = run->main; child < run->end; child++)
        child->drain.left = 0;
    EACH_MEMBER (member, snapshot)
        if (member->owner && (!child_draining(member->owner) || member_in_reach(member)))
            member->owner->drain.left++;
    for (size_t i = 0; previous && i < previous->count; i++) {
        struct member *old = &previous->members[i], *now = snapshot_find(snapshot, old->is.pid);

        now = now && now->history.first_look == old->history.first_look ? now : NULL;
        if (now && !now->is.dead && (snapshot->blind || !member_in_reach(now)))
            act_release(now);
        if (!now && snapshot->blind && process_exists(old->is.pid))
            act_release(old);
        else if (!now || (now->is.dead && now->parent))
            losses_note_gone(run, old, now);
    }
}

/* Counted from the SIGKILL, which is later than the deadline if lastcall was frozen or busy. */
bool drain_gives_up(struct run *run, struct child *child)
{
    millis last = child->role->workload ? stop_last_kill(run) : stop_exit_due(run);
    bool any = false;

    if (child->drain.killed_at == NEVER ||
        !reached(run, millis_min(child->drain.killed_at + run->config->reserve / 2, last)))
        return false;
    /* The latest look may be the very one that killed them. */
    drain_count(run);

    const struct member *itself = snapshot_find(run->looks.latest, child->pid);

    /* It is about to be reaped, and may have succeeded. */
    if (itself && itself->is.dead)
        return false;
    EACH_MEMBER (member, run->looks.latest)
        if (member->owner == child && member_in_reach(member) &&
            (member->history.killed || member->is.pid == EVERYONE))
            any = member->history.abandoned = true;
    if (!any)
        return true;

    struct phrase whose = child == run->main ? (struct phrase){"workload"} : report_title(child);

    log_event(
        SEVERITY_WARNING, "signal_failed", FIELDS(SIGNAL(SIGKILL), TEXT("error", "still alive")),
        "part of the %s has not died of SIGKILL, or may not be signalled; going on without it",
        whose.text);
    outcome_note(run, "abandoned", NULL, "part of the %s outlived its SIGKILL (see reserve)",
                 whose.text);
    return true;
}

static void take_next_signal(struct run *run, struct child *child)
{
    struct drain *drain = &child->drain;
    bool as_received = child->role->workload && run->config->stop_on & signal_bit(run->stop.signal);

    if (drain->sequence->count)
        drain->signal = drain->sequence->steps[drain->step].signal;
    else
        drain->signal = as_received ? run->stop.signal : SIGTERM;
    drain->step++;
    drain->sent |= signal_bit(drain->signal);
    drain->round = ++run->looks.rounds;
    drain->step_time = run->now;
    drain->sweep = SWEEP_TO_COME;
    run->looks.next = run->now;
}

static millis next_signal_time(const struct run *run, const struct child *child)
{
    const struct drain *drain = &child->drain;

    if (drain->step == 0)
        return run->now;
    if (drain->step >= drain->sequence->count)
        return NEVER;
    return timeline_signal_time(run->config, drain->sequence, drain->step, drain->step_time,
                                child->limit);
}

/* Past the deadline there is nothing to be gained by telling more. */
static millis sweep_time(const struct run *run, const struct child *child)
{
    if (child->drain.sweep != SWEEP_TO_COME || child->drain.reach != REACH_ALL ||
        run->config->sweep == NEVER || run->now >= child->limit)
        return NEVER;
    if (child->role->workload)
        return before(child->limit, run->config->sweep);
    return before(child->limit,
                  millis_min(run->config->sweep, (child->limit - child->drain.began) / 4));
}

static void advance(struct run *run, struct child *child)
{
    if (reached(run, next_signal_time(run, child)))
        take_next_signal(run, child);
    if (reached(run, sweep_time(run, child))) {
        child->drain.sweep = SWEEP_NOW;
        run->looks.next = run->now;
    }
    wake_by(run, next_signal_time(run, child));
}

/* Without /proc, PID 1 can finish its sweep only when kill(-1) would reach no hook or sidecar. */
static void record_look(struct run *run, struct child *child, millis end)
{
    const struct snapshot *snapshot = run->looks.latest;
    struct drain *drain = &child->drain;

    drain->sweep_look = drain->sweep == SWEEP_NOW ? snapshot->look : drain->sweep_look;
    if (drain->sweep == SWEEP_NOW &&
        (!snapshot->blind || snapshot->self != 1 || snapshot_find(snapshot, EVERYONE)))
        drain->sweep = SWEEP_DONE;
    if (child != run->main && (drain->left == 0 || drain->killed_at == NEVER))
        wake_by(run, run->now);
    if (child->state == CHILD_KILLED)
        drain->killed_at = millis_min(drain->killed_at, end);
}

static void fall_back_to_groups(struct run *run)
{
    for (struct child *child = run->main; child < run->end; child++) {
        if (child->state != CHILD_STOPPING || child->drain.scope != SCOPE_AUTO ||
            !child->drain.left)
            continue;
        child->drain.scope = SCOPE_GROUP;
        if (!run->logged.fallback)
            log_event(SEVERITY_WARNING, "config_warning", NULL,
                      "scope = auto acts as group here: /proc does not show the workload");
        run->logged.fallback = true;
    }
}

const struct snapshot *drain_preview(struct run *run)
{
    for (const struct child *child = run->main; run->looks.latest && child < run->end; child++)
        if (child->state == CHILD_STOPPING && child->drain.first_look <= run->looks.latest->look)
            return run->looks.latest;

    struct snapshot *snapshot = observe(run);

    EACH_MEMBER (member, snapshot)
        member->stopping = member->owner && member->owner->role->workload && !member->is.dead &&
                           member->is.pid > 0;
    examine(run, snapshot);
    turns_find(snapshot, process_session(0));
    return snapshot;
}

static void look(struct run *run)
{
    drain_count(run);

    struct snapshot *snapshot = run->looks.latest;
    bool any_stopping = false;

    if (snapshot->blind)
        fall_back_to_groups(run);
    EACH_STOPPING (member, snapshot)
        any_stopping = true;
    if (any_stopping) {
        examine(run, snapshot);
        quiet_look(run);
        turns_find(snapshot, process_session(0));
    }
    decide_all(snapshot);
    survivors_report(run);
    losses_look(run);

    bool acts = act(run);
    millis end = clock_now();

    for (struct child *child = run->main; child < run->end; child++)
        if (child_draining(child))
            record_look(run, child, end);
    /*
     * With thousands of processes a look takes time, and looks are spaced out to match. One that
     * took longer than its processes explain was held up, by a freeze or a CPU quota.
     */
    run->looks.took = millis_min(end - snapshot->now,
                                 (millis)(snapshot->count / 64 + snapshot->sockets.count / 256));
    run->looks.earliest = end + 4 * run->looks.took;
    run->looks.interval = acts ? 1 : millis_min(2 * run->looks.interval + 1, LOOK_INTERVAL);
    run->looks.next = millis_max(end + run->looks.interval, run->looks.earliest);
}

void drain_tend(struct run *run)
{
    bool any = false;

    observe_prune(run);
    for (struct child *child = run->main; child < run->end; child++) {
        if (child->state == CHILD_STOPPING)
            advance(run, child);
        any |= child_draining(child);
    }
    if (!any)
        return;
    /* A long look must not hold up the SIGKILL, which asks for a short one of its own. */
    if (run->phase == DRAIN && run->looks.took &&
        run->stop.deadline < run->now + 2 * run->looks.took)
        run->looks.next = millis_max(run->now, run->stop.deadline) + 1;
    if (run->now >= run->looks.next)
        look(run);
    wake_by(run, act_on_stack(run) ? run->now + 1 : run->looks.next);
}

void drain_look_soon(struct run *run)
{
    run->looks.next = millis_min(run->looks.next, run->looks.earliest);
}
