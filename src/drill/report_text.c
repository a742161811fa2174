#include "drill/report.h"

#include "config/values.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WIDEST_STRIP = 50 };

static const char *red(const char *text, const char *coloured)
{
    return isatty(STDOUT_FILENO) && !getenv("NO_COLOR") ? coloured : text;
}

#define RED(text) red(text, "\033[1;31m" text "\033[m")

static const char *short_name(int signal)
{
    return signal == SIGTERM ? "TERM" : "KILL";
}

/* The status is -1 where the failure's first line has told it. */
static void print_tail(const char *whose, int status, const char *tail)
{
    printf("  %s", whose);
    if (status >= 0)
        printf(", which exited with %d", status);
    printf(":%s\n", *tail ? "" : " (no output)");
    for (; *tail; tail += strcspn(tail, "\n") + 1)
        printf("    | %.*s\n", (int)strcspn(tail, "\n"), tail);
}

static void print_failure(const struct trial *trial)
{
    size_t index;
    json_t *survivor;

    printf("%s %s at %s: %s\n", RED("FAILED"), short_name(trial->signal),
           duration_text(trial->moment).text, trial->failure);
    json_array_foreach (trial->evidence.survivors, index, survivor) {
        char *name = json_dumps(json_object_get(survivor, "name"), JSON_ENCODE_ANY);

        printf("  survivor: %s, stop signal %s\n", name ? name : "?",
               evidence_text(survivor, "handling"));
        free(name);
    }
    print_tail("the worker", trial->status, trial->worker_tail);
    print_tail("the second worker", trial->second_status, trial->second_tail);
    print_tail("the verifier", -1, trial->verify_tail);
    printf("  to repeat: %s\n\n", trial->repeat);
}

/* A mark stands for one trial, or for several if there are many: then the worst of them shows. */
static void print_strip(const struct drill *drill, const struct trial *trials)
{
    const struct options *options = drill->options;
    int width = options->runs < WIDEST_STRIP ? options->runs : WIDEST_STRIP;
    int passed = 0;

    printf("  %s  %s [", short_name(trials->signal),
           duration_text(options->at == NEVER ? 0 : options->at).text);
    for (int mark = 0; mark < width; mark++) {
        bool failed = false;
        bool missed = true;

        for (int i = mark * options->runs / width; i < (mark + 1) * options->runs / width; i++) {
            failed |= trials[i].failure != NULL;
            missed &= trials[i].missed;
            passed += !trials[i].failure;
        }
        fputs(failed ? RED("X") : missed ? "-" : ".", stdout);
    }
    printf("] %s  %d of %d passed\n",
           duration_text(options->at == NEVER ? drill->span : options->at).text, passed,
           options->runs);
}

static void print_figure(const char *name, struct figure figure, const char *remark,
                         const char *detail)
{
    if (figure.count)
        printf(*remark ? "  %-11s %-8s %-8s %s%s\n" : "  %-11s %-8s %s%s%s\n", name,
               duration_text(figure.median).text, duration_text(figure.worst).text, remark, detail);
}

static void print_figures(const struct drill *drill, const struct findings *findings)
{
    if (!findings->stop_time.count)
        return;
    printf("\n  %-11s %-8s %s\n", "after TERM", "median", "worst");
    print_figure("stop", findings->stop_time, "of a window of ",
                 duration_text(drill->options->window).text);
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        char name[16];

        snprintf(name, sizeof name, "  %s", stage_names[stage]);
        print_figure(name, findings->stages[stage], "", "");
    }
    print_figure("margin", findings->margin, "left to lastcall's deadline", "");
}

void report_text(const struct drill *drill, const struct findings *findings)
{
    const struct options *options = drill->options;

    for (int i = 0; i < drill->trial_count; i++)
        if (drill->trials[i].failure)
            print_failure(&drill->trials[i]);
    printf("The worker ran %s. Seed %d.\n\n", drill->mode->description, options->seed);
    for (int i = 0; i < drill->trial_count; i += options->runs)
        print_strip(drill, &drill->trials[i]);
    puts("        . passed   X failed   - ended before the signal");
    print_figures(drill, findings);
    puts("");
    for (int i = 0; i < drill->warning_count; i++)
        printf("warning: %s\n", drill->warnings[i]);
    for (int i = 0; i < findings->hint_count; i++)
        printf("hint: %s\n", findings->hints[i]);
    printf("%s: %d of %d trials passed\n", drill->failed ? RED("FAILED") : "PASSED",
           drill->trial_count - drill->failed, drill->trial_count);
}
