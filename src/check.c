/* Trying the commands without running them: for --check, and before every start. */
#include "startup.h"
#include "system/inherited.h"
#include "system/spawn.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Stands for the value of a variable that lastcall will set. */
#define LATER "\1"

enum { PATIENCE_SECONDS = 2 };

/* In memory that is shared with the child that makes the trial. */
struct trial {
    struct start_failure failure; /* with no status, its cause is why nothing can be said */
    struct config *config;
    const struct section *section;
    const char *key, *command;
    bool is_program;      /* the first word of the command line, which is not expanded */
    char unexpanded[160]; /* why the command cannot be expanded, or empty */
};

/* Those that children/launch.c will set. */
static void name_variables(const struct section *section, char **own)
{
    int hook = (int)section->kind - SECTION_HOOKS;

    *own++ = "LASTCALL_INSTANCE=" LATER;
    if (section->name && section->program->index >= 0)
        *own++ = "LASTCALL_INDEX=0";
    if (section->name && section->program->notify)
        *own++ = "NOTIFY_SOCKET=" LATER;
    if (hook < 0 || hook >= HOOK_COUNT)
        return;
    *own++ = "LASTCALL_HOOK=" LATER;
    *own++ = "LASTCALL_TIME_LEFT_MS=" LATER;
    if (hook == HOOK_PRE_START)
        return;
    *own++ = "LASTCALL_REASON=" LATER;
    *own++ = hook == HOOK_POST_STOP ? "LASTCALL_MAIN_EXIT_CODE=" LATER : "LASTCALL_MAIN_PID=" LATER;
    *own = hook == HOOK_POST_STOP ? "LASTCALL_OUTCOME=" LATER : NULL;
}

/* A file may yet be mounted, or written by a step. What is in a pipe is for the real start. */
static bool is_to_come(const char *path)
{
    struct stat file;

    return path && (stat(path, &file) == 0 ? S_ISFIFO(file.st_mode) : errno == ENOENT);
}

static void try_program(const struct launch *launch, struct start_failure *failure)
{
    static struct words words;
    struct trial *trial = (struct trial *)failure;
    const char *wrong = launch->command ? command_expand(launch->command, environ, &words) : NULL;

    snprintf(trial->unexpanded, sizeof trial->unexpanded, "%s", wrong ? wrong : "");
    if (!launch->command || (words.argv && words.whole && !strstr(*words.argv, LATER)))
        program_check(launch->command ? *words.argv : trial->command, failure);
    else if (wrong)
        *failure = START_FAILURE(0, "%s", wrong);
}

/* A hung file system must not hold up the start. A step may yet make the user. */
static bool try_in_child(const void *subject)
{
    struct trial *trial = (struct trial *)subject;
    const struct setup *setup = trial->section->setup, *shared = &trial->config->setup;
    char *variables[8] = {0};
    struct launch launch = {trial->is_program ? NULL : trial->command, NULL, variables, setup,
                            shared};

    signals_restore(EVERY_SIGNAL);
    alarm(PATIENCE_SECONDS);
    name_variables(trial->section, variables);
    if (is_to_come(setup->env_file) || is_to_come(shared->env_file))
        trial->failure = START_FAILURE(0, "its env_file is not there yet");
    else if (!setup->user || !user_find(setup->user)->missing)
        spawn_set_up(&launch, &trial->failure, try_program);
    return true;
}

/* The first word as it is written: the rest, and what a variable holds, may be secret. */
static void warn_of(const struct trial *trial)
{
    if (trial->failure.status || *trial->unexpanded)
        problem_add(trial->config, PROBLEM_WARNING, section_origin(trial->section, trial->key),
                    "%s cannot run %.*s: %s", trial->section->title,
                    command_first_word(trial->command), trial->command,
                    trial->failure.status ? trial->failure.cause.text : trial->unexpanded);
}

/* A variable may be set only at run time, so one that is missing now is not a mistake. */
static void print_finding(const struct trial *trial)
{
    const char *verdict = *trial->failure.cause.text ? "not checked: " : "can be run";

    describe_line(stdout, "  %s %.*s: %s%s", trial->section->title,
                  command_first_word(trial->command), trial->command,
                  trial->failure.status ? "CANNOT BE RUN: " : verdict, trial->failure.cause.text);
}

/* Reports what it finds. False if the command cannot be run. */
static bool try_command(struct trial wanted)
{
    static struct trial *trial;

    if (!trial)
        trial =
            mmap(NULL, sizeof *trial, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *(struct trial *)must_have(trial == MAP_FAILED ? NULL : trial) = wanted;
    trial->failure = START_FAILURE(0, "that shows only when it runs");
    user_test(NULL, try_in_child, trial);
    (wanted.config->action == ACTION_CHECK ? print_finding : warn_of)(trial);
    return !trial->failure.status;
}

/* A command that is about to be started needs no trial, as the start will show the same. */
static bool starts_at_once(const struct section *section, const char *key)
{
    if (section->name)
        return strcmp(key, "command") == 0 && !program_is_periodic(section->program);
    return section->kind == SECTION_MAIN;
}

/* The first copy of a service speaks for them all. */
bool check_commands(struct config *config)
{
    bool all_run = true;

    for (const struct section *section = config->sections; section; section = section->next)
        EACH_SETTING (setting, section->kind) {
            if (!setting->type->is_command || !section_starts_child(section) ||
                (config->action == ACTION_RUN && starts_at_once(section, setting->key)))
                continue;

            bool is_program = section->kind == SECTION_MAIN && config->argv;
            const char *command =
                is_program ? *config->argv : *(const char **)setting_value(section, setting);

            if (command)
                all_run &= try_command(
                    (struct trial){.config = config, section, setting->key, command, is_program});
        }
    return all_run;
}

int check(struct config *config)
{
    startup_check_users(config);
    startup_try(config);
    describe_problems(config, PROBLEM_WARNING, "");
    if (config->error_count)
        return STATUS_CONFIG;
    describe_settings(config);
    describe_timeline(config);
    describe_schedules(config);
    puts("\nCommands:");
    if (!config->argv && !config->command)
        puts(
            config->service_count
                ? "  [main] none is set, so unless the image's CMD gives one, only the services run"
                : "  [main] none is set, so it must come from the command line (the image's CMD)\n"
                  "         " ENTRYPOINT_ADVICE);
    return check_commands(config) ? 0 : STATUS_CONFIG;
}
