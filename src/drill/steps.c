#include "drill/steps.h"

#include "common/millis.h"
#include "config/command.h"
#include "drill/fatal.h"

#include <signal.h>
#include <unistd.h>

/* Traffic that ends before the signal has this long to reach the server. */
#define LAST_ARRIVAL ((millis)20)

static int run_command(const struct drill *drill, const char *option, const char *command,
                       struct output *output)
{
    static struct words words;

    *output = (struct output){0};
    if (!command)
        return 0;

    const char *wrong = command_expand(command, environ, &words);

    if (wrong)
        fatal("%s: %s", option, wrong);

    int status = child_run(words.argv, drill->options->timeout, output);

    children_clear();
    return status;
}

void step_set_up(const struct drill *drill)
{
    struct output output;
    int status = run_command(drill, "--setup", drill->options->setup, &output);

    if (status != 0)
        fatal("--setup %s:\n%s", status < 0 ? "ran out of time (see --timeout)" : "failed",
              output_tail(&output));
}

int step_verify(const struct drill *drill, struct output *output)
{
    return run_command(drill, "--verify", drill->options->verify, output);
}

static bool await_first_answer(struct worker *worker)
{
    millis limit = clock_now() + worker->options->timeout;

    traffic_start(worker->options);
    while (!traffic_tally().answered)
        if (child_wait(worker->child, clock_now() + 1) || clock_now() >= limit)
            return false;
    return true;
}

/* Returns false if the worker had ended before the signal. */
static bool signal_amid_traffic(const struct drill *drill, struct worker *worker, int signal,
                                millis lag)
{
    if (drill->options->http && !lag) {
        traffic_end_at(clock_now());
        children_pause(clock_now() + LAST_ARRIVAL);
    }
    worker->before_signal = traffic_tally();
    traffic_expose();

    bool sent = drill->mode->send(worker, signal);

    traffic_end_at(clock_now() + lag);
    return sent;
}

/* Plays the platform. */
static enum ending stop(const struct drill *drill, struct worker *worker, int signal, millis lag)
{
    bool sent = signal_amid_traffic(drill, worker, signal, lag);
    millis began = clock_now();
    bool in_time =
        !sent || signal == SIGKILL || child_wait(worker->child, began + drill->options->window);

    worker->stop_time = clock_now() - began;
    if (!in_time)
        drill->mode->send(worker, SIGKILL);
    child_wait(worker->child, clock_now() + drill->options->timeout);
    return !sent ? ENDED_BEFORE : in_time ? STOPPED : OUTLIVED_WINDOW;
}

void step_run(struct drill *drill, struct worker *worker, millis duration, int signal, millis lag)
{
    *worker = (struct worker){.options = drill->options};
    drill->mode->start(worker);
    worker->never_answered = drill->options->http && !await_first_answer(worker);

    millis began = clock_now();
    bool ended = child_wait(worker->child, worker->never_answered ? began : began + duration);

    worker->run_time = clock_now() - began;
    worker->ending =
        ended ? ENDED_BEFORE : stop(drill, worker, worker->never_answered ? SIGKILL : signal, lag);
    drill->mode->finish(worker);
    worker->requests = traffic_finish();
    drill->logs.logged |= worker->output.evidence.logged;
    drill->logs.text_log |= worker->output.evidence.text_log;
    drill->logs.lost |= worker->output_lost;
}

millis step_run_whole(struct drill *drill, struct worker *worker)
{
    const struct options *options = drill->options;
    bool endless = options->span != NEVER;

    step_run(drill, worker, endless ? options->span : drill->span + options->timeout,
             endless ? SIGTERM : SIGKILL, 0);
    logs_add_unclean(&drill->logs, worker->output.evidence.unclean);
    evidence_free(&worker->output.evidence);
    return worker->ending == ENDED_BEFORE || endless ? worker->run_time : -1;
}
