/* `clean` and `problems`: all that went wrong is there, and nothing is there that did not. */
#include "oracle.h"

#include <stdio.h>
#include <string.h>

/* Where lastcall cannot know, or a race decides, a problem may be reported and need not be. */
struct ground {
    bool must, may;
};

static char reported[1024];

static void check(const char *kind, const char *name, int index, struct ground ground)
{
    char text[64];

    if (!ground.must && !*reported)
        return;
    if (index >= 0)
        snprintf(text, sizeof text, "\"%s:%s%d\"", kind, name, index);
    else
        snprintf(text, sizeof text, name ? "\"%s:%s\"" : "\"%s\"", kind, name);

    char *found = strstr(reported, text);

    PROMISE(found || !ground.must, "the problem %s is not reported", text);
    PROMISE(!found || ground.must || ground.may, "the problem %s did not happen", text);
    if (found)
        memset(found, ',', strlen(text));
}

static struct ground swept(void)
{
    struct ground ground = {false, facts.swept_blindly};

    for (const struct fake_process *at = world.all; at < world.all + world.count; at++) {
        const struct notes *its = notes_of(at);

        ground.must |= its->cut_off_by_sweep && (at->reaped || !fake.hides_handlers);
        ground.may |= its->maybe_swept && (at->is.dead || !in_sight(at));
    }
    return ground;
}

static struct ground abandoned(void)
{
    struct ground ground = {false, false};

    for (struct fake_process *at = world.all; at < world.all + world.count; at++) {
        const struct notes *its = notes_of(at);
        bool left = !at->reaped && world_root(at);

        ground.must |= left && !at->is.dead && !its->raced && !notes_of(world_root(at))->raced;
        ground.may |= left || (its->killed != NEVER &&
                               (at->ended > its->killed ||
                                its->killed >= facts.final_limit.earliest - 30 || !in_sight(at)));
    }
    ground.may |= !in_sight(world.lastcall) && facts.outlived;
    return ground;
}

static bool left_one_that_was_told(const struct fake_process *hook)
{
    for (const struct fake_process *at = world.all; at < world.all + world.count; at++)
        if (at != hook && at->is.session == hook->is.pid &&
            (notes_of(at)->ever_told || notes_of(at)->killed != NEVER))
            return true;
    return false;
}

/* Of a hook that runs again and again, it is the last run that counts. */
static struct ground hook_failed(enum part part)
{
    const struct runs *runs = &facts.parts[part];
    const struct fake_process *last = runs->latest;

    if (part == HEARTBEAT)
        return (struct ground){reason_is("heartbeat_failed"),
                               runs->tries && runs->failures >= drawn.hooks[part].failures};
    if (runs->unforked || runs->had_no_time)
        return (struct ground){true, true};
    return (struct ground){last && (!last->is.dead || last->status),
                           last && (notes_of(last)->killed != NEVER || !last->reaped ||
                                    (part == PRE_STOP && left_one_that_was_told(last)))};
}

/* Whose an orphan was, lastcall may not know. The main process's crash itself starts a stop. */
static struct ground crashed(enum part part, int index)
{
    struct ground ground = {false, false};

    for (const struct fake_process *at = world.all; at < world.all + world.count; at++) {
        const struct notes *its = notes_of(at);
        bool own = its->part == part && its->index == index;

        /* A failure of /proc makes lastcall forget whom it has killed. */
        ground.may |=
            part == MAIN && at->reaped && at->status == SIGKILL && !in_sight(at) && HAS(at, dying);
        if (!at->is.dead || at->ended < facts.began.earliest ||
            (at->status != SIGSEGV &&
             (at->status != SIGKILL ||
              its->killed <= its->retired - (HAS(at, dying) ? at->traits.dying : 0))))
            continue;
        ground.must |= own && at->founder == at && at->reaped && at->status == SIGSEGV &&
                       !its->raced && its->killed == NEVER &&
                       (part == MAIN || at->ended > facts.began.latest);
        ground.may |= own || (part == MAIN && (at->founder != at || its->killed != NEVER));
    }
    return ground;
}

static struct ground either(struct ground a, struct ground b)
{
    return (struct ground){a.must || b.must, a.may || b.may};
}

/* The exit of PID 1 kills it. */
static bool is_left(int index)
{
    EACH_PRESENT (process)
        if (process->founder && process->founder == facts.programs[index].latest)
            return true;
    return false;
}

static void check_programs(void)
{
    for (int i = 0; i < drawn.program_count; i++) {
        const struct runs *runs = &facts.programs[i];
        enum part part = i < drawn.sidecar_count ? SIDECAR : SERVICE;
        const char *name = part_names[part];

        if (part == SIDECAR)
            check("sidecar_killed", name, i,
                  (struct ground){runs->cut_short, runs->maybe_cut_short || is_left(i)});
        check(part == SIDECAR ? "sidecar_failed" : "service_failed", name, i,
              either(crashed(part, i),
                     (struct ground){runs->said_to_fail,
                                     part == SERVICE && (runs->maybe_cut_short || is_left(i))}));
    }
}

void check_problems(const char *line)
{
    const char *list = field(line, "problems");
    bool killed = has_value(line, "outcome", "killed");

    PROMISE(*list == '[', "the last line has no list of problems");
    snprintf(reported, sizeof reported, "%.*s", (int)strcspn(list + 1, "]"), list + 1);
    PROMISE(*field(line, "clean") == (*reported ? 'f' : 't'), "clean contradicts the problems");
    PROMISE(!*reported || !has_value(line, "severity", "INFO") ||
                (reason_is("main_exited") && strcmp(reported, "\"exit_failed:main\"") == 0),
            "a problem is logged as mere info");
    PROMISE(*reported || !facts.work_lost, "work was killed, and the stop is called clean");
    check("workload_killed", NULL, -1, either(crashed(MAIN, 0), (struct ground){killed}));
    check("swept", NULL, -1, swept());
    check("abandoned", NULL, -1, abandoned());
    check("oom_killed", NULL, -1, (struct ground){facts.oom_killed, world.oom_kills});
    check("start_failed", NULL, -1,
          (struct ground){facts.parts[MAIN].tries && !main_has_started()});
    check("unseen", NULL, -1, (struct ground){false, !in_sight(world.lastcall) || facts.outlived});
    for (enum part part = PRE_START; part < SIDECAR; part++)
        check("hook_failed", part_names[part], -1, hook_failed(part));
    check("service_failed", "main", -1, (struct ground){reason_is("watchdog")});
    check_programs();
    check_losses(reported);
    PROMISE(!reported[strspn(reported, ",")], "an unknown problem is reported: %s", reported);
}
