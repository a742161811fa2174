/* The types that a setting can have, and the table of settings. A new key is one row. */
#include "config/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *const scope_names[] = {"group", "cascade", "main", "auto", "none", NULL};
const char *const section_names[] = {"main",       "pre_start", "pre_stop", "post_stop",
                                     "checkpoint", "heartbeat", "log",      "sidecar",
                                     "service",    NULL};
static const char *const receivers[] = {"main", "group", NULL};
static const char *const exit_actions[] = {"restart", "stop", "ignore", NULL};
static const char *const formats[] = {"json", "text", "auto", NULL};
static const char *const outputs[] = {"inherit", "lines", "prefix", NULL};

static const char *restarts(const char *text, void *out)
{
    *(int *)out = INT_MAX;
    return name_equal(text, "unlimited") || !parse_count(text, out)
               ? NULL
               : "expected a whole number, or unlimited";
}

static const char *file_mask(const char *text, void *out)
{
    char *end;
    unsigned long mask = strtoul(text, &end, 8);

    *(int *)out = (int)mask;
    return *end || end == text || mask > 0777 ? "expected an octal mask such as 022" : NULL;
}

static const char *any_text(const char *text, void *out)
{
    *(const char **)out = text;
    return NULL;
}

/* Children have directories of their own, and must all find it. */
static const char *absolute_path(const char *text, void *out)
{
    return *text == '/' ? any_text(text, out) : "expected a path that starts with /";
}

static const char *command(const char *text, void *out)
{
    *(const char **)out = text + strspn(text, " \t\r\n");
    return command_check(text);
}

/* Only "off": `false` is a program. */
static const char *command_or_off(const char *text, void *out)
{
    if (*text == '\0')
        return "the command is empty; to have none, write off";
    return name_equal(text, "off") ? NULL : command(text, out);
}

static const char *log_target(const char *text, void *out)
{
    if (*text == '\0' || value_is_off(text))
        return "expected stderr, stdout or a path; level = off silences the log";
    if (name_equal(text, "stdout") || strcmp(text, "-") == 0)
        return any_text("stdout", out);
    return any_text(name_equal(text, "stderr") ? "stderr" : text, out);
}

static const char *user(const char *text, void *out)
{
    const char *colon = strchr(text, ':');

    if (colon && (colon == text || !colon[1] || strchr(colon + 1, ':')))
        return "expected USER or USER:GROUP";
    return any_text(*text ? text : NULL, out);
}

static const char *level(const char *text, void *out)
{
    static const char *const levels[] = {"debug", "info", "warning", "error", "off", NULL};

    *(int *)out = name_equal(text, "warn") ? LEVEL_WARNING : name_index(text, levels);
    return *(int *)out < 0 ? "expected debug, info, warning, error or off" : NULL;
}

static const char *platform(const char *text, void *out)
{
    *(const struct platform **)out = platform_find(text, NULL);
    if (platform_find(text, NULL) || name_equal(text, "auto"))
        return NULL;
    return "expected auto, cloud-run-service, cloud-run-job, cloud-run-worker-pool, "
           "cloud-run-instance, kubernetes, ecs, heroku, fly, nomad or generic";
}

#define TYPE(name, shown, ...)                                                                     \
    static const struct value_type type_##name = {.placeholder = shown, __VA_ARGS__}

TYPE(boolean, "yes|no", parse_boolean);
TYPE(restarts, "N", restarts);
TYPE(umask, "MASK", file_mask);
TYPE(schedule, "FIELDS", parse_schedule, OFF_IS_ZERO);
TYPE(count_or_off, "N", parse_count, OFF_IS_ZERO, .most = INT_MAX,
     .refusal = "expected a number above 0, or off");
TYPE(copies, "N", parse_count, .most = INT_MAX, .refusal = "expected a number above 0");
TYPE(port, "PORT", parse_count, OFF_IS_ZERO, .most = 65535,
     .refusal = "expected a port from 1 to 65535, or off");
TYPE(duration, "TIME", parse_duration, OFF_IS_ZERO);
TYPE(grace, "TIME", parse_duration, OFF_IS_NEVER);
TYPE(interval, "TIME", parse_duration, .least = 1, .refusal = "it must be longer than 0");
TYPE(reserve, "TIME", parse_duration, .least = 2 * FINAL_MARGIN,
     .refusal = "it must be 200ms at least");
TYPE(window, "TIME", parse_duration, .least = SECOND, .refusal = "it must be 1s at least");
/* Zero means "no limit" to some programs and "at once" to others, so it is refused. */
TYPE(time_limit, "TIME", parse_duration, OFF_IS_NEVER, .least = 1,
     .refusal = "it must be longer than 0; to switch it off, write off");
TYPE(signal, "SIGNAL", parse_signal, OFF_OR_EMPTY);
TYPE(trigger, "SIGNAL", parse_arriving_signal, OFF_OR_EMPTY);
TYPE(signal_set, "SIGNALS", parse_signal_set, .is_list = true);
TYPE(sequence, "SEQUENCE", parse_signal_sequence);
TYPE(rewrite, "FROM:TO,...", parse_signal_rewrite, OFF_OR_EMPTY, .is_list = true);
TYPE(memory, "SIZE", parse_memory_size, OFF_IS_ZERO);
TYPE(statuses, "CODES", parse_statuses, OFF_OR_EMPTY, .is_list = true);
TYPE(command, "COMMAND", command, .is_command = true);
TYPE(command_or_off, "COMMAND", command_or_off, .is_command = true);
TYPE(log, "FILE", log_target);
TYPE(path_or_off, "FILE", any_text, OFF_OR_EMPTY);
TYPE(directory, "FOLDER", any_text, OFF_OR_EMPTY);
TYPE(folder, "FOLDER", absolute_path);
TYPE(user, "USER[:GROUP]", user);
TYPE(level, "LEVEL", level);
TYPE(platform, "NAME", platform);
TYPE(forward, "main|group", .keywords = receivers, .refusal = "expected main or group");
TYPE(scope, "SCOPE", .keywords = scope_names,
     .refusal = "expected auto, none, group, cascade or main");
TYPE(on_exit, "ACTION", .keywords = exit_actions, .refusal = "expected restart, stop or ignore");
TYPE(format, "FORMAT", .keywords = formats, .refusal = "expected json, text or auto");
TYPE(output, "MODE", .keywords = outputs, .refusal = "expected inherit, lines or prefix");
TYPE(labels, "NAME=VALUE,...", .off = OFF_OR_EMPTY, .most_pairs = 32, .is_list = true);
TYPE(environment, "NAME=VALUE,...", .off = OFF_OR_EMPTY, .most_pairs = 256, .is_list = true);

enum {
    IN_MAIN = 1 << SECTION_MAIN,
    IN_LOG = 1 << SECTION_LOG,
    IN_SIDECAR = 1 << SECTION_SIDECAR,
    IN_SERVICE = 1 << SECTION_SERVICE,
    IN_BOTH = IN_SIDECAR | IN_SERVICE,
    IN_CHILDREN = (2 * IN_SERVICE - 1) & ~IN_LOG,
};

#define IN(hook) (1 << (SECTION_HOOKS + HOOK_##hook))
#define PLACE(holder, member)                                                                      \
    offsetof(struct holder, member), sizeof(__typeof__(((struct holder *)0)->member))
#define ROW(where, key, type, holder, member) (#key), &type_##type, where, PLACE(holder, member)
#define MAIN(key, type) ROW(IN_MAIN, key, type, config, key)
#define LOG(key, type) ROW(IN_LOG, key, type, config, log_##key)
#define HOOK(where, key, type) ROW(where, key, type, hook_config, key)
#define PROGRAM(where, key, type) ROW(where, key, type, program_config, key)
#define SETUP(key, type) ROW(IN_CHILDREN, key, type, setup, key)

const struct setting settings[] = {
    /* These two come first, since they decide how the rest of their section is expanded. */
    {PROGRAM(IN_BOTH, enabled, boolean), "yes", NULL},
    {SETUP(environment, environment), "(none)", "more variables for every child"},

    {MAIN(command, command), "(none)", "the main process, if no COMMAND is given"},
    {MAIN(window, window), "(the platform's usual one)",
     "from the platform's stop signal to its SIGKILL"},
    {MAIN(grace, grace), "(the window less the reserve)",
     "from the start of a stop to SIGKILL, or off"},
    {MAIN(reserve, reserve), "1s", "time kept back for after the SIGKILL"},
    {MAIN(delay, duration), "0s", "wait before the pre-stop hook"},
    {MAIN(quiet, grace), "(3s on Kubernetes, 1s on Nomad, else 0s)",
     "tell a server this long after its last request"},
    {MAIN(stop_on, signal_set), "TERM INT", "signals that start a stop"},
    {MAIN(stop_signal, sequence), "(the one received, else TERM)",
     "what the workload is sent: QUIT, or TERM,5s,INT"},
    {MAIN(scope, scope), "auto", "auto, group, cascade, main or none"},
    {MAIN(sweep, time_limit), "(1s, at most a quarter of grace)",
     "tell all the rest this long before SIGKILL"},
    {MAIN(forward_to, forward), "main", "who gets all other signals"},
    {MAIN(rewrite, rewrite), "(none)", "rename signals on arrival; 0 drops one"},
    {MAIN(success_codes, statuses), "(none)", "statuses of the main process to report as 0"},
    {MAIN(max_runtime, time_limit), "off", "start a stop after this long"},
    {MAIN(stop_at_memory, memory), "off", "start a stop at this working set: 95% or 900MiB"},
    {MAIN(stall_warning, time_limit), "off", "log when lastcall got no CPU for this long"},
    {MAIN(parent_death_signal, signal), "(none)", "what lastcall receives when its parent dies"},
    {MAIN(platform, platform), "auto", "sets the window and the log's labels"},
    {MAIN(control, boolean), "no", "open the socket that --ctl talks to"},
    {ROW(IN_MAIN, notify, boolean, config, notify_asked), "no",
     "the main process reports with sd_notify"},
    {MAIN(watchdog, time_limit), "off", "stop if WATCHDOG=1 does not come this often"},
    {MAIN(runtime_dir, folder), "/run/lastcall", "where the sockets go"},

    {HOOK(IN(PRE_START), command, command_or_off), "off", "runs before the main process"},
    {HOOK(IN(PRE_START), timeout, time_limit), "off", "its time limit"},

    {HOOK(IN(PRE_STOP), command, command_or_off), "off", "runs before the workload is signalled"},
    {HOOK(IN(PRE_STOP), timeout, time_limit), "(half of the grace that is left)", "its time limit"},
    {HOOK(IN(PRE_STOP), wait, boolean), "yes", "hold the stop signal until it ends"},

    {HOOK(IN(POST_STOP), command, command_or_off), "off", "runs once the workload is gone"},
    {HOOK(IN(POST_STOP), timeout, time_limit), "10m", "its time limit"},
    {HOOK(IN(PRE_STOP) | IN(POST_STOP), required, boolean), "no", "exit 123 if it fails"},

    {HOOK(IN(CHECKPOINT), command, command_or_off), "off", "runs while the workload does"},
    {HOOK(IN(CHECKPOINT), timeout, time_limit), "1m", "its time limit"},
    {HOOK(IN(CHECKPOINT), every, time_limit), "off", "run it at this interval"},
    {HOOK(IN(CHECKPOINT), memory, memory), "off", "run it when the working set reaches this"},
    {HOOK(IN(CHECKPOINT), signal, trigger), "off", "run it on this signal"},

    {HOOK(IN(HEARTBEAT), command, command_or_off), "off",
     "renews a lease until the workload is gone"},
    {HOOK(IN(HEARTBEAT), timeout, time_limit), "(its interval)", "its time limit"},
    {HOOK(IN(HEARTBEAT), every, interval), "30s", "its interval"},
    {HOOK(IN(HEARTBEAT), failures, count_or_off), "3", "this many in a row start a stop, or off"},

    {LOG(level, level), "info", "debug, info, warning, error or off"},
    {LOG(format, format), "json", "json, text, or auto: text on a terminal"},
    {LOG(file, log), "stderr", "stderr, stdout or a path to append to"},
    {LOG(labels, labels), "(none)", "added to every line"},
    {LOG(output, output), "inherit", "for children: inherit, lines, prefix"},
    {LOG(termination_file, path_or_off), "(/dev/termination-log on Kubernetes)",
     "where to say why a run ended badly, or off"},

    {PROGRAM(IN_BOTH, command, command), "(none)", NULL},
    {PROGRAM(IN_SERVICE, count, copies), "(one, with no number)", NULL},
    {PROGRAM(IN_BOTH, once, boolean), "no", NULL},
    {PROGRAM(IN_SERVICE, every, time_limit), "off", NULL},
    {PROGRAM(IN_SERVICE, schedule, schedule), "off", NULL},
    {PROGRAM(IN_BOTH, timeout, time_limit), "off", NULL},
    {PROGRAM(IN_BOTH, ready, command_or_off), "off", NULL},
    {PROGRAM(IN_BOTH, ready_port, port), "off", NULL},
    {PROGRAM(IN_BOTH, notify, boolean), "no", NULL},
    {PROGRAM(IN_BOTH, ready_timeout, time_limit), "30s", NULL},
    {PROGRAM(IN_BOTH, ready_every, time_limit), "off", NULL},
    {PROGRAM(IN_SERVICE, scope, scope), "(as in [main])", NULL},
    {PROGRAM(IN_SIDECAR, scope, scope), "(auto if [main] has that, else group)", NULL},
    {PROGRAM(IN_SERVICE, stop_signal, sequence), "(as in [main])", NULL},
    {PROGRAM(IN_SIDECAR, stop_signal, sequence), "(TERM, or what auto chooses)", NULL},
    {PROGRAM(IN_SIDECAR, stop_timeout, interval), "(an equal share)", NULL},
    {PROGRAM(IN_SERVICE, on_exit, on_exit), "restart", NULL},
    {PROGRAM(IN_BOTH, restarts, restarts), "5", NULL},

    {SETUP(user, user), "(none)", "run every child as this user"},
    {SETUP(directory, directory), "(lastcall's)", "run every child in this folder"},
    {SETUP(umask, umask), "(lastcall's)", "run every child with this umask"},
    {SETUP(env_file, path_or_off), "(none)", "read variables from it for every child"},
    {0},
};
