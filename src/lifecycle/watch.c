/* The limits that lastcall watches: running time, memory, and its own share of the CPU. */
#include "lifecycle/children/children.h"
#include "lifecycle/parts.h"
#include "lifecycle/stop.h"
#include "system/process.h"

#include <inttypes.h>

#define SAMPLE_INTERVAL ((millis)100)
#define LONGEST_FREEZE_TICK ((millis)100)
#define MEBIBYTE ((int64_t)1024 * 1024)

/* In bytes; 0 if it is off or cannot be watched. */
static int64_t threshold(struct run *run, struct memory_size size, const char *setting)
{
    const char *missing = NULL;

    if (!size.bytes && !size.per_mille)
        return 0;
    run->watch.limit = memory_limit();
    if (memory_working_set() < 0)
        missing = "the memory usage cannot be read";
    else if (size.per_mille && run->watch.limit < 0)
        missing = "with no memory limit, give a size";
    else if (size.bytes && run->watch.limit > 0 && size.bytes >= run->watch.limit)
        missing = "it is not below the memory limit";
    if (missing) {
        log_event(SEVERITY_WARNING, "config_warning", NULL, "%s has no effect: %s", setting,
                  missing);
        return 0;
    }
    return size.bytes ? size.bytes : run->watch.limit / 1000 * size.per_mille;
}

void watch_begin(struct run *run)
{
    const struct hook_config *checkpoint = &run->config->hooks[HOOK_CHECKPOINT];
    struct watch *watch = &run->watch;

    watch->began = watch->last_awake = run->now;
    watch->oom_kills = -1;
    watch->stop_at = threshold(run, run->config->stop_at_memory, "stop_at_memory");
    if (checkpoint->command)
        watch->checkpoint_at = threshold(run, checkpoint->memory, "[checkpoint] memory");
}

/* A freeze shows only as a late wake-up, so lastcall ticks for as long as one would matter. */
static millis tick(const struct run *run)
{
    millis stall = run->config->stall_warning;
    millis interval = stall == NEVER ? NEVER : stall / 4;

    if (child_active(&run->hooks[HOOK_HEARTBEAT]))
        interval = millis_min(interval, millis_min(LONGEST_FREEZE_TICK,
                                                   run->config->hooks[HOOK_HEARTBEAT].timeout / 4));
    return millis_max(interval, 1);
}

void watch_woke(struct run *run)
{
    struct watch *watch = &run->watch;
    millis now = clock_now();
    millis away = now - watch->last_awake;

    watch->last_awake = now;
    if (tick(run) != NEVER && away > 2 * tick(run))
        watch->thawed = now;
    if (away >= run->config->stall_warning)
        log_event(SEVERITY_WARNING, "stalled", FIELDS(NUMBER("duration_ms", away)),
                  "lastcall got no CPU for about %s: it was frozen or starved",
                  duration_text(away).text);
}

static void report_high(const struct watch *watch, int64_t used, int64_t level, const char *action)
{
    log_event(SEVERITY_WARNING, "memory_high",
              FIELDS(NUMBER("working_set_bytes", used), NUMBER("threshold_bytes", level),
                     NUMBER_IF(watch->limit > 0, "limit_bytes", watch->limit),
                     TEXT("action", action)),
              "the working set is %" PRId64 " MiB, past the %" PRId64 " MiB for a %s",
              used / MEBIBYTE, level / MEBIBYTE, action);
}

static void sample_memory(struct run *run)
{
    struct watch *watch = &run->watch;
    int64_t used = memory_working_set();
    bool above = watch->checkpoint_at && main_serving(run) && used >= watch->checkpoint_at;

    watch_check_oom(run);
    if (above && !watch->above_checkpoint) {
        report_high(watch, used, watch->checkpoint_at, "checkpoint");
        run->hooks[HOOK_CHECKPOINT].task.wanted = "memory";
        /* Started now, it may finish even if this same sample starts a stop. */
        task_tend(run, &run->hooks[HOOK_CHECKPOINT]);
    }
    watch->above_checkpoint = above;
    if (watch->stop_at && used >= watch->stop_at) {
        report_high(watch, used, watch->stop_at, "stop");
        stop_request(run, REASON_MEMORY, 0);
    }
}

void watch_tend(struct run *run)
{
    struct watch *watch = &run->watch;

    wake_by(run, after(watch->last_awake, tick(run)));
    /* With grace = off these still matter during a stop: they give it a deadline. */
    if (run->stop.deadline != NEVER)
        return;
    if (reached(run, after(watch->began, run->config->max_runtime)))
        stop_request(run, REASON_MAX_RUNTIME, 0);
    if ((watch->stop_at || watch->checkpoint_at) && reached(run, watch->next_sample)) {
        sample_memory(run);
        watch->next_sample = run->now + SAMPLE_INTERVAL;
        wake_by(run, watch->next_sample);
    }
}

void watch_check_oom(struct run *run)
{
    int64_t known = run->watch.oom_kills;
    int64_t kills = memory_oom_kills();

    run->watch.oom_kills = kills > known ? kills : known;
    if (known < 0 || kills <= known)
        return;
    outcome_note(run, "oom_killed", NULL,
                 "the kernel killed a process for lack of memory (see stop_at_memory)");
    log_event(SEVERITY_ERROR, "oom_killed", FIELDS(NUMBER("count", kills - known)),
              "the kernel killed %" PRId64 " %s for lack of memory (see stop_at_memory)",
              kills - known, kills - known == 1 ? "process" : "processes");
}
