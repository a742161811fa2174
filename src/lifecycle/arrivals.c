/* What each signal and each exit means. */
#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/parts.h"
#include "lifecycle/stop.h"
#include "relay/relay.h"
#include "system/inherited.h"
#include "system/process.h"

#include <signal.h>

static void forward(struct run *run, int signal)
{
    pid_t pid = run->main->pid;

    if (!pid)
        return;

    /* A group that it has joined may hold strangers. */
    bool to_group = run->config->forward_to == FORWARD_GROUP && process_group(pid) == pid;

    act_signal(run, to_group ? -pid : pid, signal, NULL,
               image_signal_may_stop(signal)
                   ? report_first_few(&run->logged.forwards, SEVERITY_INFO)
                   : SEVERITY_DEBUG);
    if (image_signal_may_stop(signal) || signal == SIGTERM) {
        run->suspect = signal;
        run->suspect_time = run->now;
    }
}

/* A second TERM would kill a worker whose handler fires only once. tini passes it on regardless. */
static bool should_pass_on(const struct run *run, int signal)
{
    if (!run->main->pid || run->main->drain.step == 0 || run->config->stop_signal.count > 0)
        return false;
    /* auto has chosen what each process is to hear, and none leaves that to the platform. */
    if (run->config->scope == SCOPE_AUTO || run->config->scope == SCOPE_NONE)
        return run->main->drain.scope == SCOPE_GROUP &&
               run->config->stop_on & ~run->main->drain.sent & signal_bit(signal);
    return run->config->as_tini || !(run->main->drain.sent & signal_bit(signal));
}

static void on_stop_signal(struct run *run, int signal)
{
    bool repeated = stop_requested(run);

    stop_request(run, REASON_SIGNAL, signal);
    if (!repeated) {
        run->stop.is_inherited =
            run->config->platform->int_is_habit || image_signal_is_inherited(signal);
        return;
    }
    /* With grace = off, no limit would end the wait for a reader of the captured output. */
    if (run->stop.final_limit == NEVER)
        relay_interrupt();

    bool pass_on = should_pass_on(run, signal);

    if (pass_on) {
        run->main->drain.sent |= signal_bit(signal);
        forward(run, signal);
    }
    log_event(report_first_few(&run->logged.repeats, SEVERITY_INFO), "signal_received",
              FIELDS(SIGNAL(signal)),
              "received %s during the stop; the deadline stands, and the signal is %s",
              signal_name(signal).text, pass_on ? "passed on" : "not passed on");
}

static bool announces_migration(const struct run *run, int signal)
{
    return (signal == SIGTSTP || signal == SIGCONT) && run->config->platform->migrates &&
           !terminal_present();
}

void arrival_of_signal(void *context, int signal)
{
    struct run *run = context;
    const struct config *config = run->config;

    run->now = clock_now();
    child_confirm(run, run->main); /* so that its start is logged before the signal */
    if (config->rewrite.renamed & signal_bit(signal))
        signal = config->rewrite.to[signal];
    if (!signal)
        return;
    if (config->hooks[HOOK_CHECKPOINT].command && signal == config->hooks[HOOK_CHECKPOINT].signal)
        run->hooks[HOOK_CHECKPOINT].task.wanted = "signal";
    else if (announces_migration(run, signal) && !(config->stop_on & signal_bit(signal)))
        log_event(SEVERITY_INFO, "maintenance", FIELDS(SIGNAL(signal)), "%s",
                  signal == SIGTSTP
                      ? "the platform is about to pause this task for a live migration"
                      : "the live migration is over");
    else if (config->stop_on & signal_bit(signal) || image_signal_stops(run, signal))
        on_stop_signal(run, signal);
    else
        forward(run, signal);
}

static void on_orphan_exit(struct run *run, pid_t pid, int status)
{
    enum severity severity = SEVERITY_DEBUG;

    if (run->config->warn_on_reap)
        severity = SEVERITY_WARNING;
    else if (stop_requested(run))
        severity = report_first_few(&run->logged.orphans, SEVERITY_INFO);
    report_exit(severity, "orphan", NULL, pid, status);
}

void arrival_of_exit(void *context, pid_t pid, int status)
{
    struct run *run = context;
    int64_t oom_kills = run->watch.oom_kills;

    run->now = clock_now();

    const struct child *child = child_reaped(run, pid, status);

    if (!child)
        on_orphan_exit(run, pid, status);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        watch_check_oom(run);
    drain_look_soon(run);
    /* A kill for lack of memory is a problem of its own. */
    if (oom_kills < 0 || run->watch.oom_kills == oom_kills)
        losses_note_exit(run, child, pid, status);
}
