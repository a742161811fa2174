#include "config/config.h"

#include "config/settings.h"

#include <signal.h>
#include <string.h>

void config_begin(struct config *config)
{
    *config = (struct config){.setup.umask = -1};
    for (enum section_kind kind = SECTION_MAIN; kind <= SECTION_LOG; kind++) {
        struct section *section = &config->sections[kind];

        *section =
            (struct section){kind < SECTION_LOG ? section + 1 : NULL, kind, .values = config};
        if (kind != SECTION_MAIN && kind != SECTION_LOG)
            section->values = &config->hooks[kind - SECTION_HOOKS];
        stpcpy(stpcpy(stpcpy(section->title, "["), section_names[kind]), "]");
    }
}

/* Those of the file go in the order of their lines. Each copy of a service runs into the same. */
static void insert(struct config *config, enum problem_kind kind, int line, const char *text)
{
    struct problem **place = &config->problems;

    for (; *place && (!line || (*place)->line <= line); place = &(*place)->next)
        if (strcmp((*place)->text, text) == 0)
            return;

    struct problem *problem = must_have(malloc(sizeof *problem));

    *problem = (struct problem){*place, kind, line, must_have(strdup(text))};
    *place = problem;
    config->problem_count++;
}

void problem_add(struct config *config, enum problem_kind kind, const struct origin *origin,
                 const char *format, ...)
{
    char text[1280];
    int place = 0;
    va_list arguments;

    config->error_count += kind != PROBLEM_WARNING;
    if (config->problem_count >= PROBLEMS_LISTED) {
        insert(config, kind, 0, "there are more than 200 problems; the rest are not listed");
        return;
    }
    /* A flag's or a variable's name has its value after it. */
    if (origin && origin->source == FROM_FILE)
        place =
            sprintf(text, origin->line ? "%.480s:%d: " : "%.480s: ", origin->name, origin->line);
    else if (origin && origin->source != FROM_DEFAULT)
        place =
            sprintf(text, "%.*s: ", (int)strcspn(excerpt(origin->name).text, "= "), origin->name);
    va_start(arguments, format);
    vsnprintf(text + place, sizeof text - (size_t)place, format, arguments);
    va_end(arguments);
    insert(config, kind, origin ? origin->line : 0, text);
}

bool config_checkpoint_can_run(const struct config *config)
{
    const struct hook_config *hook = &config->hooks[HOOK_CHECKPOINT];

    return hook->command && (hook->every != NEVER || hook->signal || hook->memory.bytes ||
                             hook->memory.per_mille || config->control);
}

/* Settings that are each right, but cannot work together. */
static void check_agreement(struct config *config)
{
    const struct section *checkpoint = &config->sections[SECTION_HOOKS + HOOK_CHECKPOINT];

    for (enum hook_kind kind = 0; kind < HOOK_COUNT; kind++) {
        const struct section *section = &config->sections[SECTION_HOOKS + kind];

        if (section->given && !section_origin(section, "command")->text)
            WARN(&section->given->origin, "%s has no command", section->title);
    }
    if (checkpoint->hook->command && !config_checkpoint_can_run(config))
        WARN(section_origin(checkpoint, "command"),
             "it will never run: set every, memory or signal");
    if (checkpoint->hook->command && config->stop_on & signal_bit(checkpoint->hook->signal))
        REFUSE(section_origin(checkpoint, "signal"),
               "a signal cannot start both a checkpoint and a stop: it is in stop_on");
    /* dumb-init's `15:3` changes what is sent. Here it changes what arrives, and hides the stop. */
    if (config->rewrite.renamed & config->stop_on & signal_bit(SIGTERM) &&
        !(config->stop_on & signal_bit(config->rewrite.to[SIGTERM])))
        WARN(main_origin(config, "rewrite"), "SIGTERM starts no stop; see stop_signal");
}

void config_check_command(struct config *config)
{
    if (config->error_count || config->action != ACTION_RUN || config->argv || config->command)
        return;
    if (config->service_count == 0)
        problem_add(config, PROBLEM_USAGE, NULL,
                    "there is no command to run: give one after --, or set command in "
                    "[main]. " ENTRYPOINT_ADVICE);
    else if (config->notify)
        WARN(NULL, "with no main command, notify and watchdog have no effect");
}

void config_finish(struct config *config, char *const *environment)
{
    section_apply(config, &config->sections[SECTION_MAIN], environment);
    config->notify = config->notify_asked || config->watchdog != NEVER;
    if (!config->platform)
        config->platform = platform_find(NULL, environment);
    config->log_termination_file = config->platform->termination_file;
    for (struct section *section = config->sections->next; section; section = section->next)
        if (section->name)
            program_resolve(config, section, environment);
        else
            section_apply(config, section, environment);
    /* After a mistake some values are not the user's, and warnings about them would mislead. */
    if (config->error_count)
        return;
    timeline_fit(config);
    check_agreement(config);
}
