#include "config/command.h"

#include "config/text.h"

#include <stdio.h>
#include <string.h>

struct reader {
    char *at;
    int *line;
    char *const *environment;
    struct env_file *file;
    size_t used; /* of the file's space */
};

/* Ends the text at the end of the line that `from` is in, and moves on to the next line. */
static char *take_line(struct reader *reader, char *from)
{
    reader->at = strchrnul(from, '\n');
    if (*reader->at)
        *reader->at++ = '\0';
    return from;
}

/* Cuts out a value that starts with a quote. It may go on over several lines. */
static const char *take_quoted(struct reader *reader, char *open, int *more_lines)
{
    char *to = open + 1;
    char *from = to;

    for (; *from != *open; *to++ = *from++) {
        if (*from == '\0')
            return "a quote is not closed";
        if (*from == '\\' && from[1] == *open)
            from++;
        else if (*from == '\\' && from[1] == '\\')
            *to++ = *from++;
        *more_lines += *from == '\n';
    }
    *to = '\0';
    if (!strchr("#", *text_trim(take_line(reader, from + 1))))
        return "only a comment may follow the closing quote";
    return NULL;
}

static char *take_unquoted(struct reader *reader, char *value)
{
    for (char *at = take_line(reader, value); *at; at++)
        if (strchr(BLANKS, *at) && at[1] == '#')
            at[1] = '\0';
    return text_trim(value);
}

/* A later line replaces an earlier one of the same name. */
static const char *add(struct reader *reader, const char *name, const char *value, char quote)
{
    static struct words expanded;
    struct env_file *file = reader->file;
    char *entry = file->space + reader->used;
    size_t room = sizeof file->space - reader->used;
    struct expansion with = {reader->environment, file->entries, .escapes = quote == '"'};
    const char *wrong = quote == '\'' ? NULL : command_expand_text(value, &with, &expanded);

    if (wrong)
        return wrong;
    if ((size_t)snprintf(entry, room, "%s=%s", name, quote == '\'' ? value : expanded.space) >=
        room)
        return "it is too large once expanded";
    if (!variables_put(file->entries, ENV_FILE_ENTRIES, entry))
        return "it has more than 1024 variables";
    reader->used += strlen(entry) + 1;
    return NULL;
}

static const char *read_entry(struct reader *reader)
{
    char *name = text_skip_blanks(reader->at);

    if (strncmp(name, "export", 6) == 0 && text_skip_blanks(name + 6) > name + 6)
        name = text_skip_blanks(name + 6);

    char *end = name + strspn(name, NAME_CHARACTERS ".-");
    char *sign = text_skip_blanks(end);

    /* A comment or a blank line; or a name alone, which keeps the value that it has, if any. */
    if (strchr("#\n", *sign)) {
        take_line(reader, sign);
        return NULL;
    }
    if (end == name || !strchr("=:", *sign))
        return "expected NAME=value";
    *end = '\0';

    char *value = text_skip_blanks(sign + 1);
    int more_lines = 0;

    if (*value != '"' && *value != '\'')
        return add(reader, name, take_unquoted(reader, sign + 1), '\0');

    const char *wrong = take_quoted(reader, value, &more_lines);

    wrong = wrong ? wrong : add(reader, name, value + 1, *value);
    *reader->line += wrong ? 0 : more_lines;
    return wrong;
}

const char *env_file_parse(char *text, size_t length, char *const *environment,
                           struct env_file *out, int *line)
{
    struct reader reader = {text, line, environment, out, 0};

    *line = 0;
    out->entries[0] = NULL;
    if (length > ENV_FILE_BYTES)
        return "it is larger than 128 KiB";

    const char *wrong = text_normalise(text, length, line);

    while (!wrong && *reader.at) {
        ++*line;
        wrong = read_entry(&reader);
    }
    return wrong;
}
