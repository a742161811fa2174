/* What a child is started with: its variables, its files and its signals. */
#include "control/control.h"
#include "lifecycle/children/children.h"
#include "lifecycle/stop.h"
#include "relay/relay.h"

#include <inttypes.h>
#include <signal.h>

enum { MOST_OWN_VARIABLES = 7 };

/* As lastcall(8) lists them. */
static void name_variables(const struct run *run, const struct child *child, struct phrase *own)
{
    *own++ = phrase_of("LASTCALL_INSTANCE=%s", log_instance());
    if (child->program && child->program->index >= 0)
        *own++ = phrase_of("LASTCALL_INDEX=%d", child->program->index);
    if (child->notifies)
        *own++ = phrase_of("NOTIFY_SOCKET=%s", notify_path(child->mailbox));
    if (child == run->main && run->config->watchdog != NEVER)
        *own++ = phrase_of("WATCHDOG_USEC=%" PRId64 "000", run->config->watchdog);
    if (!child->hook)
        return;
    *own++ = phrase_of("LASTCALL_HOOK=%s", child->name);
    if (run->main->pid)
        *own++ = phrase_of("LASTCALL_MAIN_PID=%d", run->main->pid);
    if (child->task.reason)
        *own++ = phrase_of("LASTCALL_REASON=%s", child->task.reason);
    if (child->limit != NEVER)
        *own++ = phrase_of("LASTCALL_TIME_LEFT_MS=%" PRId64, child->limit - run->now);
    if (child != &run->hooks[HOOK_POST_STOP])
        return;
    if (run->main->session && child_has_started(run->main))
        *own++ = phrase_of("LASTCALL_MAIN_EXIT_CODE=%d", child_code(run->main));
    *own = phrase_of("LASTCALL_OUTCOME=%s", outcome_name(run));
}

/* The signals that the workload must be able to act on, whatever lastcall inherited. */
static signal_set stop_signals(const struct config *config)
{
    signal_set signals = config->stop_on | signal_bit(SIGTERM);

    for (int i = 0; i < config->stop_signal.count; i++)
        signals |= signal_bit(config->stop_signal.steps[i].signal);
    return config->as_tini ? 0 : signals;
}

/* Whether the pre-start hook, or a program that runs once, has yet to succeed. It may be what
 * writes the env_file of [main]. */
static bool steps_remain(const struct run *run)
{
    const struct child *pre_start = &run->hooks[HOOK_PRE_START];

    for (const struct child *child = run->programs; child < run->probes; child++)
        if (child->program->once && !child->was_ready)
            return true;
    return pre_start->command && pre_start->result != RESULT_OK;
}

void child_start(struct run *run, struct child *child)
{
    struct phrase own[MOST_OWN_VARIABLES] = {0};
    char *variables[MOST_OWN_VARIABLES + 1] = {0};
    struct launch launch = {.command = child->command,
                            .argv = run->config->argv,
                            .variables = variables,
                            .setup = child->setup,
                            .shared = &run->config->setup,
                            .shared_may_be_missing = steps_remain(run),
                            .is_main = child == run->main,
                            .reset = stop_signals(run->config)};

    /* The lines that lead up to a child belong before whatever it prints. */
    log_flush(0);
    name_variables(run, child, own);
    for (int i = 0; i < MOST_OWN_VARIABLES && *own[i].text; i++)
        variables[i] = own[i].text;
    relay_open(child->name, launch.output);
    child->pid = child->session = spawn(&launch, &child->start);
    child->state = child->pid ? CHILD_STARTING : CHILD_EXITED;
    child->status = NOT_REAPED;
    child->started = run->now;
    child->lives++;
    child->said_ready = false;
    child->saying[0] = '\0';
    child->drain = (struct drain){0};
    wake_by(run, run->now);
}
