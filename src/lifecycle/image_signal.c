/* The STOPSIGNAL that an image has inherited from nginx, php-fpm, httpd, haproxy or postgres. */
#include "lifecycle/parts.h"

#include "config/settings.h"
#include "lifecycle/drain/drain.h"
#include "system/inherited.h"

#include <stdlib.h>

/* What the official images set, in their Dockerfiles. */
static const struct {
    const char *variable;
    int signal;
} images[] = {
    {"NGINX_VERSION", SIGQUIT},   {"PHP_INI_DIR", SIGQUIT},     {"HTTPD_PREFIX", SIGWINCH},
    {"APACHE_CONFDIR", SIGWINCH}, {"HAPROXY_VERSION", SIGUSR1}, {"PG_MAJOR", SIGINT},
};

/* A terminal sends SIGWINCH whenever its size changes. */
bool image_signal_may_stop(int signal)
{
    return signal == SIGQUIT || signal == SIGUSR1 || (signal == SIGWINCH && !terminal_present());
}

bool image_signal_is_inherited(int signal)
{
    for (size_t i = 0; i < sizeof images / sizeof *images; i++)
        if (images[i].signal == signal && getenv(images[i].variable))
            return true;
    return false;
}

static bool is_graceful_for_any(struct run *run, int signal)
{
    const struct snapshot *snapshot = drain_preview(run);

    EACH_STOPPING (member, snapshot)
        if (member->history.nature.program && member->history.nature.program->signal == signal)
            return true;
    return false;
}

/* Go's runtime catches even these, and on SIGQUIT prints its stacks and dies. */
static bool is_go(const struct process *process)
{
    signal_set odd = signal_bit(SIGSTKFLT) | signal_bit(SIGPROF) | signal_bit(SIGCHLD);

    return (process->caught & odd) == odd;
}

/* A script ignores SIGQUIT without being asked to, and a trap is there to stop what it runs. */
bool image_signal_stops(struct run *run, int signal)
{
    struct process main = {0};
    char words[256], file[256] = "";

    if (run->config->scope != SCOPE_AUTO || main_origin(run->config, "stop_on")->text ||
        !image_signal_may_stop(signal))
        return false;
    if (signal == run->stop.signal || image_signal_is_inherited(signal))
        return true;
    if (run->main->pid && !tree_read(run->main->pid, &main))
        return false;
    if (signal == SIGQUIT)
        inspect_program(main.pid, file, sizeof file);

    struct nature nature =
        known_nature(&main, file, words, inspect_arguments(main.pid, words, sizeof words));
    /* sigwait unblocks the signals that it waits for. */
    bool handled = (main.caught | main.blocked) & signal_bit(signal) ||
                   inspect_waits_for(main.pid, "sigtimedwait");

    if (signal == SIGQUIT && (nature.traits & DIES_OF_QUIT || is_go(&main)))
        return true;
    if (handled && !(nature.traits & SHELL))
        return nature.program && nature.program->signal == signal;
    if (!handled && tree_shows_handlers() &&
        (signal == SIGQUIT ||
         (signal == SIGUSR1 && main.pid && !(main.ignored & signal_bit(signal)))))
        return true;
    return is_graceful_for_any(run, signal);
}
