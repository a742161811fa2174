#include "lifecycle/drain/snapshot.h"

#include <stdlib.h>
#include <string.h>

/* A start time is rounded down to the kernel's tick, and compared with another clock. */
#define TICK ((millis)12)
#define SET_UP_TIME ((millis)500)

/* A member and a group both begin with their number. */
static int compare_ids(const void *a, const void *b)
{
    return *(const pid_t *)a - *(const pid_t *)b;
}

struct member *snapshot_find(const struct snapshot *snapshot, pid_t pid)
{
    return bsearch(&pid, snapshot->members, snapshot->count, sizeof(struct member), compare_ids);
}

static struct group *find_group(const struct snapshot *snapshot, pid_t id)
{
    return bsearch(&id, snapshot->groups, snapshot->group_count, sizeof(struct group), compare_ids);
}

/* Makes a place in the order of the numbers. As /proc lists them so, it is nearly always last. */
static void *insert(void *items, size_t *count, size_t size, pid_t id)
{
    char *end = (char *)items + (*count)++ * size, *at = end;

    while (at > (char *)items && compare_ids(at - size, &id) > 0)
        at -= size;
    memmove(at + size, at, (size_t)(end - at));
    return at;
}

void snapshot_add(struct snapshot *snapshot, struct process process)
{
    if (snapshot->count < MOST_PROCESSES)
        *(struct member *)insert(snapshot->members, &snapshot->count, sizeof(struct member),
                                 process.pid) = (struct member){process};
}

static void add_group(struct snapshot *snapshot, pid_t id, const struct group *old)
{
    struct group *group = insert(snapshot->groups, &snapshot->group_count, sizeof *group, id);

    *group = (struct group){id};
    if (old)
        *group = (struct group){id,           old->round,   old->told_look,
                                old->told_at, old->has_old, old->foreign ? NULL : old->owner};
}

/* Where the address is secret, a change of name is the only sign of an exec. */
static bool has_execed(const struct process *old, const struct process *now)
{
    return old->stack && now->stack ? old->stack != now->stack : strcmp(old->name, now->name) != 0;
}

static void inherit_history(struct member *member, const struct snapshot *snapshot,
                            const struct snapshot *previous)
{
    const struct member *old = snapshot_find(previous, member->is.pid);
    struct history *history = &member->history;
    const struct group *group = member->group;

    /* Its pid may have been another's. */
    if (old && member->is.tick &&
        (old->is.tick ? old->is.tick != member->is.tick : member->is.born > previous->now + TICK))
        old = NULL;
    *history = old ? old->history : (struct history){snapshot->look};
    history->killed |= old && old->group->killed && !old->group->foreign;
    if (old && !member->is.tick)
        member->is.born = old->is.born;
    if (old && old->is.state != UNSEEN && member->is.state != UNSEEN && !member->is.dead &&
        has_execed(&old->is, &member->is)) {
        history->execed = history->round != 0;
        history->nature.is_read = false;
    }
    /* A signal to its group reached it unseen, if it was there by then. */
    if ((!old || !old->owner) && group->round > history->round &&
        (member->is.born + TICK < group->told_at || history->first_look <= group->told_look))
        history->round = group->round;
}

void snapshot_relate(struct snapshot *snapshot, const struct snapshot *previous)
{
    EACH_MEMBER (member, snapshot)
        if (!find_group(snapshot, member->is.group))
            add_group(snapshot, member->is.group, find_group(previous, member->is.group));
    EACH_MEMBER (member, snapshot) {
        member->group = find_group(snapshot, member->is.group);
        inherit_history(member, snapshot, previous);
        if (member->is.parent == snapshot->self) {
            snapshot->descendants[snapshot->descendant_count++] = member->root = member;
            member->history.outlived_parent |= member->is.state == 'S';
        } else if ((member->parent = snapshot_find(snapshot, member->is.parent))) {
            member->sibling = member->parent->first_child;
            member->parent->first_child = member;
        }
    }
    for (size_t i = 0; i < snapshot->descendant_count; i++) {
        for (struct member *kid = snapshot->descendants[i]->first_child; kid; kid = kid->sibling) {
            kid->root = kid->parent->root;
            snapshot->descendants[snapshot->descendant_count++] = kid;
        }
    }
}

/*
 * What left its owner's session stays with it for as long as that is drained to the last. So does
 * what it has told, which another owner would tell again. A session's number may be used again.
 */
static struct child *owner_of(const struct snapshot *snapshot, const struct member *root,
                              struct child *children, const struct child *end)
{
    struct child *kept = root->history.owner ? root->history.owner : root->group->last_owner;

    for (struct child *child = children; child < end; child++)
        if (child->pid == root->is.pid)
            return child;
    if (kept && !(child_draining(kept) && kept->drain.reach == REACH_ALL))
        kept = NULL;
    for (struct child *child = children + 1; child < end; child++)
        if (child_active(child) && child->session && child->session == root->is.session &&
            !(kept && root->history.round) &&
            (child->pid || !snapshot_find(snapshot, child->session)))
            return child;
    return kept ? kept : children;
}

void snapshot_assign(struct snapshot *snapshot, struct child *children, const struct child *end)
{
    for (size_t i = 0; i < snapshot->descendant_count; i++) {
        struct member *member = snapshot->descendants[i];
        struct group *group = member->group;

        member->history.owner = member->parent ? member->parent->history.owner
                                               : owner_of(snapshot, member, children, end);
        if (member->root->history.reads_our_output)
            continue;
        group->foreign |= group->owner && group->owner != member->history.owner;
        group->owner = member->history.owner;
        if (member->history.abandoned || (member->is.dead && member->parent))
            continue;
        member->owner = member->history.owner;
        member->stopping =
            member->owner->state == CHILD_STOPPING && member_in_reach(member) && !member->is.dead;
    }
}

bool member_in_reach(const struct member *member)
{
    const struct child *owner = member->owner;

    if (!owner || !child_draining(owner))
        return false;
    return owner->drain.reach == REACH_ALL || member_leads(member) ||
           owner->session ==
               (owner->drain.reach == REACH_GROUP ? member->is.group : member->is.session);
}

bool member_is_late(const struct member *member)
{
    const struct drain *drain = &member->owner->drain;

    return drain->sequence && member->history.first_look > drain->first_look &&
           member->is.born + TICK >= drain->began;
}

bool member_is_left_over(const struct snapshot *snapshot, const struct member *member)
{
    return member_is_child(member) &&
           (!member->owner->pid ||
            (member->is.session == snapshot->pre_stop && member->owner->role->workload));
}

bool member_starting(const struct snapshot *snapshot, const struct member *member)
{
    return member_is_left_over(snapshot, member) && member->is.forked && member->is.state != 'S' &&
           member->is.state != 'T' && !member->is.exiting &&
           snapshot->now < millis_min(member->is.born, member->owner->drain.began) + SET_UP_TIME;
}
