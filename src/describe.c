/* The configuration in plain text, for --help and --check. */
#include "startup.h"

#include "log/escape.h"

#include <string.h>
#include <time.h>

enum { SHOWN_BYTES = 4096 };

void describe_line(FILE *stream, const char *format, ...)
{
    char line[2 * SHOWN_BYTES];
    char safe[HARMLESS_GROWTH * sizeof line];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    harmless_copy(safe, sizeof safe, line);
    fprintf(stream, "%s\n", safe);
}

bool describe_problems(const struct config *config, enum problem_kind least, const char *prefix)
{
    bool any = false;

    for (const struct problem *problem = config->problems; problem; problem = problem->next) {
        if (problem->kind >= least)
            describe_line(stderr, "%s%s", problem->kind == PROBLEM_WARNING ? "warning: " : prefix,
                          problem->text);
        any |= problem->kind >= least;
    }
    return any;
}

/* user, directory and the like, which each hook has too. */
static bool is_hook_setup(enum section_kind kind, const struct setting *setting)
{
    return kind != SECTION_MAIN && kind < SECTION_LOG && setting->sections >> SECTION_MAIN & 1;
}

static void describe_option(enum section_kind kind, const struct setting *setting)
{
    struct phrase usage =
        phrase_of(setting->type->parse == parse_boolean ? "%s[=%s]" : "%s %s",
                  setting_name(kind, setting, AS_FLAG).text, setting->type->placeholder);
    bool plain = setting->standard[0] != '(' && strcmp(setting->standard, "off") != 0;

    printf("  %-30s %s", usage.text, setting->help);
    printf(plain ? " (%s)\n" : "\n", setting->standard);
}

void describe_options(void)
{
    puts("Usage: lastcall [OPTION]... [--] [COMMAND [ARG]...]\n"
         "Run COMMAND as a container's init. On SIGTERM, run the pre-stop hook, signal the\n"
         "workload, wait for all of it, and kill what is left at the deadline.\n"
         "\n"
         "  -c, --config FILE              else $LASTCALL_CONFIG, else /etc/lastcall.ini\n"
         "      --check                    show the settings and the stop; start nothing\n"
         "      --ctl VERB [WORD]...       needs control = yes: status [--json], health,\n"
         "                                 plan [--json], signal NAME SIG, checkpoint, stop,\n"
         "                                 restart NAME, run NAME, down NAME, up NAME\n"
         "      --install PATH             copy this program there\n"
         "  -v, -q                         log everything; log warnings and errors only\n"
         "  -s, -g, -w, -p SIGNAL, -e CODE as in tini\n"
         "  -h, --help\n"
         "  -V, --version");
    for (enum section_kind kind = SECTION_MAIN; kind <= SECTION_LOG; kind++) {
        printf("\n[%s]\n", section_names[kind]);
        EACH_SETTING (setting, kind)
            if (!is_hook_setup(kind, setting))
                describe_option(kind, setting);
    }
    puts("\nEach setting is also a variable and a key in the file: --pre-stop-timeout is\n"
         "LASTCALL_PRE_STOP_TIMEOUT, and timeout in [pre_stop]. A hook also has its own\n"
         "user, directory, environment, umask and env_file, as in --pre-stop-user.\n"
         "Services and sidecars are set in the file. See lastcall(8) and lastcall.ini(5).");
}

/* What follows a comma with no blank, or a stray blank after =, may be a password and no name. */
static void show_names(FILE *out, const char *list)
{
    static struct words words;
    bool follows_sign = false;

    for (list += strspn(list, " \t,"); *list; list += strspn(list, " \t,")) {
        int length = (int)strspn(list, NAME_CHARACTERS);
        bool is_name = list[length] == '=' && list[length + 1] != '=' && !follows_sign;

        fprintf(out, "%s%.*s...", ftell(out) ? " " : "", is_name ? length + 1 : 0, list);
        do
            command_list_next(&list, &(struct expansion){0}, &words);
        while (*list == ',' && !strchr(" \t", list[1]) && fputs(",...", out) >= 0);
        follows_sign = *list && list[-1] == '=';
    }
}

/* Prints nothing where the text says it best. Times may have been capped. */
static void show_value(FILE *out, const struct setting *setting, const void *value)
{
    const char *(*parse)(const char *, void *) = setting->type->parse;
    const struct signal_sequence *sequence = value;

    if (parse == parse_duration && *(const millis *)value != DERIVED)
        fputs(duration_text(*(const millis *)value).text, out);
    if (strcmp(setting->key, "platform") == 0)
        fputs((*(const struct platform *const *)value)->name, out);
    if (setting->type->keywords)
        fputs(setting->type->keywords[*(const int *)value], out);
    for (int i = 0; parse == parse_signal_sequence && i < sequence->count; i++) {
        if (i > 0)
            fprintf(out, ", %s, ", duration_text(sequence->steps[i].wait).text);
        fputs(signal_name(sequence->steps[i].signal).text + strlen("SIG"), out);
    }
}

static void show_given(FILE *out, const struct given *given)
{
    const char *text = given->origin.text;
    int first = command_first_word(text);

    if (strcmp(given->setting->key, "environment") == 0 && !value_is_off(text))
        show_names(out, text);
    else if (given->setting->type->is_command && text[first])
        fprintf(out, "%.*s ...", first, text);
    else
        fprintf(out, ftell(out) ? " %s" : "%s", text);
}

static void describe_setting(const struct section *section, const struct setting *setting)
{
    const struct origin *origin = section_origin(section, setting->key);
    char line[SHOWN_BYTES] = "";
    FILE *out = must_have(fmemopen(line, sizeof line - 1, "w"));
    int width = 43 - (int)strlen(setting->key);
    bool inherited = section->kind != SECTION_MAIN && setting->sections >> SECTION_MAIN & 1 &&
                     strcmp(setting->key, "env_file") != 0;

    if (!origin->expands)
        show_value(out, setting, setting_value(section, setting));
    if (ftell(out) == 0 && !origin->text)
        fputs(inherited ? "(as in [main])" : setting->standard, out);
    for (const struct given *given = ftell(out) ? NULL : section->given; given; given = given->next)
        if (given->setting == setting && !given->hidden)
            show_given(out, given);
    fclose(out);
    if (origin->source == FROM_FILE)
        describe_line(stdout, "  %s = %-*s # %s:%d", setting->key, width, line, origin->name,
                      origin->line);
    else if (!origin->name)
        describe_line(stdout, "  %s = %-*s # default", setting->key, width, line);
    else
        describe_line(stdout, "  %s = %-*s # %s %.*s", setting->key, width, line,
                      (const char *[]){"default, as", "", "environment", "flag"}[origin->source],
                      (int)strcspn(origin->name, "="), origin->name);
}

void describe_settings(const struct config *config)
{
    for (const struct section *section = config->sections; section; section = section->next) {
        describe_line(stdout, "%s", section->title);
        EACH_SETTING (setting, section->kind) {
            if (config->argv && section->kind == SECTION_MAIN && setting->type->is_command)
                describe_line(stdout, "  command = %-36.*s # command line",
                              command_first_word(*config->argv), *config->argv);
            else if (section->given || !is_hook_setup(section->kind, setting))
                describe_setting(section, setting);
        }
    }
}

void describe_schedules(const struct config *config)
{
    for (const struct section *section = config->sections; section; section = section->next) {
        const struct program_config *program = section->program;
        time_t next = time(NULL);

        if (!section->name || !program->enabled || !program->schedule.minutes)
            continue;
        puts("");
        describe_line(stdout, "The next runs of %s:", section->title);
        for (int run = 0; run < 3; run++) {
            next = schedule_next(&program->schedule, next);

            const struct tm *at = localtime(&next);
            const char *day = &"SunMonTueWedThuFriSat"[3L * at->tm_wday];

            /* strftime would add a page to the program. */
            printf("  %.3s %d-%02d-%02d %02d:%02d %+05ld\n", day, at->tm_year + 1900,
                   at->tm_mon + 1, at->tm_mday, at->tm_hour, at->tm_min,
                   at->tm_gmtoff / 3600 * 100 + at->tm_gmtoff / 60 % 60);
        }
    }
}

static void moment(const char *when, millis time, const char *what, const char *detail)
{
    describe_line(stdout, "  %s %-8s %s%s", when, duration_text(time).text, what, detail);
}

/* Returns the latest time at which the stop signal goes out. */
static millis describe_pre_stop(const struct config *config)
{
    struct slowest_stop slowest = timeline_slowest(config);
    bool held = slowest.checkpoint_ends > config->delay;

    if (held && slowest.checkpoint_ends != NEVER)
        moment("by", slowest.checkpoint_ends, "a checkpoint that was running has ended", "");
    if (config->hooks[HOOK_PRE_STOP].command && slowest.checkpoint_ends != NEVER)
        moment(held ? "by" : "at", slowest.checkpoint_ends,
               "the pre-stop hook starts; its time limit is ",
               duration_text(before(slowest.pre_stop_ends, slowest.checkpoint_ends)).text);
    return slowest.signal;
}

/* For the main process, or for the service of that heading. */
static void describe_signals(const struct config *config, millis time, const char *heading,
                             int scope, const struct signal_sequence *sequence)
{
    static const char *const targets[][2] = {
        [SCOPE_GROUP] = {"the process group of each child", "its process groups"},
        [SCOPE_CASCADE] = {"the main process, then to each child that it leaves",
                           "its first process, then to each child that it leaves"},
        [SCOPE_MAIN] = {"the main process", "its first process"},
        [SCOPE_AUTO] = {"each process once nothing needs it", "each process once nothing needs it"},
        [SCOPE_NONE] = {"nobody before the sweep", "nobody before the sweep"},
    };
    const char *when = time == config->delay ? "at" : "by";
    struct phrase target = phrase_of("%s%s goes to %s", heading ? " of " : "",
                                     heading ? heading : "", targets[scope][heading != NULL]);

    if (time == NEVER) {
        describe_line(stdout, "  after it    the stop signal%s", target.text);
        return;
    }
    if (sequence->count == 0)
        moment(when, time, "the stop signal", target.text);
    for (int i = 0; i < sequence->count; i++) {
        time = timeline_signal_time(config, sequence, i, time, config->grace);
        moment(when, time, signal_name(sequence->steps[i].signal).text, target.text);
    }
}

static void describe_quiet(const struct config *config, millis told)
{
    millis last = before(config->grace, timeline_drain_time(config));
    bool waits = config->scope == SCOPE_AUTO;

    for (int i = 0; i < config->program_count; i++)
        waits |= config->programs[i].is_service && config->programs[i].scope == SCOPE_AUTO;
    if (!waits || config->quiet == NEVER)
        return;
    printf("  then        a server is told once no request is in flight%s%s\n",
           config->quiet ? " and none has arrived for " : "",
           config->quiet ? duration_text(config->quiet).text : "");
    if (config->grace == NEVER || told >= last)
        return;

    millis patience = timeline_patience(config->quiet, config->grace - told);

    moment("by", millis_min(told + patience, last),
           "a server is told even if requests keep arriving", "");
    moment("by", last, "a server is told even with a request in flight", "");
}

void describe_timeline(const struct config *config)
{
    puts("\nThe stop:");
    moment("at", 0, "a stop is requested", "");

    millis told = describe_pre_stop(config);
    char post_stop[128] = "";

    describe_signals(config, told, NULL, config->scope, &config->stop_signal);
    for (int i = 0; i < config->program_count; i++) {
        const struct program_config *program = &config->programs[i];

        if (program->is_service && program->index <= 0)
            describe_signals(config, told, program->section->title, program->scope,
                             &program->stop_signal);
    }
    describe_quiet(config, told);
    if (config->grace == NEVER) {
        printf("  There is no deadline while the main process lives; after it, the rest get %s.\n",
               duration_text(FALLBACK_GRACE).text);
        return;
    }
    if (config->sweep != NEVER)
        moment("at", config->grace - config->sweep, "the sweep signals whatever has not been told",
               "");
    moment("at", config->grace, "the deadline: SIGKILL for what is left", "");
    if (config->sidecar_count)
        puts("  then        the sidecars are stopped, once the workload and the hooks are gone");
    if (config->hooks[HOOK_POST_STOP].command)
        snprintf(post_stop, sizeof post_stop,
                 ", after the post-stop hook, which has %s at most after a SIGKILL",
                 duration_text(timeline_post_stop_time(config)).text);
    moment("by", config->grace + config->reserve - FINAL_MARGIN, "lastcall has exited", post_stop);
    if (config->grace_is_guess)
        printf("  This assumes the usual %s window of the platform '%s'. If yours differs, set "
               "window.\n",
               duration_text(config->platform->window).text, config->platform->name);
}
