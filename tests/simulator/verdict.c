/* Work that was lost within the grace: it is never called clean, and a good stop always is. */
#include "oracle.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* lastcall learns of the end of a grandchild only at its next look. */
static bool has_ended_in_the_stop(const struct fake_process *process)
{
    return (process->is.dead || process->doomed) &&
           (!process->reaped || process->ended + LOOKS >= facts.began.earliest || facts.disturbed);
}

static bool holds_no_work(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    return in_sight(process) && !its->raced && !its->execed_late &&
           (its->is_launcher || its->is_idler);
}

static bool died_of_a_stop_signal(const struct fake_process *process)
{
    return WIFSIGNALED(process->status) && process->status != SIGKILL && process->status != SIGSEGV;
}

static bool exited_with_an_error(const struct fake_process *process)
{
    int code = code_of(process);

    return WIFEXITED(process->status) && code && code != drawn.success_code && code != 143;
}

/* Before Linux 6.15 a parent that is awake takes the status with it. */
static bool end_was_seen(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    return its->is_worker && process->is.dead && in_sight(process) && !its->raced &&
           its->killed == NEVER && its->ever_told && !its->execed_late && !facts.disturbed &&
           its->retired + LOOKS < facts.deadline.earliest &&
           code_of(process) != drawn.success_code && (its->left_a_zombie || !fake.no_pidfd);
}

static bool must_be_unhandled(const struct fake_process *process)
{
    return end_was_seen(process) && died_of_a_stop_signal(process) && !HAS(process, term);
}

static bool may_be_unhandled(const struct fake_process *process)
{
    const struct notes *its = notes_of(process);

    /* SIGTERM cuts off what nginx is doing. */
    if (is_called(process, "nginx") && its->ever_told)
        return true;
    return has_ended_in_the_stop(process) && !holds_no_work(process) && !its->is_server &&
           (died_of_a_stop_signal(process) || (its->ever_told && !process->told) || its->raced);
}

static bool must_have_failed(const struct fake_process *process)
{
    return end_was_seen(process) && exited_with_an_error(process) && code_of(process) < 128;
}

static bool may_have_failed(const struct fake_process *process)
{
    if (process == the_main_process() && reason_is("main_exited"))
        return code_of(process) && code_of(process) != drawn.success_code;
    return has_ended_in_the_stop(process) && exited_with_an_error(process);
}

static bool strike(char *reported, const char *text)
{
    char *found = strstr(reported, text);

    if (found)
        memset(found, ',', strlen(text));
    return found;
}

/* A process goes by the name of its service, or by its own. */
static void check_named(char *reported, const char *kind,
                        bool (*must)(const struct fake_process *process),
                        bool (*may)(const struct fake_process *process))
{
    char text[64], as_reported[1024];

    snprintf(as_reported, sizeof as_reported, "%s", reported);
    EACH_EVER(process)
    {
        if (process->founder == process || (world_root(process) && *as_reported) || must(process)) {
            snprintf(text, sizeof text, "\"%s:%s\"", kind,
                     process->founder == process ? process->name : process->is.name);
            PROMISE(!must(process) || strstr(as_reported, text), "the loss %s is not reported",
                    text);
            if (may(process))
                strike(reported, text);
            snprintf(text, sizeof text, "\"%s:%s\"", kind, process->is.name);
            if (may(process) && notes_of(process)->killed != NEVER)
                strike(reported, text);
            snprintf(text, sizeof text, "\"%s:unknown\"", kind);
            if (may(process) && !in_sight(process))
                strike(reported, text);
        }
    }
    snprintf(text, sizeof text, "\"%s:", kind);
    PROMISE(!strstr(reported, text), "a false alarm: %s", strstr(reported, text));
}

static void check_requests(char *reported)
{
    bool must = false, may = false;

    EACH_EVER(server)
    {
        const struct notes *its = notes_of(server);

        must |= its->dropped_request && its->is_server && !fake.no_diag && in_sight(server) &&
                !its->raced && !facts.disturbed && !its->execed_late &&
                (its->killed <= its->retired ||
                 (its->ever_told && !HAS(server, term) && died_of_a_stop_signal(server)));
        /* A request that is answered after the last look cannot be told from one that is not. */
        may |= network_in_flight(server) ||
               (its->last_busy >= 0 &&
                (its->last_busy + LOOKS >= its->retired || its->last_busy + LOOKS >= its->killed ||
                 facts.disturbed || !in_sight(server) ||
                 (is_called(server, "nginx") && its->ever_told)));
    }

    bool found = strike(reported, "\"requests_dropped\"");

    PROMISE(found || !must, "the loss of requests is not reported");
    PROMISE(!found || may, "a false alarm: requests_dropped");
}

void check_losses(char *reported)
{
    check_named(reported, "no_handler", must_be_unhandled, may_be_unhandled);
    check_named(reported, "exit_failed", must_have_failed, may_have_failed);
    check_requests(reported);
}

static bool may_be_the_workers_result(int code)
{
    bool any_loss = false;

    EACH_EVER(process)
    {
        if (code && process != the_main_process() && world_root(process) &&
            has_ended_in_the_stop(process) && !holds_no_work(process) &&
            (code == code_of(process) ||
             (notes_of(process)->ever_told && !process->told && code > 128)))
            return true;
        any_loss |= must_be_unhandled(process) || must_have_failed(process);
    }
    return !code && !any_loss;
}

/* With no such process, a script was cut between two steps, and keeps its own status. */
static bool launched_anything(const struct fake_process *main)
{
    EACH_EVER(process)
    {
        const struct notes *its = notes_of(process);

        if (process->founder == main && process != main && its->ever_told &&
            (its->is_worker || its->is_server || its->is_idler))
            return true;
    }
    return false;
}

bool may_be_the_result(int code)
{
    const struct fake_process *main = the_main_process();

    if (!main)
        return code == 0;

    const struct notes *its = notes_of(main);
    int own = main->reaped ? code_of(main) : 128 + SIGKILL;
    bool may_have_launched = drawn.main.scope == AUTO && (its->ever_told || own == 128 + SIGTERM) &&
                             (its->first_fork != NEVER || is_called(main, "sh") ||
                              is_called(main, "sleep") || is_called(main, "cron"));
    bool only_launched = holds_no_work(main) && its->is_launcher && main->reaped &&
                         died_of_a_stop_signal(main) && !its->heard && its->ever_told &&
                         launched_anything(main);

    return (may_have_launched && may_be_the_workers_result(code)) ||
           (!only_launched && code == (own == drawn.success_code ? 0 : own));
}
