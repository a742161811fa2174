#include "drill/drill.h"

#include "common/exit_status.h"
#include "common/millis.h"
#include "config/values.h"
#include "drill/aim.h"
#include "drill/doubts.h"
#include "drill/fatal.h"
#include "drill/progress.h"
#include "drill/steps.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_KNOCK (5 * SECOND)

/* A server that is not the worker would answer through every stop. */
static void refuse_another_server(const struct options *options)
{
    millis limit = clock_now() + LONGEST_KNOCK;

    traffic_start(options);
    while (!traffic_tally().answered && !traffic_tally().early && clock_now() < limit)
        children_pause(clock_now() + 1);
    if (traffic_tally().answered)
        fatal("--http: the URL answers before the worker has started: stop that other server");
    traffic_abandon();
}

static void check_undisturbed_server(const struct worker *worker)
{
    if (worker->never_answered)
        fatal("--http: the URL gave no answer with a status below 500 %s\n%s",
              worker->ending == ENDED_BEFORE ? "before the worker ended" : "within --timeout",
              output_tail(&worker->output));
    if (worker->ending == ENDED_BEFORE)
        fatal("--http: the server ended by itself, with %d\n%s", worker->status,
              output_tail(&worker->output));
    if (worker->before_signal.lost)
        fatal("--http: with no stop under way, %s; try a lower --rate\n%s",
              tally_losses(&worker->before_signal), output_tail(&worker->output));
}

static void run_undisturbed(struct drill *drill)
{
    const struct options *options = drill->options;
    struct worker worker;
    struct output verdict;

    step_set_up(drill);

    millis took = step_run_whole(drill, &worker);

    if (options->http)
        check_undisturbed_server(&worker);
    if (took < 0)
        fatal("the undisturbed run did not end within %s: raise --timeout, or give --span for a "
              "worker that never ends by itself\n%s",
              duration_text(options->timeout).text, output_tail(&worker.output));

    int status = step_verify(drill, &verdict);

    if (status != 0)
        fatal("--verify %s after an undisturbed run, so it cannot judge a disturbed one\n"
              "--- the worker, which exited with %d:\n%s--- the verifier:\n%s",
              status < 0 ? "ran out of time" : "fails", worker.status, output_tail(&worker.output),
              output_tail(&verdict));
    drill->span = options->span == NEVER ? took : options->span;
    drill->usual_status = worker.status;
    drill->stop_signal = worker.stop_signal;
}

static bool verifier_sees_undone_work(struct drill *drill)
{
    struct output verdict;

    step_set_up(drill);
    if (!drill->options->setup)
        doubts_warn(drill,
                    "there is no --setup, so each trial starts on what the one before it left");
    if (step_verify(drill, &verdict) != 0)
        return true;
    doubts_warn(drill, "--verify passes before any work is done, so it may prove nothing");
    return false;
}

void drill_calibrate(struct drill *drill)
{
    const struct options *options = drill->options;

    progress_show("the undisturbed run");

    bool telling = options->verify && verifier_sees_undone_work(drill);

    if (options->http)
        refuse_another_server(options);
    run_undisturbed(drill);
    drill->unfinished_at = -1;
    if (telling && options->setup)
        aim_find_work(drill);
}

static const char *judge_stop(const struct trial *trial, const struct worker *worker)
{
    if (worker->never_answered)
        return "the server never answered";
    if (trial->missed && worker->options->http)
        return "the server ended before the signal";
    if (trial->signal != SIGTERM)
        return NULL;
    if (trial->killed_by_platform)
        return "it was still running at the end of the window, and needed the platform's SIGKILL";
    if (trial->evidence.killed)
        return "it was still running at lastcall's deadline, and needed lastcall's SIGKILL";
    /* lastcall's status says the same, where its log goes elsewhere. */
    if (!trial->missed && trial->status == STATUS_KILLED)
        return "it exited with 137 after TERM: it, or a part of it, got a SIGKILL";
    return trial->requests.lost ? tally_losses(&trial->requests) : NULL;
}

/* Has a second worker finish the work, and the verifier judge it. */
static void recover(struct drill *drill, struct trial *trial)
{
    struct worker second;
    struct output output;
    bool ended = step_run_whole(drill, &second) >= 0;
    int verdict = step_verify(drill, &output);

    trial->has_second = true;
    trial->second_status = second.status;
    trial->hit |= verdict > 0 && !trial->missed;
    if (!trial->failure)
        trial->failure = second.never_answered ? "the second server never answered"
                         : !ended              ? "the second worker ran out of time"
                         : verdict < 0         ? "the verifier ran out of time"
                         : verdict > 0         ? "the verifier failed"
                                               : NULL;
    if (trial->failure) {
        trial->second_tail = output_tail(&second.output);
        trial->verify_tail = output_tail(&output);
    }
}

static void run_trial(struct drill *drill, struct trial *trial)
{
    const struct options *options = drill->options;
    struct worker first;
    millis began = clock_now();

    step_set_up(drill);
    step_run(drill, &first, trial->moment, trial->signal,
             trial->signal == SIGTERM ? options->lag : 0);
    trial->missed = first.ending == ENDED_BEFORE;
    trial->killed_by_platform = first.ending == OUTLIVED_WINDOW;
    trial->stop_time = first.stop_time;
    trial->status = first.status;
    trial->evidence = first.output.evidence;
    trial->requests = first.requests;
    memcpy(trial->unprepared, first.unprepared, sizeof trial->unprepared);
    trial->hit = !trial->missed && !trial->evidence.not_started &&
                 (trial->moment <= drill->unfinished_at || trial->requests.exposed);
    trial->failure = judge_stop(trial, &first);
    if (options->verify)
        recover(drill, trial);
    trial->took = clock_now() - began;
    if (trial->failure) {
        trial->worker_tail = output_tail(&first.output);
        trial->repeat = options_repeat(options, trial->signal, trial->moment);
    }
}

void drill_run_trials(struct drill *drill)
{
    const struct options *options = drill->options;
    unsigned short random[3] = {0x330e, (unsigned short)options->seed,
                                (unsigned short)(options->seed >> 16)};

    drill->trial_count = options->runs * options->signal_count;
    drill->trials = needed(calloc((size_t)drill->trial_count, sizeof *drill->trials));
    for (int i = 0; i < drill->trial_count; i++) {
        struct trial *trial = &drill->trials[i];

        trial->signal = options->signals[i / options->runs];
        trial->moment = options->at == NEVER ? aim_moment(drill, i % options->runs, erand48(random))
                                             : options->at;
        progress_show("trial %d of %d: %s at %s; %d failed so far", i + 1, drill->trial_count,
                      signal_name(trial->signal).text, duration_text(trial->moment).text,
                      drill->failed);
        run_trial(drill, trial);
        drill->failed += trial->failure != NULL;
    }
    progress_clear();
    doubts_gather(drill);
}

bool drill_passed(const struct drill *drill)
{
    return !drill->failed && !(drill->options->strict && drill->warning_count);
}
