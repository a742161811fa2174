/* Who is who, by the manual's words and the true family tree. */
#include "oracle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static struct notes notes[MOST_FAKES];

struct notes *notes_of(const struct fake_process *process)
{
    return &notes[process - world.all];
}

struct runs *runs_of(enum part part, int index)
{
    return part == SIDECAR || part == SERVICE ? &facts.programs[index]
           : part == PROBE                    ? &facts.probes[index]
                                              : &facts.parts[part];
}

enum part part_named(const char *name, int *index)
{
    enum part part = MAIN;

    while (part < NO_PART && strncmp(name, part_names[part], strlen(part_names[part])) != 0)
        part++;
    *index = part < NO_PART ? (int)strtol(name + strlen(part_names[part]), NULL, 10) : 0;
    return part;
}

int code_of(const struct fake_process *process)
{
    if (!process->is.dead && !process->doomed)
        return 128 + SIGKILL;
    return WIFSIGNALED(process->status) ? 128 + WTERMSIG(process->status)
                                        : WEXITSTATUS(process->status);
}

bool lives(const struct fake_process *process)
{
    return process && !process->is.dead && !process->doomed && notes_of(process)->killed == NEVER;
}

bool in_sight(const struct fake_process *process)
{
    if (fake.no_proc || (fake.proc_fails.until && fake.proc_fails.from <= world.now))
        return false;
    while (process && !HAS(process, hidden))
        process = process->parent;
    return !process;
}

bool is_early(const struct fake_process *process)
{
    enum part part = notes_of(process)->part;

    return part == MAIN || part == SERVICE || part == PRE_START || part == PRE_STOP ||
           part == CHECKPOINT;
}

bool is_retiring(const struct fake_process *process)
{
    const struct fake_process *founder = process->founder;

    return notes_of(process)->part == SERVICE &&
           (notes_of(founder)->asked || world.now >= notes_of(founder)->timeout ||
            (founder->is.dead && (!notes_of(founder)->ever_told || notes_of(founder)->raced)));
}

const struct stopping *stopping_of(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    if (its->part != SERVICE)
        return &drawn.main;
    return its->strayed || (!in_sight(process) && process != process->founder)
               ? NULL
               : &drawn.programs[its->index].stopping;
}

enum told_by scope_of(const struct stopping *stopping)
{
    return stopping->scope == AUTO && drawn.platform == HEROKU && reason_is("signal")
               ? NOBODY
               : stopping->scope;
}

bool is_auto(const struct fake_process *process)
{
    const struct stopping *how = stopping_of(process);

    return how && scope_of(how) == AUTO && in_sight(process) && notes_of(process)->part != SIDECAR;
}

bool is_old(const struct fake_process *process)
{
    return process->started + 25 < facts.began.earliest;
}

bool is_called(const struct fake_process *process, const char *name)
{
    return process && strcmp(process->is.name, name) == 0;
}

bool is_known(const struct fake_process *process)
{
    return is_called(process, "nginx") || is_called(process, "postgres");
}

bool before_the_sweep(void)
{
    return world.now < before(facts.deadline.earliest, drawn.sweeps ? drawn.sweep : 0);
}

struct fake_process *leader_of(const struct fake_process *process)
{
    return notes_of(process)->part == SERVICE ? process->founder : the_main_process();
}

bool is_serving(void)
{
    for (int i = drawn.sidecar_count; !drawn.has_main && i < drawn.program_count; i++)
        if (facts.running && lives(facts.programs[i].latest))
            return true;
    return main_is_there();
}

/* A hook's session goes with it only if it was killed; a sidecar's group always does. */
static bool goes_with(const struct fake_process *process, const struct fake_process *founder)
{
    const struct notes *its = notes_of(founder);

    if (process == founder)
        return true;
    if (its->part == SIDECAR)
        return process->is.group == founder->is.pid ||
               drawn.programs[its->index].stopping.scope != GROUP;
    return process->is.session == founder->is.pid &&
           (!founder->reaped || its->killed != NEVER || its->ever_told || its->raced);
}

bool may_be_given_up(const struct fake_process *founder)
{
    millis killed = notes_of(founder)->kin_killed;

    return killed != NEVER &&
           world.now >= millis_min(killed + drawn.reserve / 2, facts.final_limit.earliest - 15);
}

enum standing standing_of(struct fake_process *process)
{
    const struct fake_process *root = world_root(process);
    const struct fake_process *founder = process->founder;

    if (!root)
        return STRANGER;
    if (!founder || notes_of(process)->part == MAIN || notes_of(process)->part == SERVICE)
        return WORK;

    bool attached = !notes_of(process)->strayed;

    if (!attached && !goes_with(process, founder) && root->is.session != founder->is.pid)
        return WORK;
    if (process == founder || (attached && lives(founder)))
        return HELPER;
    if (attached && goes_with(process, founder) &&
        (notes_of(process)->killed != NEVER || (in_sight(process) && !may_be_given_up(founder))) &&
        (notes_of(founder)->part == SIDECAR ? process->is.group == founder->is.pid
                                            : !founder->reaped || founder->status == SIGKILL))
        return HELPER;
    EACH_PRESENT (other)
        if (other->founder == founder && goes_with(other, founder))
            return UNSURE;
    return WORK;
}
