/* Who is sent the stop signal, and when. A scope is one pure function. */
#include "lifecycle/drain/drain.h"

#define LINGERING ((millis)100)

/* After the sweep nobody is spared, but it has told all who were there. */
static bool may_spare(const struct member *member)
{
    return member->owner->drain.sweep != SWEEP_DONE;
}

/* A filter, such as tee, that was left behind and may not have passed on all of its input yet. */
static bool is_flushing(const struct snapshot *snapshot, const struct member *member)
{
    return member_is_left_over(snapshot, member) && member->history.ends.piped_input &&
           snapshot->now < member->history.fed_until;
}

/* One with a handler and a living writer may well be a worker. */
static bool filters(const struct snapshot *snapshot, const struct member *root)
{
    return root->stopping && is_flushing(snapshot, root) &&
           !(root->flowing && member_catches(root, root->signal));
}

static struct verdict scope_cascade(const struct snapshot *snapshot, const struct member *member)
{
    if (member->owner->pid || !member_is_child(member) || member_starting(snapshot, member) ||
        (may_spare(member) && (member_is_late(member) || is_flushing(snapshot, member))))
        return NOTHING;
    return verdict_tell(member, WHY_ADOPTED);
}

/* A group that holds someone who must not have the signal is told one by one. */
static struct verdict scope_group(const struct snapshot *snapshot, const struct member *member)
{
    const struct drain *drain = &member->owner->drain;
    const struct group *group = member->group;
    enum why why = member_leads(member)      ? WHY_MAIN
                   : member_is_child(member) ? WHY_ADOPTED
                                             : WHY_GROUP;

    if (!group->has_child || group->round >= drain->round || group->has_starting ||
        (may_spare(member) && !group->has_old))
        return NOTHING;
    if (!group->foreign && !group->has_told && !group->has_filter)
        return (struct verdict){TELL_GROUP, why, drain->signal};
    if (filters(snapshot, member->root) ||
        (member_is_late(member) && (may_spare(member) || !member_is_child(member))))
        return NOTHING;
    return verdict_tell(member, why);
}

/* A KILL in stop_signal waits for no turn, and nor does an orphan that turns up after the sweep. */
static struct verdict scope_auto(const struct snapshot *snapshot, const struct member *member)
{
    struct verdict verdict = turn_of(snapshot, member);

    if (member->signal == SIGKILL && !member_told(member))
        return verdict_tell(member, WHY_ROLE);
    if (verdict.action == WAIT && !may_spare(member) && member_is_child(member) &&
        !member_told(member))
        return verdict_tell(member, WHY_SWEEP);
    return verdict;
}

/* Only auto has more to say of a process that has been told. */
static struct verdict by_scope(const struct snapshot *snapshot, const struct member *member)
{
    enum scope scope = member->owner->drain.scope;

    if (scope == SCOPE_AUTO)
        return scope_auto(snapshot, member);
    if (scope == SCOPE_NONE || member_told(member))
        return NOTHING;
    if (scope == SCOPE_GROUP)
        return scope_group(snapshot, member);
    if (member_leads(member))
        return verdict_tell(member, WHY_MAIN);
    return scope == SCOPE_CASCADE ? scope_cascade(snapshot, member) : NOTHING;
}

/*
 * A stopped process cannot act on the signal. One that lingers may be stopped if its state cannot
 * be seen, as when its first thread has ended.
 */
static bool needs_waking(const struct snapshot *snapshot, const struct member *member)
{
    const struct history *history = &member->history;

    if (!history->round || history->woken || history->stopped == PAUSED ||
        history->stopped == FROZEN)
        return false;
    return member->is.state == UNSEEN || member->is.state == 'Z'
               ? snapshot->now >= member->owner->drain.began + LINGERING
               : member->is.state == 'T';
}

static struct verdict decide(const struct snapshot *snapshot, const struct member *member)
{
    const struct drain *drain = &member->owner->drain;
    /* kill(-1) is all that reaches an unseen process. Only PID 1 may use it. */
    bool reaches_everyone =
        snapshot->self == 1 && snapshot->blind && snapshot_find(snapshot, EVERYONE);
    bool everyone = member->is.pid == EVERYONE, told = member_told(member);

    if (member->is.dead || (everyone && !reaches_everyone))
        return NOTHING;
    if (member->owner->state == CHILD_KILLED)
        return (struct verdict){KILL_IT, drain->kill_why, SIGKILL};
    if (everyone || (drain->sweep == SWEEP_NOW && reaches_everyone))
        return everyone && drain->sweep == SWEEP_NOW ? verdict_tell(member, WHY_SWEEP) : NOTHING;

    struct verdict verdict = by_scope(snapshot, member);

    if (verdict.action == TELL || verdict.action == TELL_GROUP || verdict.why == WHY_RELAYED)
        return verdict;
    /* A program that was started in place of one that was told has heard nothing. */
    if (drain->sweep == SWEEP_NOW && (!told || member->history.execed))
        return verdict_tell(member, WHY_SWEEP);
    /* The sweep missed a process that /proc hid, or that belonged to a hook then. */
    if (drain->sweep == SWEEP_DONE && member->is.pid > 0 && !told &&
        (member->is.state == UNSEEN || member->history.first_look <= drain->sweep_look))
        return verdict_tell(member, WHY_SWEEP);
    return verdict.action == WAIT && needs_waking(snapshot, member)
               ? (struct verdict){WAKE, WHY_STOPPED, SIGCONT}
               : verdict;
}

/* All are judged before any is signalled: whether one is spared can depend on another. */
void decide_all(struct snapshot *snapshot)
{
    EACH_STOPPING (member, snapshot) {
        member->group->has_child |= member_is_child(member);
        member->group->has_old |= !member_is_late(member);
        member->group->has_told |= member_told(member);
        member->group->has_starting |= member_starting(snapshot, member);
        member->group->has_filter |= filters(snapshot, member->root);
    }
    EACH_MEMBER (member, snapshot)
        if (member_in_reach(member))
            member->verdict = decide(snapshot, member);
}
