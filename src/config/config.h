/* The effective configuration: what the file, the environment and the flags add up to. */
#pragma once

#include "config/values.h"

#include <stddef.h>

enum {
    SIDECAR_MAX = 32,
    PROGRAM_MAX = 96,      /* sidecars, and all copies of services */
    PROGRAM_NAME_MAX = 40, /* before the number of a copy */
    PROBLEMS_LISTED = 200  /* a file with more is not an ini file, and a list would not help */
};

/* A duration whose default is worked out from other settings. */
#define DERIVED ((millis)-1)

/* With grace = off, the grace of a stop that cannot wait for the main process. */
#define FALLBACK_GRACE (9 * SECOND)

/* The final limit falls this far short of grace + reserve. */
#define FINAL_MARGIN ((millis)100)

#define ENTRYPOINT_ADVICE                                                                          \
    "Setting ENTRYPOINT erases the base image's CMD and entrypoint script, so name both in CMD"

/* Only the first three need the settings. */
enum action { ACTION_RUN, ACTION_CHECK, ACTION_CTL, ACTION_INSTALL, ACTION_HELP, ACTION_VERSION };

enum scope { SCOPE_GROUP, SCOPE_CASCADE, SCOPE_MAIN, SCOPE_AUTO, SCOPE_NONE };
enum on_exit { ON_EXIT_RESTART, ON_EXIT_STOP, ON_EXIT_IGNORE };
enum forward { FORWARD_MAIN, FORWARD_GROUP };
enum level { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_OFF };
enum format { FORMAT_JSON, FORMAT_TEXT, FORMAT_AUTO };
enum output { OUTPUT_INHERIT, OUTPUT_LINES, OUTPUT_PREFIX };

enum hook_kind {
    HOOK_PRE_START,
    HOOK_PRE_STOP,
    HOOK_POST_STOP,
    HOOK_CHECKPOINT,
    HOOK_HEARTBEAT,
    HOOK_COUNT,
};

enum section_kind {
    SECTION_MAIN,
    SECTION_HOOKS, /* the first of them */
    SECTION_LOG = SECTION_HOOKS + HOOK_COUNT,
    SECTION_SIDECAR,
    SECTION_SERVICE,
};

extern const char *const scope_names[], *const section_names[];

/* Weakest first. */
enum source { FROM_DEFAULT, FROM_FILE, FROM_ENVIRONMENT, FROM_FLAG };

struct origin {
    enum source source;
    int line;         /* in the file */
    const char *name; /* of the file, variable or flag; for a default, of what chose it, or NULL */
    const char *text; /* the value as it was written, before any expansion; or NULL */
    bool expands;     /* that text has variables in it */
};

struct section {
    struct section *next;
    enum section_kind kind;
    char title[56];   /* "[pre_stop]" or "[service web]" */
    const char *name; /* of a program */
    struct origin heading;
    struct given *given; /* see settings.h */
    union {
        void *values;        /* for [main] and [log], the config */
        struct setup *setup; /* which all three kinds of values start with */
        struct hook_config *hook;
        struct program_config *program; /* its first copy */
    };
};

/* How a child is started. What its own section leaves out comes from [main], but for env_file. */
struct setup {
    const char *user, *directory; /* NULL: lastcall's */
    const char *env_file;         /* read as well as that of [main], and wins over it */
    const char *env_file_shown;   /* as it was written, since a variable may hold a secret */
    char **environment;           /* NULL, or expanded "A=1" texts that end with NULL */
    int umask;                    /* -1: lastcall's */
};

struct hook_config {
    struct setup setup;
    const char *command; /* NULL when the hook is off */
    millis timeout;      /* stays DERIVED for pre_stop: it depends on when the hook starts */
    millis every;
    struct memory_size memory;
    int signal;
    int failures; /* 0: off */
    bool required;
    bool wait;
};

/* A sidecar, a service, or one copy of a service. */
struct program_config {
    struct setup setup;
    char name[48];
    bool is_service;
    int index; /* of a copy, from 0; -1 when count is not given */
    int count; /* of the copies; 0 when it is not given */
    const struct section *section;
    const char *command, *ready;
    int scope;                          /* enum scope */
    struct signal_sequence stop_signal; /* empty: the one received, or the choice of auto */
    millis ready_timeout;
    millis stop_timeout; /* of a sidecar; DERIVED: an equal share */
    millis every;        /* NEVER unless it is a periodic task */
    struct schedule schedule;
    bool enabled, once;
    millis timeout;     /* of a run of once, every or schedule; NEVER: off */
    millis ready_every; /* NEVER: off */
    int ready_port;     /* 0: off */
    int restarts;       /* INT_MAX: unlimited */
    int on_exit;        /* enum on_exit */
    bool notify;
};

static inline bool program_is_periodic(const struct program_config *program)
{
    return program->every != NEVER || program->schedule.minutes;
}

struct problem {
    struct problem *next;
    enum problem_kind { PROBLEM_WARNING, PROBLEM_ERROR, PROBLEM_USAGE } kind;
    int line; /* in the file, or 0 */
    const char *text;
};

struct config {
    struct setup setup;
    enum action action;
    bool as_tini;      /* started under one of tini's names */
    bool warn_on_reap; /* tini's -w */
    const char *path;  /* of the file, if one is read */
    char *const *argv; /* the command on the command line, or NULL; for --ctl, its verb and words */
    char *const *environment; /* that the settings are taken from */
    const char *install_path;

    const char *command;
    millis grace, reserve, delay, sweep;
    millis bounded_grace; /* of a stop that may not wait for ever */
    millis quiet;         /* NEVER: off */
    millis window;        /* from the platform's signal to its SIGKILL: given, implied or usual */
    bool grace_is_guess;  /* neither grace nor window was given */
    signal_set stop_on;
    struct signal_sequence stop_signal; /* empty: the one received */
    int scope;                          /* enum scope */
    int forward_to;                     /* enum forward */
    struct signal_rewrite rewrite;
    struct status_set success_codes;
    millis max_runtime, stall_warning;
    struct memory_size stop_at_memory;
    int parent_death_signal;
    const struct platform *platform;
    bool control;
    bool notify; /* notify_asked, or watchdog is set */
    bool notify_asked;
    millis watchdog;
    const char *runtime_dir;

    struct hook_config hooks[HOOK_COUNT];
    struct program_config *programs; /* in the order of the file, one for each copy */
    int program_count, sidecar_count, service_count;

    int log_level;  /* enum level */
    int log_format; /* enum format */
    int log_output; /* enum output */
    const char *log_file;
    const char *log_termination_file; /* NULL: off */
    char **log_labels;                /* NULL, or "NAME=value" texts that end with NULL */

    struct section sections[SECTION_LOG + 1]; /* those of the programs follow, through `next` */
    struct problem *problems;
    int problem_count, error_count;
};

/* These two load it. What is wrong is collected in config->problems; nothing is printed. */
void config_read_flags(struct config *config, char *const *argv, char *const *environment);
void config_load(struct config *config);

/* The origin, which may be NULL, becomes the prefix: "FILE:LINE: ", "--flag: " or "VARIABLE: ". */
__attribute__((format(printf, 4, 5))) void problem_add(struct config *config,
                                                       enum problem_kind kind,
                                                       const struct origin *origin,
                                                       const char *format, ...);

/* Adds a problem if there is nothing to run. */
void config_check_command(struct config *config);

bool config_checkpoint_can_run(const struct config *config);

/* platform.c: how to tell each platform, its usual stop window, and its labels. */
struct platform {
    const char *name;
    const char *known_by; /* a variable that the platform sets */
    millis window;        /* from its stop signal to its SIGKILL, unless the user changed that */
    millis quiet;         /* how long its traffic may pause, and still go on after the signal */
    bool cloud_run;
    bool migrates;     /* announces a live migration with SIGTSTP and SIGCONT */
    bool signals_all;  /* sends its stop signal to every process, not only to the first */
    bool int_is_habit; /* stops with SIGINT where others use SIGTERM */
    const char *termination_file; /* where it looks for the reason that a container ended */
    struct platform_label {
        const char *name;
        const char *variable; /* NULL: the host name */
    } labels[5];
};

/* By its name, or with none by the environment. NULL for a name that is not known. */
const struct platform *platform_find(const char *name, char *const *environment);

/* timeline.c. Whatever hooks do, the stop signal leads the deadline by at least this. */
millis timeline_drain_time(const struct config *config);

/* The pre-stop hook's timeout when this much of the grace is left, which may be NEVER. */
millis timeline_pre_stop_timeout(const struct config *config, millis left);

/* What that hook keeps, however long the delay or a running checkpoint would take. */
millis timeline_pre_stop_least(const struct config *config);

/* How long servers wait for requests to stop arriving, when this much of the grace is left. */
millis timeline_patience(millis quiet, millis left);

/* The delay ends at least this long before the deadline. */
millis timeline_delay_margin(const struct config *config);

/* When the pre-stop hook is killed at the latest. */
millis timeline_pre_stop_cutoff(const struct config *config, millis deadline);

/* From the request of a stop in which a running checkpoint and the pre-stop hook both hang. */
struct slowest_stop {
    millis checkpoint_ends, pre_stop_ends, signal;
} timeline_slowest(const struct config *config);

/* The most that the post-stop hook has after a SIGKILL at the deadline. */
millis timeline_post_stop_time(const struct config *config);

/*
 * When a step of stop_signal is due, given when the one before went out. Waits that would leave the
 * last signal less than a sweep all shrink in proportion, so that each signal has time to work.
 */
millis timeline_signal_time(const struct config *config, const struct signal_sequence *sequence,
                            int step, millis previous, millis deadline);
