#include "config/settings.h"

#include <ctype.h>
#include <string.h>

static struct words words;

const struct setting *setting_by_key(enum section_kind kind, const char *key)
{
    EACH_SETTING (setting, kind)
        if (name_equal(key, setting->key))
            return setting;
    return NULL;
}

struct phrase setting_name(enum section_kind kind, const struct setting *setting,
                           enum spelling spelling)
{
    struct phrase name;
    char *end = stpcpy(name.text, spelling == AS_FLAG ? "--" : "LASTCALL_");

    if (kind != SECTION_MAIN)
        end = stpcpy(end, section_names[kind]);
    if (kind == SECTION_MAIN || !setting->type->is_command)
        stpcpy(stpcpy(end, kind == SECTION_MAIN ? "" : "_"), setting->key);
    for (char *c = name.text; *c; c++)
        *c = (char)(spelling == AS_VARIABLE ? toupper((unsigned char)*c) : *c == '_' ? '-' : *c);
    return name;
}

const struct setting *setting_by_name(const char *name, enum spelling spelling,
                                      enum section_kind *kind)
{
    for (*kind = 0; *kind < SECTION_SIDECAR; ++*kind)
        EACH_SETTING (setting, *kind)
            if (name_equal(name, setting_name(*kind, setting, spelling).text))
                return setting;
    return NULL;
}

void *setting_value(const struct section *section, const struct setting *setting)
{
    return (char *)section->values + setting->offset;
}

static bool is_off(const struct value_type *type, const char *text)
{
    return (type->off && value_is_off(text)) || (type->off == OFF_OR_EMPTY && !*text);
}

const char *type_parse(const struct value_type *type, const char *text, void *out)
{
    if (is_off(type, text)) {
        if (type->off == OFF_IS_NEVER)
            *(millis *)out = NEVER;
        return NULL;
    }
    if (type->keywords) {
        *(int *)out = name_index(text, type->keywords);
        return *(int *)out < 0 ? type->refusal : NULL;
    }

    const char *wrong = type->parse ? type->parse(text, out) : NULL;

    if (type->most && (wrong || *(int *)out < 1 || *(int *)out > type->most))
        return type->refusal;
    return !wrong && type->least && *(millis *)out < type->least ? type->refusal : wrong;
}

struct given *section_give(struct section *section, const struct setting *setting,
                           struct origin origin)
{
    struct given *given = must_have(malloc(sizeof *given));
    struct given **end = &section->given;
    bool adds = setting->type->is_list && !is_off(setting->type, origin.text);

    *given = (struct given){.setting = setting, .origin = origin};
    for (; *end; end = &(*end)->next) {
        if ((*end)->setting != setting || (adds && origin.source == (*end)->origin.source))
            continue;
        if (origin.source < (*end)->origin.source)
            given->hidden = true;
        else
            (*end)->hidden = true;
    }
    return *end = given;
}

const struct origin *section_origin(const struct section *section, const char *key)
{
    static const struct origin standard = {.source = FROM_DEFAULT};
    const struct origin *last = &standard;

    for (const struct given *given = section->given; given; given = given->next)
        if (!given->hidden && strcmp(given->setting->key, key) == 0)
            last = &given->origin;
    return last;
}

const struct origin *main_origin(const struct config *config, const char *key)
{
    return section_origin(&config->sections[SECTION_MAIN], key);
}

bool section_starts_child(const struct section *section)
{
    if (section->kind == SECTION_MAIN || section->kind == SECTION_LOG)
        return section->kind == SECTION_MAIN;
    return section->kind < SECTION_LOG ? section->hook->command != NULL : section->program->enabled;
}

/* Messages count the items and quote none: a stray blank or comma makes an item of a password. */
static void add_pairs(struct config *config, const struct given *given,
                      const struct expansion *with, char ***list)
{
    const struct origin *origin = &given->origin;
    const char *key = given->setting->key;
    size_t most = given->setting->type->most_pairs;
    char **pairs = variables_copy(must_have(malloc((most + 1) * sizeof *pairs)), *list);
    int number = 1;

    for (const char *rest = origin->text; *rest; number++) {
        const char *wrong = command_list_next(&rest, with, &words);
        char *item = wrong ? NULL : words.argv[0];

        /* An unset variable is not worth a failed start. */
        if (wrong == words.problem)
            WARN(origin, "item %d is left out: %s", number, wrong);
        else if (wrong)
            REFUSE(origin, "%s: %s", key, wrong);
        else if (item && (*item == '=' || !strchr(item, '=')))
            REFUSE(origin,
                   "%s: expected NAME=VALUE as item %d; quote a value with a blank or a comma", key,
                   number);
        else if (item && !variables_put(pairs, most, must_have(strdup(item))))
            REFUSE(origin, "%s: there are more than %zu", key, most);
    }
    *list = pairs;
}

static void apply(struct config *config, const struct section *section, const struct given *given,
                  char *const *environment, bool adds)
{
    const struct setting *setting = given->setting;
    const struct origin *origin = &given->origin;
    const char *text = origin->text;
    enum problem_kind kind = origin->source == FROM_FLAG ? PROBLEM_USAGE : PROBLEM_ERROR;
    /* A section's own `environment` hides lastcall's, as it does in the section's command. */
    struct expansion with = {section->kind == SECTION_LOG ? NULL : section->setup->environment,
                             environment};
    struct signal_sequence value = {0}; /* the largest that there is */

    if (setting->type->most_pairs) {
        if (!given->hidden && !is_off(setting->type, text))
            add_pairs(config, given, &with, setting_value(section, setting));
        return;
    }
    if (adds)
        memcpy(&value, setting_value(section, setting), setting->size);

    const char *wrong = origin->expands ? command_expand_text(text, &with, &words) : NULL;

    if (!wrong) /* NOLINTNEXTLINE(*.Malloc): the value may point into the copy, for good */
        wrong = type_parse(setting->type, origin->expands ? must_have(strdup(words.space)) : text,
                           &value);
    if (wrong && setting->type->is_command)
        problem_add(config, kind, origin, "%s %s: %s", section->title, setting->key, wrong);
    else if (wrong)
        problem_add(config, kind, origin, "%s cannot be '%s': %s", setting->key, excerpt(text).text,
                    wrong);
    if (wrong || given->hidden)
        return;
    memcpy(setting_value(section, setting), &value, setting->size);
    /* A hook would fail only when it is needed, so say so now. */
    if (setting->type->is_command && strchr("\"'", *text) && strchr(text, ' ') &&
        strchr(text + 1, *text) == text + strlen(text) - 1)
        WARN(origin, "the quotes make all of it the program's name");
}

void section_apply(struct config *config, const struct section *section, char *const *environment)
{
    if (section->setup != &config->setup) {
        *section->setup = config->setup;
        section->setup->env_file = NULL;
    }
    EACH_SETTING (setting, section->kind) {
        bool adds = false;

        if (setting->standard[0] != '(')
            type_parse(setting->type, setting->standard, setting_value(section, setting));
        else if (setting->type->parse == parse_duration)
            *(millis *)setting_value(section, setting) = DERIVED;
        for (const struct given *given = section->given; given; given = given->next) {
            /* The variables of a program that is not enabled need not be set. */
            if (given->setting != setting ||
                (given->origin.expands && section->name && !section->program->enabled))
                continue;
            apply(config, section, given, environment, adds);
            adds |= setting->type->is_list && !given->hidden;
        }
    }
    if (section->kind != SECTION_LOG)
        section->setup->env_file_shown = section_origin(section, "env_file")->text;
    if (!section->setup->user)
        section->setup->user = config->setup.user;
}
