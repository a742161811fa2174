#include "lifecycle/drain/drain.h"

#include "lifecycle/stop.h"

#include <string.h>

#define LONG_WAIT (2 * SECOND)

enum { MOST_NAMED = 32 };

/* Processes for a line of the log. */
struct roll {
    int count;
    bool has_unseen;
    const char *saying; /* the first STATUS among them */
    char states[MOST_NAMED][2];
    struct field fields[MOST_NAMED][7];
    const struct field *list[MOST_NAMED + 1];
};

static const char *handling_of(const struct process *process, int signal)
{
    if (process->state == UNSEEN || signal >= 32 || !tree_shows_handlers())
        return "unknown";
    return process->ignored & signal_bit(signal)   ? "ignored"
           : process->blocked & signal_bit(signal) ? "blocked"
           : process->caught & signal_bit(signal)  ? "caught"
                                                   : "default";
}

static void enrol(struct roll *roll, const struct member *member)
{
    const struct child *owner = member->owner;
    const char *saying = *owner->saying ? owner->saying : NULL;
    int nth = roll->count;

    roll->saying = roll->saying ? roll->saying : saying;
    roll->has_unseen |= member->is.pid < 0;
    if (member->is.pid < 0 || roll->count++ >= MOST_NAMED)
        return;
    roll->states[nth][0] = member->is.state;
    roll->list[nth] =
        memcpy(roll->fields[nth],
               FIELDS(NUMBER("pid", member->is.pid), TEXT("name", member->is.name),
                      TEXT("state", roll->states[nth]),
                      TEXT("handling", handling_of(&member->is, owner->drain.signal)),
                      TEXT("service", owner->program ? owner->name : NULL), TEXT("status", saying)),
               sizeof *roll->fields);
}

/* Returns their number in words. A group that cannot be seen counts as one at least. */
static struct phrase call_roll(struct roll *roll, const struct snapshot *snapshot,
                               bool (*is_wanted)(const struct member *member))
{
    EACH_MEMBER (member, snapshot)
        if (is_wanted(member))
            enrol(roll, member);
    roll->count += roll->has_unseen && roll->count == 0;
    return phrase_of("%s%d %s", snapshot->blind ? "at least " : "", roll->count,
                     roll->count == 1 ? "process" : "processes");
}

static bool is_survivor(const struct member *member)
{
    return member->verdict.why == WHY_DEADLINE ||
           (member->is.pid == EVERYONE && member_in_reach(member) &&
            member->owner->drain.kill_why == WHY_DEADLINE);
}

static bool is_workload(const struct member *member)
{
    return member->owner && member->owner->role->workload && !member->is.dead;
}

static void report_wait(struct run *run)
{
    struct looks *looks = &run->looks;
    int count = 0;

    EACH_MEMBER (member, looks->latest)
        count += is_workload(member);
    if (count < looks->fewest) {
        looks->fewest = count;
        looks->fewest_since = run->now;
    }
    if (count == 0 || run->now < looks->fewest_since + LONG_WAIT)
        return;

    struct roll roll = {0};
    struct phrase many = call_roll(&roll, looks->latest, is_workload);

    looks->fewest_since = NEVER;
    log_event(SEVERITY_INFO, "drain_waiting",
              FIELDS(NUMBER("count", roll.count), RECORDS("processes", roll.list)),
              "waiting for %s; the time left is %s", many.text,
              duration_text(millis_max(0, before(run->stop.deadline, run->now))).text);
}

static void report_deadline(struct run *run)
{
    struct roll roll = {0};
    struct phrase many = call_roll(&roll, run->looks.latest, is_survivor);

    if (roll.count == 0)
        return;
    run->looks.killed = KILLED_AT_DEADLINE;
    outcome_note(run, "workload_killed", NULL,
                 "the workload was killed at the deadline (see window and grace, and a worker's "
                 "own limit in lastcall-recipes(7))%s",
                 stop_grace_note(run->config).text);
    log_event(SEVERITY_ERROR, "deadline_exceeded",
              FIELDS(NUMBER("count", roll.count), TEXT("status", roll.saying),
                     RECORDS("survivors", roll.list)),
              "killing %s that outlived the grace%s%s%s", many.text,
              stop_grace_note(run->config).text, roll.saying ? "; its last status: " : "",
              roll.saying ? roll.saying : "");
}

void survivors_report(struct run *run)
{
    if (run->phase == DRAIN && run->looks.fewest_since != NEVER)
        report_wait(run);
    if (run->phase == KILL && run->looks.killed != KILLED_AT_DEADLINE)
        report_deadline(run);
}
