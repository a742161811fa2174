#include "drill/report.h"

#include "common/signal_name.h"
#include "drill/fatal.h"
#include "log/json.h"

#include <stdlib.h>
#include <string.h>

/* Jansson refuses text that is not UTF-8, which a worker may print. The log's writer mends it. */
static json_t *any_text(const char *text)
{
    if (!text)
        return NULL;

    size_t size = 6 * strlen(text) + 8;
    struct json quoted = {needed(malloc(size)), size, 0, false};

    json_put_string(&quoted, text, size);

    json_t *value = json_loads(quoted.text, JSON_DECODE_ANY, NULL);

    free(quoted.text);
    return value;
}

static json_t *texts(const char *const *each, int count)
{
    json_t *array = json_array();

    for (int i = 0; i < count; i++)
        json_array_append_new(array, any_text(each[i]));
    return array;
}

static json_t *number_if(bool present, millis value)
{
    return present ? json_integer(value) : NULL;
}

static json_t *figure_json(struct figure figure)
{
    return figure.count ? json_pack("{sIsI}", "median", (json_int_t)figure.median, "worst",
                                    (json_int_t)figure.worst)
                        : NULL;
}

static json_t *trial_json(const struct trial *trial)
{
    const struct evidence *evidence = &trial->evidence;
    json_t *phases = json_object();

    for (int stage = 0; stage < STAGE_COUNT; stage++)
        if (evidence->measured[stage])
            json_object_set_new(phases, stage_names[stage], json_integer(evidence->stages[stage]));
    /* clang-format off */
    return json_pack("{ss sI sb sb si si so* so so* sO* ss* so* so* so* so*}",
        "signal", signal_name(trial->signal).text,
        "at_ms", (json_int_t)trial->moment,
        "passed", !trial->failure,
        "missed", trial->missed,
        "exit_code", trial->status,
        "second_exit_code", trial->second_status,
        "stop_ms", number_if(!trial->missed, trial->stop_time),
        "phases_ms", phases,
        "margin_ms", number_if(evidence->has_margin, evidence->margin),
        "survivors", evidence->survivors,
        "failure", trial->failure,
        "worker_output", any_text(trial->worker_tail),
        "second_worker_output", any_text(trial->second_tail),
        "verify_output", any_text(trial->verify_tail),
        "repeat", any_text(trial->repeat));
    /* clang-format on */
}

bool report_json(const struct drill *drill, const struct findings *findings, FILE *out)
{
    json_t *trials = json_array();

    for (int i = 0; i < drill->trial_count; i++)
        json_array_append_new(trials, trial_json(&drill->trials[i]));

    /* clang-format off */
    json_t *report = json_pack("{ss sb ss si sI sI so* so* so so so}",
        "version", PACKAGE_VERSION,
        "passed", !drill->failed,
        "mode", drill->mode->name,
        "seed", drill->options->seed,
        "span_ms", (json_int_t)drill->span,
        "window_ms", (json_int_t)drill->options->window,
        "stop_ms", figure_json(findings->stop_time),
        "margin_ms", figure_json(findings->margin),
        "warnings", texts(drill->warnings, drill->warning_count),
        "hints", texts((const char *const *)findings->hints, findings->hint_count),
        "trials", trials);
    /* clang-format on */
    bool written = json_dumpf(report, out, JSON_INDENT(2)) == 0 && fputc('\n', out) != EOF;

    json_decref(report);
    return written;
}
