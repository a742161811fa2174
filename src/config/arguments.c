/* Settings from flags, from LASTCALL_* variables, and from what tini has of both. */
#include "config/settings.h"

#include <libgen.h>
#include <string.h>

#define MISUSE(...) problem_add(parser->config, PROBLEM_USAGE, &parser->origin, __VA_ARGS__)

/* The flags that are not settings, in the order of enum action. The first changes no action. */
static const char *const action_flags[] = {"--config", "--check",   "--ctl", "--install",
                                           "--help",   "--version", NULL};

/* Each letter stands for a long flag, with that value if there is one here. */
static const struct letter {
    char letter;
    const char *flag, *value;
} letters[] = {
    {'c', "--config"},
    {'h', "--help"},
    {'V', "--version"},
    {'e', "--success-codes"},
    {'p', "--parent-death-signal"},
    {'g', "--scope", "group"},
    {'g', "--forward-to", "group"},
    {'q', "--log-level", "warning"},
    {'v', "--log-level", "debug"},
    {0},
};

static char *const nothing[] = {NULL};

struct parser {
    struct config *config;
    struct origin origin; /* the present word or variable */
    const char *attached; /* the rest of that word, until it is taken as a value; or NULL */
    char *const *next;    /* the word after it */
};

/* An option's value: what is attached to it, else the next word. */
static const char *take_value(struct parser *parser)
{
    const char *value = parser->attached;

    parser->attached = NULL;
    if (!value && *parser->next && strcmp(*parser->next, "--") != 0)
        value = *parser->next++;
    if (!value)
        MISUSE("a value is missing");
    return value;
}

/* With no text, the flag takes its value from the command line. False for an unknown name. */
static bool give(struct parser *parser, const char *name, const char *text)
{
    enum section_kind kind;
    const struct setting *setting =
        setting_by_name(name, *name == '-' ? AS_FLAG : AS_VARIABLE, &kind);

    if (setting && !text)
        text =
            setting->type->parse == parse_boolean && !parser->attached ? "yes" : take_value(parser);
    parser->origin.text = text;
    if (setting && text)
        section_give(&parser->config->sections[kind], setting, parser->origin);
    return setting;
}

static struct nearest nearest_name(const char *name, enum spelling spelling)
{
    struct nearest nearest = {.typed = name};

    for (enum section_kind kind = 0; kind < SECTION_SIDECAR; kind++)
        EACH_SETTING (setting, kind)
            nearest_offer(&nearest, "", setting_name(kind, setting, spelling).text, "");
    for (const char *const *flag = action_flags; spelling == AS_FLAG && *flag; flag++)
        nearest_offer(&nearest, "", *flag, "");
    if (spelling == AS_VARIABLE)
        nearest_offer(&nearest, "", "LASTCALL_CONFIG", "");
    return nearest;
}

/* --help and --version win over the other actions, which exclude each other. */
static void choose(struct parser *parser, enum action action)
{
    enum action *present = &parser->config->action;

    if (action == ACTION_INSTALL)
        parser->config->install_path = take_value(parser);
    if (*present == ACTION_RUN || action >= ACTION_HELP)
        *present = action;
    else if (*present != action && *present < ACTION_HELP)
        MISUSE("give only one of --check, --ctl and --install");
}

static void read_flag(struct parser *parser, const char *name, const char *value)
{
    int action = name_index(name, action_flags);

    if (action == ACTION_RUN)
        parser->config->path = take_value(parser);
    else if (action > 0)
        choose(parser, (enum action)action);
    else if (!give(parser, name, value))
        MISUSE("unknown option%s", nearest_name(name, AS_FLAG).hint);
}

static void read_long(struct parser *parser, const char *word)
{
    int errors = parser->config->error_count;
    struct phrase name = phrase_of("%.*s", (int)strcspn(word, "="), word);

    parser->attached = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
    read_flag(parser, name.text, NULL);
    if (parser->attached && parser->config->error_count == errors)
        MISUSE(name_equal(name.text, "--ctl") ? "write the verb after a space"
                                              : "this option takes no value");
}

static void read_letters(struct parser *parser, const char *word)
{
    for (const char *at = word + 1; at; at = parser->attached) {
        /* -s asks for a subreaper, which lastcall is whenever it needs to be. */
        bool known = *at == 's' || *at == 'w';

        parser->attached = at[1] ? at + 1 : NULL;
        parser->config->warn_on_reap |= *at == 'w';
        for (const struct letter *row = letters; row->letter; row++)
            if (row->letter == *at) {
                read_flag(parser, row->flag, row->value);
                known = true;
            }
        if (!known) {
            MISUSE("unknown option");
            return;
        }
    }
}

/* Options end at the first word that is not one, so the command keeps its own. */
void config_read_flags(struct config *config, char *const *argv, char *const *environment)
{
    static const char *const tini[] = {"tini", "tini-static", "docker-init", "podman-init", NULL};
    static const char *const own[] = {"lastcall", "lastcall-static", NULL};
    struct parser parser = {config, {FROM_DEFAULT, .name = "tini"}, .next = argv + !!*argv};

    config_begin(config);
    config->as_tini = *argv && name_index(basename(*argv), tini) >= 0;
    if (config->as_tini) {
        give(&parser, "--scope", "cascade");
        give(&parser, "--grace", "off");
        give(&parser, "--stop-on", "TERM");
        give(&parser, "--log-level", "warning");
    }
    while (*parser.next && (*parser.next)[0] == '-' && (*parser.next)[1]) {
        const char *word = *parser.next++;

        if (strcmp(word, "--") == 0)
            break;
        parser.origin = (struct origin){FROM_FLAG, .name = word};
        (word[1] == '-' ? read_long : read_letters)(&parser, word);
    }
    config->argv = *parser.next ? parser.next : NULL;
    if (config->action == ACTION_CTL && !config->argv)
        problem_add(config, PROBLEM_USAGE, NULL, "--ctl needs a verb: see --help");
    if (config->action == ACTION_INSTALL && config->argv)
        problem_add(config, PROBLEM_USAGE, NULL, "--install takes one path, and no command");
    /* As docker-init around an image's own lastcall, the variables would run each hook twice. */
    config->environment =
        config->as_tini && config->argv && name_index(basename(*config->argv), own) >= 0
            ? nothing
            : environment;
    if (!config->path)
        config->path = variable_value(config->environment, "LASTCALL_CONFIG");
}

static void read_tini_variables(struct config *config, char *const *environment)
{
    static const char *const levels[] = {"error", "warning", "info", "debug"};
    struct parser parser = {
        config, {FROM_ENVIRONMENT, .name = "TINI_KILL_PROCESS_GROUP"}, .next = nothing};
    const char *text = variable_find(environment, parser.origin.name, strlen(parser.origin.name));
    int level;

    /* tini takes an empty one as yes. */
    if (text && (*text || config->as_tini))
        read_letters(&parser, "-g");
    text = variable_value(environment, parser.origin.name = "TINI_VERBOSITY");
    if (text && parse_count(text, &level))
        WARN(&parser.origin, "it is not a number");
    else if (text)
        give(&parser, "--log-level", levels[level > 3 ? 3 : level]);
}

static void read_variable(struct config *config, const char *entry)
{
    struct parser parser = {config, {FROM_ENVIRONMENT, .name = entry}, .next = nothing};
    const char *equals = strchr(entry, '=');
    struct phrase name = phrase_of("%.*s", (int)strcspn(entry, "="), entry);

    /* An outer lastcall may have set the ones for children. */
    if (!equals || !equals[1] || variable_is_for_children(entry))
        return;
    /* Kubernetes sets the last two in each pod, for a Service whose name starts with lastcall. */
    if (!give(&parser, name.text, equals + 1) && strcmp(name.text, "LASTCALL_CONFIG") != 0 &&
        !strstr(name.text, "_SERVICE_HOST") && !strstr(name.text, "_PORT"))
        WARN(&parser.origin, "unknown variable%s", nearest_name(name.text, AS_VARIABLE).hint);
}

void config_load(struct config *config)
{
    if (config->path || !config->as_tini)
        file_read(config);
    read_tini_variables(config, config->environment);
    for (char *const *entry = config->environment; *entry; entry++)
        if (strncmp(*entry, "LASTCALL_", strlen("LASTCALL_")) == 0)
            read_variable(config, *entry);
    config_finish(config, config->environment);
    config_check_command(config);
}
