/*
 * The phases of a run, and the table that moves it from one to the next. run.h has the model.
 *
 *   request    +delay        hook ends        grace-sweep      grace          final limit
 *      |---------|--pre_stop--|----- drain -------|--------------|--post_stop--|
 *                        stop signal       the rest are told   SIGKILL        exit
 */
#include "lifecycle/children/children.h"
#include "lifecycle/drain/drain.h"
#include "lifecycle/parts.h"
#include "lifecycle/stop.h"
#include "relay/relay.h"
#include "system/inherited.h"
#include "system/loop.h"

/* An event is a condition, so none is missed by a phase that comes later. The first one wins. */
enum event {
    STOP_WANTED, /* for any reason */
    MAIN_GONE,
    LEFTOVERS, /* the phase's work is done, but it left processes behind */
    FINISHED,  /* the phase's work is done */
    TIME_UP,   /* the phase's own limit has come */
    FINAL_LIMIT,
    EVENT_COUNT,
};

/* clang-format off */
static const unsigned char next_phase[DONE][EVENT_COUNT] = {
    /*                 STOP_WANTED  MAIN_GONE  LEFTOVERS  FINISHED       TIME_UP    FINAL_LIMIT */
    [SIDECARS_UP]   = {DRAIN,       STAY,      STAY,      PRE_START,     STAY,      STAY},
    [PRE_START]     = {DRAIN,       STAY,      STAY,      SERVICES_UP,   STAY,      STAY},
    [SERVICES_UP]   = {DRAIN,       STAY,      STAY,      RUNNING,       STAY,      STAY},
    [RUNNING]       = {DELAY,       STAY,      STAY,      STAY,          STAY,      STAY},
    /* These three end before the deadline, so however late it is, the signals still go out. */
    [DELAY]         = {STAY,        PRE_STOP,  STAY,      STAY,          PRE_STOP,  STAY},
    [PRE_STOP]      = {STAY,        STAY,      STAY,      DRAIN,         DRAIN,     STAY},
    [DRAIN]         = {STAY,        STAY,      STAY,      POST_STOP,     KILL,      STAY},
    [KILL]          = {STAY,        STAY,      STAY,      POST_STOP,     POST_STOP, STAY},
    [POST_STOP]     = {STAY,        STAY,      DRAIN,     SIDECARS_DOWN, STAY,      DONE},
    [SIDECARS_DOWN] = {STAY,        STAY,      DRAIN,     DONE,          STAY,      DONE},
};
/* clang-format on */

static void enter_running(struct run *run)
{
    main_start(run);
    hooks_plan(run, HOOK_CHECKPOINT);
    hooks_plan(run, HOOK_HEARTBEAT);
}

static bool delay_over(struct run *run)
{
    return reached(run, millis_min(run->stop.began + run->config->delay,
                                   before(run->stop.deadline, timeline_delay_margin(run->config))));
}

static bool may_signal(struct run *run)
{
    return !run->config->hooks[HOOK_PRE_STOP].wait || !hooks_serving_workload(run);
}

static bool must_signal(struct run *run)
{
    return reached(run, stop_signal_due(run));
}

static bool all_gone(struct run *run)
{
    return !hooks_serving_workload(run) && !workload_exists(run);
}

static bool past_deadline(struct run *run)
{
    return reached(run, run->stop.deadline);
}

/* After leftovers this phase comes again, but the hook does not. */
static void enter_post_stop(struct run *run)
{
    if (run->stop.drained == NEVER)
        hooks_want_for_phase(run);
    workload_conclude(run);
    watch_check_oom(run);
}

/* Captured output is waited for last, and leaves the last line some time. */
static bool all_down(struct run *run)
{
    return sidecars_are_down(run) && (workload_exists(run) || relay_drain() ||
                                      reached(run, before(stop_output_due(run), LOG_PATIENCE)));
}

static const struct phase_rules {
    void (*enter)(struct run *run);
    void (*tend)(struct run *run);
    bool (*finished)(struct run *run);
    bool (*time_up)(struct run *run);
} phases[DONE + 1] = {
    [SIDECARS_UP] = {.tend = programs_bring_up, .finished = programs_are_up},
    [PRE_START] = {hooks_want_for_phase, .finished = hooks_idle},
    [SERVICES_UP] = {.tend = programs_bring_up, .finished = programs_are_up},
    [RUNNING] = {enter_running},
    [DELAY] = {.time_up = delay_over},
    [PRE_STOP] = {hooks_want_for_phase, .finished = may_signal, .time_up = must_signal},
    [DRAIN] = {workload_stop, .finished = all_gone, .time_up = past_deadline},
    [KILL] = {workload_kill, .finished = all_gone, .time_up = workload_given_up},
    [POST_STOP] = {enter_post_stop, .finished = hooks_idle},
    [SIDECARS_DOWN] = {.tend = sidecars_bring_down, .finished = all_down},
    [DONE] = {workload_abandon},
};

static bool holds(struct run *run, enum event event)
{
    const struct phase_rules *phase = &phases[run->phase];

    switch (event) {
    case STOP_WANTED:
        return stop_requested(run);
    case MAIN_GONE:
        return !main_serving(run);
    case LEFTOVERS:
        return phase->finished(run) && workload_exists(run);
    case FINISHED:
        return phase->finished(run);
    case TIME_UP:
        return phase->time_up(run);
    default:
        return reached(run, stop_exit_due(run));
    }
}

/* Tends every part, and moves to the next phase if an event calls for it. */
static bool step(struct run *run)
{
    enum phase next = STAY;

    run->now = clock_now();
    run->wake = run->alarm = NEVER;
    notices_tend(run);
    watch_tend(run);
    children_tend(run);
    if (phases[run->phase].tend)
        phases[run->phase].tend(run);
    drain_tend(run);
    for (enum event event = 0; next == STAY && event < EVENT_COUNT; event++)
        if (next_phase[run->phase][event] != STAY && holds(run, event))
            next = next_phase[run->phase][event];
    if (next == STAY)
        return false;
    run->phase = next;
    if (phases[next].enter)
        phases[next].enter(run);
    return true;
}

static void settle(struct run *run)
{
    while (run->phase != DONE && step(run))
        continue;
    if (run->phase != DONE)
        requests_tend(run);
}

int lifecycle_run(const struct config *config)
{
    struct run run = {.config = config,
                      .phase = SIDECARS_UP,
                      .now = clock_now(),
                      .watchdog.interval = config->watchdog,
                      .stop = {.deadline = NEVER, .final_limit = NEVER, .drained = NEVER}};
    const struct loop_listener listener = {&run, arrival_of_signal, arrival_of_exit};

    children_create(&run);
    watch_begin(&run);
    loop_collect(&listener);
    run.looks.came_with_children = !loop_childless();
    settle(&run);
    /* The first count of OOM kills is read while the first child is on its way. */
    watch_check_oom(&run);

    while (run.phase != DONE) {
        if (log_flush(0))
            loop_forget(log_queue.sink.fd);
        else
            loop_watch(log_queue.sink.fd, WRITABLE, NULL, NULL);
        loop_wait(run.wake, run.alarm, &listener);
        watch_woke(&run);
        stop_allow_for_quota(&run);
        settle(&run);
    }
    /* What a hook or a sidecar started may have been killed since the drain. */
    if (run.hooks[HOOK_POST_STOP].command || config->sidecar_count)
        watch_check_oom(&run);

    int status = outcome_report(&run, relay_finish());

    requests_finish(&run);
    if (run.looks.came_with_children)
        descriptors_await_readers(millis_min(FLUSH_TIME, before(stop_exit_due(&run), clock_now())));
    return status;
}
