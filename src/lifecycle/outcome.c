#include "lifecycle/stop.h"

#include "common/exit_status.h"
#include "lifecycle/children/children.h"
#include "system/process.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PROBLEMS = 40 };

static struct {
    char names[MOST_PROBLEMS][64], words[1000], verdict[1064];
} said;

const char *outcome_name(const struct run *run)
{
    if (run->looks.killed)
        return "killed";
    return main_has_run(run) ? "drained" : "not_started";
}

void outcome_note(struct run *run, const char *kind, const char *name, const char *format, ...)
{
    char text[sizeof *said.names];
    va_list arguments;

    snprintf(text, sizeof text, name ? "%s:%s" : "%s", kind, name);
    if (run->problems.count >= MOST_PROBLEMS - 1)
        snprintf(text, sizeof text, "more");
    for (int i = 0; i < run->problems.count; i++)
        if (strcmp(said.names[i], text) == 0)
            return;

    size_t used = run->problems.count ? strlen(said.words) : 0;

    if (used && used + sizeof "; " < sizeof said.words)
        used = (size_t)(stpcpy(said.words + used, "; ") - said.words);
    memcpy(said.names[run->problems.count++], text, sizeof text);
    va_start(arguments, format);
    vsnprintf(said.words + used, sizeof said.words - used, format, arguments);
    va_end(arguments);
}

static bool required_hook_failed(const struct run *run)
{
    for (const struct child *hook = run->hooks; hook < run->programs; hook++)
        if (hook->hook->required && hook->failures)
            return true;
    return false;
}

/* The first row that applies, as lastcall(8) lists them. */
static int exit_status(const struct run *run)
{
    const struct child *main = run->main;
    bool by_itself = run->stop.reason == REASON_MAIN_EXITED;
    bool succeeded = !main->lives || status_set_has(&run->config->success_codes, child_code(main));
    int code = run->problems.main_only_launched ? run->problems.first_failure
               : succeeded                      ? 0
                                                : child_code(main);

    if (main->start.state == START_FAILED)
        return main->start.failure.status;
    if (run->looks.killed && !by_itself)
        return STATUS_KILLED;
    if (by_itself && code != 0)
        return code;
    if (run->stop.status)
        return run->stop.status;
    if (required_hook_failed(run))
        return STATUS_OWN_STOP;
    if (main_has_run(run))
        return code;
    if (run->stop.reason == REASON_SERVICE_EXITED)
        return STATUS_OWN_STOP;
    return STATUS_SIGNAL_BASE + (run->stop.signal ? run->stop.signal : SIGTERM);
}

int outcome_report(struct run *run, bool output_is_whole)
{
    const char *names[MOST_PROBLEMS + 1] = {0};
    int status = exit_status(run);
    millis patience =
        millis_max(0, millis_min(LOG_PATIENCE, before(stop_exit_due(run), clock_now())));

    hooks_note_failures(run);
    if (!output_is_whole) {
        outcome_note(run, "output_dropped", NULL, "captured output was lost (see output in [log])");
        status = status ? status : STATUS_OWN_STOP;
    }
    if (!process_is_reaper())
        outcome_note(run, "unseen", NULL,
                     "with no subreaper, a process that left its group may not have finished (run "
                     "lastcall as PID 1)");
    for (int i = 0; i < run->problems.count; i++)
        names[i] = said.names[i];
    snprintf(said.verdict, sizeof said.verdict, "%s%s; exiting with %d",
             run->problems.count ? "not clean: " : "",
             run->problems.count ? said.words
             : main_has_run(run) ? "the workload has ended"
                                 : "the main process was never started",
             status);
    /* A main process that merely fails has had its say, and under tini's names that is all. */
    bool merely_failed = run->stop.reason == REASON_MAIN_EXITED && *names && !names[1] &&
                         strcmp(*names, "exit_failed:main") == 0;

    log_finish(run->problems.count && !merely_failed ? SEVERITY_WARNING : SEVERITY_INFO,
               FIELDS(TEXT("reason", run->stop.name), TEXT("outcome", outcome_name(run)),
                      NUMBER("exit_code", status), FLAG("clean", run->problems.count == 0),
                      TEXTS("problems", names),
                      NUMBER_IF(run->stop.margin != NEVER, "margin_ms",
                                run->looks.killed == KILLED_AT_DEADLINE ? 0 : run->stop.margin)),
               run->problems.verdict = said.verdict, patience);
    return status;
}
