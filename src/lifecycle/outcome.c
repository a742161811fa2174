#include "lifecycle/stop.h"

#include "common/exit_status.h"
#include "lifecycle/children/children.h"
#include "system/process.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

const char *outcome_name(const struct run *run)
{
    if (run->looks.killed)
        return "killed";
    return main_has_run(run) ? "drained" : "not_started";
}

void outcome_note(struct run *run, const char *kind, const char *name, const char *format, ...)
{
    struct problems *problems = &run->problems;
    char text[sizeof *problems->names];
    va_list arguments;

    snprintf(text, sizeof text, name ? "%s:%s" : "%s", kind, name);
    if (problems->count >= MOST_PROBLEMS - 1)
        snprintf(text, sizeof text, "more");
    for (int i = 0; i < problems->count; i++)
        if (strcmp(problems->names[i], text) == 0)
            return;

    size_t used = strlen(problems->words);

    if (used && used + sizeof "; " < sizeof problems->words)
        used = (size_t)(stpcpy(problems->words + used, "; ") - problems->words);
    memcpy(problems->names[problems->count++], text, sizeof text);
    va_start(arguments, format);
    vsnprintf(problems->words + used, sizeof problems->words - used, format, arguments);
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
    const struct problems *problems = &run->problems;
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
    for (int i = 0; i < problems->count; i++)
        names[i] = problems->names[i];
    snprintf(run->problems.verdict, sizeof problems->verdict, "%s%s; exiting with %d",
             problems->count ? "not clean: " : "",
             problems->count     ? problems->words
             : main_has_run(run) ? "the workload has ended"
                                 : "the main process was never started",
             status);
    /* A main process that merely fails has had its say, and under tini's names that is all. */
    bool merely_failed = run->stop.reason == REASON_MAIN_EXITED && *names && !names[1] &&
                         strcmp(*names, "exit_failed:main") == 0;

    log_finish(problems->count && !merely_failed ? SEVERITY_WARNING : SEVERITY_INFO,
               FIELDS(TEXT("reason", run->stop.name), TEXT("outcome", outcome_name(run)),
                      NUMBER("exit_code", status), FLAG("clean", problems->count == 0),
                      TEXTS("problems", names),
                      NUMBER_IF(run->stop.margin != NEVER, "margin_ms",
                                run->looks.killed == KILLED_AT_DEADLINE ? 0 : run->stop.margin)),
               problems->verdict, patience);
    return status;
}
