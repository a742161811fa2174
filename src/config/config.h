/* The effective configuration: what the file, the environment and the flags add up to. */
#pragma once

#include "config/values.h"

#include <stddef.h>

enum {
    SIDECAR_MAX = 32,
    SIDECAR_NAME_MAX = 40,
    SETTING_MAX = 40,
    SIDECAR_SETTING_MAX = 6,
    LABEL_MAX = 32
};

/* A duration whose default is worked out from other settings. */
#define DERIVED ((millis)-1)

/* With grace = off, the grace of a stop that cannot wait for the main process. */
#define FALLBACK_GRACE (9 * SECOND)

/* The final limit falls this far short of grace + reserve. */
#define FINAL_MARGIN ((millis)100)

enum action { ACTION_RUN, ACTION_CHECK, ACTION_HELP, ACTION_VERSION };
enum scope { SCOPE_GROUP, SCOPE_CASCADE, SCOPE_MAIN };
enum forward { FORWARD_MAIN, FORWARD_GROUP };
enum level { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_OFF };

enum hook_kind {
    HOOK_PRE_START,
    HOOK_PRE_STOP,
    HOOK_POST_STOP,
    HOOK_CHECKPOINT,
    HOOK_HEARTBEAT,
    HOOK_COUNT,
};

extern const char *const scope_names[];
extern const char *const hook_names[];

/* Weakest first. */
enum source { FROM_DEFAULT, FROM_FILE, FROM_ENVIRONMENT, FROM_FLAG };

struct origin {
    enum source source;
    int line;         /* in the file */
    const char *name; /* of the file, variable or flag; for a default, of what chose it, or NULL */
};

/* A setting as it was given. */
struct given {
    struct origin origin;
    const char *text;
};

struct hook_config {
    const char *command; /* NULL when the hook is off */
    millis timeout;      /* stays DERIVED for pre_stop: it depends on when the hook starts */
    millis every;
    struct memory_size memory;
    int signal;
    int failures; /* 0: off */
    bool required;
    bool wait;
};

struct sidecar_config {
    char name[SIDECAR_NAME_MAX + 1];
    int line;
    const char *command;
    const char *ready;
    const char *user;
    millis ready_timeout;
    int stop_signal;
    int restarts;
    struct given given[SIDECAR_SETTING_MAX];
};

struct label {
    char *name; /* owns the value too */
    const char *value;
};

struct problem {
    struct problem *next;
    enum problem_kind { PROBLEM_WARNING, PROBLEM_ERROR, PROBLEM_USAGE } kind;
    char text[];
};

struct config {
    enum action action;
    bool as_tini;      /* started under one of tini's names */
    bool warn_on_reap; /* tini's -w */
    const char *path;  /* of the file, if one is read */
    char *const *argv; /* the command on the command line, or NULL */

    const char *command;
    millis grace, reserve, delay, sweep;
    bool grace_is_guess; /* it comes from the platform's usual window */
    signal_set stop_on;
    struct signal_sequence stop_signal; /* empty: the one received */
    int scope;                          /* enum scope */
    int forward_to;                     /* enum forward */
    struct signal_rewrite rewrite;
    struct status_set success_codes;
    millis max_runtime, stall_warning;
    struct memory_size stop_at_memory;
    const char *user;
    int parent_death_signal;
    const struct platform *platform;

    struct hook_config hooks[HOOK_COUNT];
    struct sidecar_config *sidecars;
    int sidecar_count;

    int log_level; /* enum level */
    const char *log_file;
    const char *log_labels;
    struct label labels[LABEL_MAX];
    int label_count;

    struct given given[SETTING_MAX];
    char *file_text; /* settings from the file point into it */
    struct problem *problems;
    int problem_count, error_count;
};

/* Reads every source. What is wrong is collected in config->problems; nothing is printed. */
void config_load(struct config *config, char *const *argv, char *const *environment);

void config_free(struct config *config);
