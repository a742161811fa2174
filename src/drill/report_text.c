#include "drill/report.h"

#include "config/values.h"
#include "drill/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WIDEST_STRIP = 50 };

static const char *red(FILE *out, const char *text, const char *coloured)
{
    return out == stdout && isatty(STDOUT_FILENO) && !getenv("NO_COLOR") ? coloured : text;
}

#define RED(out, text) red(out, text, "\033[1;31m" text "\033[m")

static const char *short_name(int signal)
{
    return signal == SIGTERM ? "TERM" : "KILL";
}

/* The status is -1 where the failure's first line has told it. */
static void print_tail(FILE *out, const char *whose, int status, const char *tail)
{
    fprintf(out, "  %s", whose);
    if (status >= 0)
        fprintf(out, ", which exited with %d", status);
    fprintf(out, ":%s\n", *tail ? "" : " (no output)");
    for (; *tail; tail += strcspn(tail, "\n") + 1)
        fprintf(out, "    | %.*s\n", (int)strcspn(tail, "\n"), tail);
}

/* Unless they are the failure that the first line has named. */
static void print_losses(const struct trial *trial, FILE *out)
{
    char *losses = tally_losses(&trial->requests);

    if (strcmp(losses, trial->failure) != 0)
        fprintf(out, "  %s\n", losses);
    free(losses);
}

static void print_account(const char *lead, const struct trial *trial, FILE *out)
{
    char *account = evidence_account(trial->evidence.last);

    fprintf(out, "%s %s\n", lead, account);
    free(account);
}

void report_unclean(const struct trial *trial, FILE *out)
{
    fprintf(out, "NOT CLEAN %s at %s", short_name(trial->signal),
            duration_text(trial->moment).text);
    if (trial->starting)
        fputs(", while it was starting and had no handler yet; that does not count\n", out);
    else
        print_account(", with", trial, out);
}

void report_failure(const struct trial *trial, FILE *out)
{
    size_t index;
    json_t *survivor;

    fprintf(out, "%s %s at %s: %s\n", RED(out, "FAILED"), short_name(trial->signal),
            duration_text(trial->moment).text, trial->failure);
    json_array_foreach (trial->evidence.survivors, index, survivor) {
        char *line = text_line("\"%s\", stop signal %s", evidence_text(survivor, "name"),
                               evidence_text(survivor, "handling"));

        fprintf(out, "  survivor: %s\n", line);
        free(line);
    }
    if (trial->signal == SIGTERM && trial->requests.lost)
        print_losses(trial, out);
    if (evidence_is_unclean(&trial->evidence))
        print_account("  not clean, with", trial, out);
    print_tail(out, "the worker", trial->status, trial->worker_tail);
    if (trial->has_second) {
        print_tail(out, "the second worker", trial->second_status, trial->second_tail);
        print_tail(out, "the verifier", -1, trial->verify_tail);
    }
    fprintf(out, "  to repeat: %s\n\n", trial->repeat);
}

/* From the least to the most telling. */
enum mark { MARK_MISSED, MARK_NO_HIT, MARK_PASSED, MARK_UNCLEAN, MARK_FAILED };

static enum mark mark_of(const struct trial *trial)
{
    if (trial->failure)
        return MARK_FAILED;
    if (evidence_is_unclean(&trial->evidence))
        return MARK_UNCLEAN;
    return trial->hit ? MARK_PASSED : trial->missed ? MARK_MISSED : MARK_NO_HIT;
}

/* A mark stands for one trial, or for several if there are many: then the worst of them shows. */
static void print_strip(FILE *out, const struct drill *drill, const struct trial *trials)
{
    const struct options *options = drill->options;
    int width = options->runs < WIDEST_STRIP ? options->runs : WIDEST_STRIP;
    int passed = 0;

    fprintf(out, "  %s  %s [", short_name(trials->signal),
            duration_text(options->at == NEVER ? 0 : options->at).text);
    for (int mark = 0; mark < width; mark++) {
        enum mark worst = MARK_MISSED;

        for (int i = mark * options->runs / width; i < (mark + 1) * options->runs / width; i++) {
            worst = mark_of(&trials[i]) > worst ? mark_of(&trials[i]) : worst;
            passed += !trials[i].failure;
        }
        fputs((const char *[]){"-", "o", ".", "!", RED(out, "X")}[worst], out);
    }
    fprintf(out, "] %s  %d of %d passed, %d hit work in flight\n",
            duration_text(options->at == NEVER ? drill->span : options->at).text, passed,
            options->runs, trials_that_hit(trials, options->runs));
}

static void print_figure(FILE *out, const char *name, struct figure figure, const char *remark,
                         const char *detail)
{
    if (figure.count)
        fprintf(out, *remark ? "  %-11s %-8s %-8s %s%s\n" : "  %-11s %-8s %s%s%s\n", name,
                duration_text(figure.median).text, duration_text(figure.worst).text, remark,
                detail);
}

static void print_figures(FILE *out, const struct drill *drill, const struct findings *findings)
{
    if (!findings->stop_time.count)
        return;
    fprintf(out, "\n  %-11s %-8s %s\n", "after TERM", "median", "worst");
    print_figure(out, "stop", findings->stop_time, "of a window of ",
                 duration_text(drill->options->window).text);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        char name[16];

        snprintf(name, sizeof name, "  %s", stage_names[stage]);
        print_figure(out, name, findings->stages[stage], "", "");
    }
    print_figure(out, "margin", findings->margin, "left to lastcall's deadline", "");
}

static void print_work(FILE *out, const struct drill *drill)
{
    const struct options *options = drill->options;
    int answered = 0;
    int lost = 0;

    if (drill->done_at)
        fprintf(out, "The work was done within %s, of a span of %s.\n",
                duration_text(drill->done_at).text, duration_text(drill->span).text);
    for (int i = 0; i < drill->trial_count; i++)
        if (drill->trials[i].signal == SIGTERM) {
            answered += drill->trials[i].requests.answered;
            lost += drill->trials[i].requests.lost;
        }
    if (answered)
        fprintf(out,
                "Requests in TERM trials: %d answered, %d lost, at %d a second with a lag of %s.\n",
                answered, lost, options->rate, duration_text(options->lag).text);
}

static void print_verdict(FILE *out, const struct drill *drill)
{
    bool passed = drill_passed(drill);
    const char *but = drill->failed ? NULL
                      : passed      ? drill->reservation
                                    : "--strict allows no warning";

    fprintf(out, "%s: %d of %d trials passed%s%s\n",
            !passed ? RED(out, "FAILED")
            : but   ? "IN DOUBT"
                    : "PASSED",
            drill->trial_count - drill->failed, drill->trial_count, but ? ", but " : "",
            but ? but : "");
}

void report_summary(const struct drill *drill, const struct findings *findings, FILE *out)
{
    const struct options *options = drill->options;

    fprintf(out, "The worker ran %s. Seed %d.\n", drill->mode->description, options->seed);
    if (drill->stop_signal != SIGTERM)
        fprintf(out, "For TERM it was sent %s, the container's stop signal.\n",
                signal_name(drill->stop_signal).text);
    if (!drill->logs.logged)
        fputs("Its output had no JSON log of lastcall's, so the drill cannot tell whether its "
              "stops were clean.\n",
              out);
    print_work(out, drill);
    fputc('\n', out);
    for (int i = 0; i < drill->trial_count; i += options->runs)
        print_strip(out, drill, &drill->trials[i]);
    fputs("        . passed   X failed   ! not clean   o no work seen   - ended before\n", out);
    print_figures(out, drill, findings);
    fputc('\n', out);
    for (int i = 0; i < drill->warning_count; i++)
        fprintf(out, "warning: %s\n", drill->warnings[i]);
    for (int i = 0; i < findings->hint_count; i++)
        fprintf(out, "hint: %s\n", findings->hints[i]);
    print_verdict(out, drill);
}

void report_text(const struct drill *drill, const struct findings *findings, FILE *out)
{
    for (int i = 0; i < drill->trial_count; i++)
        if (drill->trials[i].failure)
            report_failure(&drill->trials[i], out);
        else if (evidence_is_unclean(&drill->trials[i].evidence))
            report_unclean(&drill->trials[i], out);
    report_summary(drill, findings, out);
}
