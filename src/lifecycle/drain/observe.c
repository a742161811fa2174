/* Takes a snapshot: from /proc or, failing that, from the groups that lastcall made. */
#include "lifecycle/drain/drain.h"
#include "system/loop.h"
#include "system/process.h"

/* The room that is kept back for the children that /proc hides. */
enum { MOST_HIDDEN = 1024 };

/* A process that is known only by its number is taken to be older than any signal. */
static struct process unseen(pid_t pid)
{
    pid_t many = pid == EVERYONE ? 0 : -pid;

    return (struct process){pid,
                            process_self(),
                            pid > 0 ? process_group(pid) : many,
                            pid > 0 ? process_session(pid) : many,
                            .state = UNSEEN,
                            .born = -HOUR};
}

static bool add_seen(void *context, int pid)
{
    struct snapshot *snapshot = context;
    struct process process;

    if (pid == snapshot->self)
        return true;
    if (tree_read(pid, &process))
        snapshot_add(snapshot, process);
    else
        snapshot->blind = errno == EMFILE || errno == ENFILE || errno == ENOMEM;
    return !snapshot->blind && snapshot->count < MOST_PROCESSES - MOST_HIDDEN;
}

static bool add_if_missing(void *context, int pid)
{
    struct snapshot *snapshot = context;
    struct process process;

    if (!snapshot_find(snapshot, pid))
        snapshot_add(snapshot,
                     !snapshot->blind && tree_read(pid, &process) ? process : unseen(pid));
    return true;
}

/* /proc may hide a process, but lastcall knows its own children. Returns whether it found any. */
static bool add_children(const struct run *run, struct snapshot *snapshot, bool and_orphans)
{
    bool any = false;

    for (const struct child *child = run->main; child < run->end; child++)
        if (child->pid)
            add_if_missing(snapshot, child->pid);
    if (and_orphans)
        tree_each_child(add_if_missing, snapshot);
    EACH_MEMBER (member, snapshot) {
        /* A parent that was reaped during the scan has handed this process on. */
        if (member->is.parent > 0 && member->is.parent != snapshot->self &&
            !snapshot_find(snapshot, member->is.parent))
            tree_read(member->is.pid, &member->is);
        any |= member->is.parent == snapshot->self;
    }
    return any;
}

/* If no pid has been given out since the main process's, there is nothing else to search for. */
static bool main_is_alone(const struct run *run)
{
    return run->looks.main_came_alone && !run->looks.latest && run->main->pid &&
           tree_last_pid() == run->main->pid;
}

/* An empty scan proves nothing while there is a child to wait for. */
static bool read_tree(const struct run *run, struct snapshot *snapshot)
{
    if (loop_childless())
        return run->looks.remnant_count == 0 || tree_visible();
    if (main_is_alone(run))
        return add_children(run, snapshot, false);
    return tree_each_pid(add_seen, snapshot) && !snapshot->blind &&
           add_children(run, snapshot, true);
}

static void list_groups(const struct run *run, struct snapshot *snapshot)
{
    const struct child *post_stop = &run->hooks[HOOK_POST_STOP];
    bool only_workload = !loop_childless();

    snapshot->blind = true;
    snapshot->count = 0;
    add_children(run, snapshot, false);
    for (int i = 0; i < run->looks.remnant_count; i++) {
        struct process remnant = unseen(-run->looks.remnants[i]);

        /* This one is known to have come after the signal, and so is spared as a clean-up. */
        if (remnant.group == post_stop->session)
            remnant.born = post_stop->started;
        snapshot_add(snapshot, remnant);
    }
    /* Beside a hook or a sidecar there is no telling whether there is anyone else. */
    for (const struct child *child = run->main; child < run->end; child++)
        only_workload &= child->role->workload || !child_active(child);
    if (only_workload)
        snapshot_add(snapshot, unseen(EVERYONE));
}

/* A stranger shows by its ancestors, or by leading the group while it is no descendant. */
static void find_foreign_groups(struct snapshot *snapshot)
{
    EACH_MEMBER (member, snapshot)
        if (!member->root)
            member->group->foreign |=
                member->parent || member->is.parent <= 1 || member->is.pid == member->is.group;
    for (size_t i = 0; i < snapshot->group_count; i++) {
        struct group *group = &snapshot->groups[i];

        group->foreign |= group->id <= 1 || group->id == process_group(0) ||
                          (!snapshot_find(snapshot, group->id) && process_exists(group->id));
    }
}

static void note_reader(void *root, const struct descriptor *descriptor)
{
    ((struct member *)root)->history.reads_our_output |= descriptor->kind == READS_OUR_OUTPUT;
}

/* A script may start a tee for its output, and then replace itself with lastcall. */
static void find_our_readers(const struct run *run, struct snapshot *snapshot)
{
    for (size_t i = 0; run->looks.came_with_children && i < snapshot->descendant_count; i++) {
        const struct member *member = snapshot->descendants[i];

        if (member->history.first_look == snapshot->look && member->is.group == process_group(0))
            inspect_descriptors(
                &(struct listing){member->is.pid, false, note_reader, member->root, 1024});
    }
}

/* Once /proc has failed in a drain it is not tried again, as what was known of it is lost. */
struct snapshot *observe(const struct run *run)
{
    static struct member members[2][MOST_PROCESSES], *descendants[2][MOST_PROCESSES];
    static struct group groups[2][MOST_PROCESSES];
    static struct snapshot snapshots[2];
    struct snapshot none = {.members = members[0], .groups = groups[0]};
    const struct snapshot *previous = run->looks.latest ? run->looks.latest : &none;
    unsigned side = (previous->look + 1) % 2;
    struct snapshot *snapshot = &snapshots[side];
    pid_t pre_stop = run->hooks[HOOK_PRE_STOP].session;
    bool goes_on = false;

    for (const struct child *child = run->main; child < run->end; child++)
        goes_on |= child_draining(child) && child->drain.sequence &&
                   child->drain.first_look <= previous->look;
    *snapshot = (struct snapshot){previous->look + 1,
                                  clock_now(),
                                  process_self(),
                                  pre_stop ? pre_stop : -1,
                                  .need_count = goes_on ? previous->need_count : 0,
                                  .members = members[side],
                                  descendants[side],
                                  groups[side],
                                  goes_on ? previous->needs : NULL,
                                  run->looks.workers_told};
    snapshot->handlers_hidden = previous->handlers_hidden;
    if ((goes_on && previous->blind) || !read_tree(run, snapshot))
        list_groups(run, snapshot);
    snapshot_relate(snapshot, previous);
    find_our_readers(run, snapshot);
    snapshot_assign(snapshot, run->main, run->end);
    find_foreign_groups(snapshot);
    return snapshot;
}

void observe_prune(struct run *run)
{
    struct looks *looks = &run->looks;

    for (int i = looks->remnant_count - 1; i >= 0; i--)
        if (!process_exists(-looks->remnants[i]))
            looks->remnants[i] = looks->remnants[--looks->remnant_count];
}

void observe_remnant(struct run *run, pid_t group)
{
    if (run->looks.remnant_count < MOST_REMNANTS && process_exists(-group))
        run->looks.remnants[run->looks.remnant_count++] = group;
}
