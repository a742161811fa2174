#include "drill/findings.h"

#include "config/values.h"
#include "drill/fatal.h"
#include "drill/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The figures other than the stages. */
enum { STOP_TIME = STAGE_COUNT, MARGIN };

static bool was_told(const struct trial *trial)
{
    return trial->signal == SIGTERM && !trial->missed;
}

/* -1 if the trial does not have it. */
static millis reading(const struct trial *trial, int which)
{
    if (!was_told(trial))
        return -1;
    if (which == STOP_TIME)
        return trial->stop_time;
    if (which == MARGIN)
        return trial->evidence.has_margin ? trial->evidence.margin : -1;
    return trial->evidence.measured[which] ? trial->evidence.stages[which] : -1;
}

static int ascending(const void *a, const void *b)
{
    return (*(const millis *)a > *(const millis *)b) - (*(const millis *)a < *(const millis *)b);
}

static struct figure figure_of(const struct drill *drill, int which)
{
    millis *values = needed(calloc((size_t)drill->trial_count, sizeof *values));
    struct figure figure = {0};

    for (int i = 0; i < drill->trial_count; i++)
        if (reading(&drill->trials[i], which) >= 0)
            values[figure.count++] = reading(&drill->trials[i], which);
    if (figure.count) {
        qsort(values, (size_t)figure.count, sizeof *values, ascending);
        figure.median = (values[(figure.count - 1) / 2] + values[figure.count / 2]) / 2;
        figure.worst = values[which == MARGIN ? 0 : figure.count - 1];
    }
    free(values);
    return figure;
}

static void hint(struct findings *findings, char *line)
{
    findings->hints[findings->hint_count++] = line;
}

static const char *survivor(const struct trial *trial, const char *handling)
{
    size_t index;
    json_t *each;

    json_array_foreach (trial->evidence.survivors, index, each)
        if (strcmp(evidence_text(each, "handling"), handling) == 0)
            return evidence_text(each, "name");
    return NULL;
}

/* Each clue returns whom it is about, or NULL. */
static const char *died_with_its_group(const struct trial *trial)
{
    if (!trial->failure || !trial->evidence.group_signalled)
        return NULL;
    return *trial->unprepared                  ? trial->unprepared
           : trial->evidence.orphan_died_early ? "a process"
                                               : NULL;
}

static const char *ignored_the_signal(const struct trial *trial)
{
    return survivor(trial, "ignored") ? survivor(trial, "ignored") : survivor(trial, "blocked");
}

static const char *drained_too_slowly(const struct trial *trial)
{
    return survivor(trial, "caught");
}

static const char *timed_out(const struct trial *trial)
{
    return trial->evidence.hook_timed_out ? "a hook" : NULL;
}

static const char *never_quiet(const struct trial *trial)
{
    return trial->evidence.quiet_missed ? "the server" : NULL;
}

static bool has_log(const struct trial *trial)
{
    return trial->evidence.logged || trial->evidence.text_log;
}

static const char *had_no_init(const struct trial *trial)
{
    return trial->killed_by_platform && !has_log(trial) ? "the worker" : NULL;
}

static const char *outlived_the_window(const struct trial *trial)
{
    return trial->killed_by_platform && has_log(trial) ? "lastcall" : NULL;
}

static const char *refused_in_the_lag(const struct trial *trial)
{
    return trial->requests.losses[LOSS_REFUSED] ? "the server" : NULL;
}

static const struct {
    const char *(*about)(const struct trial *trial);
    const char *advice;
} clues[] = {
    {died_with_its_group, "died of the TERM to its group while the main process was still "
                          "draining: try scope = auto, the default"},
    {ignored_the_signal,
     "ignored or blocked the stop signal: set stop_signal to one that it acts on"},
    {drained_too_slowly, "caught the stop signal but had not finished by the deadline: take "
                         "smaller steps, or raise the window, in lastcall too"},
    {timed_out, "of the stop timed out: raise its timeout, or for [post_stop] the reserve"},
    {never_quiet, "was told before its traffic had ended: set quiet to more than the longest gap "
                  "between requests; if it is set, raise the window"},
    {refused_in_the_lag, "stopped listening while requests still came: lastcall waits for them if "
                         "quiet is more than the longest gap between requests"},
    {had_no_init, "outlived the window, with no log from lastcall: a shell ENTRYPOINT swallows "
                  "TERM, so run it under lastcall; if it already is, set its window"},
    {outlived_the_window, "outlived the window: set window, or make grace and reserve fit in it"},
};

_Static_assert(sizeof clues / sizeof *clues + 2 <= MOST_HINTS,
               "room for each clue, the stop signal and the margin");

static void doubt_stop_signal(struct findings *findings, const struct drill *drill)
{
    bool failed = false;

    for (int i = 0; i < drill->trial_count; i++)
        failed |= was_told(&drill->trials[i]) && drill->trials[i].failure;
    if (failed && drill->stop_signal != SIGTERM)
        hint(findings,
             text_line("the container's stop signal is %s: if the worker expects TERM, put "
                       "STOPSIGNAL SIGTERM in the image, or run it under lastcall",
                       signal_name(drill->stop_signal).text));
}

static void follow_clues(struct findings *findings, const struct drill *drill)
{
    for (size_t clue = 0; clue < sizeof clues / sizeof *clues; clue++) {
        const char *whom = NULL;

        for (int i = 0; !whom && i < drill->trial_count; i++)
            whom = was_told(&drill->trials[i]) ? clues[clue].about(&drill->trials[i]) : NULL;
        if (whom)
            hint(findings, text_line("%s %s", whom, clues[clue].advice));
    }
}

void findings_draw(struct findings *findings, const struct drill *drill)
{
    millis window = drill->options->window;

    *findings = (struct findings){.stop_time = figure_of(drill, STOP_TIME),
                                  .margin = figure_of(drill, MARGIN)};
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        findings->stages[stage] = figure_of(drill, stage);
    doubt_stop_signal(findings, drill);
    follow_clues(findings, drill);

    millis margin = millis_min(window - findings->stop_time.worst,
                               findings->margin.count ? findings->margin.worst : NEVER);

    if (margin > 0 && margin < window / 5)
        hint(findings, text_line("the worst margin, %s, is under a fifth of the window: a slower "
                                 "day would use it up",
                                 duration_text(margin).text));
}
