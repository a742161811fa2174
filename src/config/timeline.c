/* The arithmetic of a stop, shared by the lifecycle and --check. */
#include "config/settings.h"

/* Switching the sweep off does not hand the workload's time to the hooks. */
static millis sweep_length(const struct config *config)
{
    bool is_set = config->sweep != NEVER && config->sweep != DERIVED;

    return is_set ? config->sweep : millis_min(SECOND, config->bounded_grace / 4);
}

millis timeline_drain_time(const struct config *config)
{
    return 2 * sweep_length(config);
}

millis timeline_pre_stop_timeout(const struct config *config, millis left)
{
    millis timeout = config->hooks[HOOK_PRE_STOP].timeout;

    if (timeout != DERIVED)
        return timeout;
    return left == NEVER ? NEVER : left / 2;
}

millis timeline_pre_stop_least(const struct config *config)
{
    return config->hooks[HOOK_PRE_STOP].command
               ? millis_min(sweep_length(config), timeline_pre_stop_timeout(config, NEVER))
               : 0;
}

millis timeline_delay_margin(const struct config *config)
{
    return timeline_drain_time(config) +
           (config->hooks[HOOK_PRE_STOP].wait ? timeline_pre_stop_least(config) : 0);
}

millis timeline_pre_stop_cutoff(const struct config *config, millis deadline)
{
    return before(deadline, config->hooks[HOOK_PRE_STOP].wait ? timeline_drain_time(config) : 0);
}

struct slowest_stop timeline_slowest(const struct config *config)
{
    const struct hook_config *hook = &config->hooks[HOOK_PRE_STOP];
    millis cutoff = timeline_pre_stop_cutoff(config, config->grace);
    millis start = config->delay;
    millis patience = after(start, timeline_pre_stop_timeout(config, before(config->grace, start)));
    millis killed = millis_min(config->hooks[HOOK_CHECKPOINT].timeout,
                               before(cutoff, timeline_pre_stop_least(config)));

    if (config_checkpoint_can_run(config))
        start = millis_max(start, millis_min(patience, killed));

    millis timeout =
        hook->command ? timeline_pre_stop_timeout(config, before(config->grace, start)) : 0;
    millis end = millis_min(after(start, timeout), cutoff);

    return (struct slowest_stop){start, end, hook->wait ? end : config->delay};
}

millis timeline_patience(millis quiet, millis left)
{
    return quiet ? millis_max(left / 2, quiet) : SECOND;
}

millis timeline_post_stop_time(const struct config *config)
{
    return config->reserve - FINAL_MARGIN - (config->sidecar_count ? config->reserve / 2 : 0);
}

millis timeline_signal_time(const struct config *config, const struct signal_sequence *sequence,
                            int step, millis previous, millis deadline)
{
    millis latest = before(deadline, sweep_length(config));
    millis room = millis_max(0, before(latest, previous));
    millis wait = sequence->steps[step].wait;
    millis wanted = 0;

    for (int i = step; i < sequence->count; i++)
        wanted += sequence->steps[i].wait;
    if (wanted > room)
        wait = (millis)((double)wait * (double)room / (double)wanted);
    return previous + wait;
}

static void cap(struct config *config, enum section_kind kind, const char *key, millis *value,
                millis most)
{
    if (*value <= most || *value == NEVER)
        return;
    WARN(section_origin(&config->sections[kind], key), "%s is capped at %s, to fit the grace", key,
         duration_text(most).text);
    *value = most;
}

static void fit_grace(struct config *config)
{
    const struct origin *window = main_origin(config, "window");
    const struct origin *grace = main_origin(config, "grace");
    const struct origin *reserve = main_origin(config, "reserve");
    millis usual = config->platform->window;

    /* A window that the user gave beats the grace = off of tini's names. */
    if (window->text && grace->source == FROM_DEFAULT)
        config->grace = DERIVED;
    config->grace_is_guess = config->grace == DERIVED && !window->text;
    if (!window->text)
        config->window = config->grace_is_guess ? usual : after(config->grace, config->reserve);
    if (config->grace == DERIVED && config->reserve >= config->window) {
        WARN(reserve->text ? reserve : window, "reserve is capped at half of the window");
        config->reserve = config->window / 2;
    }
    if (config->grace == DERIVED)
        config->grace = config->window - config->reserve;
    if (config->grace == NEVER)
        return;
    if (config->platform->cloud_run && config->grace + config->reserve > usual)
        WARN(grace->source == FROM_DEFAULT ? window : grace,
             "Cloud Run allows only %s for grace and reserve", duration_text(usual).text);
    else if (config->grace + config->reserve > config->window)
        WARN(grace, "grace and reserve are more than the window");
}

static void fit_in_grace(struct config *config)
{
    struct hook_config *pre_stop = &config->hooks[HOOK_PRE_STOP];
    struct signal_sequence *sequence = &config->stop_signal;
    millis post_stop = timeline_post_stop_time(config);

    cap(config, SECTION_MAIN, "delay", &config->delay,
        config->grace - timeline_delay_margin(config));
    if (pre_stop->command)
        cap(config, SECTION_HOOKS + HOOK_PRE_STOP, "timeout", &pre_stop->timeout,
            timeline_pre_stop_cutoff(config, config->grace) - config->delay);

    millis time = config->delay;

    for (int i = 1; i < sequence->count; time += sequence->steps[i++].wait)
        cap(config, SECTION_MAIN, "stop_signal", &sequence->steps[i].wait,
            timeline_signal_time(config, sequence, i, time, config->grace) - time);
    /* The sidecars keep half of the reserve, which can leave too little to start a program in. */
    if (config->hooks[HOOK_POST_STOP].command && config->sidecar_count &&
        post_stop < 2 * FINAL_MARGIN)
        WARN(main_origin(config, "reserve"), "post_stop may get only %s: raise reserve",
             duration_text(post_stop).text);
}

void timeline_fit(struct config *config)
{
    struct hook_config *heartbeat = &config->hooks[HOOK_HEARTBEAT];

    if (heartbeat->timeout == DERIVED)
        heartbeat->timeout = heartbeat->every;
    if (config->quiet == DERIVED)
        config->quiet = config->platform->quiet;
    fit_grace(config);
    config->bounded_grace = config->grace == NEVER ? FALLBACK_GRACE : config->grace;
    if (config->sweep == DERIVED)
        config->sweep = sweep_length(config);
    cap(config, SECTION_MAIN, "sweep", &config->sweep, config->bounded_grace / 4);
    if (config->grace != NEVER)
        fit_in_grace(config);
}
