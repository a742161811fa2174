/* The verbs of the control socket. */
#include "control/control.h"
#include "lifecycle/children/children.h"
#include "lifecycle/parts.h"
#include "lifecycle/stop.h"
#include "system/process.h"

#include <string.h>

#define FAREWELL_TIME ((millis)50)

/* The other half of the places stays free for probes. */
enum { MOST_WAITING = CLIENT_MAX / 2 };

/* A client whose answer is to come, when each child that it named has shown how it goes. */
static struct waiter {
    enum verb verb;
    struct child *first; /* NULL if it is not waiting. Copies of a service lie side by side */
    int count;
    struct awaited {
        const char *cause; /* of its failure; empty for success; NULL until that is known */
        int nth;           /* the life that will show it, or for run and checkpoint the run */
        int kills;         /* the child's count when the client asked */
    } awaited[PROGRAM_MAX];
} waiters[CLIENT_MAX];
static int waiting;

/* An empty cause is a success, which has no words. */
static void answer(int client, const char *name, const char *cause)
{
    struct phrase phrase = phrase_of("%s%s%s", name, *name ? " " : "", cause);
    char shown[HARMLESS_GROWTH * sizeof phrase.text];

    harmless_copy(shown, sizeof shown, *cause ? phrase.text : "");
    control_answer(client, !*cause, shown);
}

static const char *judge_run(const struct child *task, int nth)
{
    static const char *const causes[] = {
        [RESULT_NONE] = "was stopped before it had finished",
        [RESULT_OK] = "",
        [RESULT_FAILED] = "failed; the log says how",
        [RESULT_TIMEOUT] = "ran out of time",
        [RESULT_NOT_STARTED] = "failed to start; the log says why",
    };

    if (task->task.finished >= nth)
        return causes[task->task.result];
    return task->task.begun < nth && !task->task.wanted ? "was given up before it began" : NULL;
}

static const char *judge(const struct run *run, enum verb verb, const struct child *child,
                         const struct awaited *awaited)
{
    const char *success = child->kills > awaited->kills ? "had to be killed (see grace)" : "";
    bool is_current = child->lives == awaited->nth;
    bool has_ended = child->lives > awaited->nth || (is_current && !child_active(child));

    if (verb == VERB_RUN || verb == VERB_CHECKPOINT)
        return judge_run(child, awaited->nth);
    if (verb == VERB_DOWN)
        return child->lives >= awaited->nth || !child_active(child) ? success : NULL;

    bool may_end = child_is_task(child) || child->program->on_exit == ON_EXIT_IGNORE;

    if (has_ended ? may_end && child->result == RESULT_OK
                  : is_current && child->state == CHILD_READY)
        return success;
    if (child->wish == WISH_HELD)
        return "was taken down meanwhile";
    if (has_ended)
        return "ended before it was ready";
    return stop_requested(run) ? "was given up: lastcall is stopping" : NULL;
}

/* Answers a waiting client if it can, naming the first child that failed. At the end it must. */
static void settle(const struct run *run, int client)
{
    struct waiter *waiter = &waiters[client];
    bool all = true;
    int named = 0;

    for (int i = waiter->count - 1; i >= 0; i--) {
        struct awaited *awaited = &waiter->awaited[i];

        if (!awaited->cause)
            awaited->cause = judge(run, waiter->verb, waiter->first + i, awaited);
        if (!awaited->cause && run->phase == DONE)
            awaited->cause = "was given up: lastcall is exiting";
        if (awaited->cause && *awaited->cause)
            named = i;
        all &= awaited->cause != NULL;
    }
    if (!all)
        return;
    answer(client, waiter->first[named].name, waiter->awaited[named].cause);
    waiter->first = NULL;
    waiting--;
}

static struct awaited carry_out(struct run *run, const struct request *request, struct child *child)
{
    struct awaited awaited = {NULL, child->lives + 1, child->kills};

    if (request->verb == VERB_SIGNAL) {
        int error = child->pid ? process_signal(child->pid, request->signal) : ESRCH;

        awaited.cause = !error           ? ""
                        : error == ESRCH ? "is not running"
                                         : "cannot be signalled: lastcall is not allowed to";
    } else if (request->verb == VERB_RESTART) {
        program_restart(run, child);
    } else if (request->verb == VERB_DOWN) {
        program_stop(run, child, WISH_HELD);
    } else if (request->verb == VERB_UP) {
        awaited.cause = child_is_task(child) ? "" : NULL;
        awaited.nth -= child_running(child);
        program_resume(run, child);
    } else {
        /* A run that is under way may have missed the latest work, so another follows it. */
        child->task.wanted = "control";
        awaited.nth = child->task.begun + 1;
    }
    return awaited;
}

/* Answers a request that cannot be carried out, and says whether this was one. */
static bool refuse(const struct run *run, int client, const struct request *request,
                   const struct child *child)
{
    if (child && request->verb == VERB_SIGNAL)
        return false;
    if (!child)
        answer(client, request->name, "names no child; status lists them");
    else if (child == run->main)
        answer(client, child->name, "is no service or sidecar, which this verb is for");
    else if (!child->command)
        answer(client, "", "there is no command in [checkpoint]");
    else if (request->verb == VERB_RUN && !child_is_task(child))
        answer(client, child->name, "is no task: it has no once, every or schedule");
    else if (request->verb == VERB_RUN && child->wish == WISH_HELD)
        answer(client, child->name, "is down; bring it up first");
    else if (run->phase != RUNNING || stop_requested(run))
        answer(client, "", stop_requested(run) ? "too late: stopping" : "too early: starting");
    else if (waiting == MOST_WAITING)
        answer(client, "", "too many clients are waiting already");
    else
        return false;
    return true;
}

/* The child with that name, or else every copy of the service. */
static struct waiter find_named(const struct run *run, const struct request *request)
{
    struct waiter named = {request->verb};

    if (request->verb == VERB_CHECKPOINT)
        return (struct waiter){request->verb, &run->hooks[HOOK_CHECKPOINT], 1};
    if (request->verb == VERB_STOP || strcmp(request->name, run->main->name) == 0)
        return (struct waiter){request->verb, run->main, 1};
    for (struct child *child = run->programs; child < run->probes; child++) {
        if (strcmp(child->name, request->name) == 0)
            return (struct waiter){request->verb, child, 1};
        if (strcmp(child->program->section->name, request->name) == 0 && !named.count++)
            named.first = child;
    }
    return named;
}

static void command(struct run *run, int client, const struct request *request)
{
    struct waiter named = find_named(run, request);

    log_event(SEVERITY_INFO, "control_request",
              FIELDS(TEXT("verb", request->word),
                     TEXT("name", *request->name ? request->name : NULL), SIGNAL(request->signal)),
              "a client asked for: %s%s%s%s%s", request->word, *request->name ? " " : "",
              request->name, request->signal ? " " : "",
              request->signal ? signal_name(request->signal).text : "");
    wake_by(run, run->now);
    if (request->verb == VERB_STOP) {
        stop_request(run, REASON_CONTROL, 0);
        if (waiting == MOST_WAITING || request->from_inside) {
            control_answer(client, true, "stopping");
            return;
        }
    } else if (refuse(run, client, request, named.first)) {
        return;
    }
    for (int i = 0; request->verb != VERB_STOP && i < named.count; i++)
        named.awaited[i] = carry_out(run, request, named.first + i);
    waiters[client] = named;
    waiting++;
}

static void take(void *run, int client, const struct request *request)
{
    if (request->verb == VERB_STATUS)
        control_answer(client, true, status_report(run, request->json));
    else if (request->verb == VERB_PLAN)
        control_answer(client, true, plan_report(run, request->json));
    else if (request->verb != VERB_HEALTH)
        command(run, client, request);
    else if (status_illness(run))
        answer(client, "", status_illness(run));
    else
        control_answer(client, true, "healthy");
}

void requests_tend(struct run *run)
{
    if (run->config->control)
        wake_by(run, control_listen(run->now, take, run));
    for (int client = 0; waiting && client < CLIENT_MAX; client++)
        if (waiters[client].first && waiters[client].verb != VERB_STOP)
            settle(run, client);
}

void requests_finish(const struct run *run)
{
    millis last = millis_min(run->now + FAREWELL_TIME, stop_exit_due(run));
    bool clean = run->problems.count == 0;
    char shown[LONGEST_MESSAGE];

    harmless_copy(shown, sizeof shown, clean ? "" : run->problems.verdict);
    for (int client = 0; waiting && client < CLIENT_MAX; client++) {
        if (waiters[client].first && waiters[client].verb == VERB_STOP) {
            control_farewell(client, clean, shown, last - clock_now());
            waiters[client].first = NULL;
            waiting--;
        } else if (waiters[client].first) {
            settle(run, client);
        }
    }
}
