#include "lifecycle/plan.h"

#include "control/control.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/report.h"
#include "log/format.h"
#include "log/harmless.h"

/* What is kept back to close the answer. */
enum { TAIL = 32 };

static void put_those_before(struct json *out, const struct run *run,
                             const struct snapshot *snapshot, const struct member *member)
{
    const char *comma = "";

    EACH_STOPPING (other, snapshot) {
        if (drain_scope(run, member->owner) == SCOPE_AUTO &&
            turn_follows(snapshot, member, other)) {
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
    static char text[ANSWER_MAX];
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
