/* Sidecars and services: their names, their defaults, their copies, and keys that must agree. */
#include "config/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define TOO_MANY "there are more than 96 sidecars and services, counting each copy"

struct section *program_open(struct config *config, enum section_kind kind, const char *name,
                             const struct origin *heading)
{
    struct section **end = &config->sections[SECTION_LOG].next;
    int count = 0;

    /* A sidecar's heading may come again, as any other section's. */
    for (; *end; end = &(*end)->next, count++)
        if (kind == SECTION_SIDECAR && (*end)->kind == kind && name_equal(name, (*end)->name))
            return *end;
    if (*name == '\0' || strlen(name) > PROGRAM_NAME_MAX) {
        REFUSE(heading,
               "it needs a name of up to 40 bytes, as in [service web] or [sidecar proxy]");
    } else if (count == PROGRAM_MAX) {
        REFUSE(heading, TOO_MANY);
    } else {
        *end = must_have(malloc(sizeof **end));
        **end =
            (struct section){.kind = kind, .name = must_have(strdup(name)), .heading = *heading};
        snprintf((*end)->title, sizeof(*end)->title, "[%s %s]", section_names[kind], name);
    }
    return *end;
}

/* Without the control socket, a sidecar's name is only text in the log, and may be anything. */
static void check_name(struct config *config, const struct program_config *program)
{
    const struct origin *heading = &program->section->heading;
    bool strict = program->is_service || config->control;

    for (const char *at = program->name; strict && *at; at++)
        if (*at == '/' || iscntrl((unsigned char)*at))
            REFUSE(heading, "a name may not hold a slash or a control character");
    if (strict && name_equal(program->name, "main"))
        REFUSE(heading, "it needs another name: main is the main process");
    for (int i = 0; i < config->program_count; i++) {
        const struct program_config *other = &config->programs[i];

        if (name_equal(other->name, program->name))
            REFUSE(heading, "the name %s is used twice, first on line %d", program->name,
                   other->section->heading.line);
        if (other->section == program->section && other->ready_port &&
            other->ready_port == program->ready_port)
            REFUSE(section_origin(program->section, "ready_port"),
                   "one copy would make all look ready: give each a ready_port of its own, as in "
                   "800$LASTCALL_INDEX, or use ready or notify");
    }
}

static void check_keys(struct config *config, const struct program_config *program)
{
    static const char *const of_a_daemon[] = {"ready",       "ready_port", "ready_timeout",
                                              "ready_every", "notify",     "restarts",
                                              "on_exit",     NULL};
    const struct section *section = program->section;
    bool scheduled = program->schedule.minutes;
    int kinds = program->once + scheduled + (program->every != NEVER);
    const char *kind = program->once ? "once" : scheduled ? "schedule" : "every";

    if (!section_origin(section, "command")->text)
        REFUSE(&section->heading, "%s has no command", section->title);
    if (kinds > 1)
        REFUSE(section_origin(section, kind), "give only one of once, every and schedule");
    for (const struct given *given = section->given; kinds && given; given = given->next)
        if (name_index(given->setting->key, of_a_daemon) >= 0)
            REFUSE(&given->origin, "%s does not go with %s: a task has no readiness and no restart",
                   given->setting->key, kind);
    if (kinds || !program->enabled)
        return;
    if (program->timeout != NEVER)
        REFUSE(section_origin(section, "timeout"), "timeout needs once, every or schedule");
    if (program->ready_every != NEVER && !program->ready && !program->ready_port)
        REFUSE(section_origin(section, "ready_every"), "ready_every needs ready or ready_port");
}

static void check_zone(struct config *config, const struct program_config *program,
                       char *const *environment)
{
    const struct origin *origin = section_origin(program->section, "schedule");
    const char *zone = variable_value(environment, "TZ");
    const char *own = variable_value(program->setup.environment, "TZ");

    if (!schedule_zone_exists(zone))
        REFUSE(origin, "TZ names a zone that is not in /usr/share/zoneinfo: install tzdata");
    else if (own && (!zone || strcmp(own, zone) != 0))
        WARN(origin, "this follows lastcall's TZ, not the service's");
}

/* Leaves the copy in section->program. Its settings see its number, unless that is -1. */
static void make_copy(struct config *config, struct section *section, int index,
                      char *const *inherited)
{
    struct program_config *program = section->program = must_have(malloc(sizeof *program));
    bool is_service = section->kind == SECTION_SERVICE;
    bool follows_main = is_service || config->scope == SCOPE_AUTO;
    char *environment[variables_count(inherited) + 2];
    struct phrase number = phrase_of("LASTCALL_INDEX=%d", index);

    variables_copy(environment, inherited);
    if (index >= 0)
        variables_put(environment, variables_count(inherited) + 1, number.text);
    *program = (struct program_config){.section = section,
                                       .is_service = is_service,
                                       .index = index,
                                       .scope = follows_main ? config->scope : SCOPE_GROUP,
                                       .stop_timeout = DERIVED,
                                       .every = NEVER};
    snprintf(program->name, sizeof program->name, index < 0 ? "%s" : "%s.%d", section->name, index);
    if (is_service)
        program->stop_signal = config->stop_signal;
    section_apply(config, section, environment);
    if (!is_service && !program->stop_signal.count && program->scope != SCOPE_AUTO)
        parse_signal_sequence("TERM", &program->stop_signal);
    check_name(config, program);
    check_keys(config, program);
    if (program->enabled && program->schedule.minutes)
        check_zone(config, program, environment);
}

void program_resolve(struct config *config, struct section *section, char *const *environment)
{
    const struct origin *counted = section_origin(section, "count");
    struct program_config *first = NULL;

    if (!config->programs)
        config->programs = must_have(malloc(PROGRAM_MAX * sizeof *config->programs));
    for (int i = 0, count = 1; i < count && count <= PROGRAM_MAX; i++) {
        make_copy(config, section, counted->text ? i : -1, environment);
        count = section->program->count;
        if (!section->program->enabled)
            continue;
        if (config->program_count == PROGRAM_MAX || count > PROGRAM_MAX) {
            REFUSE(counted->text ? counted : &section->heading, TOO_MANY);
            return;
        }
        config->programs[config->program_count++] = *section->program;
        ++*(section->program->is_service ? &config->service_count : &config->sidecar_count);
        first = first ? first : section->program;
    }
    if (first)
        section->program = first;
    if (section->kind == SECTION_SIDECAR && config->sidecar_count > SIDECAR_MAX)
        REFUSE(&section->heading, "there are more than 32 sidecars");
}
