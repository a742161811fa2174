/*
 * Settings from the ini file. As distributions build it, inih cuts a line at 199 bytes, a section's
 * name at 49 and a value at " ;", joins an indented line to the one before, and reports only one
 * error. So it parses each line on its own, and a value is taken from the whole line.
 */
#include "config/settings.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#define STANDARD_PATH "/etc/lastcall.ini"
#define MISTAKE(...) problem_add(parser->config, PROBLEM_ERROR, &parser->origin, __VA_ARGS__)

enum { FILE_BYTES = 1024 * 1024, LINE_BYTES = 64 * 1024, PARSED_BYTES = 190, HEADING_BYTES = 49 };

struct parser {
    struct config *config;
    struct origin origin;        /* the present line */
    char name[PARSED_BYTES + 1]; /* the key or the section that it has */
    size_t indent, pairs_indent;
    struct section *section;   /* NULL under a heading that was a mistake */
    const struct given *pairs; /* the line before, if it is a list of NAME=VALUE */
};

/* Where the quoted text that starts here ends. `open` itself if none does. */
static char *closing_quote(char *open)
{
    for (char *at = open + 1; (*open == '"' || *open == '\'') && *at; at++) {
        if (*at == *open)
            return at;
        at += *open == '"' && at[0] == '\\' && at[1];
    }
    return open;
}

/* Drops one pair of quotes, if it is around all of the text. */
static char *unquote(char *text)
{
    char *close = closing_quote(text);

    if (close == text || close[1])
        return text;
    *close = '\0';
    return text + 1;
}

/* Drops the comment. Text that is pasted from a web page has no-break spaces for blanks. */
static char *tidy(char *value, bool is_command)
{
    char *to = value;

    for (char *at = value; *at;) {
        if (to > value && strchr(" \t", to[-1]) && (*at == '#' || (*at == ';' && !is_command)))
            break;
        if (strncmp(at, NO_BREAK_SPACE, 2) == 0)
            *++at = ' ';

        size_t length = *at == '\\' && at[1] ? 2 : (size_t)(closing_quote(at) - at) + 1;

        to = (char *)memmove(to, at, length) + length;
        at += length;
    }
    *to = '\0';
    return text_trim(value);
}

static struct section *open_section(struct parser *parser, char *name)
{
    int length = (int)strcspn(name, " ");
    struct phrase word = phrase_of("%.*s", length, name);
    struct nearest nearest = {.typed = word.text};
    int kind = name_index(word.text, section_names);

    if (kind >= SECTION_SIDECAR)
        return program_open(parser->config, (enum section_kind)kind,
                            unquote(text_trim(name + length)), &parser->origin);
    if (kind >= 0 && name[length] == '\0')
        return &parser->config->sections[kind];
    for (kind = 0; section_names[kind]; kind++)
        nearest_offer(&nearest, "[", section_names[kind], kind < SECTION_SIDECAR ? "]" : " NAME]");
    MISTAKE("unknown section [%s]%s", name, nearest.hint);
    return NULL;
}

static void refuse_key(struct parser *parser, const char *key)
{
    const char *section = section_names[parser->section->kind];
    struct nearest nearest = {.typed = key};
    enum section_kind kind = 0;

    while (section_names[kind] && !setting_by_key(kind, key))
        kind++;
    if (section_names[kind]) {
        MISTAKE("[%s] has no key '%s', but [%s] has", section, key, section_names[kind]);
        return;
    }
    EACH_SETTING (setting, parser->section->kind)
        nearest_offer(&nearest, "'", setting->key, "'");

    const struct setting *meant = setting_by_name(phrase_of("--%s", key).text, AS_FLAG, &kind);

    if (meant)
        MISTAKE("'%s' is the flag's name; in the file it is %s under [%s]", key, meant->key,
                section_names[kind]);
    else
        MISTAKE("unknown key '%s' in [%s]%s", excerpt(key).text, section, nearest.hint);
}

/* Supervisor lets a list go on over lines, and USER=nobody on such a line would pass for a key. */
static bool continues_pairs(const struct parser *parser, const char *key, const char *value)
{
    if (!parser->pairs)
        return false;

    const char *list = parser->pairs->origin.text;
    bool unfinished = *list == '\0' || strchr(",\\", list[strlen(list) - 1]);
    bool like_a_variable = !strpbrk(key, "abcdefghijklmnopqrstuvwxyz") && *value != ' ';

    return unfinished + like_a_variable + (parser->indent > parser->pairs_indent) >= 2;
}

/* Not any %(name)s: gunicorn and Python's logging have those in their formats. */
static bool has_supervisor_form(const char *value)
{
    static const char *const forms[] = {"%(ENV_",   "%(process_num)", "%(program_name)",
                                        "%(here)s", "%(group_name)",  "%(host_node_name)"};

    for (size_t i = 0; strchr(value, '%') && i < sizeof forms / sizeof *forms; i++)
        if (strstr(value, forms[i]))
            return true;
    return false;
}

static void read_key(struct parser *parser, const char *key, char *rest)
{
    const struct setting *setting = setting_by_key(parser->section->kind, key);

    if (continues_pairs(parser, key, rest)) {
        MISTAKE("%s cannot go on over several lines: put its NAME=VALUE pairs on line %d",
                parser->pairs->setting->key, parser->pairs->origin.line);
        return;
    }
    parser->pairs = NULL;
    if (!setting) {
        refuse_key(parser, key);
        return;
    }
    for (const struct given *given = parser->section->given; given; given = given->next)
        if (given->setting == setting && given->origin.source == FROM_FILE) {
            MISTAKE("%s is set twice, first on line %d", setting->key, given->origin.line);
            return;
        }

    const struct value_type *type = setting->type;
    char *written = tidy(rest, type->is_command);
    char *value = type->is_command ? written : unquote(written);
    bool literal = type->is_command || (value != written && *written == '\'');

    parser->origin.text = text_trim(value);
    parser->origin.expands = !literal && strchr(value, '$');

    const struct given *given = section_give(parser->section, setting, parser->origin);

    if (type->most_pairs)
        parser->pairs = given;
    parser->pairs_indent = parser->indent;
    if (has_supervisor_form(value))
        MISTAKE("%s has one of Supervisor's %%(...) forms: write ${NAME} for %%(ENV_NAME)s, and "
                "$LASTCALL_INDEX for %%(process_num)d",
                setting->key);
}

static int take_name(void *context, const char *section, const char *key, const char *value)
{
    struct parser *parser = context;

    (void)value;
    return snprintf(parser->name, sizeof parser->name, "%s%s", section, key) >= 0;
}

/* Has inih find the name in the start of a line, in which each run of blanks is one space. */
static bool parse_name(struct parser *parser, char *line)
{
    char start[PARSED_BYTES + sizeof "\n="];
    size_t length = 0;

    for (char *at = line; *at && length < PARSED_BYTES;) {
        char *word = text_skip_blanks(at);

        start[length++] = (char)(word > at ? ' ' : *word++);
        at = word;
    }
    /* It tells of a section only along with a key, so a heading gets an empty one. */
    stpcpy(start + length, *line == '[' ? "\n=" : "");
    return ini_parse_string(start, take_name, parser) == 0;
}

static void read_heading(struct parser *parser, char *line)
{
    char *close = strchr(line, ']');

    parser->section = NULL;
    parser->pairs = NULL;
    if (close && close - line - 1 > HEADING_BYTES)
        MISTAKE("the section's name is longer than 49 bytes");
    else if (!close || !parse_name(parser, line))
        MISTAKE("the section's name has no closing ]");
    else if (!strchr("#;", *text_skip_blanks(close + 1)))
        MISTAKE("only a comment may follow the section's name");
    else
        parser->section = open_section(parser, text_trim(parser->name));
}

static void read_line(struct parser *parser, char *whole)
{
    char *line = text_skip_blanks(whole);
    char *sign = strpbrk(line, "=:");

    parser->origin.line++;
    parser->indent = (size_t)(line - whole);
    if (strlen(whole) > LINE_BYTES)
        MISTAKE("the line is longer than 64 KiB");
    else if (*line == '[')
        read_heading(parser, line);
    else if (strchr("#;", *line))
        return;
    else if (!sign || !parse_name(parser, line))
        MISTAKE("expected KEY = VALUE, [SECTION] or a comment");
    else if (parser->section)
        read_key(parser, parser->name, sign + 1);
}

void file_parse(struct config *config, char *text, size_t size)
{
    struct parser parser = {config, {FROM_FILE, .name = config->path}, .section = config->sections};
    const char *wrong = text_normalise(text, size, &parser.origin.line);

    if (wrong)
        REFUSE(&parser.origin, "%s", wrong);
    while (!wrong && text && config->error_count <= PROBLEMS_LISTED)
        read_line(&parser, strsep(&text, "\n"));
}

void file_read(struct config *config)
{
    static char text[FILE_BYTES + 1];
    struct origin origin = {FROM_FILE, .name = config->path ? config->path : STANDARD_PATH};
    ssize_t size = text_read(origin.name, text, sizeof text);

    if (size < 0 && !config->path && (errno == ENOENT || errno == ENOTDIR))
        return;
    config->path = origin.name;
    if (size < 0)
        REFUSE(&origin, "cannot read the configuration file: %s", strerror(errno));
    else if (size > FILE_BYTES)
        REFUSE(&origin, "the configuration file is larger than 1 MiB");
    else
        file_parse(config, text, (size_t)size);
}
