/* What must hold when lastcall starts a child, gives up on starting one, or begins a stop. */
#include "oracle.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *variable(const struct entry *entry, const char *name)
{
    for (char *const *at = entry->environment; *at; at++)
        if (strncmp(*at, name, strlen(name)) == 0 && (*at)[strlen(name)] == '=')
            return *at + strlen(name) + 1;
    return "";
}

static bool is_ready(int index)
{
    const struct program_settings *program = &drawn.programs[index];
    const struct runs *runs = &facts.programs[index];

    if (program->once)
        return runs->succeeded;
    if (program->every != NEVER ||
        (program->on_exit == IS_IGNORED && runs->tries && (!lives(runs->latest) || facts.running)))
        return true;
    for (const struct fake_process *at = world.all; at < world.all + world.count; at++)
        if (at->founder == at && notes_of(at)->part >= SIDECAR && notes_of(at)->part != PROBE &&
            notes_of(at)->index == index && (!program->notifies || notes_of(at)->said_ready))
            return !program->probed || facts.probes[index].succeeded;
    return false;
}

static bool a_service_started(void)
{
    for (int i = drawn.sidecar_count; i < drawn.program_count; i++)
        if (facts.programs[i].latest)
            return true;
    return false;
}

static bool a_step_started(void)
{
    for (int i = drawn.sidecar_count; i < drawn.program_count; i++)
        if (drawn.programs[i].once && facts.programs[i].tries)
            return true;
    return false;
}

/* With no main command, every service has ended and none has succeeded. Steps do not count. */
bool all_services_failed(void)
{
    bool any = false;

    for (int i = drawn.sidecar_count; i < drawn.program_count; i++) {
        const struct runs *runs = &facts.programs[i];

        if (drawn.programs[i].once)
            continue;
        if (drawn.programs[i].on_exit != IS_IGNORED || lives(runs->latest) ||
            (!runs->unforked && runs->latest && runs->latest->reaped && !runs->latest->status))
            return false;
        any = true;
    }
    return any && !drawn.has_main;
}

static void check_all_ready(int count, const char *name)
{
    for (int i = 0; i < count; i++)
        PROMISE(is_ready(i), "%s was started before program %d was ready", name, i);
}

static void check_post_stop_variables(const struct entry *entry)
{
    const struct fake_process *main = the_main_process();
    const char *code = variable(entry, "LASTCALL_MAIN_EXIT_CODE");
    bool killed = strcmp(variable(entry, "LASTCALL_OUTCOME"), "killed") == 0;

    if (main && !HAS(main, missing))
        PROMISE(*code && (strtol(code, NULL, 10) == code_of(main) ||
                          (!main->reaped && strcmp(code, "137") == 0)),
                "the post-stop hook was told that the main process ended with '%s'", code);
    PROMISE(killed ? facts.maybe_killed || world.now >= facts.deadline.earliest
                   : !facts.work_killed,
            "the post-stop hook was told the wrong outcome");
}

static void check_post_stop(const struct entry *entry)
{
    bool given_up = world.now >= millis_min(after(facts.deadline.earliest, drawn.reserve / 2),
                                            facts.final_limit.earliest - 30);

    PROMISE(drawn.hooks[PRE_START].on ? facts.parts[PRE_START].succeeded
                                      : the_main_process() || facts.running || a_service_started(),
            "the post-stop hook ran with no claim to release");
    for (enum part part = PRE_START; part < SIDECAR; part++)
        PROMISE(!lives(facts.parts[part].latest), "the post-stop hook ran beside another");
    EACH_PRESENT (process)
        if (!process->is.dead && process != entry->process && is_early(process) &&
            (in_sight(process) || process->founder == process) && standing_of(process) == WORK)
            PROMISE(notes_of(process)->killed != NEVER ? given_up || notes_of(process)->part != MAIN
                                                       : notes_of(process)->raced || given_up,
                    "the post-stop hook ran beside %s (%d)", WHO(process));
    if (entry->process)
        check_post_stop_variables(entry);
}

static void check_pre_stop(void)
{
    PROMISE(main_is_there() || !drawn.has_main, "the pre-stop hook ran with no main process");
    PROMISE(!lives(facts.parts[CHECKPOINT].latest), "the pre-stop hook ran beside a checkpoint");
    PROMISE(facts.first_told == NEVER || !drawn.hooks[PRE_STOP].wait,
            "the pre-stop hook ran after the signal");
    PROMISE(world.now >= facts.began.earliest + delay_length().earliest || drawn.grace == NEVER,
            "the pre-stop hook ran during the delay");
}

static bool is_plain_service(int index)
{
    const struct program_settings *program = &drawn.programs[index];

    return index >= drawn.sidecar_count && !is_task(program) && !program->probed &&
           !program->notifies;
}

/* Plain services that follow each other are only forked in order. */
static void check_turn(enum part part, int index)
{
    int first = index;

    while (first > 0 && is_plain_service(first) && is_plain_service(first - 1))
        PROMISE(facts.programs[--first].tries, "a service was started out of its turn");
    check_all_ready(first, part_names[part]);
}

static void check_program(enum part part, int index)
{
    const struct program_settings *program = &drawn.programs[index];
    const struct runs *runs = &facts.programs[index];
    const struct fake_process *last = runs->latest;

    if (!runs->tries)
        check_turn(part, index);
    PROMISE(!stopping() || (runs->tries && !is_task(program)), "%s was started during the stop",
            part_names[part]);
    PROMISE(part == SIDECAR || facts.first_told == NEVER, "a service was started during the drain");
    PROMISE(!program->once || !runs->tries || runs->restart_due || runs->unforked ||
                (drawn.controlled && fake.forks_fail.until),
            "a step ran more than once");
    PROMISE(runs->restart_due || runs->failures - runs->excused <= program->restarts ||
                is_task(program) || world.now >= 10 * SECOND,
            "%s was restarted too often", part_names[part]);
    EACH_PRESENT (process)
        PROMISE(!last || process->founder != last || !lives(process) || !in_sight(process) ||
                    notes_of(process)->strayed || notes_of(process)->raced ||
                    notes_of(last)->kin_killed != NEVER ||
                    (part == SIDECAR && process->is.group != last->is.pid),
                "%s was started beside %s (%d), of its last life", part_names[part], WHO(process));
}

static void check_order(const struct entry *entry, enum part part, int index)
{
    const struct runs *runs = runs_of(part, index);
    const char *name = part_names[part];

    PROMISE(!lives(runs->latest), "%s overlaps itself", name);
    PROMISE(part > POST_STOP || !runs->latest, "%s ran twice", name);
    if (part == PRE_STOP || part == POST_STOP)
        PROMISE(stopping(), "%s ran with no stop", name);
    else if (part == SIDECAR || part == SERVICE)
        check_program(part, index);
    else if (part != HEARTBEAT)
        PROMISE(!stopping(), "%s was started during the stop", name);
    if (part == MAIN || part == PRE_START)
        check_all_ready(part == MAIN ? drawn.program_count : drawn.sidecar_count, name);
    if ((part == MAIN || part == SERVICE) && drawn.hooks[PRE_START].on)
        PROMISE(facts.parts[PRE_START].succeeded, "%s was started with no claim", name);
    if (part == CHECKPOINT)
        PROMISE(main_is_there() || (!drawn.has_main && facts.running),
                "a checkpoint ran with no workload");
    if (part == HEARTBEAT)
        PROMISE((facts.parts[MAIN].tries || facts.running || a_step_started()) &&
                    !facts.parts[POST_STOP].tries,
                "a heartbeat ran with no workload");
    if (part == PRE_STOP)
        check_pre_stop();
    if (part == POST_STOP)
        check_post_stop(entry);
}

/* A run counts as a failure until it is seen to have succeeded. */
void check_start(const struct entry *entry)
{
    int index;
    enum part part = part_named(entry->process ? entry->process->name : entry->text, &index);
    struct runs *runs = runs_of(part, index);

    check_order(entry, part, index);
    if (entry->process && (part == PRE_STOP || part == POST_STOP))
        PROMISE(strcmp(variable(entry, "LASTCALL_REASON"), facts.reason) == 0,
                "%s was told the wrong reason", part_names[part]);
    runs->latest = entry->process ? entry->process : runs->latest;
    if (part == SERVICE && is_task(&drawn.programs[index]) ? !runs->unforked
        : part >= SIDECAR                                  ? !runs->tries
                                                           : !runs->retries)
        runs->first_try = facts.woke;
    if (part == SERVICE && entry->process)
        notes_of(entry->process)->timeout = after(runs->first_try, drawn.programs[index].timeout);
    runs->unforked = !entry->process;
    runs->retries = !entry->process && entry->number == EAGAIN && part > MAIN && part < SIDECAR;
    runs->restart_due = false;
    facts.pinged = part == MAIN ? facts.woke : facts.pinged;
    runs->tries++;
    runs->failures++;
}

void check_no_time(enum part part)
{
    facts.parts[part].had_no_time = true;
    if (part == POST_STOP)
        PROMISE(world.now >=
                    facts.final_limit.earliest - (drawn.sidecar_count ? drawn.reserve / 2 : 30),
                "the post-stop hook was refused the time that there was");
    else
        PROMISE(part == PRE_STOP && (facts.disturbed || fake.hiccups || fake.forks_fail.until ||
                                     facts.parts[CHECKPOINT].latest),
                "%s was left no time", part_names[part]);
}

/* The pre-stop hook tries again within its time, which by default is half of what was left. */
void check_giving_up(void)
{
    millis first = facts.parts[PRE_STOP].first_try;
    millis timeout = drawn.hooks[PRE_STOP].timeout;
    millis limit =
        millis_min(before(facts.deadline.earliest, 2 * drawn.sweep),
                   first + (timeout == NEVER ? (facts.deadline.earliest - first) / 2 : timeout));

    PROMISE(world.now >= limit - 1 || !is_serving() || drawn.delay || !drawn.has_main,
            "the pre-stop hook was given up too soon");
}

static bool was_useful(const struct runs *runs)
{
    const struct fake_process *last = runs->latest;

    return !runs->unforked && last->reaped && !last->status &&
           last->ended - last->started >= SECOND;
}

void check_failure(int index)
{
    const struct program_settings *program = &drawn.programs[index];
    struct runs *runs = &facts.programs[index];
    bool gone = runs->tries && !lives(runs->latest);
    bool may_be_unready = program->probed || program->notifies || runs->unforked || gone ||
                          runs->tries > 1 || runs->latest->starting || facts.disturbed;

    runs->said_to_fail = true;
    if (program->once) {
        PROMISE(gone && (!runs->succeeded || world.now >= after(runs->first_try, program->timeout)),
                "the step %d has not failed", index);
        return;
    }
    PROMISE(program->every == NEVER &&
                ((gone && program->on_exit == RESTARTS && runs->failures > program->restarts &&
                  !was_useful(runs)) ||
                 (gone && program->on_exit == STOPS && (runs->unforked || runs->latest->status)) ||
                 all_services_failed() ||
                 (may_be_unready && world.now >= runs->first_try + program->ready_timeout)),
            "program %d has not failed", index);
}

static bool one_failed(int first, int end)
{
    while (first < end && !facts.programs[first].said_to_fail)
        first++;
    return first < end;
}

static bool a_service_finished(void)
{
    bool all = !drawn.has_main;

    for (int i = drawn.sidecar_count; i < drawn.program_count; i++) {
        const struct runs *runs = &facts.programs[i];

        if (drawn.programs[i].on_exit == STOPS && runs->succeeded)
            return true;
        all &= (drawn.programs[i].once || drawn.programs[i].on_exit == IS_IGNORED) &&
               !lives(runs->latest);
    }
    return all && !all_services_failed();
}

static bool has_failed(enum part part, int times)
{
    return facts.parts[part].failures >= times && !lives(facts.parts[part].latest);
}

void check_reason(void)
{
    const struct {
        const char *name;
        bool holds;
    } reasons[] = {
        {"signal", facts.received},
        {"main_exited", the_main_process() && !main_is_there()},
        {"start_failed", facts.parts[MAIN].tries},
        {"max_runtime", world.now >= drawn.max_runtime},
        {"memory", drawn.watches_memory && world.working_set},
        {"heartbeat_failed", has_failed(HEARTBEAT, drawn.hooks[HEARTBEAT].failures)},
        {"pre_start_failed", has_failed(PRE_START, 1)},
        {"sidecar_failed", one_failed(0, drawn.sidecar_count)},
        {"service_failed", one_failed(drawn.sidecar_count, drawn.program_count)},
        {"control", facts.asked_to_stop},
        /* A freeze may count as one tick, which is a tenth of the interval. */
        {"watchdog", drawn.watchdog != NEVER && main_is_there() &&
                         world.now + facts.freezes * (drawn.watchdog / 10 + 1) >=
                             facts.pinged + drawn.watchdog},
        {"service_exited", a_service_finished()},
    };
    bool holds = false;

    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
        holds |= reasons[i].holds && strcmp(reasons[i].name, facts.reason) == 0;
    PROMISE(holds, "there was no ground for the reason %s", facts.reason);
}
