/* What a running lastcall says of itself: its health, its phase, its children and its plan. */
#include "control/control.h"
#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/parts.h"
#include "lifecycle/report.h"

#include <stdio.h>

/* clang-format off */
static const char *const phases[DONE] = {
    [SIDECARS_UP] = "starting_sidecars", [PRE_START] = "pre_start",
    [SERVICES_UP] = "starting_services", [RUNNING] = "running", [DELAY] = "delay",
    [PRE_STOP] = "pre_stop", [DRAIN] = "drain", [KILL] = "kill", [POST_STOP] = "post_stop",
    [SIDECARS_DOWN] = "stopping_sidecars",
};
static const char *const states[] = {
    [CHILD_IDLE] = "waiting", [CHILD_STARTING] = "starting", [CHILD_READY] = "running",
    [CHILD_EXITED] = "exited", [CHILD_STOPPING] = "stopping", [CHILD_KILLED] = "killed",
    [CHILD_ABANDONED] = "abandoned", [CHILD_DOWN] = "down",
};
/* clang-format on */

static char text[ANSWER_MAX];

static bool is_listed(const struct run *run, const struct child *child)
{
    if (child->hook)
        return child_active(child) || (child->command && child >= &run->hooks[HOOK_CHECKPOINT]);
    return child->command || run->config->argv;
}

/* What is wrong with it, or NULL. A service that may end is not missed when it has. */
static const char *illness_of(const struct child *child)
{
    if (child_is_task(child))
        return child->program && !child->was_ready ? "has not finished" : NULL;
    if (child->wish == WISH_HELD)
        return "is down";
    if (child->state == CHILD_READY)
        return child->unready_since != NEVER ? "is no longer ready" : NULL;
    if (child->program && child->program->on_exit == ON_EXIT_IGNORE && child->was_ready &&
        child->unready_since == NEVER)
        return NULL;
    return "is not ready";
}

const char *status_illness(const struct run *run)
{
    if (stop_requested(run))
        return "stopping";
    /* While the run starts, the one to name is the one that the rest are waiting for. */
    for (const struct child *child = run->main; child < run->probes; child++) {
        if (child->lives && illness_of(child)) {
            snprintf(text, sizeof text, "%s%s %s",
                     run->phase == RUNNING ? "" : "starting: ", child->name, illness_of(child));
            return text;
        }
    }
    return run->phase == RUNNING ? NULL : "starting: the pre_start hook is running";
}

static const char *state_of(const struct child *child)
{
    if (child->state == CHILD_IDLE && child->wish == WISH_HELD)
        return states[CHILD_DOWN];
    if (child->state == CHILD_READY && child->unready_since != NEVER)
        return "unready";
    return states[child->hook && child_running(child) ? CHILD_READY : child->state];
}

static void put_object(struct json *json, const struct run *run, const struct child *child)
{
    json_put_raw(json, text[json->length - 1] == '[' ? "{" : ",{");
    format_fields(json,
                  FIELDS(TEXT("name", child->name), TEXT("role", child->role->name),
                         NUMBER_IF(child->pid, "pid", child->pid), TEXT("state", state_of(child)),
                         NUMBER("restarts", child->restarts),
                         TEXT("status", *child->saying ? child->saying : NULL)),
                  true);
    if (child_is_task(child)) {
        const char *last = child->task.finished ? result_names[child->task.result] : NULL;
        millis next = task_next_run(run, child);

        format_fields(json,
                      FIELDS(TEXT("last_result", last), NUMBER("failures", child->failures),
                             NUMBER_IF(next != NEVER, "next_run_ms", next)),
                      true);
    }
    json_put_raw(json, "}");
}

/* "last run: failed (3 in a row); next in 5s" */
static struct phrase describe_runs(const struct run *run, const struct child *task)
{
    millis next = task_next_run(run, task);

    return phrase_of(
        "last run: %s%s%s%s", task->task.finished ? result_names[task->task.result] : "none",
        task->failures > 1 ? phrase_of(" (%d in a row)", task->failures).text : "",
        next == NEVER ? "" : "; next in ",
        next == NEVER ? "" : duration_text((next + SECOND - 1) / SECOND * SECOND).text);
}

static void put_row(struct json *table, const struct run *run, const struct child *child)
{
    struct phrase runs = child_is_task(child) ? describe_runs(run, child) : (struct phrase){""};
    const char *status = *child->saying ? child->saying : runs.text;
    struct phrase row =
        phrase_of("%-16s %-8s %-9s %7s %8d%s%s", child->name, child->role->name, state_of(child),
                  child->pid ? phrase_of("%d", child->pid).text : "-", child->restarts,
                  *status ? "  " : "", status);

    json_put_raw(table, "\n");
    table->length += harmless_copy(text + table->length, sizeof text - table->length, row.text);
}

const char *status_report(const struct run *run, bool as_json)
{
    struct json out = {.text = text, .size = sizeof text};
    bool limited = run->stop.deadline != NEVER;
    millis left = millis_max(0, run->stop.deadline - run->now);

    if (as_json) {
        json_put_raw(&out, "{");
        format_fields(&out,
                      FIELDS(TEXT("instance", log_instance()), TEXT("phase", phases[run->phase]),
                             NUMBER_IF(limited, "time_left_ms", left)),
                      true);
        json_put_raw(&out, ",\"children\":[");
    } else {
        out.length = (size_t)snprintf(
            text, sizeof text,
            "phase: %s%s%s\nNAME             ROLE     STATE         PID RESTARTS  STATUS",
            phases[run->phase], limited ? "; time left: " : "",
            limited ? duration_text(left).text : "");
    }
    for (const struct child *child = run->main; child < run->probes; child++)
        if (is_listed(run, child))
            (as_json ? put_object : put_row)(&out, run, child);
    json_put_raw(&out, as_json ? "]}" : "");
    return text;
}

/* What is kept back to close the answer. */
enum { TAIL = 32 };

static void put_those_before(struct json *out, const struct run *run,
                             const struct snapshot *snapshot, const struct member *member)
{
    const char *comma = "";

    if (drain_scope(run, member->owner) != SCOPE_AUTO)
        return;
    EACH_STOPPING (other, snapshot) {
        if (turn_follows(snapshot, member, other)) {
            json_put_raw(out, phrase_of("%s%d", comma, other->is.pid).text);
            comma = ",";
        }
    }
}

static void put_fields(struct json *out, const struct member *member)
{
    json_put_raw(out, out->text[out->length - 1] == '[' ? "{" : ",{");
    format_fields(out,
                  FIELDS(NUMBER("pid", member->is.pid), TEXT("name", member->is.name),
                         TEXT("role", role_names[member->history.role]), SIGNAL(member->signal)),
                  true);
    json_put_raw(out, ",\"after\":[");
}

static void put_columns(struct json *out, const struct member *member)
{
    char name[HARMLESS_GROWTH * PROCESS_NAME_MAX];

    harmless_copy(name, sizeof name, member->is.name);
    json_put_raw(out, phrase_of("\n%7d %-16s %-9s %-9s ", member->is.pid, name,
                                role_names[member->history.role], signal_name(member->signal).text)
                          .text);
}

const char *plan_report(struct run *run, bool as_json)
{
    const struct snapshot *snapshot = drain_preview(run);
    struct json out = {text, sizeof text - TAIL};
    bool whole = true;

    json_put_raw(&out, as_json ? "{\"processes\":["
                               : "    PID NAME             ROLE      SIGNAL    AFTER");
    EACH_STOPPING (member, snapshot) {
        size_t length = out.length;

        if (!whole)
            continue;
        (as_json ? put_fields : put_columns)(&out, member);
        put_those_before(&out, run, snapshot, member);
        json_put_raw(&out, as_json ? "]}" : text[out.length - 1] == ' ' ? "-" : "");
        whole = json_rewind(&out, length);
    }
    out.size = sizeof text;
    json_put_raw(&out, as_json ? whole ? "]}" : "],\"cut\":true}" : whole ? "" : "\n...");
    return text;
}
