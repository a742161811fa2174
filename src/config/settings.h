/*
 * One table declares each setting. Keys, flags, variables, --help and --check all derive from it.
 * The sources only collect what is given to each section. section_apply then makes values of it.
 */
#pragma once

#include "common/exit_status.h"
#include "config/command.h"
#include "config/config.h"
#include "config/text.h"

struct value_type {
    const char *placeholder; /* for --help */
    const char *(*parse)(const char *text, void *out);
    enum { OFF_REFUSED, OFF_IS_NEVER, OFF_IS_ZERO, OFF_OR_EMPTY /* is zero too */ } off;
    const char *const *keywords; /* in place of parse: the value is the position of one */
    size_t most_pairs;           /* in place of parse: the value is a list of NAME=VALUE */
    millis least;                /* of a duration */
    int most;                    /* of a number, which is then 1 at least */
    const char *refusal;         /* of another keyword, or of a value out of those bounds */
    bool is_list;                /* a repeated flag adds to it */
    bool is_command;             /* keeps its quotes, and is expanded each time that it runs */
};

struct setting {
    const char *key;
    const struct value_type *type;
    unsigned sections;           /* that have it, a bit for each enum section_kind */
    unsigned short offset, size; /* in the section's values */
    const char *standard;        /* the default; in parentheses if it is described, not a value */
    const char *help;
};

/* In the order in which they are applied. The last row has no key. */
extern const struct setting settings[];

#define EACH_SETTING(setting, kind)                                                                \
    for (const struct setting *(setting) = settings; (setting)->key; (setting)++)                  \
        if ((setting)->sections >> (kind)&1)

#define WARN(origin, ...) problem_add(config, PROBLEM_WARNING, origin, __VA_ARGS__)
#define REFUSE(origin, ...) problem_add(config, PROBLEM_ERROR, origin, __VA_ARGS__)

/* A setting as it was given. */
struct given {
    struct given *next;
    const struct setting *setting;
    struct origin origin;
    bool hidden; /* by a stronger source or a later flag, so it is only checked */
};

/* Into a value that starts as zeroes. Returns NULL, or what is wrong with the text. */
const char *type_parse(const struct value_type *type, const char *text, void *out);

const struct setting *setting_by_key(enum section_kind kind, const char *key);

enum spelling { AS_FLAG, AS_VARIABLE };

/* "--pre-stop-timeout" or "LASTCALL_PRE_STOP_TIMEOUT". */
struct phrase setting_name(enum section_kind kind, const struct setting *setting,
                           enum spelling spelling);

/* Sets the kind of its section. */
const struct setting *setting_by_name(const char *name, enum spelling spelling,
                                      enum section_kind *kind);

void *setting_value(const struct section *section, const struct setting *setting);

struct given *section_give(struct section *section, const struct setting *setting,
                           struct origin origin);

/* Checks what was given, and stores it or the default. [main] comes first, as others follow it. */
void section_apply(struct config *config, const struct section *section, char *const *environment);

/* Of what counts for the key. It has no text if nothing was given. */
const struct origin *section_origin(const struct section *section, const char *key);
const struct origin *main_origin(const struct config *config, const char *key);

/* Whether it stands for a child: [main], a hook that is on, or a program that is enabled. */
bool section_starts_child(const struct section *section);

/* The steps of loading: this, the sources of settings in any order, and config_finish. */
void config_begin(struct config *config);

/* Reads config->path, or else the standard file if there is one. */
void file_read(struct config *config);

/* Settings point into the text, which needs room for a NUL after its size. */
void file_parse(struct config *config, char *text, size_t size);

/* The section that a heading of the file opens. NULL after a mistake. */
struct section *program_open(struct config *config, enum section_kind kind, const char *name,
                             const struct origin *heading);

/* Works out the values and all that follows from them, and checks that they agree. */
void config_finish(struct config *config, char *const *environment);

/* Applies the section once for each of its copies. */
void program_resolve(struct config *config, struct section *section, char *const *environment);

/* Works out the derived times, and caps those that do not fit in the grace. */
void timeline_fit(struct config *config);
