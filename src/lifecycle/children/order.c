/* Which children there are, and the order in which programs come up and sidecars go down. */
#include "lifecycle/children/children.h"

static struct child *add(struct run *run, const struct role *role, const char *name,
                         const char *command, const struct setup *setup)
{
    *run->end = (struct child){.role = role,
                               .name = name,
                               .command = command,
                               .setup = setup,
                               .status = NOT_REAPED,
                               .limit = NEVER,
                               .next = NEVER,
                               .unready_since = NEVER,
                               .task = {.every = NEVER, .appointment = NEVER, .retry = NEVER}};
    return run->end++;
}

void children_create(struct run *run)
{
    static struct child children[1 + HOOK_COUNT + 2 * PROGRAM_MAX];
    const struct config *config = run->config;
    const struct hook_config *hooks = config->hooks;
    const struct program_config *programs = config->programs;

    run->end = children;
    run->main = add(run, &role_main, "main", config->argv ? NULL : config->command, &config->setup);
    run->main->notifies = config->notify;
    run->hooks = run->end;
    for (int i = 0; i < HOOK_COUNT; i++)
        add(run, &role_hook, section_names[SECTION_HOOKS + i], hooks[i].command, &hooks[i].setup)
            ->hook = &hooks[i];
    run->programs = run->end;
    for (int i = 0; i < config->program_count; i++) {
        struct child *child = add(run, programs[i].is_service ? &role_service : &role_sidecar,
                                  programs[i].name, programs[i].command, &programs[i].setup);

        child->program = &programs[i];
        child->notifies = programs[i].notify;
        child->mailbox = i + 1;
        child->task.every = programs[i].every;
    }
    run->probes = run->end;
    for (int i = 0; i < config->program_count; i++)
        add(run, &role_probe, programs[i].name, programs[i].ready, &programs[i].setup)->program =
            &programs[i];
}

/* Such services are forked together: one need not wait for the exec of the one before. */
static bool is_ready_at_exec(const struct child *child)
{
    const struct program_config *program = child->program;

    return program->is_service && !child_is_task(child) && !program->ready &&
           !program->ready_port && !program->notify;
}

static void begin(struct run *run, struct child *child)
{
    if (!child_is_task(child)) {
        program_start(run, child);
    } else if (child->program->once) {
        child->next = run->now;
        /* A lease that the pre-start hook has claimed must last through a long migration. */
        if (child->role->workload)
            hooks_plan(run, HOOK_HEARTBEAT);
        task_tend(run, child);
    } else {
        task_plan(run, child);
        child->was_ready = true;
    }
}

static bool is_to_come_up(const struct run *run, const struct child *child)
{
    return !child->was_ready && child->role->workload == (run->phase == SERVICES_UP);
}

void programs_bring_up(struct run *run)
{
    bool all_ready = true;

    for (struct child *child = run->programs; child < run->probes; child++) {
        if (!is_to_come_up(run, child) || stop_requested(run))
            continue;
        if (!child->lives && (all_ready || is_ready_at_exec(child)))
            begin(run, child);
        all_ready &= child->was_ready;
        if (!all_ready && !is_ready_at_exec(child))
            return;
    }
}

bool programs_are_up(struct run *run)
{
    for (const struct child *child = run->programs; child < run->probes; child++)
        if (is_to_come_up(run, child))
            return false;
    return true;
}

void sidecars_bring_down(struct run *run)
{
    for (struct child *child = run->probes; child > run->programs;) {
        program_stop(run, --child, WISH_DOWN);
        if (child_active(child)) {
            wake_by(run, child->state == CHILD_STOPPING ? child->limit : NEVER);
            return;
        }
    }
}

/* A hook or a probe that is being killed counts too. */
bool sidecars_are_down(const struct run *run)
{
    for (const struct child *child = run->hooks; child < run->end; child++)
        if (!child->role->workload && child_active(child))
            return false;
    return true;
}
